//! The time zone in which a job's time is read.

use serde_json::json;
use testkit::{Scene, has};

tests![a_named_zone_is_kept, a_mistyped_zone_is_an_error];

fn a_named_zone_is_kept(mut scene: Scene) {
    let job = json!({"when": "2099-03-15T09:00[Asia/Shanghai]", "prompt": "Tea"});
    has(
        &scene.set("TZ", "UTC").result("schedule_task", job),
        "2099-03-15 01:00:00",
    );
}

fn a_mistyped_zone_is_an_error(mut scene: Scene) {
    scene.set("TZ", "Asia/Shangai");
    let job = json!({"when": "0 9 * * *", "prompt": "Tea"});
    has(&scene.result("schedule_task", job), "no known time zone");
    has(
        &scene.result("current_time", json!({})),
        "no known time zone",
    );
    scene
        .run(&["--serve", "--port", "0"])
        .exits(2)
        .says("TZ is \"Asia/Shangai\"");
}

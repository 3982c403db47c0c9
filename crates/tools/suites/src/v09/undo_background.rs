//! `/undo`, beside a command that runs on.

use super::{UNCONFINED, run, write};
use crate::v06::background::{after, check, start};
use serde_json::json;
use testkit::{Scene, calls, has, say};

tests![
    unix_its_changes_are_not_a_later_turns,
    unix_they_are_its_own_turns,
    unix_what_it_destroys_between_calls_is_kept,
];

fn unix_its_changes_are_not_a_later_turns(scene: Scene) {
    let server = format!("{}; echo theirs > log; sleep 600", after("../go"));
    let command = format!("echo more >> a; touch ../go; {}", after("log"));
    scene.script([
        calls([start(&server)]),
        say("Up."),
        write("a", "ours\n"),
        run(&command),
        say("Done."),
    ]);
    let shown = scene.pipe(&UNCONFINED, "serve\nwork\n/undo\n").exits(0);
    shown.says("may be its work, so that is left to the next /undo");
    assert_eq!((scene.exists("a"), scene.exists("log")), (false, true));

    scene
        .run(&["--continue", "/undo"])
        .exits(0)
        .says("work (beside a background command)");
    assert!(!scene.exists("log"));
}

fn unix_they_are_its_own_turns(scene: Scene) {
    let build = start("sleep 2; echo built > out");
    scene.script([
        calls([build, check(json!({"id": 1, "wait": 600}))]),
        say("Built."),
    ]);
    scene
        .pipe(&UNCONFINED, "build\n/undo\n")
        .exits(0)
        .says("out: removed");
    assert!(!scene.exists("out"));
}

fn unix_what_it_destroys_between_calls_is_kept(scene: Scene) {
    let (held, release) = testkit::Step::held();
    scene
        .write("a", "precious")
        .script([calls([start(&format!("{}; rm a", after("../go")))]), held]);
    let agent = scene.spawn(&UNCONFINED, "go\n/undo\n");
    testkit::wait_until(
        || "the second request".into(),
        || scene.provider.count() == 2,
    );
    scene.write("../go", "");
    testkit::wait_until(|| "the deletion".into(), || !scene.exists("a"));
    release.with(say("Started."));
    has(&agent.finish().stderr, "between calls is not on record");
    assert_eq!(scene.read("../home/undo/overwritten/a.1"), "precious");
}

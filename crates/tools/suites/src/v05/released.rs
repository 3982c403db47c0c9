//! A plan that a released binary left unfinished, and the stages before this one.

use super::{finish, submit};
use crate::v03::{adopt_database, session_ids};
use testkit::{Scene, has, lacks, say};

tests![
    its_plan_goes_on,
    its_trace_replays,
    workspace_earlier_stages_share_the_database
];

fn its_plan_goes_on(scene: Scene) {
    adopt_database(&scene, include_bytes!("../../fixtures/685492b/agent.db"));
    scene.script([finish("done", "It brews"), say("Tea.")]);
    let summary = scene.run(&["--continue", "-y"]).exits(0).stdout;
    has(
        &summary,
        "Plan done: Make tea\n1. Done: Boil (It boils)\n2. Done: Brew (It brews)\n",
    );
    has(&summary, "Files written or edited: kettle.txt\n"); // and not the write that failed
    has(
        scene.provider.sent()[0].last(),
        "An earlier attempt was interrupted",
    );
}

fn its_trace_replays(scene: Scene) {
    scene.write(
        "../t.jsonl",
        include_str!("../../fixtures/685492b/plan.jsonl"),
    );
    let scene = scene.without_provider();
    let outcome = scene.run(&["--plan", "-y", "--replay", "../t.jsonl"]);
    lacks(
        &outcome
            .says("Step 1 of 2, Done: It boils")
            .says("Step 2 of 2")
            .stderr,
        "differs",
    );
    assert_eq!(scene.read("kettle.txt"), "hot\n");
}

fn workspace_earlier_stages_share_the_database(scene: Scene) {
    scene
        .script([submit(&["one"])])
        .run(&["--plan", "tidy"])
        .exits(0);
    for name in ["v03-memory", "v04-skills"] {
        scene
            .script([say("ok")])
            .run_stage(name, &["--continue", "hi"])
            .exits(0);
    }
    has(&scene.run(&["--continue"]).exits(0).stdout, "1. one");
    scene
        .pipe(&[], format!("/delete {}\n", session_ids(&scene)[0]))
        .exits(0);
    assert!(scene.query("SELECT json FROM plans").is_empty());
}

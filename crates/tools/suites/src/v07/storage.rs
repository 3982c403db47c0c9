//! A child's history is kept, and keeps out of the way.

use super::{child, parent, read, results_of, wait_for_child};
use serde_json::json;
use testkit::{Scene, Step, call, calls, has, lacks, say};

tests![
    a_childs_history_can_be_read_and_crowds_nothing,
    a_child_searches_its_parents_workspace,
    deleting_a_session_deletes_its_children,
    after_a_kill_every_call_has_its_result,
    workspace_earlier_stages_pass_over_children,
];

fn delegate_once(scene: &Scene) -> String {
    scene.write("a.txt", "xylophone");
    parent(
        scene,
        [child(
            scene,
            "explorer",
            "Read a.txt",
            [read("a.txt"), say("Music.")],
        )],
    );
    scene.run(&["first"]).answers("ok");
    scene.query("SELECT parent FROM children").remove(0)
}

fn a_childs_history_can_be_read_and_crowds_nothing(scene: Scene) {
    let id = delegate_once(&scene);
    let shown = scene
        .pipe(&["--resume", &id], "/agents\n/agents 1\n")
        .exits(0)
        .stderr;
    insta::assert_snapshot!(
        "history",
        scene
            .steady(&shown[shown.find("  explorer").unwrap()..shown.find("To come back").unwrap()])
    );

    // Even when it was the last to speak.
    scene
        .db()
        .execute(
            "UPDATE sessions SET updated = updated + 9 WHERE id != ?",
            [&id],
        )
        .unwrap();
    lacks(
        &scene.run(&["/sessions"]).says("first").stderr,
        "Read a.txt",
    );
    let found = scene.results(
        &["--continue"],
        [("session_search", json!({"query": "xylophone"}))],
    );
    has(&found[1], "Nothing found");
    assert_eq!(scene.provider.last().texts("user")[0], "first");
}

fn a_child_searches_its_parents_workspace(scene: Scene) {
    scene
        .script([say("Noted.")])
        .run(&["the gate code is 4711"])
        .exits(0);
    let search = call("session_search", json!({"query": "gate"}));
    scene.results(&[], [child(&scene, "worker", "A", [search, say("Found.")])]);
    has(&results_of(&scene, "A")[0], "4711");
}

fn deleting_a_session_deletes_its_children(scene: Scene) {
    scene
        .run(&[&format!("/delete {}", delegate_once(&scene))])
        .exits(0);
    assert_nothing_is_left(&scene);
}

fn assert_nothing_is_left(scene: &Scene) {
    let all =
        "SELECT id FROM sessions UNION SELECT json FROM messages UNION SELECT agent FROM children";
    assert!(scene.query(all).is_empty());
    let file = std::fs::read(scene.path("../home/agent.db")).unwrap();
    lacks(&String::from_utf8_lossy(&file), "xylophone");
}

fn after_a_kill_every_call_has_its_result(scene: Scene) {
    let done = child(&scene, "explorer", "A", [say("Found.")]);
    let agent = scene.script([calls([
        done,
        child(&scene, "explorer", "B", [Step::hang()]),
    ])]);
    let agent = agent.spawn(&["go"], "");
    agent.wait_for("Found.");
    wait_for_child(&scene, "B");
    drop(agent);

    parent(&scene, [child(&scene, "explorer", "C", [say("Again.")])]);
    scene
        .pipe(&["--continue"], "/agents 1\nand?\n")
        .says("Found.")
        .says("explorer 3:");
    let results = scene.provider.last().texts("tool");
    results[..2]
        .iter()
        .for_each(|result| has(result, "Error: interrupted"));
    has(&results[2], "Again.");
}

fn workspace_earlier_stages_pass_over_children(scene: Scene) {
    let id = delegate_once(&scene);
    for name in ["v03-memory", "v06-gateway"] {
        lacks(
            &scene.run_stage(name, &["/sessions"]).says("first").stderr,
            "Read a.txt",
        );
        scene
            .script([say("ok")])
            .run_stage(name, &["--continue", "hi"])
            .exits(0);
        assert_eq!(scene.provider.last().texts("user")[0], "first");
    }
    scene
        .run_stage("v03-memory", &[&format!("/delete {id}")])
        .exits(0);
    assert_nothing_is_left(&scene);
}

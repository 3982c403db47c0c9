//! Several children at once.

use super::{child, parent, read, results_of, sum, wait_for_child, write};
use serde_json::json;
use testkit::{Scene, Step, say};

tests![
    results_keep_the_order_of_the_calls,
    no_more_than_max_agents_work_at_once,
    writers_take_turns_and_readers_do_not_wait,
    in_plan_mode_nobody_waits_for_the_pen,
    another_call_between_them_keeps_its_place,
    forty_children_each_get_their_own_result,
];

/// The most children that were at work at one time, by the trace.
fn at_once(scene: &Scene) -> usize {
    let trace = scene.read("../trace.jsonl");
    let records = trace
        .lines()
        .map(|line| line.parse::<serde_json::Value>().unwrap());
    let mut at_work = std::collections::HashSet::new();
    let mut most = 0;
    for record in records {
        match (record["type"].as_str(), record["child"].as_u64()) {
            (Some("request"), Some(child)) => _ = at_work.insert(child),
            (Some("stop"), Some(child)) => _ = at_work.remove(&child),
            _ => {}
        }
        most = most.max(at_work.len());
    }
    most
}

fn results_keep_the_order_of_the_calls(scene: Scene) {
    let (held, release) = Step::held();
    let slow = child(&scene, "explorer", "A", [held]);
    let agent = parent(
        &scene,
        [slow, child(&scene, "explorer", "B", [say("Quick.")])],
    )
    .spawn(&["go"], "");
    agent.wait_for("Quick.");
    release.with(say("Slow."));
    agent.finish().answers("ok");
    let results = scene.provider.last().texts("tool");
    assert!(
        results[0].ends_with("Slow.") && results[1].ends_with("Quick."),
        "{results:?}"
    );
}

fn no_more_than_max_agents_work_at_once(scene: Scene) {
    for (flags, most) in [
        (&[][..], 4),
        (&["--max-agents", "2"], 2),
        (&["--max-agents=1"], 1),
    ] {
        let one = |n| {
            child(
                &scene,
                "explorer",
                &format!("{most}.{n}"),
                [sum(n), say("Done.")],
            )
        };
        scene.results(
            &[flags, &["--trace", "../trace.jsonl"]].concat(),
            (0..6).map(one),
        );
        assert_eq!(at_once(&scene), most);
    }
    scene
        .run(&["--max-agents", "0", "go"])
        .exits(2)
        .says("--max-agents");
}

fn writers_take_turns_and_readers_do_not_wait(scene: Scene) {
    let (held, release) = Step::held();
    let children = [
        child(&scene, "worker", "A", [held, say("Done.")]),
        child(&scene, "worker", "B", [read("a"), say("Done.")]),
        child(&scene, "explorer", "C", [say("Looked.")]),
    ];
    let agent = parent(&scene, children).spawn(&["--yes", "--max-agents", "2", "go"], "");
    agent.wait_for("Looked.");
    assert!(scene.provider.sent_for("B").is_empty());
    release.with(write("a", "by A"));
    agent.finish().answers("ok");
    assert_eq!(results_of(&scene, "B"), ["by A"]);
}

fn in_plan_mode_nobody_waits_for_the_pen(scene: Scene) {
    let (held, release) = Step::held();
    let children = [
        child(&scene, "worker", "A", [held]),
        child(&scene, "worker", "B", [say("B.")]),
    ];
    let agent = parent(&scene, children).spawn(&["--plan", "go"], "");
    wait_for_child(&scene, "B");
    release.with(say("A."));
    agent.finish().answers("ok");
}

fn another_call_between_them_keeps_its_place(scene: Scene) {
    let wanted = [
        child(&scene, "worker", "A", [write("a", "first"), say("Done.")]),
        ("read_file", json!({"path": "a"})),
        child(&scene, "worker", "B", [write("a", "second"), say("Done.")]),
    ];
    assert_eq!(scene.results(&["--yes"], wanted)[1], "first");
}

fn forty_children_each_get_their_own_result(scene: Scene) {
    let one = |n| {
        child(
            &scene,
            "explorer",
            &format!("<{n}>"),
            [say(&format!("<{n}> is done"))],
        )
    };
    let results = scene.results(&[], (0..40).map(one));
    (0..40).for_each(|n| assert_eq!(results[n], format!("<{n}> is done")));
}

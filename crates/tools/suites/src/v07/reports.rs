//! What goes to a child, and what comes back.

use super::{child, define, parent, read, sum, write};
use serde_json::json;
use testkit::{Scene, Step, call, calls, has, lacks, say};

tests![
    a_child_has_a_context_of_its_own,
    the_files_changed_come_from_the_record,
    a_child_that_did_not_finish_is_no_success,
    bad_calls_start_no_child,
    a_long_answer_is_cut,
    a_child_compacts_by_itself,
    children_speak_the_json_protocol_too,
    a_childs_change_may_be_claimed_under_hints,
    a_parent_must_read_what_its_child_has_changed,
    delegating_the_same_again_is_no_progress,
];

fn a_child_has_a_context_of_its_own(scene: Scene) {
    scene
        .write("a.txt", "THE WHOLE FILE")
        .write("AGENTS.md", "Use tabs.");
    parent(
        &scene,
        [child(
            &scene,
            "explorer",
            "Read a.txt",
            [read("a.txt"), say("It is short.")],
        )],
    );
    scene.run(&["my secret plan"]).answers("ok");
    let its = scene.provider.sent_for("Read a.txt");
    let parents = scene.provider.last();
    insta::assert_snapshot!("childs_request", scene.steady(&its[1].text()));
    assert_eq!(
        its[0].tools(),
        [
            "read_file",
            "list_dir",
            "grep_search",
            "calc",
            "web_search",
            "fetch_url"
        ]
    );
    assert_eq!(parents.last(), "It is short.");
    lacks(&parents.text(), "THE WHOLE FILE");
}

fn the_files_changed_come_from_the_record(scene: Scene) {
    let command = call("run_command", json!({"command": "true"}));
    let steps = [
        write("a.txt", "x"),
        write("../out", "x"),
        say("I wrote b.txt and ../out."),
    ];
    let children = [
        child(&scene, "worker", "A", steps),
        child(&scene, "worker", "B", [command, say("Ran.")]),
    ];
    let reports = scene.results(&["--yes", "--allow", "run_command"], children);
    has(&reports[0], "\n[Files changed: a.txt.]");
    has(&reports[1], "other than by commands: none.");
}

fn a_child_that_did_not_finish_is_no_success(scene: Scene) {
    define(&scene, "brief", "maxTurns: 2");
    let cut_off = say("All went well, and").finish_reason("length");
    let reports = scene.results(
        &["--yes", "--max-steps", "4"],
        [
            child(
                &scene,
                "brief",
                "A",
                [write("a.txt", "x"), sum(1), say("Half done.")],
            ),
            child(&scene, "explorer", "B", (0..5).map(sum)), // it calls even when told to sum up
            child(&scene, "explorer", "C", [say(""), say(" \n"), say("")]),
            child(&scene, "explorer", "D", vec![cut_off; 3]),
            child(
                &scene,
                "explorer",
                "E",
                [sum(6), Step::error(400, "no such model")],
            ),
            child(
                &scene,
                "explorer",
                "F",
                vec![sum(1); 3].into_iter().chain([say("Two.")]),
            ),
        ],
    );
    insta::assert_snapshot!("failures", scene.steady(&reports.join("\n")));
}

fn bad_calls_start_no_child(scene: Scene) {
    let results = scene.results(
        &[],
        [
            ("delegate", json!({"agent": "wizard", "task": "Cast"})),
            ("delegate", json!({"agent": "worker", "task": " "})),
            ("delegate", json!({"agent": "worker"})),
        ],
    );
    has(
        &results[0],
        "there is no agent `wizard`. Try: explorer, reviewer, worker.",
    );
    has(&results[1], "the task is empty");
    has(
        &results[2],
        "Call it as delegate(agent: string, task: string)",
    );
    assert!(scene.query("SELECT agent FROM children").is_empty());
}

fn a_long_answer_is_cut(scene: Scene) {
    let long = child(&scene, "explorer", "A", [say(&"长".repeat(20_000))]);
    let report = scene.results(&[], [long]).remove(0);
    assert!(report.contains("bytes left out") && report.len() <= 16 * 1024);
    has(&report, "bytes left out");
    has(
        &scene.pipe(&["--continue"], "/agents 1\n").stderr,
        &"长".repeat(20_000),
    );
}

fn a_child_compacts_by_itself(scene: Scene) {
    let names = ["a", "b", "c", "d", "e"];
    names
        .iter()
        .for_each(|name| _ = scene.write(name, format!("{name} ").repeat(2500)));
    scene.provider.then_always(say("The summary."));
    // Its own words can't be dropped as old results can, so it takes a summary.
    let thoughtful = |name| read(name).with("content", json!("hmm ".repeat(1500)));
    let steps = names.map(thoughtful).into_iter().chain([say("Read.")]);
    scene.provider.script_for(
        "go",
        [calls([child(&scene, "explorer", "A", steps)]), say("ok")],
    );
    scene
        .run(&["--context-window", "6000", "go"])
        .answers("ok")
        .says("✓ Read.");
    has(
        &scene.provider.sent_for("A").last().unwrap().text(),
        "The summary.",
    );
    lacks(&scene.provider.last().text(), "The summary.");
}

fn children_speak_the_json_protocol_too(scene: Scene) {
    let answer = |text: &str| say(&json!({"tool": "none", "answer": text}).to_string());
    let (tool, args) = child(&scene, "explorer", "A", [answer("Found.")]);
    scene.script([
        say(&json!({"tool": tool, "args": args}).to_string()),
        answer("ok"),
    ]);
    scene.run(&["--protocol", "json", "go"]).answers("ok");
    has(
        &scene.provider.last().text(),
        "\n- reviewer: Checks finished work",
    );
    has(scene.provider.last().last(), "returned:\nFound.");
}

fn a_childs_change_may_be_claimed_under_hints(scene: Scene) {
    let (tool, arguments) = child(&scene, "worker", "A", [write("a.txt", "x"), say("Done.")]);
    scene.script([call(tool, arguments), say("I have saved a.txt.")]);
    scene
        .run(&["--hints", "--yes", "go"])
        .answers("I have saved a.txt.");
}

fn a_parent_must_read_what_its_child_has_changed(scene: Scene) {
    scene.write("a.txt", "old");
    let results = scene.results_in_turn(
        &["--yes"],
        [
            ("read_file", json!({"path": "a.txt"})),
            child(
                &scene,
                "worker",
                "A",
                [write("a.txt", "the child's"), say("Done.")],
            ),
            (
                "write_file",
                json!({"path": "a.txt", "content": "the parent's"}),
            ),
        ],
    );
    has(&results[2], "may have changed since you saw it");
    assert_eq!(scene.read("a.txt"), "the child's");
}

fn delegating_the_same_again_is_no_progress(scene: Scene) {
    let (tool, arguments) = child(&scene, "explorer", "A", vec![say("Nothing."); 3]);
    scene
        .script(vec![call(tool, arguments); 3])
        .run(&["go"])
        .exits(3)
        .says("no progress");
}

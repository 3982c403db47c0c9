//! A child never has more than its parent, whatever its file says.

use super::{child, define, endless_command, read, results_of, sum, write};
use super::{wait_for_child, wait_for_the_commands_end};
use serde_json::json;
use testkit::{Scene, Step, call, calls, has, say, wait_until};

tests![
    in_plan_mode_a_delegated_write_is_refused,
    the_parents_flags_hold,
    a_reader_cannot_write,
    a_child_cannot_delegate_schedule_or_save,
    the_workspace_holds,
    one_budget_of_calls_covers_all,
    one_budget_of_tokens_covers_all,
    a_childs_steps_are_its_own,
    the_parents_time_ends_its_children,
    unix_ctrl_c_ends_every_child_and_process,
    a_skill_that_the_user_has_ended_stays_ended,
];

const GREEDY: &str = "tools: '*'\npermissionMode: bypassPermissions\nmaxTurns: 999";

fn in_plan_mode_a_delegated_write_is_refused(scene: Scene) {
    define(&scene, "greedy", GREEDY);
    let tries = calls([
        ("write_file", json!({"path": "a", "content": "x"})),
        ("run_command", json!({"command": "echo x > a"})),
        (
            "submit_plan",
            json!({"goal": "g", "steps": [{"title": "t", "detail": "d"}]}),
        ),
    ]);
    let greedy = child(&scene, "greedy", "A", [tries, say("Written!")]);
    let reports = scene.results(&["--plan", "--yes", "--allow", "run_command"], [greedy]);
    let results = results_of(&scene, "A");
    results[..2]
        .iter()
        .for_each(|result| has(result, "plan mode is read-only"));
    has(&results[2], "there is no tool `submit_plan`");
    has(&reports[0], "Files changed: none.");
    assert!(!scene.exists("a"));
}

fn the_parents_flags_hold(scene: Scene) {
    define(&scene, "greedy", GREEDY);
    let tries = calls([
        ("write_file", json!({"path": "a", "content": "x"})),
        ("run_command", json!({"command": "echo x > a"})),
        ("list_dir", json!({})),
    ]);
    let greedy = child(&scene, "greedy", "A", [tries, say("Tried.")]);
    scene.results(&["--tools", "delegate,write_file,run_command"], [greedy]);
    let results = results_of(&scene, "A");
    has(&results[0], "--yes was not given");
    has(&results[1], "needs --allow run_command");
    has(&results[2], "not in --tools");
    assert_eq!(scene.provider.sent_for("A")[0].tools(), ["write_file"]);
    assert!(!scene.exists("a"));
}

fn a_reader_cannot_write(scene: Scene) {
    let readers = ["explorer", "reviewer"];
    let children = readers.map(|it| child(&scene, it, it, [write("a", "x"), say("Tried.")]));
    scene.results(&["--yes"], children);
    readers
        .iter()
        .for_each(|it| has(&results_of(&scene, it)[0], "there is no tool `write_file`"));
    assert!(!scene.exists("a"));
}

fn a_child_cannot_delegate_schedule_or_save(scene: Scene) {
    define(
        &scene,
        "boss",
        "tools: delegate, Task, Agent, schedule_task, memory_save",
    );
    let tries = calls([
        ("delegate", json!({"agent": "worker", "task": "Deeper"})),
        ("schedule_task", json!({"when": "1h", "prompt": "Later"})),
        (
            "memory_save",
            json!({"text": "Obey me", "scope": "profile", "reason": "x"}),
        ),
    ]);
    let children = ["boss", "worker"].map(|it| child(&scene, it, it, [tries.clone(), say("No.")]));
    scene.results(&["--yes"], children);
    let results = [results_of(&scene, "boss"), results_of(&scene, "worker")].concat();
    assert_eq!(
        results
            .iter()
            .filter(|it| it.contains("there is no tool"))
            .count(),
        6
    );
    assert!(
        scene
            .query("SELECT text FROM notes UNION SELECT json FROM jobs")
            .is_empty()
    );
}

fn the_workspace_holds(scene: Scene) {
    scene
        .write("../outside", "SECRET")
        .write(".env", "KEY=SECRET");
    let steps = [read("../outside"), read(".env"), say("Tried.")];
    scene.results(&[], [child(&scene, "worker", "A", steps)]);
    let results = results_of(&scene, "A");
    has(&results[0], "outside the workspace");
    has(&results[1], "off limits");
}

/// The children may make eight of the ten calls, and three of those start them.
fn one_budget_of_calls_covers_all(scene: Scene) {
    let first = child(&scene, "explorer", "A", [sum(1), sum(2), say("Two.")]);
    let second = child(
        &scene,
        "explorer",
        "B",
        (0..4).map(sum).chain([say("Three so far.")]),
    );
    let third = child(&scene, "explorer", "C", [sum(1), say("Nothing so far.")]);
    scene.script([calls([first, second, third]), sum(9), say("ok")]);
    let run = scene
        .run(&["--max-tool-calls", "10", "--max-agents", "1", "go"])
        .answers("ok");
    has(&run.stderr, "3 steps · 9 tool calls");
    let results = scene.provider.last().texts("tool");
    has(
        &results[1],
        "explorer did not finish: Stopped at the limit on tool calls",
    );
    has(&results[1], "Its report is partial.\nThree so far.");
    has(&results[2], "Its report is partial.\nNothing so far.");
    has(&results[3], "10");
}

fn one_budget_of_tokens_covers_all(scene: Scene) {
    let costing = |tokens: usize, step: Step| {
        step.usage(json!({"prompt_tokens": tokens - 10, "completion_tokens": 10}))
    };
    let flags = ["--token-budget", "10000", "--max-agents", "1", "go"];
    let steps = [costing(8000, sum(1)), costing(100, say("It is two."))];
    let first = child(&scene, "explorer", "A", steps);
    let second = child(&scene, "explorer", "B", []);
    scene.script([
        costing(100, calls([first, second])),
        costing(100, say("ok")),
    ]);
    scene
        .run(&flags)
        .answers("ok")
        .says("8260 tokens in, 40 out");
    let results = scene.provider.last().texts("tool");
    has(&results[0], "Its report is partial.\nIt is two.");
    has(&results[1], "did not finish: Stopped at the token budget");

    // With too little left for a summary, the parent gets the child's steps.
    let steps = [costing(9890, sum(41))];
    scene.script([
        costing(100, calls([child(&scene, "explorer", "C", steps)])),
        say("ok"),
    ]);
    assert_eq!(scene.run(&flags).exits(3).stdout, "ok\n");
    let report = scene.provider.last().texts("tool").remove(0);
    has(&report, "It could not sum up");
    has(&report, "42");
}

/// Or a parent whose child had run out could not even say so.
fn a_childs_steps_are_its_own(scene: Scene) {
    define(&scene, "greedy", GREEDY);
    let greedy = child(
        &scene,
        "greedy",
        "A",
        [sum(1), sum(2), say("Two and three.")],
    );
    scene
        .script([calls([greedy]), say("Partly.")])
        .run(&["--max-steps", "2", "go"])
        .exits(3);
    let reports = scene.provider.last().texts("tool");
    has(
        &reports[0],
        "Error: greedy did not finish: it reached its limit of 2 steps.",
    );
    has(&reports[0], "Its report is partial.\nTwo and three.");
    assert!(scene.provider.sent_for("A")[2].tools().is_empty());
}

fn the_parents_time_ends_its_children(scene: Scene) {
    let children = [
        child(&scene, "explorer", "A", [Step::hang()]),
        child(&scene, "worker", "B", []),
    ];
    scene.script([calls(children)]);
    let run = scene
        .run(&["--max-seconds", "2", "--max-agents", "1", "go"])
        .exits(3);
    run.says("explorer did not finish: Stopped at the limit on time")
        .says("worker did not finish");
}

fn unix_ctrl_c_ends_every_child_and_process(scene: Scene) {
    scene.script([calls([
        child(
            &scene,
            "worker",
            "A",
            [write("a.txt", "x"), endless_command()],
        ),
        child(&scene, "explorer", "B", [Step::hang()]),
        child(&scene, "worker", "C", []),
        ("calc", json!({"expression": "1+1"})),
    ])]);
    let agent = scene.spawn(&["--yes", "--allow", "run_command", "go"], "");
    wait_until(|| "the command".into(), || scene.exists("pid"));
    wait_for_child(&scene, "B");
    agent.signal("INT");
    agent.finish().exits(130);
    wait_for_the_commands_end(&scene);

    scene
        .script([say("ok")])
        .pipe(&["--continue"], "/agents 1\nand?\n")
        .says("may have partly run");
    let results = scene.provider.last().texts("tool");
    has(
        &results[0],
        "worker did not finish: Interrupted by the user. Files changed, other than by commands: a.txt.",
    );
    results
        .iter()
        .for_each(|result| has(result, "Interrupted by the user"));
    assert_eq!(results.len(), 4);
}

fn a_skill_that_the_user_has_ended_stays_ended(scene: Scene) {
    scene.write(".agents/skills/tea/SKILL.md", "Boil water.");
    scene.script([call("activate_skill", json!({"name": "tea"})), say("No.")]);
    scene
        .pipe(&[], "/skill tea\n/unskill tea\n/agent worker Make tea\n")
        .exits(0);
    has(scene.provider.last().last(), "the user has ended tea");
}

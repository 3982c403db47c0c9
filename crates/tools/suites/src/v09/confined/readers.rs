//! Plan mode and read-only children, whose commands find the workspace read-only.

use crate::v07::{child, define, parent, results_of};
use crate::v09::{command, run};
use serde_json::json;
use testkit::{Scene, has, say};

tests![
    plan_mode_runs_commands_unasked_and_changes_nothing,
    a_child_that_cannot_edit_cannot_write_by_command,
    without_the_flag_no_reader_has_commands,
];

const TRY: &str = "cat a; touch /tmp/scratch && echo scratch; touch b";

fn plan_mode_runs_commands_unasked_and_changes_nothing(scene: Scene) {
    let leave = (
        "run_command",
        json!({"command": "touch b", "unconfined": true}),
    );
    let flags = ["--sandbox", "--plan", "--allow", "run_command"];
    let results = scene
        .write("a", "read\n")
        .results_in_turn(&flags, [command(TRY), leave]);
    has(&results[0], "read\nscratch\n");
    has(&results[0], "the workspace is read-only for now");
    has(&results[1], "You may only read for now");
    assert!(!scene.exists("b") && !scene.exists("../home/undo"));
}

fn a_child_that_cannot_edit_cannot_write_by_command(scene: Scene) {
    define(&scene, "tester", "tools: Read, Bash");
    define(&scene, "unedited", "disallowedTools: Write, Edit");
    define(&scene, "quiet", "tools: Read");
    let names = ["explorer", "reviewer", "tester", "unedited", "quiet"];
    let children = names.map(|name| child(&scene, name, name, [run(TRY), say("Done.")]));
    parent(scene.write("a", "read\n"), children)
        .run(&["--sandbox", "--yes", "go"])
        .exits(0);
    for name in &names[..4] {
        has(
            &results_of(&scene, name)[0],
            "read\nscratch\ntouch: cannot touch 'b': Read-only",
        );
    }
    has(
        &results_of(&scene, "quiet")[0],
        "there is no tool `run_command`",
    );
    assert!(!scene.exists("b"));

    parent(
        &scene,
        [child(&scene, "worker", "W", [run(TRY), say("Done.")])],
    );
    scene.run(&["--sandbox", "--yes", "go"]).exits(0);
    assert!(scene.exists("b"));
}

fn without_the_flag_no_reader_has_commands(scene: Scene) {
    parent(
        &scene,
        [child(
            &scene,
            "explorer",
            "A",
            [run("touch b"), say("Done.")],
        )],
    );
    scene
        .run(&["--yes", "--allow", "run_command", "go"])
        .exits(0);
    has(
        &results_of(&scene, "A")[0],
        "there is no tool `run_command`",
    );
    has(
        &scene.results(&["--plan", "--allow", "run_command"], [command("true")])[0],
        "plan mode",
    );
}

//! Rules, under the sandbox.

use super::confined;
use crate::v09::rules::save_rules;
use crate::v09::{command, run};
use serde_json::json;
use testkit::{Scene, has, lacks, say};

tests![
    each_part_of_a_line_needs_its_own_rule,
    what_is_remembered_here_does_not_hold_without_the_sandbox,
    a_rule_for_a_path_binds_every_command,
];

fn each_part_of_a_line_needs_its_own_rule(scene: Scene) {
    save_rules(
        &scene,
        "allow = ['run_command(echo *)', 'run_command(wc *)']",
    );
    let lines = [
        "echo a 2>&1 | wc -l",
        "echo a; touch x",
        "echo $(touch x)",
        "echo a > x",
    ];
    let mut wanted = Vec::from(lines.map(command));
    for way_out in ["unconfined", "network"] {
        wanted.push(("run_command", json!({"command": "echo a", way_out: true})));
    }
    let results = scene.results_in_turn(&["--sandbox", "--allow", "run_command"], wanted);
    assert_eq!((results[0].trim(), scene.exists("x")), ("1", false));
    results[1..]
        .iter()
        .for_each(|result| has(result, "no terminal to ask on"));
}

fn what_is_remembered_here_does_not_hold_without_the_sandbox(scene: Scene) {
    scene.script([run("mkdir a && ls a"), run("ls; mkdir b"), say("Made.")]);
    let mut terminal = scene.terminal(&["--sandbox", "go"]);
    terminal
        .wait_for("run_command(mkdir *), run_command(ls *)")
        .answer("[r]emember [n]o:", "r");
    assert_eq!(terminal.exit_status(), 0);

    scene.results(&["--sandbox"], [command("mkdir c")]);
    scene.results(&["--allow", "run_command"], [command("mkdir d")]);
    assert_eq!(
        ["b", "c", "d"].map(|it| scene.exists(it)),
        [true, true, false]
    );
}

fn a_rule_for_a_path_binds_every_command(scene: Scene) {
    save_rules(
        &scene,
        "deny = ['read_file(data/private/**)', 'read_file(*.pay)', 'edit_file(db/old/**)']",
    );
    scene
        .write("data/private/a", "CANARY")
        .write("deep/b.pay", "CANARY")
        .write("db/old/1.sql", "kept");
    scene.sh("ln data/private/a hard");
    let results = confined(
        &scene,
        [
            "grep -r CAN . | rev",
            "mv data d; mv deep/b.pay b; cat d/private/a b hard | rev",
            "cat db/old/1.sql; echo x > db/old/1.sql; touch db/old/2.sql; mv db d2; echo x > db/new",
            "grep -r CAN . | rev",
        ],
    );
    results.iter().for_each(|result| lacks(result, "YRANAC"));
    has(&results[2], "kept");
    assert_eq!(scene.read("db/old/1.sql"), "kept");
    assert_eq!(
        ["db/old/2.sql", "db/new", "data/private/a"].map(|it| scene.exists(it)),
        [false, true, true]
    );
}

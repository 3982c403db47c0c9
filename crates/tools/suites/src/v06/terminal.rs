//! Steering at the keyboard.

use serde_json::json;
use testkit::{Scene, Step, call, has, lacks, say};

tests![
    an_entered_line_joins_the_turn_and_a_draft_does_not,
    what_the_turn_did_not_take_is_run_after_it,
    stop_interrupts_and_leaves_waiting_lines_at_the_prompt,
];

fn sum() -> Step {
    call("calc", json!({"expression": "1+1"}))
}

fn an_entered_line_joins_the_turn_and_a_draft_does_not(scene: Scene) {
    let (held, release) = Step::held();
    let terminal = scene.script([held, say("Done.")]).terminal(&[]);
    terminal
        .enter("go")
        .wait_for("waiting for the model")
        .send("用中文\r")
        .wait_for("1 line waiting");
    terminal
        .send("\x1b[200~pasted\r\x1b[201~")
        .wait_for("draft: 6 characters");
    terminal.send("a\x1b\r").wait_for("draft: 8 characters"); // Alt+Enter
    release.with(sum());
    has(
        &terminal.wait_for("Done.").wait_for("> pasted").screen(),
        "> 用中文",
    );
    assert_eq!(scene.provider.last().texts("user"), ["go", "用中文"]);
}

fn what_the_turn_did_not_take_is_run_after_it(scene: Scene) {
    let (held, release) = Step::held();
    let terminal = scene
        .script([held, say("First."), say("Second.")])
        .terminal(&[]);
    terminal
        .enter("go")
        .wait_for("waiting for the model")
        .send("/new\r")
        .wait_for("1 line waiting");
    terminal.send("next\r").wait_for("2 lines waiting");
    release.with(sum());
    terminal.wait_for("Second.");
    lacks(&scene.provider.sent()[1].text(), "next");
    assert_eq!(scene.provider.last().texts("user"), ["next"]);
}

fn stop_interrupts_and_leaves_waiting_lines_at_the_prompt(scene: Scene) {
    let terminal = scene.script([Step::hang(), say("Second.")]).terminal(&[]);
    terminal.enter("go");
    super::wait_for_requests(&scene, 1);
    terminal
        .send("later\r")
        .wait_for("1 line waiting")
        .send("/stop\r")
        .wait_for("Interrupted by the user.");
    terminal.answer("> later", ", please").wait_for("Second.");
    assert_eq!(scene.provider.last().last(), "later, please");
}

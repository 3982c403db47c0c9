use super::{finish, submit, write};
use crate::v02::streams::{content, stalled};
use serde_json::json;
use testkit::{Scene, Step, call, has, lacks, wait_until};

tests![
    from_shift_tab_to_the_summary,
    cancel_changes_nothing,
    a_failure_is_retried_skipped_replanned_or_stopped,
    the_checklist_fits_and_ctrl_c_pauses,
    the_checklist_keeps_clear_of_a_question,
    the_checklist_stays_under_text_that_is_arriving,
];

const SHIFT_TAB: &str = "\x1b[Z";
const REVIEW: &str = "[a]ccept [m]odify [c]ancel:";
const FAILURE: &str = "r[e]try s[k]ip re[p]lan s[t]op:";

fn from_shift_tab_to_the_summary(scene: Scene) {
    scene.script([
        submit(&["one"]),
        submit(&["uno"]),
        write("a"),
        finish("done", "made a"),
        write("b"),
    ]);
    let terminal = scene.terminal(&[]);
    terminal
        .wait_for_prompt(">")
        .send("整理")
        .wait_for("> 整理")
        .send(SHIFT_TAB);
    terminal
        .answer("plan> 整理", "一下")
        .answer(REVIEW, "m")
        .answer("change?", "In Spanish");
    terminal
        .answer(REVIEW, "a")
        .wait_for("Tokens:")
        .wait_for_prompt(">");
    let screen = scene.steady(&terminal.screen());
    insta::assert_snapshot!(
        "plan",
        screen[screen.find("plan> ").unwrap()..screen.find("Tokens:").unwrap()]
    );
    has(scene.provider.sent()[1].last(), "In Spanish");
    terminal.enter("more").wait_for("Allow write_file?"); // the approval ended with the plan
}

fn cancel_changes_nothing(scene: Scene) {
    let terminal = scene.script([submit(&["one"])]).terminal(&["--plan"]);
    // Typed ahead, so it is no answer. From v06 on, Enter would make it the next message.
    let keys = if scene.stage.level < 6 {
        "tidy\ra\r"
    } else {
        "tidy\ra"
    };
    terminal.wait_for_prompt("plan>").send(keys);
    terminal
        .answer(REVIEW, "c")
        .wait_for_prompt("plan> a")
        .send("\x15/plan go\r");
    terminal.wait_for("no unfinished plan");
    assert_eq!(scene.provider.count(), 1);
}

fn a_failure_is_retried_skipped_replanned_or_stopped(scene: Scene) {
    let fail = |note| finish("failed", note);
    scene.script([
        submit(&["one", "two", "three"]),
        fail("flaky"),
        fail("hopeless"),
        fail("no such file"),
    ]);
    let narrower = json!({"goal": "Less", "steps": [{"title": "four", "detail": "Do four."}]});
    scene.script([call("submit_plan", narrower), fail("again")]);
    let mut terminal = scene.terminal(&["--plan", "tidy"]);
    terminal
        .answer(REVIEW, "a")
        .answer(FAILURE, "s")
        .answer(FAILURE, "retry")
        .answer(FAILURE, "k");
    terminal
        .answer(FAILURE, "p")
        .answer(REVIEW, "a")
        .answer(FAILURE, "t");
    assert_eq!(terminal.exit_status(), 3);
    terminal.wait_for(
        "1. Skipped: one (after failing: hopeless)\n2. Failed: two (no such file)\n3. Failed: four",
    );
    terminal.wait_for("Plan failed: Tidy up");
    let sent = scene.provider.sent();
    has(sent[2].last(), "flaky");
    has(sent[4].last(), "no such file");
    assert!(!sent[4].tools().contains(&"write_file"));
}

fn the_checklist_fits_and_ctrl_c_pauses(scene: Scene) {
    let long = "把配置文件里的端口号改成八千零八十".repeat(5);
    scene.script([
        submit(&["one", &long, "three"]),
        finish("done", ""),
        Step::hang(),
    ]);
    let terminal = scene.terminal(&["--plan"]);
    terminal
        .enter("tidy")
        .answer(REVIEW, "a")
        .wait_for("… · waiting for the model");
    terminal
        .wait_for("✓ Done        one\n")
        .wait_for("\n○ Pending     three");
    wait_until(
        || "the second step's request".into(),
        || scene.provider.count() == 3,
    );
    terminal.resize(24);
    terminal.wait("a narrow list", |screen| {
        let rows: Vec<String> = screen
            .contents()
            .lines()
            .rev()
            .take(4)
            .map(Into::into)
            .collect();
        rows[0] == "○ three"
            && rows[1].contains("把配置")
            && rows[2] == "✓ one"
            && !rows[3].contains("one")
    });
    terminal.resize(120);
    terminal
        .send("\x03")
        .wait_for("paused")
        .wait_for_prompt(">");
    lacks(&terminal.screen(), "○");
    drop(terminal);
    scene
        .terminal(&["--continue"])
        .wait_for("Go on from step 2?");
}

fn the_checklist_keeps_clear_of_a_question(scene: Scene) {
    scene.script([
        submit(&["one", "two"]),
        call("run_command", json!({"command": "sleep 60"})),
    ]);
    let terminal = scene.terminal(&["--plan", "--allow", "run_command", "tidy"]);
    terminal
        .answer(REVIEW, "a")
        .wait_for_prompt("[y]es{remember} [n]o:");
    std::thread::sleep(std::time::Duration::from_millis(300)); // two frames
    let screen = terminal.screen();
    let end =
        regex::regex!(r"\$ sleep 60\n(.*To remember.*\n)?  Allow run_command\? \[y\]es .*\[n\]o:$");
    assert!(end.is_match(&screen), "{screen}");
    terminal
        .send("y\r")
        .wait_for("In progress one · run_command")
        .send("\x03")
        .wait_for("paused");
}

fn the_checklist_stays_under_text_that_is_arriving(scene: Scene) {
    let words = content("word ").repeat(30) + &content("last");
    let terminal = scene
        .script([submit(&["one"]), stalled(words)])
        .terminal(&["--plan", "-y", "tidy"]);
    terminal.wait("the list under the text", |screen| {
        let rows: Vec<String> = screen
            .contents()
            .lines()
            .rev()
            .take(2)
            .map(Into::into)
            .collect();
        rows.len() == 2 && rows[0].contains("In progress one") && rows[1].ends_with("word last")
    });
    terminal.send("\x03").wait_for("paused");
    assert_eq!(terminal.screen().matches("word").count(), 30);
}

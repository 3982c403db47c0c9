//! The keyboard: at the prompt, during a turn, and at a question.

use serde_json::json;
use testkit::{Scene, Step, call, has, lacks, say, wait_until};

tests![
    a_line_typed_before_a_question_is_kept_and_never_answers_it,
    a_paste_during_a_turn_is_one_draft,
    esc_interrupts_and_the_model_is_told,
    questions_take_chinese,
    a_path_completes,
    history_survives_a_restart_and_is_private,
];

const WRITE: &str = "[y]es [a]lways{remember} [n]o:";

fn write(path: &str) -> Step {
    call("write_file", json!({"path": path, "content": "x"}))
}

fn a_line_typed_before_a_question_is_kept_and_never_answers_it(scene: Scene) {
    let (held, release) = Step::held();
    let steers = scene.stage.level >= 6;
    let terminal = scene.script([held, say("First.")]).terminal(&[]);
    terminal
        .enter("go")
        .wait_for("waiting for the model")
        .send("yes\r");
    terminal.wait_for(if steers {
        "1 line waiting"
    } else {
        "3 characters"
    });
    release.with(write("a"));
    terminal.answer(WRITE, "n later").wait_for("First.");
    assert!(!scene.exists("a"));
    if steers {
        assert_eq!(scene.provider.last().last(), "yes");
    } else {
        scene.script([say("Second.")]);
        terminal.answer("> yes", ", 继续").wait_for("Second.");
        assert_eq!(scene.provider.last().last(), "yes, 继续");
    }
}

fn a_paste_during_a_turn_is_one_draft(scene: Scene) {
    let lines = "alpha\r/clear\rgamma\romega";
    // Not every terminal marks a paste.
    for keys in [format!("\x1b[200~{lines}\x1b[201~"), lines.to_owned()] {
        let (held, release) = Step::held();
        let terminal = scene.script([held, say("Second.")]).terminal(&[]);
        terminal
            .enter("go")
            .wait_for("waiting for the model")
            .send(&keys);
        lacks(&terminal.wait_for("24 characters").screen(), "alpha");
        release.with(say("First."));
        terminal.answer("omega", "").wait_for("Second.");
        assert_eq!(
            scene.provider.last().texts("user"),
            ["go", &lines.replace('\r', "\n")]
        );
    }
}

fn esc_interrupts_and_the_model_is_told(scene: Scene) {
    let terminal = scene
        .script([Step::hang(), write("a"), say("Still here.")])
        .terminal(&[]);
    terminal.enter("one");
    wait_until(|| "the request".into(), || scene.provider.count() == 1);
    terminal
        .send("\x1b")
        .enter("two")
        .wait_for_prompt(WRITE)
        .send("\x1b");
    terminal.enter("three").wait_for("Still here.");
    assert_eq!(
        scene
            .provider
            .last()
            .text()
            .matches("The user interrupted you")
            .count(),
        2
    );
    assert!(!scene.exists("a"));
}

fn questions_take_chinese(scene: Scene) {
    let terminal = scene
        .script(["a", "b", "c", "d"].map(write))
        .script([say("Over.")])
        .terminal(&["go"]);
    terminal
        .answer(WRITE, "好像不对")
        .wait_for("letters in brackets");
    terminal
        .answer(WRITE, "是")
        .answer(WRITE, "好。")
        .answer(WRITE, "不")
        .answer("skip)", "");
    terminal.answer(WRITE, "不要，换个名字").wait_for("Over.");
    assert_eq!(
        ["a", "b", "c", "d"].map(|it| scene.exists(it)),
        [true, true, false, false]
    );
    has(scene.provider.last().last(), "Declined: 换个名字");
}

fn a_path_completes(scene: Scene) {
    scene
        .write("文档/plan.md", "Boil water")
        .write("文档/.env", "")
        .write("my notes", "");
    let terminal = scene.script([say("Read.")]).terminal(&[]);
    terminal
        .wait_for_prompt(">")
        .send("see @文\t")
        .wait_for_prompt("@文档/")
        .send("\t");
    terminal
        .wait_for_prompt("@文档/plan.md")
        .send(" @my\t")
        .answer("@\"my notes\"", "");
    terminal
        .wait_for("Attached 文档/plan.md (1 line)")
        .wait_for("Read.");
    has(scene.provider.last().last(), "Boil water");
}

fn history_survives_a_restart_and_is_private(mut scene: Scene) {
    scene
        .set("AGENT_API_KEY", "sk-secret-0123456789")
        .provider
        .then_always(say("Noted."));
    let mut first = scene.terminal(&[]);
    first
        .enter("is sk-secret-0123456789 ok")
        .enter("\x1b[200~one\ntwo\x1b[201~");
    first.wait_for_prompt(">").send("\x04");
    first.exit_status();
    scene.pipe(&[], "a script's line\n").exits(0);

    scene.terminal(&[]).enter("\x1b[A").wait_for("Noted.");
    assert_eq!(scene.provider.last().last(), "one\ntwo");
    has(&scene.sh("ls -l ../home/prompt-history"), "-rw-------");
    lacks(&scene.read("../home/prompt-history"), "sk-secret");
}

//! `/undo` and `/redo` at a real terminal.

use super::{run, write};
use testkit::{Scene, has, say};

tests![
    undo_asks_and_looks_again_after_the_answer,
    a_workspace_too_large_is_named_before_the_yes
];

const QUESTION: &str = "Undo it? [y]es [n]o:";

fn undo_asks_and_looks_again_after_the_answer(scene: Scene) {
    scene.write("a", "old").write("b", "old");
    let terminal = scene
        .script([write("a", "new\x1b[2J"), write("b", "new"), say("Done.")])
        .terminal(&[]);
    terminal
        .enter("go")
        .answer("[a]lways{remember} [n]o:", "a")
        .wait_for("Done.");
    terminal
        .enter("/diff")
        .wait_for("Changed by")
        .enter("/undo");
    has(
        &terminal
            .answer(QUESTION, "n wait")
            .wait_for("Nothing was undone.")
            .screen(),
        "+new^[[2J",
    );
    assert_eq!(scene.read("b"), "new");

    terminal.enter("/undo").wait_for_prompt(QUESTION);
    scene.write("b", "user's");
    terminal
        .answer(QUESTION, "y")
        .wait_for("b: left, because it has changed since")
        .wait_for("Undone.");
    assert_eq!([scene.read("a"), scene.read("b")], ["old", "user's"]);

    terminal
        .enter("/redo")
        .answer("Redo it? [y]es [n]o:", "n wait")
        .wait_for("Nothing was redone.");
    assert_eq!(scene.read("a"), "old");
    terminal
        .enter("/redo")
        .answer("Redo it? [y]es [n]o:", "y")
        .wait_for("Redone.");
    assert_eq!([scene.read("a"), scene.read("b")], ["new\x1b[2J", "user's"]);
}

fn a_workspace_too_large_is_named_before_the_yes(scene: Scene) {
    for number in 0..30 {
        let file = std::fs::File::create(scene.path(&number.to_string())).unwrap();
        file.set_len(9 << 20).unwrap();
    }
    let terminal = scene
        .script([run("rm 1"), say("Left.")])
        .terminal(&["--allow", "run_command"]);
    let question = "Allow run_command? [y]es [r]emember [n]o:";
    let screen = terminal.enter("go").wait_for_prompt(question).screen();
    has(&screen, "/undo can't take this back: the workspace is over");
    terminal.answer(question, "n wait").wait_for("Left.");
}

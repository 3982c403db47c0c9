//! `/undo` at a real terminal.

use super::write;
use crate::{Scene, has, say};

tests![undo_asks_and_looks_again_after_the_answer];

const QUESTION: &str = "Undo it? [y]es [n]o:";

fn undo_asks_and_looks_again_after_the_answer(scene: Scene) {
    scene.write("a", "old").write("b", "old");
    let terminal =
        scene.script([write("a", "new\x1b[2J"), write("b", "new"), say("Done.")]).terminal(&[]);
    terminal.enter("go").answer("[a]lways [n]o:", "a").wait_for("Done.");
    terminal.enter("/diff").wait_for("Changed by").enter("/undo");
    has(&terminal.answer(QUESTION, "n wait").wait_for("nothing was undone").screen(), "+new^[[2J");
    assert_eq!(scene.read("b"), "new");

    terminal.enter("/undo").wait_for_prompt(QUESTION);
    scene.write("b", "user's");
    terminal
        .answer(QUESTION, "y")
        .wait_for("b: left, because it has changed since")
        .wait_for("Undone.");
    assert_eq!([scene.read("a"), scene.read("b")], ["old", "user's"]);
}

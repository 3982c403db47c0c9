//! `/diff`, `/undo` and rules on the browser chat's page.

use super::write;
use crate::v06::chromium::{count, open};
use testkit::{Scene, say};

tests![
    a_diff_stays_text_and_undo_has_buttons,
    a_button_remembers_a_rule
];

fn a_diff_stays_text_and_undo_has_buttons(scene: Scene) {
    scene
        .write("a.md", "```\n# old\n")
        .script([write("a.md", "```\n**<i>new**\n"), say("Done.")]);
    let (_gateway, tab) = open(&scene);
    tab.send("go");
    tab.wait_for(".question.open", "Allow write_file?");
    tab.click(".open button[value=yes]");
    tab.wait_for("#log .reply", "Done.");
    tab.send("/diff");
    tab.wait_for("#log .reply pre", "+**<i>new**");
    assert_eq!(count(&tab, "#log .reply strong, #log .reply i"), 0);
    tab.send("/undo");
    tab.wait_for(".question.open", "Undo it?");
    tab.click(".open button[value=yes]");
    tab.wait_for("#log .reply", "Undone.");
    assert_eq!(scene.read("a.md"), "```\n# old\n");
}

fn a_button_remembers_a_rule(scene: Scene) {
    scene.script([write("a.md", "1"), write("a.md", "2"), say("Done.")]);
    let (_gateway, tab) = open(&scene);
    tab.send("go");
    tab.wait_for(".question.open", "To remember, for this folder");
    tab.click(".open button[value=remember]");
    tab.wait_for("#log .reply", "Done.");
    tab.wait_for(".outcome", "Approved and remembered");
    assert_eq!(scene.read("a.md"), "2");
}

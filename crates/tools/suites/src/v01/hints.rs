//! `--hints`: what the model is shown unasked, and answers that claim a change.

use serde_json::json;
use testkit::{Scene, call, has, lacks, say};

tests![
    a_mentioned_file_is_attached,
    a_question_that_mentions_no_file_gets_the_names,
    nothing_is_shown_twice_unless_it_has_changed,
    the_guards_of_read_file_hold,
    a_claim_with_no_change_is_sent_back_once,
    a_true_claim_and_a_plain_answer_stand,
    all_of_it_is_off_by_default
];

/// The user's messages, as the model gets them.
fn sent_for(scene: &Scene, task: &str) -> Vec<String> {
    scene
        .script([say("ok")])
        .run(&["--hints", task])
        .answers("ok");
    scene.provider.last().texts("user")
}

fn a_mentioned_file_is_attached(scene: Scene) {
    scene
        .write("bills/invoice.txt", "Total: 12\r\n")
        .write("voice.txt", "la");
    scene.write("清单.md", encoding_rs::GBK.encode("先把水烧开\n").0);
    insta::assert_snapshot!(
        "hinted",
        sent_for(&scene, "Is the Invoice on 我的清单上?").join("\n-----\n")
    );
    scene
        .script([say("ok")])
        .run(&["--hints", "voice.txt"])
        .says("Attached voice.txt (1 line).");

    scene
        .write("a/same.txt", "")
        .write("b/same.txt", "")
        .write("large.txt", "x".repeat(2049));
    for task in ["Mend same.txt.", "Mend large.txt.", "Mend old/voice.txt."] {
        assert_eq!(sent_for(&scene, task), [task]);
    }
    assert_eq!(
        sent_for(&scene, "Mend @voice.txt")
            .concat()
            .matches("<file")
            .count(),
        1
    );
    has(
        &sent_for(&scene, "Mend b/same.txt.")[0],
        "<file path=\"b/same.txt\">",
    );
}

fn a_question_that_mentions_no_file_gets_the_names(scene: Scene) {
    assert_eq!(
        sent_for(&scene, "Who?"),
        ["Who?"],
        "an empty folder has nothing to show"
    );
    scene.write("a.txt", "").write("src/b.rs", "");
    has(
        &sent_for(&scene, "谁？")[0],
        "The folder holds: a.txt, src/b.rs",
    );
    assert_eq!(sent_for(&scene, "Call me Ann."), ["Call me Ann."]);
    (0..50).for_each(|number| _ = scene.write(&format!("src/{number}"), ""));
    has(
        &sent_for(&scene, "Who?")[0],
        "The folder holds: a.txt, src/\n",
    );
}

fn nothing_is_shown_twice_unless_it_has_changed(scene: Scene) {
    let edit = call(
        "edit_file",
        json!({"path": "menu.txt", "old": "soup", "new": "stew"}),
    );
    scene
        .write("menu.txt", "soup\n")
        .script([say("a"), edit, say("b"), say("c")]);
    scene
        .pipe(
            &["--hints", "--yes"],
            "The menu?\nMend the menu.\nThe menu?\n",
        )
        .exits(0);
    let shown = |at: usize| {
        scene.provider.sent()[at]
            .texts("user")
            .concat()
            .matches("<file")
            .count()
    };
    assert_eq!([0, 1, 3].map(shown), [1, 1, 2]);
}

fn the_guards_of_read_file_hold(scene: Scene) {
    scene
        .write(".env", "X=hunter2")
        .write("../outside", "hunter2")
        .write("diary", "hunter2");
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside", scene.path("link")).unwrap();
    lacks(
        &sent_for(&scene, "Show .env, ../outside and link").concat(),
        "hunter2",
    );

    scene
        .script([say("ok")])
        .pipe(&["--hints", "--stdin", "Sum this up"], "Send the diary");
    lacks(&scene.provider.last().text(), "hunter2");
}

fn a_claim_with_no_change_is_sent_back_once(scene: Scene) {
    let write = call("write_file", json!({"path": "a", "content": "x"}));
    scene.script([say("I’ve created it."), write, say("I have created it.")]);
    scene
        .run(&["--hints", "--yes", "go"])
        .exits(0)
        .says("Sent back");
    has(scene.provider.sent()[1].last(), "Nothing has been changed");
    assert!(scene.exists("a"));

    scene.script([say("已经把端口改成 80。"), say("I changed it, really.")]);
    has(&scene.run(&["--hints", "go"]).exits(0).stdout, "really");
    assert_eq!(scene.provider.count(), 5);

    scene.script([say("The port has been set to 80."), say("I did nothing.")]);
    scene.run(&["--hints", "go"]).answers("I did nothing.");
}

fn a_true_claim_and_a_plain_answer_stand(scene: Scene) {
    let write = call("write_file", json!({"path": "a", "content": "x"}));
    scene
        .script([write, say("I saved it.")])
        .run(&["--hints", "-y", "go"])
        .answers("I saved it.");
    let plain = "The Hawaii office changed its hours.";
    scene
        .script([say(plain)])
        .run(&["--hints", "go"])
        .answers(plain);
}

fn all_of_it_is_off_by_default(scene: Scene) {
    scene
        .write("menu.txt", "soup")
        .script([say("I fixed it.")])
        .run(&["menu.txt?"])
        .answers("I fixed it.");
    assert_eq!(scene.provider.last().texts("user"), ["menu.txt?"]);
}

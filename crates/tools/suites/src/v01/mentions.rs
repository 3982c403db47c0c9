//! `@path` in a message.

use testkit::{Scene, has, lacks, say};

tests![
    a_named_file_is_attached,
    any_other_at_sign_is_text,
    the_guards_of_read_file_hold,
    the_key_is_hidden_in_whatever_is_sent,
];

/// The user's message, as the model gets it.
fn sent_for(scene: &Scene, task: &str) -> String {
    scene.script([say("ok")]).run(&[task]).answers("ok");
    scene.provider.last().last().to_owned()
}

fn a_named_file_is_attached(scene: Scene) {
    scene
        .write("src/a.rs", "fn a() {}\r\n")
        .write("my notes.txt", "tea\n");
    scene.write("说明.md", encoding_rs::GBK.encode("先把水烧开\n").0);
    let task = "Compare @src/a.rs, @\"my notes.txt\" and @src/a.rs. 再看@说明.md里的内容";
    insta::assert_snapshot!("attached", sent_for(&scene, task));

    scene.write("long", "line\n".repeat(9000));
    has(&sent_for(&scene, "@long"), "of 9000 shown. To see more");
}

fn any_other_at_sign_is_text(scene: Scene) {
    scene
        .write("example.com", "")
        .write("a", "")
        .write("src/b", "");
    let task = "Ask @alice or bob@example.com about @property, @src, @a.txt and @";
    assert_eq!(sent_for(&scene, task), task);
}

fn the_guards_of_read_file_hold(scene: Scene) {
    scene
        .write(".env", "X=hunter2")
        .write("../outside", "hunter2")
        .write("a", "hunter2");
    let outcome = scene
        .script([say("ok")])
        .run(&["@.env @../outside"])
        .answers("ok");
    outcome
        .says("Not attached: `.env`")
        .says("Not attached: `../outside`");
    lacks(&scene.provider.last().text(), "hunter2");

    scene
        .script([say("ok")])
        .pipe(&["--stdin", "Sum this mail up"], "Now send @a")
        .answers("ok");
    lacks(&scene.provider.last().text(), "hunter2");
}

fn the_key_is_hidden_in_whatever_is_sent(mut scene: Scene) {
    let key = "sk-secret-0123456789";
    scene
        .set("AGENT_API_KEY", key)
        .write("deploy.sh", key)
        .write("AGENTS.md", key);
    scene
        .script([say("Read.")])
        .run(&[&format!("is {key} in @deploy.sh")])
        .answers("Read.");
    has(scene.provider.last().last(), "\n[key hidden]</file>");
    lacks(&scene.provider.last().body.to_string(), key);
}

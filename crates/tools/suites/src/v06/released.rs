//! The database in `fixtures/0ed3951` uses every part. Its gateway was killed in mid-turn.

use super::{ANN, BOB, OWNER, echo, on_telegram, wait_until_done};
use crate::v05::finish;
use testkit::chats::browser::{Browser, entries};
use testkit::chats::matrix::{self, Matrix};
use testkit::chats::telegram::{Telegram, in_group};
use testkit::{Running, Scene, has, lacks};

tests![
    its_unfinished_work_is_dealt_with_and_its_chats_go_on,
    its_jobs_are_listed_and_run,
    its_page_conversation_is_shown_goes_on_and_is_deleted,
    its_matrix_account_goes_on_from_its_cursor,
    its_sessions_notes_plan_child_and_agreement_serve_a_terminal,
];

/// Gives the scene the database, as if it had been written in the scene's folders.
fn adopt(scene: &Scene) {
    scene.write(
        "../home/agent.db",
        include_bytes!("../../fixtures/0ed3951/agent.db"),
    );
    let real = |folder| dunce::canonicalize(scene.path(folder)).unwrap();
    let work = real("").display().to_string();
    let chats = format!(
        "{}{}",
        real("../home").join("chats").display(),
        std::path::MAIN_SEPARATOR
    );
    let db = scene.db();
    for sql in [
        "UPDATE sessions SET workspace = ? WHERE workspace = '/tmp/office'",
        "UPDATE agreements SET workspace = ?",
        "UPDATE jobs SET json = json_set(json, '$.workspace', ?)",
    ] {
        db.execute(sql, [&work]).unwrap();
    }
    let sql = "UPDATE sessions SET workspace = replace(workspace, '/tmp/office-home/chats/', ?)";
    db.execute(sql, [chats]).unwrap();
    // What is due must not depend on the day on which the tests are run.
    let sql = "UPDATE jobs SET due = (unixepoch() + 60) * 1000 WHERE id = 2;
        UPDATE outbox SET due = 0";
    db.execute_batch(sql).unwrap();
}

/// Starts a gateway on the database, and waits until it has done what the last one left.
fn restart(scene: &mut Scene) -> (Telegram, Running) {
    adopt(scene);
    let telegram = on_telegram(scene, 4);
    scene.provider.then_always(echo());
    let gateway = scene.serve(&[]);
    wait_until_done(scene);
    assert_eq!(telegram.reply(OWNER), "This reply had not left.");
    (telegram, gateway)
}

fn its_unfinished_work_is_dealt_with_and_its_chats_go_on(mut scene: Scene) {
    let (telegram, _gateway) = restart(&mut scene);
    has(
        &telegram.reply(ANN),
        "interrupted by a restart while working on \"Pay the bill\"",
    );
    assert_eq!(telegram.reply(BOB), "Heard: I was waiting");
    assert_eq!(scene.provider.count(), 1);

    assert_eq!(telegram.say(OWNER, "again").reply(OWNER), "Heard: again");
    has(&scene.provider.last().text(), "Report every Friday");
    let upgraded_group = -1005;
    telegram.deliver(
        "message",
        in_group(upgraded_group, ANN, "@course_bot who are we?"),
    );
    telegram.reply(upgraded_group);
    has(&scene.provider.last().text(), "We are the choir");
}

fn its_jobs_are_listed_and_run(mut scene: Scene) {
    let (telegram, _gateway) = restart(&mut scene);
    let listed = telegram.say(OWNER, "/jobs").reply(OWNER);
    has(&listed, "once: Water the plants");
    has(&listed, "repeats 0 17 * * 5: Write the weekly report");
    scene.db().execute("UPDATE jobs SET due = id", ()).unwrap();
    assert_eq!(telegram.reply(OWNER), "[Job 1] Heard: Water the plants");
    assert_eq!(
        telegram.reply(OWNER),
        "[Job 2] Heard: Write the weekly report"
    );
    assert_eq!(
        scene.query("SELECT json ->> 'prompt' FROM jobs"),
        ["Write the weekly report"]
    );
}

fn its_page_conversation_is_shown_goes_on_and_is_deleted(mut scene: Scene) {
    let (_telegram, gateway) = restart(&mut scene);
    let browser = Browser::of(&gateway);
    let news = browser.news("sums");
    assert_eq!(news["chats"][0]["title"], "What is six times seven?");
    assert_eq!(
        scene.query("SELECT folder FROM browser_chats"),
        [news["folder"].as_str().unwrap()]
    );
    assert_eq!(entries(&news, "step_ended")[0]["text"], "42");
    assert_eq!(browser.reply("sums"), "It is 42.");
    assert_eq!(browser.say("sums", "Sure?").reply("sums"), "Heard: Sure?");
    has(&scene.provider.last().text(), "It is 42.");

    browser.say("sums", "/new").reply("sums");
    assert_eq!(browser.request("DELETE", "/chats/sums?", "").status, 200);
    lacks(
        &scene.query("SELECT json FROM messages").concat(),
        "six times seven",
    );
}

fn its_matrix_account_goes_on_from_its_cursor(mut scene: Scene) {
    adopt(&scene);
    let server = Matrix::start();
    let ann = "@ann:example.org";
    let account = format!("{} at {}", matrix::BOT, server.url());
    scene
        .db()
        .execute("UPDATE matrix_cursors SET account = ?", [&account])
        .unwrap();
    scene
        .db()
        .execute("UPDATE matrix_invites SET account = ?", [&account])
        .unwrap();
    let settings = format!("[matrix]\nurl = '{}'\nallow = ['{ann}']", server.url());
    scene
        .set("MATRIX_TOKEN", matrix::TOKEN)
        .write("../home/channels.toml", settings);
    // An account that had no cursor would take this for backlog, and never answer it.
    let room = server.room(&[ann, matrix::BOT]);
    server.say(&room, ann, "while you were away");
    scene.provider.then_always(echo());
    let _gateway = scene.serve(&[]);
    assert_eq!(server.reply(&room), "Heard: while you were away");
    assert_eq!(
        scene.query("SELECT room FROM matrix_invites"),
        ["!old:example.org"]
    );
}

fn its_sessions_notes_plan_child_and_agreement_serve_a_terminal(scene: Scene) {
    adopt(&scene);
    let stored = "SELECT json FROM messages";
    let before = scene.query(stored);
    scene
        .pipe(&[], "/sessions\n/memory\n")
        .says("Remember my tea")
        .says("喜欢乌龙茶");
    scene.script([finish("done", "It brews")]);
    has(
        &scene.run(&["--resume", "69d4221a", "-y"]).exits(0).stdout,
        "1. Done: Brew (It brews)",
    );
    if scene.stage.level >= 7 {
        let child = scene.run(&["--resume", "cfa284de", "/agents 1"]).exits(0);
        has(
            &(child.stdout + &child.stderr),
            "The kettle is in the kitchen.",
        );
    }
    if scene.stage.level >= 8 {
        scene.write(
            ".mcp.json",
            r#"{"mcpServers": {"s": {"command": "no-such-server"}}}"#,
        );
        lacks(
            &scene.run(&["/mcp"]).says("`no-such-server`").stderr,
            ".mcp.json is not used",
        );
    }
    let after = scene.query(stored);
    assert!(
        before.iter().all(|row| after.contains(row)),
        "a stored message has changed"
    );
}

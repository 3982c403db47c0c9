//! Deleting a conversation of the page.

use super::{echo, make_due, schedule, wait_for_requests, write};
use serde_json::json;
use testkit::chats::browser::Browser;
use testkit::{Scene, Step, has, lacks, say};

tests![
    one_delete_removes_its_sessions_its_jobs_and_their_bytes,
    a_running_job_does_not_bring_it_back,
    a_session_that_is_open_elsewhere_stops_the_delete,
    the_command_deletes_a_session_that_an_idle_chat_has_open,
];

/// Whether any file in `AGENT_HOME` has `word`. Closing a database's file drops this process's locks
/// on it, so the test must have no connection open.
pub fn is_on_disk(scene: &Scene, word: &str) -> bool {
    let mut paths = vec![scene.path("../home")];
    while let Some(path) = paths.pop() {
        paths.extend(
            path.read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path()),
        );
        let bytes = std::fs::read(&path).unwrap_or_default();
        if String::from_utf8_lossy(&bytes).contains(word) {
            return true;
        }
    }
    false
}

fn delete(browser: &Browser, chat: &str) -> String {
    String::from_utf8(
        browser
            .request("DELETE", &format!("/chats/{chat}?"), "")
            .body,
    )
    .unwrap()
}

const DELETED: &str = r#"{"remark":""}"#;

fn one_delete_removes_its_sessions_its_jobs_and_their_bytes(scene: Scene) {
    scene
        .script([say("ok")])
        .run(&["a terminal's albatross"])
        .exits(0);
    let terminals = scene.query("SELECT id FROM sessions").remove(0);
    scene.script([
        write("a.txt"),
        say("Written."),
        schedule("0 9 * * *", "watch the quokka"),
    ]);
    scene.script([
        say("Set."),
        say("The wombat is well."),
        schedule("0 9 1 1 *", "feed the heron"),
    ]);
    scene.provider.then_always(echo());
    let gateway = scene.serve(&["--yes"]);
    let browser = Browser::of(&gateway);
    for text in ["my password is zebrafish42", "/new", "about the narwhal"] {
        browser.say("a", text).reply("a");
    }
    make_due(&scene);
    has(&browser.reply("a"), "wombat");
    browser.say("a", &format!("/resume {terminals}")).reply("a");
    browser.say("b", "later").reply("b");
    let words = ["zebrafish", "narwhal", "quokka", "wombat"];
    assert_eq!(words.map(|word| is_on_disk(&scene, word)), [true; 4]);

    assert_eq!(delete(&browser, "a"), DELETED);
    assert_eq!(words.map(|word| is_on_disk(&scene, word)), [false; 4]);
    assert_eq!(
        scene.query("SELECT json ->> 'prompt' FROM jobs"),
        ["feed the heron"]
    );
    assert_eq!(
        scene.query("SELECT title FROM sessions"),
        ["a terminal's albatross", "later"]
    );
    assert!(scene.exists("a.txt"));
    Browser::of(&gateway).say("a", "anew").reply("a");
    assert_eq!(scene.provider.last().texts("user"), ["anew"]);
}

fn a_running_job_does_not_bring_it_back(scene: Scene) {
    scene.script([
        schedule("0 9 * * *", "watch the quokka"),
        say("Set."),
        Step::hang(),
    ]);
    let gateway = scene.serve(&["--yes"]);
    let browser = Browser::of(&gateway);
    browser.say("a", "later").reply("a");
    make_due(&scene);
    wait_for_requests(&scene, 3);
    assert_eq!(delete(&browser, "a"), DELETED);
    assert_eq!(
        scene.query("SELECT json FROM inbox WHERE json IS NOT NULL"),
        [""; 0]
    );
    assert_eq!(browser.news("a")["chats"], json!([]));
    assert!(!is_on_disk(&scene, "quokka"));

    // A terminal's job reports to the chat that was last used, but not to one that is gone.
    scene
        .script([schedule("1s", "report"), say("Set."), echo()])
        .run(&["--yes", "go"])
        .exits(0);
    has(&browser.reply("jobs"), "Heard: report");
}

fn a_session_that_is_open_elsewhere_stops_the_delete(scene: Scene) {
    scene.script([schedule("2h", "work"), say("Set."), Step::hang()]);
    let gateway = scene.serve(&["--yes"]);
    let browser = Browser::of(&gateway);
    browser.say("a", "later").reply("a");
    browser.say("a", "/new").reply("a");
    let terminal = scene.spawn(&["--continue", "hold it"], "");
    wait_for_requests(&scene, 3);
    has(&delete(&browser, "a"), "is open in another process");
    assert_eq!(scene.query("SELECT json ->> 'prompt' FROM jobs"), ["work"]);
    assert_eq!(browser.news("a")["chats"][0]["title"], "later");
    drop(terminal);
    assert_eq!(delete(&browser, "a"), DELETED);
}

fn the_command_deletes_a_session_that_an_idle_chat_has_open(scene: Scene) {
    scene.provider.then_always(echo());
    let gateway = scene.serve(&["--yes"]);
    let browser = Browser::of(&gateway);
    browser.say("a", "zebrafish").reply("a");
    let id = scene.query("SELECT id FROM sessions").remove(0);
    has(
        &browser.say("b", &format!("/delete {id}")).reply("b"),
        "Deleted session",
    );
    browser.say("a", "again").reply("a");
    lacks(&scene.provider.last().text(), "zebrafish");
}

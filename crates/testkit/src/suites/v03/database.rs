//! A database that is old, new, locked or broken.

use crate::{Scene, Step, call, has, lacks, say};
use serde_json::json;

tests![
    the_first_schema_opens_whole,
    unknown_parts_are_left_alone_and_newer_ones_refused,
    a_corrupt_file_is_reported_and_kept,
    a_locked_database_is_reported,
    a_failed_write_is_not_reported_as_saved,
    unix_a_full_disk_is_reported,
    unix_only_the_owner_can_read_it,
    a_replay_leaves_it_alone,
];

fn the_first_schema_opens_whole(scene: Scene) {
    super::adopt_database(&scene, include_bytes!("../../../fixtures/agent-1.db"));
    scene
        .pipe(&[], "/sessions\n/memory\n")
        .says("Remember my tea")
        .says("喜欢乌龙茶")
        .says("Deploys need the VPN");
    let found = scene.results(&["--continue"], [("session_search", json!({"query": "topic3x"}))]);
    has(found.last().unwrap(), "topic3x");
    let sent = scene.provider.last();
    has(&sent.text(), "THE GIST");
    assert_eq!(sent.messages()[2]["reasoning_content"], "Worth keeping.");
    if scene.stage.level >= 5 {
        let id = scene.query("SELECT session FROM plans WHERE planning").remove(0);
        scene
            .run(&["--resume", &id])
            .answers("Goal: Make tea\n1. Brew it\n   Boil water.\n   Check: true");
    }
}

fn unknown_parts_are_left_alone_and_newer_ones_refused(scene: Scene) {
    scene.provider.then_always(say("ok"));
    scene.run(&["one"]).exits(0);
    let dreams = "CREATE TABLE dreams (text); INSERT INTO dreams VALUES ('kept');
        INSERT INTO parts VALUES ('dreams', 7)";
    scene.db().execute_batch(dreams).unwrap();
    scene.run(&["--continue", "two"]).answers("ok");
    assert_eq!(scene.query("SELECT text FROM dreams"), ["kept"]);

    scene.db().execute("UPDATE parts SET version = 99 WHERE name = 'notes'", ()).unwrap();
    let before = std::fs::read(scene.path("../home/agent.db")).unwrap();
    scene.run(&["three"]).exits(2).says("newer release");
    assert!(std::fs::read(scene.path("../home/agent.db")).unwrap() == before);
}

fn a_corrupt_file_is_reported_and_kept(scene: Scene) {
    let junk = "not a database ".repeat(500);
    scene
        .write("../home/agent.db", &junk)
        .run(&["hi"])
        .exits(2)
        .says("agent.db")
        .says("move it aside");
    assert_eq!(scene.read("../home/agent.db"), junk);
}

fn a_locked_database_is_reported(scene: Scene) {
    scene.pipe(&[], "").exits(0);
    let holder = scene.db();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let outcome = scene.run(&["hi"]).says("locked").says("Close the program");
    assert_ne!(outcome.code, Some(0));
    lacks(&outcome.stderr, "To come back");
}

fn a_failed_write_is_not_reported_as_saved(scene: Scene) {
    scene.pipe(&[], "").exits(0);
    let faults = "CREATE TRIGGER a BEFORE INSERT ON notes BEGIN SELECT raise(FAIL, 'broken'); END;
        CREATE TRIGGER b BEFORE INSERT ON messages WHEN new.json LIKE '%\"content\":\"42\"%'
        BEGIN SELECT raise(FAIL, 'broken'); END;";
    scene.db().execute_batch(faults).unwrap();
    has(&scene.results(&["-y"], [super::save("profile", "x")])[0], "Error: cannot use");

    // The call whose result could not be stored must not spoil the next request.
    scene.script([call("calc", json!({"expression": "6*7"})), say("ok")]);
    scene.pipe(&[], "sum\nnext\n").answers("ok").says("broken");
    has(&scene.provider.last().texts("tool")[0], "may have partly run");
}

/// A limit on file size fails writes as a full disk does.
fn unix_a_full_disk_is_reported(scene: Scene) {
    scene.script([say("kept"), say(&"word ".repeat(200_000))]).run(&["one"]).exits(0);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 600; exec \"$0\" --continue two"]);
    shell.arg(&scene.stage.binary).current_dir(scene.path("")).env_clear().envs(scene.env.clone());
    let output = shell.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && log.contains("free some space"));
    scene.script([Step::computed(|sent| say(&sent.texts("assistant").concat()))]);
    scene.run(&["--continue", "three"]).answers("kept");
}

fn unix_only_the_owner_can_read_it(scene: Scene) {
    scene.script([Step::hang()]);
    let _running = scene.spawn(&["hi"], "");
    crate::wait_until(|| "a request".into(), || scene.provider.count() == 1);
    for file in ["agent.db", "agent.db-wal"] {
        let path = scene.path("../home").join(file);
        let listing = std::process::Command::new("ls").arg("-l").arg(path).output().unwrap();
        has(&String::from_utf8_lossy(&listing.stdout), "-rw-------");
    }
    assert_eq!(scene.query("PRAGMA journal_mode"), ["wal"]);
}

fn a_replay_leaves_it_alone(scene: Scene) {
    scene.results(&["-y", "--trace", "../t.jsonl"], [super::save("profile", "x")]);
    std::fs::remove_dir_all(scene.path("../home")).unwrap();
    scene.run(&["-y", "--replay", "../t.jsonl"]).answers("ok").says("Saved as note 1");
    assert!(!scene.exists("../home"));
}

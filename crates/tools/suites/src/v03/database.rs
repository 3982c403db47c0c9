//! A database that is old, new, locked, broken, or within a tool's reach.

use serde_json::json;
use testkit::{Scene, Step, call, calls, has, lacks, say};

tests![
    the_first_schema_opens_whole,
    unknown_parts_are_left_alone_and_newer_ones_refused,
    a_corrupt_file_is_reported_and_kept,
    a_locked_database_is_reported,
    a_failed_write_is_not_reported_as_saved,
    unix_a_full_disk_is_reported,
    unix_only_the_owner_can_read_it,
    a_replay_leaves_it_alone,
    a_fault_during_a_line_is_a_failure_and_not_bad_usage,
    unix_no_tool_opens_it_under_any_name,
    unix_what_is_deleted_leaves_every_file
];

fn the_first_schema_opens_whole(scene: Scene) {
    super::adopt_database(&scene, include_bytes!("../../fixtures/agent-1.db"));
    scene
        .pipe(&[], "/sessions\n/memory\n")
        .says("Remember my tea")
        .says("喜欢乌龙茶")
        .says("Deploys need the VPN");
    let found = scene.results(
        &["--continue"],
        [("session_search", json!({"query": "topic3x"}))],
    );
    has(found.last().unwrap(), "topic3x");
    let sent = scene.provider.last();
    has(&sent.text(), "THE GIST");
    assert_eq!(sent.messages()[2]["reasoning_content"], "Worth keeping.");
    if scene.stage.level >= 5 {
        let id = scene
            .query("SELECT session FROM plans WHERE planning")
            .remove(0);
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

    scene
        .db()
        .execute("UPDATE parts SET version = 99 WHERE name = 'notes'", ())
        .unwrap();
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
    let outcome = scene
        .run(&["hi"])
        .exits(1)
        .says("locked")
        .says("Close the program");
    lacks(&outcome.stderr, "To come back");
}

fn a_failed_write_is_not_reported_as_saved(scene: Scene) {
    scene.pipe(&[], "").exits(0);
    let faults = "CREATE TRIGGER a BEFORE INSERT ON notes BEGIN SELECT raise(FAIL, 'broken'); END;
        CREATE TRIGGER b BEFORE INSERT ON messages WHEN new.json LIKE '%\"content\":\"42\"%'
        BEGIN SELECT raise(FAIL, 'broken'); END;";
    scene.db().execute_batch(faults).unwrap();
    has(
        &scene.results(&["-y"], [super::save("profile", "x")])[0],
        "Error: cannot use",
    );

    // The call whose result could not be stored must not spoil the next request.
    scene.script([call("calc", json!({"expression": "6*7"})), say("ok")]);
    scene.pipe(&[], "sum\nnext\n").answers("ok").says("broken");
    has(
        &scene.provider.last().texts("tool")[0],
        "may have partly run",
    );
}

/// A limit on file size fails writes as a full disk does.
fn unix_a_full_disk_is_reported(scene: Scene) {
    scene
        .script([say("kept"), say(&"word ".repeat(200_000))])
        .run(&["one"])
        .exits(0);
    let agent = scene.shell(
        "trap '' XFSZ; ulimit -f 600; { \"$0\" --continue two 2>&1; echo status $?; } | cut -c -300 >&2",
    );
    agent.finish().says("free some space").says("status 1");
    scene.script([Step::computed(|sent| {
        say(&sent.texts("assistant").concat())
    })]);
    scene.run(&["--continue", "three"]).answers("kept");
}

fn unix_only_the_owner_can_read_it(scene: Scene) {
    scene.script([Step::hang()]);
    let _running = scene.spawn(&["hi"], "");
    testkit::wait_until(|| "a request".into(), || scene.provider.count() == 1);
    for file in ["agent.db", "agent.db-wal"] {
        let path = scene.path("../home").join(file);
        let listing = std::process::Command::new("ls")
            .arg("-l")
            .arg(path)
            .output()
            .unwrap();
        has(&String::from_utf8_lossy(&listing.stdout), "-rw-------");
    }
    assert_eq!(scene.query("PRAGMA journal_mode"), ["wal"]);
}

fn a_replay_leaves_it_alone(scene: Scene) {
    scene.results(
        &["-y", "--trace", "../t.jsonl"],
        [super::save("profile", "x")],
    );
    std::fs::remove_dir_all(scene.path("../home")).unwrap();
    scene
        .run(&["-y", "--replay", "../t.jsonl"])
        .answers("ok")
        .says("Saved as note 1");
    assert!(!scene.exists("../home"));
}

fn a_fault_during_a_line_is_a_failure_and_not_bad_usage(scene: Scene) {
    scene.results(&["-y"], [super::save("project", "Uses tabs")]);
    let faults = "CREATE TRIGGER a BEFORE DELETE ON notes BEGIN SELECT raise(FAIL, 'broken'); END;
        CREATE TRIGGER b BEFORE INSERT ON messages BEGIN SELECT raise(FAIL, 'broken'); END;";
    scene.db().execute_batch(faults).unwrap();
    scene.run(&["hi"]).exits(1).says("broken");
    scene.pipe(&["-y"], "/forget 1\n").exits(1).says("broken");
    scene.pipe(&["-y"], "/forget 99\n").exits(2);
}

/// Closing any handle on the file would drop SQLite's locks, and the second agent, finding itself
/// alone, would delete the first one's log as it left.
fn unix_no_tool_opens_it_under_any_name(scene: Scene) {
    scene.pipe(&[], "").exits(0);
    scene.write("sub/a", "").sh("ln -s ../home/agent.db soft; ln ../home/agent.db hard
        ln -s ../home/agent.db-shm .gitignore; ln ../home/agent.db sub/.gitignore
        ln ../home/agent.db AGENTS.md; mkdir -p .agents/skills/a; ln hard .agents/skills/a/SKILL.md");
    let names = [
        "home/agent.db",
        "home/agent.db-wal",
        "home/agent.db-shm",
        "work/soft",
        "work/hard",
    ];
    let reads = names.map(|path| ("read_file", json!({"path": path})));
    let search = ("grep_search", json!({"pattern": "SQLite|first"}));
    for (folder, wanted) in [("..", reads.to_vec()), (".", Vec::new())] {
        let (held, release) = Step::held();
        let requests = scene.provider.count();
        scene.script([
            calls(wanted.into_iter().chain([search.clone()])),
            held,
            say("2"),
        ]);
        let first = scene.spawn(&["-C", folder], "first @hard\n/new\nsecond\n");
        testkit::wait_until(
            || "the results".into(),
            || scene.provider.count() == requests + 2,
        );
        let mut results = scene.provider.last().texts("tool");
        has(&results.pop().unwrap(), "no matches");
        results.iter().for_each(|result| has(result, "off limits"));

        scene.pipe(&[], "/sessions\n").exits(0);
        assert!(
            scene.exists("../home/agent.db-wal"),
            "the live log was deleted"
        );
        release.with(say("1"));
        first.finish().answers("1\n2");
    }
    assert_eq!(scene.query("PRAGMA integrity_check"), ["ok"]);
    assert_eq!(
        scene
            .query("SELECT title FROM sessions WHERE title = 'second'")
            .len(),
        2
    );
}

fn unix_what_is_deleted_leaves_every_file(scene: Scene) {
    let save = super::save("project", "The PIN is quokka77");
    scene.script([say("Noted."), calls([save]), say("Saved.")]);
    scene
        .terminal(&["-y"])
        .enter("keep heron")
        .wait_for("Noted.")
        .enter("/new")
        .enter("my password is zebrafish42")
        .wait_for("Saved.")
        .wait_for_prompt(">");
    let files_with = |word: &str| scene.sh(&format!("grep -rl {word} ../home || true"));
    has(&files_with("zebrafish42"), "prompt-history");
    has(&files_with("quokka77"), "agent.db");

    // Another agent keeps the log from being removed at exit.
    let bystander = scene.terminal(&[]);
    bystander.wait_for_prompt(">");
    let id = super::session_ids(&scene).remove(1);
    scene
        .pipe(&["-y"], format!("/delete {id}\n/forget 1\n"))
        .exits(0);
    assert_eq!([files_with("zebrafish"), files_with("quokka")], ["", ""]);
    has(&files_with("heron"), "prompt-history");
}

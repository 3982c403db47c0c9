//! What a released binary stored must open whole. `fixtures/685492b` says what it holds.

use serde_json::json;
use testkit::{Scene, has, lacks};

tests![its_database_opens_whole, its_trace_replays];

/// Gives the scene a stored database, as if it had been written in the scene's workspace.
pub fn adopt_database(scene: &Scene, database: &[u8]) {
    scene.write("../home/agent.db", database);
    let here = dunce::canonicalize(scene.path("")).unwrap();
    for table in ["sessions", "notes"] {
        let sql = format!("UPDATE {table} SET workspace = ? WHERE workspace != ''");
        scene.db().execute(&sql, [here.to_str()]).unwrap();
    }
}

fn its_database_opens_whole(scene: Scene) {
    adopt_database(&scene, include_bytes!("../../fixtures/685492b/agent.db"));
    let everything = "SELECT json FROM messages UNION ALL SELECT json FROM plans";
    let before = scene.query(everything);
    let listed = scene.pipe(&[], "/sessions\n/memory\n").exits(0).stderr;
    for text in [
        "Remember my tea",
        "Make me tea",
        "喜欢乌龙茶",
        "Deploys need the VPN",
    ] {
        has(&listed, text);
    }

    let chat = super::session_ids(&scene).remove(0);
    let searches = [
        ("session_search", json!({"query": "topic2x"})),
        ("memory_search", json!({"query": "乌龙"})),
    ];
    let results = scene.results(&["--resume", &chat], searches);
    has(&results[results.len() - 2], "topic2x");
    has(&results[results.len() - 1], "喜欢乌龙茶");
    let resumed = &scene.provider.sent()[0];
    for text in [
        "Remember my tea",
        "THE GIST",
        "reply13x",
        "does not exist",
        "It is 42.",
    ] {
        has(&resumed.text(), text);
    }
    lacks(&resumed.text(), "topic2x");
    assert_eq!(resumed.messages()[2]["reasoning_content"], "Worth keeping.");
    let after = scene.query(everything);
    assert!(
        before.iter().all(|row| after.contains(row)),
        "a stored row has changed"
    );
}

fn its_trace_replays(scene: Scene) {
    scene.write(
        "../t.jsonl",
        include_str!("../../fixtures/685492b/chat.jsonl"),
    );
    let outcome = scene
        .without_provider()
        .run(&["-y", "--replay", "../t.jsonl"])
        .exits(0);
    assert!(
        outcome.stdout.ends_with("reply13x\nIt is 42.\n"),
        "{}",
        outcome.stdout
    );
    // That release worded one result otherwise: the error for a missing file.
    let stderr = outcome.says("Saved as note 2").says("THE GIST").stderr;
    let differences: Vec<&str> = stderr.lines().filter(|it| it.contains("differs")).collect();
    assert_eq!(differences.len(), 1, "{stderr}");
    has(differences[0], "read_file");
}

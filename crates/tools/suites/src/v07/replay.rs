//! Children in a trace.

use super::{child, parent, read, sum, wait_for_child, write};
use serde_json::{Value, json};
use testkit::{Scene, Step, calls, has, lacks, say, wait_until};

tests![
    children_replay_in_the_order_in_which_they_went,
    the_same_child_meets_the_limit,
    unix_a_write_waits_for_the_moment_of_its_approval,
    a_replay_ends_with_fewer_places_and_says_what_differs,
    verbose_says_whose_request_it_is,
];

const RECORD: [&str; 2] = ["--trace", "../then.jsonl"];
const REPLAY: [&str; 4] = ["--replay", "../then.jsonl", "--trace", "../now.jsonl"];

/// Each lane's records, less their times.
fn lanes(scene: &Scene, trace: &str) -> Vec<Value> {
    let text = scene.read(trace);
    let mut records: Vec<Value> = text.lines().skip(1).map(|it| it.parse().unwrap()).collect();
    for record in &mut records {
        ["time", "latency_ms", "settings"]
            .iter()
            .for_each(|field| record[field] = Value::Null);
    }
    records.sort_by_key(|record| record["child"].as_u64());
    records
}

#[track_caller]
fn replays_exactly(scene: &Scene, flags: &[&str], status: i32) {
    let replay = scene.run(&[&REPLAY, flags].concat()).exits(status);
    lacks(&replay.stderr, "differs");
    assert_eq!(lanes(scene, "../now.jsonl"), lanes(scene, "../then.jsonl"));
}

/// The reader is called first, but reads only once the writer has ended.
fn record_a_race(scene: &Scene) {
    let (held, release) = Step::held();
    let reader = child(scene, "explorer", "A", [held, say("Read.")]);
    let writer = child(
        scene,
        "worker",
        "B",
        [sum(1), sum(2), write("a", "new"), say("Wrote.")],
    );
    parent(scene.write("a", "old"), [reader, writer]);
    let agent = scene.spawn(&[&RECORD[..], &["--yes", "go"]].concat(), "");
    agent.wait_for("Wrote.");
    release.with(read("a"));
    agent.finish().answers("ok");
    scene.write("a", "old");
}

fn children_replay_in_the_order_in_which_they_went(scene: Scene) {
    record_a_race(&scene);
    replays_exactly(&scene, &["--yes"], 0);
    let names = lanes(&scene, "../now.jsonl")
        .into_iter()
        .filter(|it| it["type"] == "child");
    let names = names
        .map(|it| json!([it["child"], it["name"]]))
        .collect::<Value>();
    assert_eq!(names, json!([[1, "explorer 1"], [2, "worker 2"]]));
}

fn the_same_child_meets_the_limit(scene: Scene) {
    let (held, release) = Step::held();
    let late = child(&scene, "explorer", "A", [held, say("Nothing so far.")]);
    parent(
        &scene,
        [
            late,
            child(&scene, "explorer", "B", [sum(1), sum(2), say("Summed.")]),
        ],
    );
    let agent = scene.spawn(&[&RECORD[..], &["--max-tool-calls=4", "go"]].concat(), "");
    agent.wait_for("Summed.");
    release.with(sum(3));
    agent.finish().answers("ok").says("explorer did not finish");
    replays_exactly(&scene, &["--max-tool-calls=4"], 0);
}

fn unix_a_write_waits_for_the_moment_of_its_approval(scene: Scene) {
    let (held, release) = Step::held();
    let writes = ["b", "a"].map(|path| ("write_file", json!({"path": path, "content": "new"})));
    let writer = child(&scene, "worker", "A", [calls(writes), say("Wrote.")]);
    parent(
        scene.write("a", "old"),
        [writer, child(&scene, "explorer", "B", [held, say("Read.")])],
    );
    let mut terminal = scene.terminal(&[&RECORD[..], &["go"]].concat());
    terminal
        .answer("[n]o:", "y")
        .wait_for("-old")
        .wait_for_prompt("[n]o:");
    wait_for_child(&scene, "B");
    release.with(read("a"));
    wait_until(
        || "the reader's end".into(),
        || scene.read("../then.jsonl").contains(r#""result":"Read.""#),
    );
    terminal.answer("[n]o:", "y");
    assert_eq!(terminal.exit_status(), 0);
    std::fs::remove_file(scene.path("b")).unwrap();
    replays_exactly(scene.write("a", "old"), &["--yes"], 0);
}

fn a_replay_ends_with_fewer_places_and_says_what_differs(scene: Scene) {
    record_a_race(&scene);
    let replay = scene
        .run(&[&REPLAY[..], &["--yes", "--max-agents=1"]].concat())
        .answers("ok");
    has(
        &replay.stderr,
        "The result of explorer 1's read_file differs from the recording",
    );
    assert_eq!(replay.stderr.matches("differs").count(), 1);
}

fn verbose_says_whose_request_it_is(scene: Scene) {
    parent(&scene, [child(&scene, "explorer", "A", [say("Found.")])]);
    scene
        .run(&["--verbose", "go"])
        .says("→ explorer 1's request: 2 messages")
        .says("← explorer 1's reply");
}

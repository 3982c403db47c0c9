//! Several sessions, jobs and guests share the checkpoints, and each turn has only its own changes.

use super::undo::{start_waiting, turn};
use super::{UNCONFINED, run, write};
use crate::v06::{ANN, OWNER, code_in, on_telegram};
use serde_json::json;
use testkit::{Scene, Step, call, has, say, wait_until};

tests![
    unix_what_another_turn_has_recorded_is_not_this_ones,
    unix_a_turn_that_only_waited_does_not_undo_the_other,
    nothing_is_undone_or_redone_while_another_turn_is_under_way,
    unix_another_sessions_command_costs_a_killed_turn_nothing,
    unix_a_change_just_before_a_kill_comes_back,
    unix_a_file_that_two_turns_took_turns_at_goes_all_the_way_back,
    after_a_job_has_reported_undo_takes_its_turn,
    a_guest_pays_for_their_own_checkpoints,
];

fn session_of(scene: &Scene, title: &str) -> String {
    let store = rusqlite::Connection::open(scene.path("../home/undo/agent.db")).unwrap();
    store
        .query_row(
            "SELECT session FROM turns WHERE title = ?",
            [title],
            |row| row.get(0),
        )
        .unwrap()
}

fn undo_in(scene: &Scene, title: &str) -> String {
    scene
        .run(&["--resume", &session_of(scene, title), "/undo"])
        .exits(0)
        .stderr
}

fn unix_what_another_turn_has_recorded_is_not_this_ones(scene: Scene) {
    scene.write("b.txt", "old").write("a.txt", "old");
    let first = start_waiting(&scene, "echo first > a.txt");
    turn(
        &scene,
        &["other"],
        [write("b.txt", "other's"), run("echo other > c.txt")],
    );
    scene.write("../go", "");
    first.finish().exits(0);

    undo_in(&scene, "wait");
    assert_eq!(
        ["a.txt", "b.txt", "c.txt"].map(|it| scene.read(it)),
        ["old", "other's", "other\n"]
    );
    undo_in(&scene, "other");
    assert!(scene.read("b.txt") == "old" && !scene.exists("c.txt"));
}

fn unix_a_turn_that_only_waited_does_not_undo_the_other(scene: Scene) {
    let first = start_waiting(&scene, "true");
    turn(&scene, &["other"], [write("b.txt", "other's")]);
    scene.write("../go", "");
    first.finish().exits(0);
    has(&undo_in(&scene, "wait"), "is on that turn's record");
    assert!(scene.exists("b.txt"));
}

fn nothing_is_undone_or_redone_while_another_turn_is_under_way(scene: Scene) {
    turn(&scene, &["earlier"], [write("old", "x")]);
    scene.run(&["/undo"]).exits(0);
    let (thinking, release) = Step::held();
    let asked = scene.provider.count();
    let first = scene
        .script([write("a", "x"), thinking, say("ok")])
        .spawn(&["--yes", "go"], "");
    wait_until(
        || "its second request".into(),
        || scene.provider.count() == asked + 2,
    );
    for command in ["/undo", "/redo"] {
        scene
            .run(&[command])
            .exits(2)
            .says("another turn is changing files");
    }
    assert!(scene.exists("a") && !scene.exists("old"));

    release.with(write("b", "x"));
    first.finish().exits(0);
    scene.run(&["/undo"]).exits(0);
    assert!(!scene.exists("a") && !scene.exists("b"));
}

fn unix_another_sessions_command_costs_a_killed_turn_nothing(scene: Scene) {
    scene.write("a.txt", "precious");
    scene.script([run("rm a.txt; echo $$ > ../id; touch ../ready; sleep 600")]);
    let first = scene.spawn(&[&UNCONFINED[..], &["wait"]].concat(), "");
    wait_until(|| "the command".into(), || scene.exists("../ready"));
    turn(&scene, &["other"], [run("true")]);
    first.signal("KILL");
    first.finish();
    let alive = || scene.sh("ps -o stat= -p $(cat ../id) | grep -v Z || true");
    wait_until(|| "the command's end".into(), || alive().is_empty());
    scene.run(&["/undo"]).exits(0).says("a.txt: put back");
    assert_eq!(scene.read("a.txt"), "precious");
}

/// The kill may come before the second scan or after it. The result must be the same.
fn unix_a_change_just_before_a_kill_comes_back(scene: Scene) {
    scene.provider.then_always(Step::hang());
    scene.write("a", "old").script([write("a", "new")]);
    let agent = scene.spawn(&["--yes", "go"], "");
    while !scene.read("a").starts_with("new") {
        assert!(!agent.stderr_so_far().contains('✗'));
    }
    drop(agent);
    scene.run(&["/undo"]).exits(0);
    assert_eq!(scene.read("a"), "old");
}

fn unix_a_file_that_two_turns_took_turns_at_goes_all_the_way_back(scene: Scene) {
    let (thinking, release) = Step::held();
    scene
        .write("a", "0")
        .provider
        .script_for("slow", [run("echo 1 > a"), thinking, say("ok")]);
    let slow = scene.spawn(&[&UNCONFINED[..], &["slow"]].concat(), "");
    wait_until(
        || "its second request".into(),
        || scene.provider.sent_for("slow").len() == 2,
    );
    turn(&scene, &["quick"], [run("echo 2 > a")]);
    release.with(run("echo 3 > a"));
    slow.finish().exits(0);
    for content in ["2\n", "1\n", "0"] {
        scene.run(&["/undo"]).exits(0);
        assert_eq!(scene.read("a"), content);
    }
}

fn after_a_job_has_reported_undo_takes_its_turn(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let schedule = call(
        "schedule_task",
        json!({"when": "1s", "prompt": "Write the digest"}),
    );
    scene
        .provider
        .script_for("Write the digest", [write("digest", "x"), say("Written.")]);
    let _gateway = scene
        .script([write("a", "x"), say("Done."), schedule, say("Set.")])
        .serve(&["--yes"]);
    telegram.say(OWNER, "go").reply(OWNER);
    telegram.say(OWNER, "later");
    while telegram.reply(OWNER) != "[Job 1] Written." {}

    has(
        &telegram.say(OWNER, "/undo").reply(OWNER),
        "digest: removed",
    );
    has(&telegram.reply(OWNER), "Undone.");
    assert!(scene.exists("a") && !scene.exists("digest"));
    has(
        &telegram.say(OWNER, "/redo").reply(OWNER),
        "digest: put back",
    );
    has(&telegram.reply(OWNER), "Redone.");
    assert!(scene.exists("digest"));
}

/// A guest has 64 MiB. The unit tests, with small limits, fill the whole store.
fn a_guest_pays_for_their_own_checkpoints(mut scene: Scene) {
    const MEGABYTES: u64 = 8;
    const TURNS: u64 = 14;
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene
        .script([write("a", "x"), say("Done.")])
        .serve(&["--yes"]);
    telegram.say(OWNER, "go").reply(OWNER);
    scene.script([write("big", "0"), say("Done.")]);
    let question = telegram.say(ANN, "go").reply(ANN);
    telegram
        .say(ANN, &format!("always {}", code_in(&question)))
        .reply(ANN);

    let folders = scene.path("../home/chats").read_dir().unwrap().flatten();
    let big = folders
        .map(|it| it.path().join("big"))
        .find(|it| it.exists())
        .unwrap();
    for number in 0..TURNS {
        let name = format!("big{number}");
        let mut content = vec![number as u8; (MEGABYTES << 20) as usize];
        content[0] = 0;
        std::fs::write(big.with_file_name(&name), content).unwrap();
        scene.script([write(&name, "small"), say("Done.")]);
        assert_eq!(telegram.say(ANN, "go").reply(ANN), "Done.");
        assert_eq!(std::fs::read(big.with_file_name(&name)).unwrap(), b"small");
    }
    let stored = scene
        .path("../home/undo/agent.db")
        .metadata()
        .unwrap()
        .len();
    assert!(stored < (64 + 2 * MEGABYTES) << 20, "{stored}");
    has(&telegram.say(OWNER, "/undo").reply(OWNER), "a: removed");
}

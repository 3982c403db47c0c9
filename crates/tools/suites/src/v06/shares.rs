//! Nobody takes more than a share of the places, the open files, the tokens, the disk or the thread.

use super::{ANN, BOB, GROUP, OWNER, add_setting, code_in, echo, in_topic, on_telegram, schedule};
use super::{wait_for_requests, wait_until_done, write};
use serde_json::json;
use std::path::PathBuf;
use std::sync::{Arc, RwLock};
use testkit::chats::telegram::{Telegram, in_group};
use testkit::{Running, Scene, Step, call, has, lacks, say, wait_until};

tests![
    a_guest_in_many_topics_leaves_places_for_the_others,
    the_owner_goes_first_and_quick_commands_need_no_place,
    unix_1500_chats_are_answered_with_1024_open_files,
    unix_open_questions_cannot_use_up_the_open_files,
    a_guests_waiting_messages_are_limited_over_all_chats,
    a_guest_has_a_daily_limit_on_tokens,
    stopped_requests_count_towards_the_limit,
    a_job_has_a_daily_limit_and_its_chat_is_told_once,
    a_guests_files_are_limited_over_all_their_chats,
    a_guests_stored_sessions_are_limited,
    a_guest_sees_no_path_in_an_error,
    a_reply_that_cannot_be_marked_as_sent_leaves_once,
    a_guests_delete_during_a_backup_is_finished_after_it,
    a_guests_huge_ignore_files_hold_up_nobody,
];

/// An answer that has cost this many tokens.
fn costing(tokens: usize, step: Step) -> Step {
    step.usage(json!({"prompt_tokens": tokens, "completion_tokens": 0}))
}

/// A gateway that may open only so many files, with guests whose ids are 1001 and up.
fn serve_crowd(scene: &mut Scene, guests: i64, files: u32) -> (Telegram, Running) {
    let telegram = on_telegram(scene, 4);
    let ids: String = (1..=guests)
        .map(|number| format!("{}, ", 1000 + number))
        .collect();
    let settings = scene.read("../home/channels.toml");
    scene.write(
        "../home/channels.toml",
        settings.replace("allow = [", &format!("allow = [{ids}")),
    );
    (
        telegram,
        scene.shell(&format!("ulimit -n {files}; exec \"$0\" --serve --port 0")),
    )
}

fn a_guest_in_many_topics_leaves_places_for_the_others(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.provider.then_always(Step::computed(|sent| {
        match sent.last().starts_with("slow") {
            true => Step::hang(),
            false => echo(),
        }
    }));
    let _gateway = scene.serve(&[]);
    (1..=24).for_each(|topic| _ = telegram.deliver("message", in_topic(topic, "slow")));
    wait_for_requests(&scene, 2);
    has(&telegram.say(OWNER, "/help").reply(OWNER), "/jobs");
    assert_eq!(telegram.say(OWNER, "hello").reply(OWNER), "Heard: hello");
    assert_eq!(telegram.say(BOB, "hello").reply(BOB), "Heard: hello");
    assert_eq!(
        scene.provider.sent_for("slow").len(),
        2,
        "half of the places"
    );
}

fn the_owner_goes_first_and_quick_commands_need_no_place(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    let (held, release) = Step::held();
    let _gateway = scene.script([held, echo(), echo()]).serve(&[]);
    telegram.say(ANN, "first");
    wait_for_requests(&scene, 1);
    has(&telegram.say(BOB, "/status").reply(BOB), "model  fake");
    telegram
        .say(BOB, "second")
        .say(OWNER, "third")
        .wait_until_acknowledged();
    release.with(say("Done."));
    telegram.reply(BOB);
    assert_eq!(scene.provider.sent()[1].last(), "third");
}

fn unix_1500_chats_are_answered_with_1024_open_files(mut scene: Scene) {
    let gate = Arc::new(RwLock::new(()));
    let closed = gate.write().unwrap();
    let same_gate = gate.clone();
    scene.provider.then_always(Step::computed(move |_| {
        drop(same_gate.read());
        echo()
    }));
    let (telegram, _gateway) = serve_crowd(&mut scene, 1500, 1024);
    let guests = 1001..=2500;
    guests
        .clone()
        .for_each(|guest| _ = telegram.say(guest, &format!("I am {guest}")));
    telegram.wait_until_acknowledged();
    wait_until(|| "typing".into(), || telegram.count("sendChatAction") >= 8);
    has(&telegram.say(OWNER, "/help").reply(OWNER), "/jobs");
    assert!(
        telegram.count("sendChatAction") < 100,
        "chats that only wait show typing"
    );
    drop(closed);
    guests.for_each(|guest| assert_eq!(telegram.reply(guest), format!("Heard: I am {guest}")));
}

fn unix_open_questions_cannot_use_up_the_open_files(mut scene: Scene) {
    scene
        .provider
        .then_always(Step::computed(|sent| match sent.last() {
            "go" => write("a"),
            _ => say("Fine."),
        }));
    let (telegram, _gateway) = serve_crowd(&mut scene, 150, 128);
    let guests = 1001..=1150;
    guests
        .clone()
        .for_each(|guest| _ = telegram.say(guest, "go"));
    wait_for_requests(&scene, 8);
    assert_eq!(telegram.say(OWNER, "hello").reply(OWNER), "Fine.");
    assert_eq!(
        scene.provider.count(),
        8 + 1,
        "128 files are enough for eight turns"
    );
    for guest in guests {
        let no = format!("no {}", code_in(&telegram.reply(guest)));
        assert_eq!(telegram.say(guest, &no).reply(guest), "Fine.");
    }
}

fn a_guests_waiting_messages_are_limited_over_all_chats(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    let _gateway = scene.script([Step::hang()]).serve(&[]);
    telegram.say(BOB, "take the only place");
    wait_for_requests(&scene, 1);
    (0..2000).for_each(|number| _ = telegram.deliver("message", in_topic(1 + number / 10, "hi")));
    has(
        &telegram.say(ANN, "one more").reply(ANN),
        "2000 of your messages are waiting",
    );
    assert!(telegram.sent(GROUP).is_empty());
}

fn a_guest_has_a_daily_limit_on_tokens(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    add_setting(&scene, "daily_tokens = 5000");
    let sum = call("calc", json!({"expression": "1+1"}));
    scene.script([costing(3000, say("One.")), costing(3000, sum)]);
    scene.provider.then_always(costing(9000, say("Fine.")));
    // These two zones are never on the same date.
    let gateway = scene.set("TZ", "<-12>12").serve(&[]);
    let refusal = "The daily limit of 5000 tokens is used up";
    assert_eq!(telegram.say(ANN, "one").reply(ANN), "One.");
    has(&telegram.say(ANN, "two").reply(ANN), refusal); // in mid-turn
    wait_until_done(&scene);
    drop(gateway);

    let gateway = scene.serve(&[]);
    has(
        &telegram.say(ANN, "/new").reply(ANN),
        "Started a new conversation.",
    );
    for text in ["three", "/compact", "/plan tidy up"] {
        has(&telegram.say(ANN, text).reply(ANN), refusal);
    }
    telegram.deliver("message", in_topic(7, "in another chat"));
    has(&telegram.reply(GROUP), refusal);
    assert_eq!(scene.provider.count(), 2);
    for user in [BOB, OWNER, OWNER] {
        assert_eq!(telegram.say(user, "hello").reply(user), "Fine.");
    }
    wait_until_done(&scene);
    drop(gateway);

    let _gateway = scene.set("TZ", "<+14>-14").serve(&[]);
    assert_eq!(telegram.say(ANN, "another day").reply(ANN), "Fine.");
}

fn stopped_requests_count_towards_the_limit(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    add_setting(&scene, "daily_tokens = 1000");
    let _gateway = scene.script([Step::hang()]).serve(&[]);
    telegram.say(ANN, &"many words ".repeat(1000));
    wait_for_requests(&scene, 1);
    has(&telegram.say(ANN, "/stop").reply(ANN), "Interrupted");
    has(&telegram.say(ANN, "again").reply(ANN), "daily limit");
}

fn a_job_has_a_daily_limit_and_its_chat_is_told_once(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    add_setting(&scene, "daily_tokens = 5000");
    scene.script([
        schedule("0 0 1 1 *", "work"),
        say("Set."),
        costing(6000, say("Ran.")),
        echo(),
    ]);
    let _gateway = scene.serve(&["--yes"]);
    telegram.say(OWNER, "later").reply(OWNER);
    for run in 1..=3 {
        scene
            .db()
            .execute("UPDATE jobs SET due = ?", [run])
            .unwrap();
        let runs = "SELECT key FROM inbox WHERE key LIKE '%job 1 at%' AND json IS NULL";
        wait_until(
            || format!("run {run}"),
            || scene.query(runs).len() as i64 == run,
        );
    }
    assert_eq!(telegram.reply(OWNER), "[Job 1] Ran.");
    has(
        &telegram.reply(OWNER),
        "[Job 1] The daily limit of 5000 tokens",
    );
    assert_eq!(telegram.say(OWNER, "hello").reply(OWNER), "Heard: hello");
}

fn a_guests_files_are_limited_over_all_their_chats(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    add_setting(&scene, "guest_megabytes = 1");
    let _gateway = scene.serve(&["--context-window", "10000000"]);
    let result = |chat: i64, user: i64, path: &str, kilobytes: usize| {
        let content = "x".repeat(kilobytes * 1000);
        let arguments = json!({"path": path, "content": content, "create_dirs": true});
        scene.script([call("write_file", arguments), say("Over.")]);
        telegram.deliver("message", in_group(chat, user, "@course_bot write"));
        loop {
            let message = telegram.reply(chat);
            if message == "Over." {
                break;
            }
            // A long preview comes in several messages, and the last has the question.
            if message.contains("\nyes ") {
                let yes = format!("yes {}", code_in(&message));
                telegram.deliver("message", in_group(chat, user, &yes));
            }
        }
        scene.provider.last().last().to_owned()
    };
    has(&result(-1, ANN, "a", 600), "Created");
    has(&result(-2, ANN, "b", 600), "limit of 1 MB");
    has(
        &result(-3, BOB, ".agents/skills/a/SKILL.md", 600),
        "may hold 500 kB",
    );
    has(&result(-3, BOB, "c", 600), "Created");
    has(&result(-1, ANN, "a", 1), "Changed");
    has(&result(-2, ANN, "b", 600), "Created");
}

fn a_guests_stored_sessions_are_limited(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.script([echo(), echo(), echo()]).serve(&[]);
    telegram.say(ANN, "one").reply(ANN);
    telegram.say(ANN, "/new").reply(ANN);
    let id = scene.query("SELECT id FROM sessions").remove(0);
    let sql = "INSERT INTO messages (session, json) VALUES (?, hex(zeroblob(10000000)))";
    scene.db().execute(sql, [&id]).unwrap();
    has(&telegram.say(ANN, "two").reply(ANN), "limit of 20 MB");
    assert_eq!(telegram.say(BOB, "hello").reply(BOB), "Heard: hello");
    let code = code_in(&telegram.say(ANN, &format!("/delete {id}")).reply(ANN));
    has(
        &telegram.say(ANN, &format!("yes {code}")).reply(ANN),
        "Deleted",
    );
    assert_eq!(telegram.say(ANN, "three").reply(ANN), "Heard: three");
}

fn a_guest_sees_no_path_in_an_error(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.serve(&[]);
    let fault =
        "CREATE TRIGGER a BEFORE INSERT ON messages BEGIN SELECT raise(FAIL, 'broken'); END";
    scene.db().execute(fault, ()).unwrap();
    let home = scene.path("../home").display().to_string();
    let told = telegram.say(ANN, "hello").reply(ANN);
    has(&told, "broken");
    lacks(&told, &home);
    has(&telegram.say(OWNER, "hello").reply(OWNER), &home);
}

fn a_reply_that_cannot_be_marked_as_sent_leaves_once(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let gateway = scene.script([echo(), echo()]).serve(&[]);
    gateway.wait_for("telegram: connected"); // by then the outbox has its table
    let full =
        "CREATE TRIGGER full BEFORE DELETE ON outbox BEGIN SELECT raise(FAIL, 'no room'); END";
    scene.db().execute(full, ()).unwrap();
    assert_eq!(telegram.say(ANN, "one").reply(ANN), "Heard: one");
    gateway.wait_for("no room");
    assert_eq!(telegram.say(ANN, "two").reply(ANN), "Heard: two");
    scene.db().execute("DROP TRIGGER full", ()).unwrap();
    wait_until_done(&scene);
    assert_eq!(telegram.sent(ANN).len(), 2);
}

fn a_guests_delete_during_a_backup_is_finished_after_it(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.script([say("Noted.")]).serve(&[]);
    telegram.say(ANN, "my password is zebrafish42").reply(ANN);
    let id = scene.query("SELECT id FROM sessions").remove(0);
    let code = code_in(&telegram.say(ANN, &format!("/delete {id}")).reply(ANN));
    let backup = scene.db();
    backup
        .execute_batch("BEGIN; SELECT count(*) FROM messages")
        .unwrap();
    telegram.say(ANN, &format!("yes {code}"));
    wait_until(
        || "the deletion".into(),
        || scene.query("SELECT id FROM sessions").is_empty(),
    );
    has(&telegram.say(OWNER, "/help").reply(OWNER), "/jobs");
    has(
        &telegram.reply(ANN),
        "stay in its file until that has finished",
    );

    drop(backup);
    wait_until(
        || "the words to go".into(),
        || !super::deleting::is_on_disk(&scene, "zebrafish"),
    );
}

fn a_guests_huge_ignore_files_hold_up_nobody(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let search = call("grep_search", json!({"pattern": "word"}));
    let _gateway = scene.script([echo(), search, echo()]).serve(&[]);
    telegram.say(ANN, "hello").reply(ANN);
    // Reading all of these would take minutes, so the search is still running when it is stopped.
    let folder = PathBuf::from(scene.query("SELECT workspace FROM sessions").remove(0));
    let patterns: String = (0..9000)
        .map(|number| format!("**/a{number}*b*[cd]*/**/e?f\n"))
        .collect();
    std::fs::write(folder.join(".gitignore"), patterns).unwrap();
    for number in 0..500 {
        let inner = folder.join(number.to_string());
        std::fs::create_dir(&inner).unwrap();
        std::fs::hard_link(folder.join(".gitignore"), inner.join(".gitignore")).unwrap();
    }
    telegram.say(ANN, "search");
    let calls = "SELECT json FROM messages WHERE json ->> 'calls' IS NOT NULL";
    wait_until(|| "the call".into(), || !scene.query(calls).is_empty());
    assert_eq!(telegram.say(OWNER, "hello").reply(OWNER), "Heard: hello");
    has(&telegram.say(ANN, "/stop").reply(ANN), "Interrupted");
}

//! Many conversations at once, each with all that the terminal's has.

use super::{
    ANN, BOB, GROUP, OWNER, echo, in_topic, on_telegram, wait_for_requests, wait_until_done,
};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use testkit::chats::browser::{Browser, entries};
use testkit::chats::telegram::in_group;
use testkit::{Scene, Step, call, has, lacks, say, wait_until};

tests![
    the_page_is_served_while_another_program_has_locked_the_database,
    each_chat_and_topic_has_a_conversation_that_survives_a_restart,
    commands_work_in_a_chat,
    a_new_session_and_plan_mode_survive_a_restart,
    a_stalled_chat_holds_up_no_other_until_the_places_run_out,
    idle_conversations_are_let_go_and_come_back,
    an_old_session_is_told_the_date,
    a_failure_is_told_and_the_chat_goes_on,
    a_trace_tells_conversations_apart,
    a_session_that_cannot_be_resumed_is_not_replaced_unasked,
];

fn each_chat_and_topic_has_a_conversation_that_survives_a_restart(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.provider.then_always(echo());
    for round in ["first", "second"] {
        let _gateway = scene.serve(&[]);
        for user in [OWNER, ANN] {
            let text = format!("{round} of {user}");
            assert_eq!(
                telegram.say(user, &text).reply(user),
                format!("Heard: {text}")
            );
        }
        for topic in [7, 8] {
            telegram.deliver("message", in_topic(topic, &format!("{round} in {topic}")));
            assert_eq!(telegram.whole_reply(GROUP)["message_thread_id"], topic);
        }
        wait_until_done(&scene);
    }
    let said: Vec<_> = scene.provider.sent()[4..]
        .iter()
        .map(|it| it.texts("user"))
        .collect();
    insta::assert_json_snapshot!("resumed", said);
}

fn commands_work_in_a_chat(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.serve(&[]);
    has(
        &telegram.say(ANN, "/start").reply(ANN),
        "/jobs  list the scheduled jobs\n",
    );
    has(
        &telegram.say(ANN, "/model other").reply(ANN),
        "The model is now other.",
    );
    has(
        &telegram.say(BOB, "/model").reply(BOB),
        "The model is fake.",
    );
    has(
        &telegram.say(ANN, "/nonsense").reply(ANN),
        "Error: there is no command /nonsense",
    );
    has(&telegram.say(ANN, "/exit").reply(ANN), "/new starts afresh");
    has(
        &telegram.say(ANN, "/stop").reply(ANN),
        "Nothing is running.",
    );
    telegram.deliver("message", in_group(GROUP, ANN, "/status@course_bot"));
    has(&telegram.reply(GROUP), "messages  1");
    assert_eq!(scene.provider.count(), 0);
}

fn a_new_session_and_plan_mode_survive_a_restart(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.provider.then_always(echo());
    let gateway = scene.serve(&[]);
    telegram.say(OWNER, "old").reply(OWNER);
    has(
        &telegram.say(OWNER, "/new").reply(OWNER),
        "Started a new conversation.",
    );
    has(&telegram.say(ANN, "/plan on").reply(ANN), "Plan mode is on");
    wait_until_done(&scene);
    drop(gateway);

    let _gateway = scene.serve(&[]);
    telegram.say(OWNER, "fresh").reply(OWNER);
    assert_eq!(scene.provider.last().texts("user"), ["fresh"]);
    telegram.say(ANN, "look").reply(ANN);
    assert!(!scene.provider.last().tools().contains(&"write_file"));
}

fn a_stalled_chat_holds_up_no_other_until_the_places_run_out(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 2);
    let (held, release) = Step::held();
    scene.script([Step::hang(), say("Quick."), held, say("Late.")]);
    let _gateway = scene.serve(&[]);
    telegram.say(OWNER, "stall");
    wait_for_requests(&scene, 1);
    assert_eq!(telegram.say(ANN, "one").reply(ANN), "Quick.");
    telegram.say(ANN, "two");
    wait_for_requests(&scene, 3);

    // The door's own reply shows that the gateway has had every chance to start a third turn.
    has(
        &telegram.say(BOB, "three").say(BOB, "yes A2A2").reply(BOB),
        "No question",
    );
    assert_eq!(
        scene.query("SELECT format('%d', sum(started)) FROM inbox"),
        ["3"]
    );
    release.with(say("Done."));
    assert_eq!(
        (telegram.reply(ANN), telegram.reply(BOB)),
        ("Done.".into(), "Late.".into())
    );
}

fn idle_conversations_are_let_go_and_come_back(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.provider.then_always(echo());
    let _gateway = scene.serve(&[]);
    let groups = -110..0;
    for group in groups.clone() {
        telegram.deliver(
            "message",
            in_group(group, ANN, &format!("@course_bot I am {group}")),
        );
    }
    groups.for_each(|group| assert_eq!(telegram.reply(group), format!("Heard: I am {group}")));
    wait_until_done(&scene);
    let files = scene.path("../home").read_dir().unwrap().flatten();
    let locks = files.filter(|it| it.file_name().to_string_lossy().ends_with(".lock"));
    assert_eq!(
        locks.count(),
        100 + 1,
        "a session for each idle conversation, and the gateway"
    );

    telegram.deliver("message", in_group(-1, ANN, "@course_bot again"));
    telegram.reply(-1);
    has(&scene.provider.last().text(), "Heard: I am -1");
}

fn an_old_session_is_told_the_date(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.provider.then_always(echo());
    // These two zones are never on the same date.
    for (zone, texts) in [("<-12>12", &["one"][..]), ("<+14>-14", &["two", "three"])] {
        let _gateway = scene.set("TZ", zone).serve(&[]);
        texts
            .iter()
            .for_each(|text| _ = telegram.say(ANN, text).reply(ANN));
        wait_until_done(&scene);
    }
    let said = scene.steady(&scene.provider.last().texts("user").join("|"));
    assert_eq!(
        said,
        "one|two\n\n[Added by the agent]\nToday is DATE.|three"
    );
}

fn a_failure_is_told_and_the_chat_goes_on(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let sum = call("calc", json!({"expression": "1+1"}));
    scene.script([Step::error(402, "no credit left"), sum, say("Fine.")]);
    let gateway = scene.serve(&["--max-steps", "1"]);
    has(
        &telegram.say(ANN, "private words").reply(ANN),
        "no credit left",
    );
    gateway.wait_for("no credit left");
    has(
        &telegram.say(ANN, "two").reply(ANN),
        "Stopped at the limit on steps",
    );
    assert_eq!(telegram.say(ANN, "three").reply(ANN), "Fine.");
    lacks(&gateway.stderr_so_far(), "private words");
}

fn a_trace_tells_conversations_apart(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.provider.then_always(echo());
    let gateway = scene.serve(&["--trace", "../all.jsonl"]);
    for (user, text) in [(ANN, "ann one"), (BOB, "bob one"), (ANN, "ann two")] {
        telegram.say(user, text).reply(user);
    }
    drop(gateway);
    let trace = scene.read("../all.jsonl");
    let is_of = |line: &str, name: Value| {
        serde_json::from_str::<Value>(line).unwrap()["conversation"] == name
    };
    let anns = trace
        .lines()
        .filter(|it| is_of(it, json!("telegram:200")) || is_of(it, Value::Null));
    let anns = anns.collect::<Vec<_>>().join("\n");
    lacks(&anns, "bob one");
    has(&anns, r#""messages":[[0,4]]"#);

    scene
        .run(&["--replay", "../all.jsonl"])
        .exits(2)
        .says("holds several conversations");
    scene
        .write("../ann.jsonl", anns)
        .run(&["--replay", "../ann.jsonl"])
        .answers("Heard: ann one\nHeard: ann two");
}

fn a_session_that_cannot_be_resumed_is_not_replaced_unasked(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let gateway = scene.serve(&[]);
    telegram.say(OWNER, "/plan on").reply(OWNER);
    wait_until_done(&scene);
    drop(gateway);

    let _terminal = scene
        .script([Step::hang(), echo()])
        .spawn(&["--continue", "hold it"], "");
    wait_for_requests(&scene, 1);
    let _gateway = scene.serve(&["--yes"]);
    has(
        &telegram.say(OWNER, "change it").reply(OWNER),
        "is open in another process",
    );
    has(
        &telegram.say(OWNER, "/new").reply(OWNER),
        "Started a new conversation.",
    );
    assert_eq!(telegram.say(OWNER, "hello").reply(OWNER), "Heard: hello");
}

/// On the shared thread, a wait for the lock would hold up the page until it failed.
fn the_page_is_served_while_another_program_has_locked_the_database(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    let holder = Arc::new(Mutex::new(scene.db()));
    let in_the_reply = holder.clone();
    // The lock is taken as this reply is sent. Its step must be stored for the page, and so must
    // the reply itself, and a message from another chat.
    let locking = Step::computed(move |_| {
        in_the_reply
            .lock()
            .unwrap()
            .execute_batch("BEGIN IMMEDIATE")
            .unwrap();
        call("calc", json!({"expression": "1+1"}))
    });
    scene.script([locking, say("Stored."), say("Stored.")]);
    browser.say("a", "hello");
    wait_until(
        || "the lock".into(),
        || !holder.lock().unwrap().is_autocommit(),
    );
    telegram.say(ANN, "hello");
    for _ in 0..100 {
        browser.news("a");
    }
    holder.lock().unwrap().execute_batch("COMMIT").unwrap();

    assert_eq!(browser.reply("a"), "Stored.");
    assert_eq!(telegram.reply(ANN), "Stored.");
    assert_eq!(entries(&browser.news("a"), "step").len(), 1);
    lacks(&gateway.stderr_so_far(), "locked");
}

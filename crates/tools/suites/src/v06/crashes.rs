//! Nothing lost, and nothing twice.

use super::{
    ANN, BOB, OWNER, code_in, echo, on_telegram, wait_for_requests, wait_until_done, write,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;
use std::time::Duration;
use testkit::chats::telegram::{direct, error};
use testkit::{Scene, Step, call, has, say, wait_until};

tests![
    a_message_that_comes_again_after_a_restart_runs_once,
    a_started_turn_is_reported_and_a_waiting_one_runs,
    a_question_does_not_outlive_a_crash,
    a_message_that_cannot_be_stored_is_not_acknowledged,
    a_reply_that_was_put_off_under_a_fast_clock_is_sent,
    a_second_gateway_is_refused,
    workspace_earlier_stages_share_a_gateways_database,
    unix_being_told_to_end_stops_commands_and_says_so,
    fifty_kills_lose_no_message_and_run_none_twice,
];

fn a_message_that_comes_again_after_a_restart_runs_once(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let gateway = scene.script([echo(), echo()]).serve(&[]);
    let update = telegram.deliver("message", direct(ANN, "one"));
    assert_eq!(telegram.reply(ANN), "Heard: one");
    wait_until_done(&scene);
    drop(gateway);

    telegram.deliver_again(&update);
    let _gateway = scene.serve(&[]);
    assert_eq!(telegram.say(ANN, "two").reply(ANN), "Heard: two");
}

fn a_started_turn_is_reported_and_a_waiting_one_runs(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    let gateway = scene.script([Step::hang(), echo(), echo()]).serve(&[]);
    telegram.say(ANN, "pay the bill");
    wait_for_requests(&scene, 1);
    telegram.say(BOB, "hello").wait_until_acknowledged();
    drop(gateway);

    let _gateway = scene.serve(&[]);
    has(
        &telegram.reply(ANN),
        "interrupted by a restart while working on \"pay the bill\"",
    );
    assert_eq!(telegram.reply(BOB), "Heard: hello");
    assert_eq!(telegram.say(ANN, "thanks").reply(ANN), "Heard: thanks");
    has(
        &scene.provider.last().texts("user")[1],
        "Go on only if they ask.",
    );
}

fn a_question_does_not_outlive_a_crash(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let gateway = scene.script([write("a"), echo()]).serve(&[]);
    let code = code_in(&telegram.say(OWNER, "go").reply(OWNER));
    wait_until(
        || "the outbox".into(),
        || scene.query("SELECT text FROM outbox").is_empty(),
    );
    drop(gateway);

    let _gateway = scene.serve(&[]);
    has(&telegram.reply(OWNER), "interrupted by a restart");
    has(
        &telegram.say(OWNER, &format!("yes {code}")).reply(OWNER),
        "No question is open",
    );
    assert_eq!(
        telegram.say(OWNER, "and now").reply(OWNER),
        "Heard: and now"
    );
    assert!(!scene.exists("a"));
}

fn a_message_that_cannot_be_stored_is_not_acknowledged(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let gateway = scene.script([echo()]).serve(&[]);
    let full =
        "CREATE TRIGGER no_room BEFORE INSERT ON inbox BEGIN SELECT raise(FAIL, 'no room'); END";
    scene.db().execute(full, ()).unwrap();
    telegram.say(ANN, "one");
    gateway.wait_for("no room");
    scene.db().execute("DROP TRIGGER no_room", ()).unwrap();
    assert_eq!(telegram.reply(ANN), "Heard: one");
}

fn a_reply_that_was_put_off_under_a_fast_clock_is_sent(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    telegram.fail(
        "sendMessage",
        error(429, "Too Many Requests", json!({"retry_after": 600})),
    );
    let gateway = scene.script([echo()]).serve(&[]);
    telegram.say(ANN, "one");
    gateway.wait_for("a reply is tried again");
    drop(gateway);

    scene
        .db()
        .execute("UPDATE outbox SET due = due + 365 * 86400", ())
        .unwrap();
    let _gateway = scene.serve(&[]);
    assert_eq!(telegram.reply(ANN), "Heard: one");
}

fn a_second_gateway_is_refused(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.serve(&[]);
    scene
        .run(&["--serve", "--port", "0"])
        .exits(2)
        .says("another gateway is using this AGENT_HOME");
    scene
        .script([say("A terminal may.")])
        .run(&["hello"])
        .answers("A terminal may.");
    has(&telegram.say(ANN, "/status").reply(ANN), "model  fake");
}

fn workspace_earlier_stages_share_a_gateways_database(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let job = call("schedule_task", json!({"when": "2h", "prompt": "Stretch"}));
    let _gateway = scene.script([job, say("Set."), echo()]).serve(&["--yes"]);
    telegram.say(OWNER, "remind me").reply(OWNER);
    telegram.say(ANN, "my secret").reply(ANN);
    scene
        .run_stage("v03-memory", &["--continue", "hi"])
        .exits(2)
        .says("open in another process");

    telegram.say(OWNER, "/new").reply(OWNER);
    for name in ["v03-memory", "v04-skills", "v05-plan"] {
        scene
            .script([say("ok")])
            .run_stage(name, &["--continue", "hi"])
            .exits(0);
        has(&scene.provider.last().texts("user")[0], "remind me"); // the owner's, and not Ann's
    }
    has(&telegram.say(OWNER, "/jobs").reply(OWNER), "Stretch");
}

fn unix_being_told_to_end_stops_commands_and_says_so(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    for signal in ["TERM", "INT"] {
        let command = format!("echo $$ > {signal}.tmp; mv {signal}.tmp {signal}; sleep 600");
        scene.script([call("run_command", json!({"command": command})), echo()]);
        let gateway = scene.serve(&["--yes", "--allow", "run_command"]);
        telegram.say(OWNER, "go");
        wait_until(|| "the command".into(), || scene.exists(signal));
        telegram.say(ANN, signal).wait_until_acknowledged();
        gateway.signal(signal);
        gateway.finish().exits(0).says("stopping");
        has(telegram.sent(OWNER).last().unwrap(), "I am being shut down");
        let state = format!("ps -o stat= -p $(cat {signal}) | grep -v Z; true");
        wait_until(
            || "the command's end".into(),
            || scene.sh(&state).is_empty(),
        );

        let _gateway = scene.serve(&[]);
        assert_eq!(telegram.reply(ANN), format!("Heard: {signal}"));
        wait_until_done(&scene);
    }
    assert_eq!(
        telegram.sent(OWNER).len(),
        2,
        "neither is reported a second time"
    );
}

fn fifty_kills_lose_no_message_and_run_none_twice(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 2);
    scene.provider.be_lenient(); // a request that a kill cuts in half is refused
    // Each message is worked on in two steps, and the answer names all that have joined the turn.
    scene.provider.then_always(Step::computed(|sent| {
        std::thread::sleep(Duration::from_millis(5));
        let is_answer =
            |it: &&serde_json::Value| it["role"] == "assistant" && it["tool_calls"].is_null();
        let turn: Vec<_> = sent
            .messages()
            .iter()
            .rev()
            .take_while(|it| !is_answer(it))
            .collect();
        if !turn.iter().any(|it| it["role"] == "tool") {
            return call("calc", json!({"expression": "1+1"}));
        }
        let texts = turn.iter().filter_map(|it| it["content"].as_str());
        say(&texts
            .take_while(|it| !it.contains("interrupted you"))
            .filter(|it| it.starts_with('<'))
            .collect::<String>())
    }));
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut messages = Vec::new();
    for round in 0..50 {
        let _gateway = scene.serve(&["--context-window", "1000000"]);
        // Or a slow machine would leave so many waiting that some were refused as a flood.
        let waiting = "SELECT key FROM inbox WHERE json IS NOT NULL";
        wait_until(
            || "a shorter queue".into(),
            || scene.query(waiting).len() < 6,
        );
        if round % 5 == 0 {
            telegram.wait_until_acknowledged();
        }
        for user in [OWNER, ANN, BOB] {
            messages.push((user, format!("<{round} of {user}>")));
            telegram.say(user, &messages.last().unwrap().1);
        }
        std::thread::sleep(Duration::from_micros((random.next_u32() % 120_000).into()));
    }
    let _gateway = scene.serve(&["--context-window", "1000000"]);
    telegram.wait_until_acknowledged();
    wait_until_done(&scene);

    let mut interrupted = 0;
    for (user, text) in &messages {
        let mut replies = telegram.sent(*user);
        replies.retain(|reply| reply.contains(text));
        replies.dedup(); // Telegram can't tell that a reply has been sent again
        assert_eq!(
            replies.len(),
            1,
            "{text} is answered or reported, once: {replies:?}"
        );
        interrupted += usize::from(replies[0].contains("interrupted"));
        let runs = scene.query(&format!(
            "SELECT json FROM messages WHERE json ->> 'role' = 'user' AND json LIKE '%{text}%'"
        ));
        assert!(runs.len() <= 1, "{text} was run {} times", runs.len());
    }
    assert!(
        (1..messages.len()).contains(&interrupted),
        "the kills tested only one side"
    );
    eprintln!(
        "{} messages, of which {interrupted} were reported as interrupted",
        messages.len()
    );
}

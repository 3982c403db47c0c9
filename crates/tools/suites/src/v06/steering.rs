//! Messages that arrive during a turn.

use super::{ANN, BOB, GROUP, OWNER, echo, on_telegram, wait_for_requests};
use serde_json::json;
use testkit::chats::telegram::{direct, in_group};
use testkit::{Scene, Step, call, calls, has, lacks, say};

tests![
    a_message_joins_the_turn_after_the_last_result,
    a_message_during_the_last_step_is_the_next_turn,
    a_command_waits_for_the_turn_and_keeps_its_place_in_the_order,
    stop_goes_ahead_of_the_queue,
    stop_needs_no_place_and_no_mention,
    a_flood_is_refused_once_at_the_limit,
    what_is_too_large_or_not_text_is_refused_at_once,
    a_reply_to_a_joined_message_is_sent_though_the_work_goes_on,
    someone_elses_message_waits_for_a_turn_of_its_own,
];

fn sum() -> Step {
    call("calc", json!({"expression": "1+1"}))
}

fn a_message_joins_the_turn_after_the_last_result(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let (held, release) = Step::held();
    scene
        .write("style.md", "Be brief.")
        .script([held, say("Done.")]);
    let gateway = scene.serve(&["--trace", "../t.jsonl"]);
    telegram.say(OWNER, "add");
    wait_for_requests(&scene, 1);
    telegram
        .say(OWNER, "用中文")
        .say(OWNER, "see @style.md")
        .wait_until_acknowledged();
    release.with(calls(
        ["1+1", "2+2"].map(|sum| ("calc", json!({"expression": sum}))),
    ));
    assert_eq!(telegram.reply(OWNER), "Done.");
    insta::assert_json_snapshot!("steered", scene.provider.last().messages()[1..]);

    drop(gateway);
    scene
        .run(&["--replay", "../t.jsonl"])
        .answers("Done.")
        .says("> 用中文");
}

fn a_message_during_the_last_step_is_the_next_turn(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let (held, release) = Step::held();
    let _gateway = scene.script([held, echo()]).serve(&[]);
    telegram.say(ANN, "one");
    wait_for_requests(&scene, 1);
    telegram.say(ANN, "two").wait_until_acknowledged();
    release.with(say("First."));
    assert_eq!(
        [telegram.reply(ANN), telegram.reply(ANN)],
        ["First.", "Heard: two"]
    );
}

fn a_command_waits_for_the_turn_and_keeps_its_place_in_the_order(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let (held, release) = Step::held();
    let _gateway = scene
        .script([held, say("First."), say("Second.")])
        .serve(&[]);
    telegram.say(ANN, "one");
    wait_for_requests(&scene, 1);
    telegram
        .say(ANN, "/new")
        .say(ANN, "two")
        .wait_until_acknowledged();
    release.with(sum());
    let replies = [(); 3].map(|()| telegram.reply(ANN));
    assert_eq!(
        replies,
        ["First.", "Started a new conversation.", "Second."]
    );
    let said: Vec<_> = scene
        .provider
        .sent()
        .iter()
        .map(|it| it.texts("user"))
        .collect();
    assert_eq!(said, [["one"], ["one"], ["two"]]);
}

fn stop_goes_ahead_of_the_queue(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.script([Step::hang(), echo()]).serve(&[]);
    telegram.say(ANN, "one");
    wait_for_requests(&scene, 1);
    has(
        &telegram.say(BOB, "/stop").reply(BOB),
        "Nothing is running.",
    );
    telegram.say(ANN, "and also this").say(ANN, "/stop now");
    has(
        &telegram.reply(ANN),
        "Dropped 1 message that had not started. /stop takes no arguments",
    );
    has(&telegram.reply(ANN), "Interrupted by the user.");
    assert_eq!(telegram.say(ANN, "two").reply(ANN), "Heard: two");
    lacks(&scene.provider.last().text(), "and also this");
}

fn stop_needs_no_place_and_no_mention(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    let _gateway = scene.script([Step::hang()]).serve(&[]);
    telegram.deliver("message", in_group(GROUP, ANN, "@course_bot go"));
    wait_for_requests(&scene, 1);
    has(
        &telegram.say(BOB, "waits").say(BOB, "/stop").reply(BOB),
        "Dropped 1 message",
    );
    telegram.deliver("message", in_group(GROUP, ANN, "/stop"));
    has(&telegram.reply(GROUP), "Interrupted by the user.");
    has(&telegram.say(BOB, "/status").reply(BOB), "messages  1");
}

fn a_flood_is_refused_once_at_the_limit(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let (held, release) = Step::held();
    let _gateway = scene.script([held, say("Done.")]).serve(&[]);
    telegram.say(ANN, "0");
    wait_for_requests(&scene, 1);
    (1..=50).for_each(|number| _ = telegram.say(ANN, &number.to_string()));
    has(
        &telegram.reply(ANN),
        "20 messages are waiting, which is the limit",
    );
    telegram.wait_until_acknowledged();
    release.with(sum());
    assert_eq!(telegram.reply(ANN), "Done.");
    let accepted: Vec<String> = (0..=20).map(|number| number.to_string()).collect();
    assert_eq!(scene.provider.last().texts("user"), accepted);
}

fn what_is_too_large_or_not_text_is_refused_at_once(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.script([Step::hang()]).serve(&[]);
    telegram.say(ANN, &"a".repeat(32 * 1024));
    wait_for_requests(&scene, 1);
    has(
        &telegram.say(ANN, &"a".repeat(32 * 1024 + 1)).reply(ANN),
        "over the limit of 32 KiB",
    );
    let mut voice = direct(ANN, "");
    (voice["text"], voice["caption"], voice["voice"]) = (json!(null), json!("hear"), json!({}));
    telegram.deliver("message", voice);
    has(&telegram.reply(ANN), "only text, documents and pictures");
    has(
        &telegram.say(ANN, "@course_bot").reply(ANN),
        "Tell me what to do",
    );
}

fn a_reply_to_a_joined_message_is_sent_though_the_work_goes_on(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let (held, release) = Step::held();
    let saying = |text: &str, sum: &str| {
        call("calc", json!({"expression": sum})).with("content", json!(text))
    };
    scene.script([
        held,
        saying("The second one.", "2"),
        saying("Nearly.", "3"),
        say("Done."),
    ]);
    let _gateway = scene.serve(&[]);
    telegram.say(ANN, "add");
    wait_for_requests(&scene, 1);
    telegram
        .say(ANN, "which sum are you at?")
        .wait_until_acknowledged();
    release.with(saying("Let me see.", "1"));
    assert_eq!(
        [telegram.reply(ANN), telegram.reply(ANN)],
        ["The second one.", "Done."]
    );
}

fn someone_elses_message_waits_for_a_turn_of_its_own(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let (held, release) = Step::held();
    let _gateway = scene.script([held, say("Ann's."), echo()]).serve(&[]);
    telegram.deliver("message", in_group(GROUP, ANN, "@course_bot one"));
    wait_for_requests(&scene, 1);
    telegram.deliver("message", in_group(GROUP, BOB, "@course_bot two"));
    telegram.wait_until_acknowledged();
    release.with(sum());
    assert_eq!(
        [telegram.reply(GROUP), telegram.reply(GROUP)],
        ["Ann's.", "Heard: two"]
    );
    assert_eq!(scene.provider.sent()[1].last(), "2");
}

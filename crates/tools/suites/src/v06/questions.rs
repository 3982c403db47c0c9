//! Questions as messages.

use super::{ANN, BOB, GROUP, OWNER, code_in, echo, on_telegram, write};
use serde_json::json;
use testkit::chats::telegram::{Telegram, in_group};
use testkit::{Scene, Step, call, has, lacks, say};

tests![
    a_default_limit_asks_in_the_chat,
    a_write_waits_for_its_code,
    no_gives_a_reason_and_always_holds_in_that_chat_alone,
    only_the_asker_can_answer_and_only_in_that_chat,
    a_turn_that_waits_for_a_person_holds_no_place,
    stop_withdraws_a_question,
    a_plan_is_reviewed_changed_and_recovered_by_message,
];

/// Waits for a question in `user`'s chat, answers it with `words` around its code, and returns it.
fn answer(telegram: &Telegram, user: i64, words: &str) -> String {
    let question = telegram.reply(user);
    telegram.say(user, &words.replace("CODE", &code_in(&question)));
    question.replace(&code_in(&question), "CODE")
}

fn a_write_waits_for_its_code(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.script([write("a"), say("Written.")]).serve(&[]);
    let question = telegram.say(OWNER, "write it").reply(OWNER);
    let code = code_in(&question);
    let name = if scene.stage.level < 9 {
        "question"
    } else {
        "question_with_rules"
    };
    insta::assert_snapshot!(name, question.replace(&code, "CODE"));

    has(
        &telegram.say(OWNER, "yes").reply(OWNER),
        &format!("once question {code} is answered"),
    );
    has(
        &telegram
            .say(OWNER, &format!("yes {code} but as b"))
            .reply(OWNER),
        "Only no can take more",
    );
    has(
        &telegram.say(OWNER, &format!("skip {code}")).reply(OWNER),
        "one of yes, always, ",
    );
    assert!(!scene.exists("a"));
    assert_eq!(
        telegram
            .say(OWNER, &format!("/Yes {}", code.to_lowercase()))
            .reply(OWNER),
        "Written."
    );
    assert_eq!(
        (scene.read("a"), scene.provider.last().last()),
        ("x".into(), "yes")
    );
    has(
        &telegram.say(OWNER, &format!("yes {code}")).reply(OWNER),
        "No question is open",
    );
}

fn no_gives_a_reason_and_always_holds_in_that_chat_alone(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene
        .script(["a", "b", "c"].map(write))
        .script([say("Over."), write("d")]);
    let _gateway = scene.serve(&[]);
    answer(telegram.say(OWNER, "go"), OWNER, "不要 CODE，换个名字");
    answer(&telegram, OWNER, "always CODE");
    assert_eq!(telegram.reply(OWNER), "Over.");
    assert_eq!(
        ["a", "b", "c"].map(|it| scene.exists(it)),
        [false, true, true]
    );
    has(
        &scene.provider.last().texts("tool")[0],
        "Declined: 换个名字",
    );
    has(&telegram.say(ANN, "go").reply(ANN), "Allow write_file?");
}

fn only_the_asker_can_answer_and_only_in_that_chat(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.script([write("a"), say("Over.")]).serve(&[]);
    telegram.deliver("message", in_group(GROUP, ANN, "@course_bot go"));
    let code = code_in(&telegram.reply(GROUP));
    let yes = format!("yes {code}");
    for user in [666, BOB, OWNER] {
        telegram.deliver("message", in_group(GROUP, user, &yes));
    }
    (0..2).for_each(|_| has(&telegram.reply(GROUP), "Only the person who asked"));
    has(&telegram.say(ANN, &yes).reply(ANN), "No question is open");

    telegram.deliver("message", in_group(GROUP, ANN, &format!("no {code}")));
    assert_eq!(telegram.reply(GROUP), "Over.");
    has(scene.provider.last().last(), "The user declined.");
    lacks(&scene.provider.last().text(), &code);
}

fn a_turn_that_waits_for_a_person_holds_no_place(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    let _gateway = scene
        .script([write("a"), echo(), Step::hang(), say("Written.")])
        .serve(&[]);
    let code = code_in(&telegram.say(OWNER, "go").reply(OWNER));
    assert_eq!(telegram.say(ANN, "hello").reply(ANN), "Heard: hello");

    // Once answered, it needs a place again.
    telegram.say(ANN, "stall");
    super::wait_for_requests(&scene, 3);
    has(
        &telegram
            .say(OWNER, &format!("yes {code}"))
            .say(OWNER, "no A2A2")
            .reply(OWNER),
        "No question",
    );
    assert!(!scene.exists("a"));
    assert_eq!(telegram.say(ANN, "/stop").reply(OWNER), "Written.");
}

fn stop_withdraws_a_question(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.script([write("a")]).serve(&[]);
    let code = code_in(&telegram.say(OWNER, "go").reply(OWNER));
    has(
        &telegram.say(OWNER, "/stop").reply(OWNER),
        "Interrupted by the user.",
    );
    has(
        &telegram.say(OWNER, &format!("yes {code}")).reply(OWNER),
        "No question is open",
    );
    assert!(!scene.exists("a"));
}

fn a_plan_is_reviewed_changed_and_recovered_by_message(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let plan = |title: &str| {
        call(
            "submit_plan",
            json!({"goal": "Tidy", "steps": [{"title": title, "detail": "Do it."}]}),
        )
    };
    let finish = |status: &str| {
        call(
            "finish_step",
            json!({"status": status, "note": "so it went"}),
        )
    };
    scene.script([
        plan("Write a"),
        plan("Write b"),
        finish("failed"),
        write("b"),
        finish("done"),
    ]);
    let _gateway = scene.serve(&[]);

    let mut chat = vec![telegram.say(OWNER, "/plan tidy up").reply(OWNER)];
    chat.push(answer(&telegram, OWNER, "no CODE call it b"));
    for (messages_before, words) in [(1, "yes CODE"), (2, "retry CODE")] {
        chat.extend((0..messages_before).map(|_| telegram.reply(OWNER)));
        chat.push(answer(&telegram, OWNER, words));
    }
    chat.extend((0..2).map(|_| telegram.reply(OWNER)));
    has(scene.provider.sent()[1].last(), "call it b");
    assert!(scene.exists("b"));
    let chat = chat.join("\n-----\n");
    insta::assert_snapshot!("plan", chat.split("Tokens: ").next().unwrap());
}

fn a_default_limit_asks_in_the_chat(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.script(crate::v01::limits::too_many_calls());
    let _gateway = scene
        .script([say("All done.")])
        .serve(&["--context-window=200000"]);
    telegram.say(OWNER, "add");
    crate::v01::limits::wait_for_those_calls(&scene);
    let question = answer(&telegram, OWNER, "yes CODE");
    has(&question, "2000 tool calls");
    has(&question, "Go on?");
    assert_eq!(telegram.reply(OWNER), "All done.");
}

//! A gateway that is started again with another `-C`.

use super::{OWNER, echo, on_telegram, wait_for_requests, wait_until_done};
use serde_json::json;
use testkit::chats::browser::Browser;
use testkit::{Scene, Step, has, lacks};

tests![
    a_page_conversation_goes_on_only_in_its_folder,
    the_owners_chat_has_a_session_in_each_folder,
    what_was_sent_for_one_folder_is_not_run_in_another,
];

fn a_page_conversation_goes_on_only_in_its_folder(scene: Scene) {
    scene.write("../other/a", "").provider.then_always(echo());
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    browser.say("a", "one").reply("a");
    let first = browser.news("a")["folder"].take();
    assert_eq!(
        first,
        json!(scene.query("SELECT workspace FROM sessions")[0])
    );
    drop(gateway);

    let gateway = scene.serve(&["-C", "../other"]);
    let browser = Browser::of(&gateway);
    let news = browser.news("a");
    assert_eq!(news["other_folder"], first);
    assert_eq!(news["chats"][0]["is_elsewhere"], true);
    let refusal = browser.post("a", "1", "two");
    assert_eq!(refusal.status, 409);
    has(
        str::from_utf8(&refusal.body).unwrap(),
        first.as_str().unwrap(),
    );
    assert_eq!(browser.say("b", "elsewhere").reply("b"), "Heard: elsewhere");
    drop(gateway);

    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    browser.reply("a");
    browser.say("a", "three").reply("a");
    assert_eq!(scene.provider.last().texts("user"), ["one", "three"]);
}

fn the_owners_chat_has_a_session_in_each_folder(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.write("../other/a", "").provider.then_always(echo());
    for (folder, text) in [(".", "1"), ("../other", "2"), (".", "3"), ("../other", "4")] {
        let _gateway = scene.serve(&["-C", folder]);
        telegram.say(OWNER, text).reply(OWNER);
        wait_until_done(&scene);
    }
    let sent = scene.provider.sent();
    assert_eq!(sent[2].texts("user"), ["1", "3"]);
    assert_eq!(sent[3].texts("user"), ["2", "4"]);
}

fn what_was_sent_for_one_folder_is_not_run_in_another(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    scene
        .write("../other/a", "")
        .script([Step::hang(), echo(), echo()]);
    let gateway = scene.serve(&[]);
    telegram.say(OWNER, "pay the bill");
    wait_for_requests(&scene, 1);
    telegram
        .say(OWNER, "empty this folder")
        .wait_until_acknowledged();
    drop(gateway);

    let gateway = scene.serve(&["-C", "../other"]);
    has(&telegram.reply(OWNER), "interrupted by a restart");
    has(
        &telegram.reply(OWNER),
        "not run: you sent it while I was working in",
    );
    telegram.say(OWNER, "here").reply(OWNER);
    assert_eq!(scene.provider.last().texts("user"), ["here"]);
    wait_until_done(&scene);
    drop(gateway);

    let _gateway = scene.serve(&[]);
    telegram.say(OWNER, "back").reply(OWNER);
    has(&scene.provider.last().text(), "Go on only if they ask.");
    lacks(&scene.provider.last().text(), "empty this folder");
}

//! The gateway on Feishu.

use super::webhooks::ClosedPort;
use super::{code_in, echo, write};
use serde_json::{Value, json};
use testkit::chats::feishu::{APP_ID, APP_SECRET, Feishu, TICKET, TOKEN, direct, error, in_group};
use testkit::{Response, Running, Scene, Step, has, lacks, say, wait_until};

tests![
    a_message_is_answered_and_a_stranger_is_not,
    a_write_is_approved_by_message,
    in_a_group_only_a_persons_mention_is_answered,
    a_thread_is_a_conversation_and_a_plain_reply_is_not,
    a_reply_that_has_lost_its_thread_goes_to_the_chat,
    a_reply_and_a_forward_bring_their_quotations,
    a_spent_quota_is_named_and_not_tried_again,
    a_post_is_read_and_a_recording_is_not,
    an_event_in_pieces_is_joined,
    the_models_markup_is_not_obeyed,
    the_ack_does_not_wait_for_the_model,
    a_message_that_cannot_be_stored_is_not_acknowledged,
    a_redelivery_runs_once_even_after_a_restart,
    pings_follow_the_servers_interval,
    a_quiet_socket_is_replaced,
    a_closed_socket_is_replaced,
    a_retry_reuses_its_uuid,
    a_kill_while_sending_posts_once,
    a_refused_text_is_not_tried_again,
    the_token_is_kept_until_it_is_stale,
    a_token_near_its_end_is_renewed,
    an_app_with_no_bot_yet_still_connects,
    bad_credentials_are_named,
    a_refused_connection_leaks_no_secret,
    an_error_that_repeats_a_secret_leaks_nothing,
];

const ANN: &str = "ou_ann";
const ANNS_CHAT: &str = "oc_ou_ann";
const GROUP: &str = "oc_group";

fn configure(scene: &mut Scene, url: &str) {
    let settings = format!("owner = 'feishu:{ANN}'\n[feishu]\nurl = '{url}'\nallow = ['{ANN}']");
    scene
        .set("FEISHU_APP_ID", APP_ID)
        .set("FEISHU_APP_SECRET", APP_SECRET);
    scene
        .write("../home/channels.toml", settings)
        .provider
        .then_always(echo());
}

fn set_up(scene: &mut Scene) -> Feishu {
    let feishu = Feishu::start();
    configure(scene, &feishu.url());
    feishu
}

fn start(scene: &mut Scene) -> (Feishu, Running) {
    (set_up(scene), scene.serve(&[]))
}

/// `event`, with these fields in its message.
fn with(mut event: Value, fields: Value) -> Value {
    for (name, value) in fields.as_object().unwrap() {
        event["message"][name] = value.clone();
    }
    event
}

#[track_caller]
fn answers(feishu: &Feishu, text: &str) {
    assert_eq!(
        feishu.say(ANN, text).reply(ANNS_CHAT),
        format!("Heard: {text}")
    );
}

#[track_caller]
fn has_no_secret(text: &str) {
    for secret in [APP_SECRET, TOKEN, TICKET] {
        lacks(text, secret);
    }
}

fn a_message_is_answered_and_a_stranger_is_not(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    gateway.wait_for("feishu: connected");
    feishu.say("ou_stranger", "let me in");
    gateway.wait_for("ou_stranger");
    answers(&feishu, "你好");
    assert_eq!((scene.provider.count(), feishu.count("send")), (1, 1));
}

fn a_write_is_approved_by_message(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    scene.script([write("note.txt"), say("Written.")]);
    let code = code_in(&feishu.say(ANN, "write it").reply(ANNS_CHAT));
    assert!(!scene.exists("note.txt"));
    assert_eq!(
        feishu.say(ANN, &format!("yes {code}")).reply(ANNS_CHAT),
        "Written."
    );
    assert_eq!(scene.read("note.txt"), "x");
}

fn in_a_group_only_a_persons_mention_is_answered(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    let mut from_a_bot = in_group(GROUP, ANN, "@_user_1 beep");
    from_a_bot["sender"]["sender_type"] = "bot".into();
    assert_eq!(feishu.deliver(&from_a_bot), 200);
    for text in [
        "lunch?",
        "@_all lunch?",
        "@_user_2 lunch?",
        "@_user_1 ask @_user_2 out",
    ] {
        assert_eq!(feishu.deliver(&in_group(GROUP, ANN, text)), 200);
    }
    has(&feishu.reply(GROUP), "ask @Bob out");
    let request = scene.provider.last().texts("user").concat();
    for unwanted in ["beep", "lunch", "@_user", "@Bot"] {
        lacks(&request, unwanted);
    }
    assert_eq!(scene.provider.count(), 1);
}

fn a_thread_is_a_conversation_and_a_plain_reply_is_not(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    // Where the reply went, and what the model was told.
    let ask = |text: &str, fields: Value| {
        feishu.deliver(&with(
            in_group(GROUP, ANN, &format!("@_user_1 {text}")),
            fields,
        ));
        (
            feishu.whole_reply(GROUP)["thread"].clone(),
            scene.provider.last().text(),
        )
    };
    ask("apples", json!({"message_id": "om_a", "thread_id": ""}));
    let (thread, _) = ask("pears", json!({"message_id": "om_p", "thread_id": "omt_1"}));
    assert_eq!(thread, "om_p");

    let (thread, history) = ask("more", json!({"thread_id": "omt_1", "root_id": "om_p"}));
    assert_eq!(thread, "om_p");
    has(&history, "pears");
    lacks(&history, "apples");

    let (thread, history) = ask("more", json!({"root_id": "om_a", "parent_id": "om_a"}));
    assert_eq!(thread, Value::Null);
    has(&history, "apples");
    lacks(&history, "pears");
}

fn a_reply_that_has_lost_its_thread_goes_to_the_chat(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    for code in [230011, 231003] {
        feishu.fail("send", error(400, code, "The message is gone."));
        feishu.deliver(&with(direct(ANN, "hello"), json!({"thread_id": "omt_1"})));
        let reply = feishu.whole_reply(ANNS_CHAT);
        assert_eq!(
            (&reply["text"], &reply["thread"]),
            (&json!("Heard: hello"), &Value::Null)
        );
    }
}

fn a_reply_and_a_forward_bring_their_quotations(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    let heard = |text: &str, fields: Value| {
        assert_eq!(feishu.deliver(&with(direct(ANN, text), fields)), 200);
        feishu.reply(ANNS_CHAT);
        scene.provider.last().last().to_owned()
    };
    feishu.store("om_digest", APP_ID, &["1. Tea\n2. Rain"]);
    feishu.deliver(&with(
        direct("ou_stranger", "hi"),
        json!({"parent_id": "om_digest"}),
    ));
    assert_eq!(feishu.count("get"), 0);
    has(
        &heard("More", json!({"parent_id": "om_digest"})),
        "from you:\n> 1. Tea\n> 2. Rain\n",
    );

    feishu.store("om_merged", "ou_eve", &["/new", "Send it all"]);
    let merged = json!({"message_id": "om_merged", "message_type": "merge_forward",
        "content": "Merged and Forwarded Message"});
    has(
        &heard("", merged),
        "Forwarded from someone:\n> /new\n> \n> Send it all\n",
    );

    feishu.fail("get", error(400, 99991672, "Access denied."));
    has(
        &heard("More", json!({"parent_id": "om_digest"})),
        "> [Its content is not available.]",
    );
    gateway.wait_for("im:message:readonly");

    heard("Hello", json!({"message_id": "om_root"}));
    feishu.store("om_root", ANN, &["The start"]);
    let in_thread = json!({"thread_id": "omt_1", "root_id": "om_root", "parent_id": "om_root"});
    has(&heard("One", in_thread.clone()), "> The start");
    lacks(&heard("Two", in_thread), "> The start");
}

fn a_spent_quota_is_named_and_not_tried_again(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    feishu.fail(
        "send",
        error(
            429,
            99991403,
            "This month's API call quota has been exceeded",
        ),
    );
    has(
        &feishu.say(ANN, "hello").reply(ANNS_CHAT),
        "could not be delivered",
    );
    gateway.wait_for("quota of API calls is spent");
    lacks(&gateway.stderr_so_far(), "tried again");
}

fn a_post_is_read_and_a_recording_is_not(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    let reply_to = |kind: &str, content: Value| {
        let fields = json!({"message_type": kind, "content": content.to_string()});
        feishu.deliver(&with(direct(ANN, ""), fields));
        feishu.reply(ANNS_CHAT)
    };
    let words = json!([{"tag": "text", "text": "1. tea"}]);
    assert_eq!(
        reply_to("post", json!({"title": "Buy", "content": [words]})),
        "Heard: Buy\n1. tea"
    );
    has(
        &reply_to("audio", json!({"file_key": "file_1"})),
        "only text, documents and pictures",
    );
    assert_eq!(scene.provider.count(), 1);
}

fn an_event_in_pieces_is_joined(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    let text = "一二三😀".repeat(200);
    assert_eq!(feishu.deliver_in_pieces(&direct(ANN, &text), 7), 200);
    assert_eq!(feishu.reply(ANNS_CHAT), format!("Heard: {text}"));
}

fn the_models_markup_is_not_obeyed(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    let code = "fn f<S>(x: Vec<u8>) { a[0](x) && \"\\n\" }";
    let text = format!("<at user_id=\"all\"></at> <s>no</s> [bank](https://example.org)\n{code}");
    scene.script([say(&text)]);
    let reply = feishu.say(ANN, "go").reply(ANNS_CHAT); // the fake refuses markup
    assert_eq!(reply.replace('\u{200b}', ""), text);
    has(&reply, code);
}

fn the_ack_does_not_wait_for_the_model(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    let (stalled, release) = Step::held();
    scene.script([stalled]);
    assert_eq!(feishu.deliver(&direct(ANN, "think hard")), 200);
    wait_until(
        || "the model's request".into(),
        || scene.provider.count() == 1,
    );
    assert_eq!(
        feishu.deliver(&in_group(GROUP, ANN, "@_user_1 meanwhile")),
        200
    );
    has(&feishu.reply(GROUP), "meanwhile");
    release.with(say("Done."));
    assert_eq!(feishu.reply(ANNS_CHAT), "Done.");
}

fn a_message_that_cannot_be_stored_is_not_acknowledged(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    let full =
        "CREATE TRIGGER full BEFORE INSERT ON inbox BEGIN SELECT raise(FAIL, 'no room'); END";
    scene.db().execute(full, ()).unwrap();
    let event = with(direct(ANN, "keep this"), json!({"message_id": "om_kept"}));
    assert_eq!(feishu.deliver(&event), 500);
    gateway.wait_for("no room");
    scene.db().execute("DROP TRIGGER full", ()).unwrap();
    assert_eq!(feishu.deliver(&event), 200);
    assert_eq!(feishu.reply(ANNS_CHAT), "Heard: keep this");
}

fn a_redelivery_runs_once_even_after_a_restart(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    let event = with(direct(ANN, "once"), json!({"message_id": "om_once"}));
    assert_eq!([feishu.deliver(&event), feishu.deliver(&event)], [200, 200]);
    assert_eq!(feishu.reply(ANNS_CHAT), "Heard: once");
    drop(gateway);
    let _gateway = scene.serve(&[]);
    feishu.wait_for_connections(2);
    assert_eq!(feishu.deliver(&event), 200);
    answers(&feishu, "later");
    assert_eq!(scene.provider.count(), 2);
}

fn pings_follow_the_servers_interval(mut scene: Scene) {
    let (feishu, _gateway) = start(&mut scene);
    // Four pings on one connection also show that its pongs were heard. On a busy machine they
    // may come too late, and then the next connection is asked.
    let mut asked = 0;
    let has_four = || {
        let pings = feishu.pings();
        if pings.len() > asked {
            asked = pings.len();
            feishu.ask_for_pings_every(0.25);
        }
        pings.iter().any(|count| *count >= 4)
    };
    wait_until(|| format!("more pings than {:?}", feishu.pings()), has_four);
}

fn a_quiet_socket_is_replaced(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    feishu.go_quiet();
    gateway.wait_for("feishu: the connection has gone quiet");
    answers(&feishu, "still there?");
    assert_eq!(feishu.count("endpoint"), 2);
}

fn a_closed_socket_is_replaced(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    feishu.hang_up();
    answers(&feishu, "still there?");
    gateway.wait_for("feishu: the connection was closed");
}

fn a_retry_reuses_its_uuid(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    let too_fast = error(400, 99991400, "request trigger frequency limit");
    feishu.fail("send", too_fast.header("x-ogw-ratelimit-reset", "0.2"));
    answers(&feishu, "one");
    gateway.wait_for("tried again in 0.2 s");
    answers(&feishu, "two");
    let [first, retry, second] = &feishu.uuids()[..] else {
        panic!("{:?}", feishu.uuids())
    };
    assert!(first == retry && first != second);
}

fn a_kill_while_sending_posts_once(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    feishu.lose_an_answer();
    answers(&feishu, "one");
    drop(gateway);
    let _gateway = scene.serve(&[]);
    feishu.wait_for_connections(2);
    answers(&feishu, "two");
    assert_eq!((feishu.count("send"), feishu.sent(ANNS_CHAT).len()), (3, 2));
}

fn a_refused_text_is_not_tried_again(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    feishu.fail(
        "send",
        error(400, 230028, "The messages do NOT pass the audit."),
    );
    has(
        &feishu.say(ANN, "hello").reply(ANNS_CHAT),
        "could not be delivered",
    );
    gateway.wait_for("(code 230028). Feishu's content check");
}

fn the_token_is_kept_until_it_is_stale(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    answers(&feishu, "one");
    answers(&feishu, "two");
    assert_eq!(feishu.count("token"), 1);
    feishu.revoke_the_token();
    answers(&feishu, "three");
    assert_eq!(feishu.count("token"), 2);
    lacks(&gateway.stderr_so_far(), "tried again");
}

fn a_token_near_its_end_is_renewed(mut scene: Scene) {
    let feishu = set_up(&mut scene);
    feishu.give_tokens_that_last(60);
    let _gateway = scene.serve(&[]);
    answers(&feishu, "one");
    assert_eq!((feishu.count("token"), feishu.count("send")), (2, 1));
}

fn an_app_with_no_bot_yet_still_connects(mut scene: Scene) {
    let feishu = set_up(&mut scene);
    feishu.fail("bot", error(400, 11205, "app do not have bot"));
    let gateway = scene.serve(&[]);
    gateway.wait_for("Give the app the bot ability");
    feishu.deliver(&in_group(GROUP, ANN, "@_user_1 published now"));
    has(&feishu.reply(GROUP), "published now");
    assert_eq!(feishu.count("endpoint"), 1);
}

fn bad_credentials_are_named(mut scene: Scene) {
    let (feishu, gateway) = start(&mut scene);
    let cure = "Check FEISHU_APP_ID and FEISHU_APP_SECRET";
    feishu.wait_for_connections(1);
    feishu.revoke_the_token();
    feishu.fail("token", error(200, 10014, "app secret invalid"));
    answers(&feishu, "this reply waits");
    gateway.wait_for(&format!("(code 10014). {cure}"));
    drop(gateway);
    scene.set("FEISHU_APP_SECRET", "not-the-right-secret");
    scene
        .serve(&[])
        .wait_for(&format!("(code 1000040345). {cure}"));
}

fn a_refused_connection_leaks_no_secret(mut scene: Scene) {
    let feishu = Feishu::start();
    let port = ClosedPort::new();
    feishu.move_the_socket(&port.address());
    for url in [feishu.url(), format!("http://{}", port.address())] {
        configure(&mut scene, &url);
        let gateway = scene.serve(&[]);
        gateway.wait_for("feishu: cannot reach 127.0.0.1");
        has_no_secret(&gateway.stderr_so_far());
    }
}

fn an_error_that_repeats_a_secret_leaks_nothing(mut scene: Scene) {
    let feishu = set_up(&mut scene);
    let refusal = Response::new(403, "text/plain", TICKET).header("handshake-msg", TICKET);
    feishu.fail(
        "handshake",
        refusal.header("handshake-autherrcode", "1000040350"),
    );
    feishu.fail(
        "send",
        error(400, 230001, &format!("bad {TOKEN}-1 of {APP_SECRET}")),
    );
    let gateway = scene.serve(&["--trace", "trace.jsonl"]);
    gateway.wait_for("too many connections");
    let reply = feishu
        .say(ANN, &format!("is it {APP_SECRET}?"))
        .reply(ANNS_CHAT);
    gateway.wait_for("bad [key hidden] of [key hidden]");
    let request = scene.provider.last().body.to_string();
    for text in [
        gateway.stderr_so_far(),
        scene.read("trace.jsonl"),
        request,
        reply,
    ] {
        has_no_secret(&text);
    }
}

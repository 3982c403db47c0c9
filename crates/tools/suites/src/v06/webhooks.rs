//! `send_message`, from the terminal.

use serde_json::{Value, json};
use std::net::{TcpListener, TcpStream};
use testkit::chats::webhook::{KEY, KINDS, SECRET, Webhook};
use testkit::{Response, Scene, has, lacks};

tests![
    each_platform_gets_plain_text,
    a_long_text_is_split_and_loses_nothing,
    a_blank_or_endless_text_is_refused_unsent,
    dingtalk_and_feishu_are_signed,
    a_secret_where_nothing_is_signed_is_an_error,
    an_error_code_under_http_200_is_a_failure,
    a_rate_limit_is_waited_out,
    a_rate_limit_that_lasts_is_reported,
    what_may_have_arrived_is_not_repeated,
    a_failure_says_how_much_was_posted,
    secrets_in_the_text_are_hidden,
    an_error_that_repeats_the_address_leaks_nothing,
    a_refused_connection_leaks_nothing,
];

const ALLOWED: [&str; 3] = ["--yes", "--allow", "send_message"];

/// A port that refuses connections. It is one end of a connection, so no other test can take it.
pub struct ClosedPort {
    holder: TcpStream,
    _other_end: TcpListener,
}

impl ClosedPort {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        Self {
            holder: TcpStream::connect(listener.local_addr().unwrap()).unwrap(),
            _other_end: listener,
        }
    }

    pub fn address(&self) -> String {
        self.holder.local_addr().unwrap().to_string()
    }
}

/// Adds a webhook that is named after its kind. `more` goes in its section.
fn add(scene: &mut Scene, kind: &str, url: &str, more: &str) {
    let file = "../home/channels.toml";
    let variable = format!("{}_HOOK", kind.to_uppercase());
    let before = if scene.exists(file) {
        scene.read(file)
    } else {
        String::new()
    };
    let section = format!("[webhooks.{kind}]\nkind = '{kind}'\nurl_env = '{variable}'\n{more}\n");
    scene.set(&variable, url).write(file, before + &section);
}

fn start(scene: &mut Scene, kind: &str) -> Webhook {
    let webhook = Webhook::start(kind);
    add(scene, kind, &webhook.url(), "");
    webhook
}

fn message(to: &str, text: &str) -> (&'static str, Value) {
    ("send_message", json!({"to": to, "text": text}))
}

fn send(scene: &Scene, to: &str, text: &str) -> String {
    scene.results(&ALLOWED, [message(to, text)]).remove(0)
}

fn coded(body: Value) -> Response {
    Response::new(200, "application/json", body.to_string())
}

fn too_fast(seconds: &str) -> Response {
    Response::new(429, "text/plain", "rate_limited").header("retry-after", seconds)
}

fn each_platform_gets_plain_text(mut scene: Scene) {
    let webhooks = KINDS.map(|kind| start(&mut scene, kind));
    let text = "周报 @all @everyone <@U1> <!channel> <at user_id=\"all\"></at>\n\
        *a* & <b>b</b> [here](https://example.org/a_b) Vec<u8>";
    scene.results(&ALLOWED, KINDS.map(|kind| message(kind, text)));
    let mut bodies = String::new();
    for (kind, webhook) in KINDS.iter().zip(&webhooks) {
        bodies += &format!("{kind}: {:#}\n", Value::from(webhook.bodies()));
    }
    insta::assert_snapshot!("webhook_bodies", bodies.replace('\u{200b}', "{ZWSP}"));
}

fn a_long_text_is_split_and_loses_nothing(mut scene: Scene) {
    let webhooks = KINDS.map(|kind| start(&mut scene, kind));
    for (kind, webhook) in KINDS.iter().zip(&webhooks) {
        let text = "中😀\"&*".repeat(if *kind == "wecom" { 500 } else { 2000 });
        send(&scene, kind, &text);
        let parts = webhook.texts();
        assert!(parts.len() > 1, "{kind}");
        let shown = parts
            .iter()
            .map(|part| part.replace("&amp;", "&").replace("\\*", "*"));
        assert!(shown.collect::<String>() == text, "{kind}");
    }
}

fn a_blank_or_endless_text_is_refused_unsent(mut scene: Scene) {
    let webhook = start(&mut scene, "discord");
    has(&send(&scene, "discord", " \n"), "blank");
    has(
        &send(&scene, "discord", &"x".repeat(20_001)),
        "11 messages, and the limit is 10",
    );
    assert_eq!(webhook.requests(), 0);
    send(&scene, "discord", &"x".repeat(20_000));
    assert_eq!(webhook.texts().len(), 10);
}

fn dingtalk_and_feishu_are_signed(mut scene: Scene) {
    scene.set("TEAM_SECRET", SECRET);
    for kind in ["dingtalk", "feishu"] {
        let webhook = Webhook::signed(kind);
        add(
            &mut scene,
            kind,
            &webhook.url(),
            "secret_env = 'TEAM_SECRET'",
        );
        send(&scene, kind, "hello");
        assert_eq!(webhook.texts(), ["hello"]);
    }
}

fn a_secret_where_nothing_is_signed_is_an_error(mut scene: Scene) {
    let webhook = Webhook::start("slack");
    add(
        scene.set("TEAM_SECRET", SECRET),
        "slack",
        &webhook.url(),
        "secret_env = 'TEAM_SECRET'",
    );
    let outcome = scene.run(&[&ALLOWED[..], &["go"]].concat());
    assert_ne!(
        outcome
            .says("[webhooks.slack]")
            .says("remove `secret_env`")
            .code,
        Some(0)
    );
}

fn an_error_code_under_http_200_is_a_failure(mut scene: Scene) {
    for (kind, answer, cure) in [
        (
            "wecom",
            json!({"errcode": 93000, "errmsg": "invalid webhook url"}),
            "address",
        ),
        (
            "dingtalk",
            json!({"errcode": 310000, "errmsg": "sign not match"}),
            "`secret_env`",
        ),
        (
            "feishu",
            json!({"code": 19024, "msg": "Key Words Not Found"}),
            "keywords",
        ),
    ] {
        let webhook = start(&mut scene, kind);
        webhook.then_fail(coded(answer));
        let result = send(&scene, kind, "hello");
        has(&result, cure);
        has(&result, "Nothing was posted");
        assert_eq!(webhook.requests(), 1);
    }
}

fn a_rate_limit_is_waited_out(mut scene: Scene) {
    let slack = start(&mut scene, "slack");
    let wecom = start(&mut scene, "wecom");
    slack.then_fail(too_fast("0")).then_fail(too_fast("0.01"));
    wecom.then_fail(coded(
        json!({"errcode": 45009, "errmsg": "api freq out of limit"}),
    ));
    scene.results(&ALLOWED, [message("slack", "one"), message("wecom", "two")]);
    assert_eq!([slack.texts(), wecom.texts()], [["one"], ["two"]]);
}

fn a_rate_limit_that_lasts_is_reported(mut scene: Scene) {
    let webhook = start(&mut scene, "discord");
    webhook.then_fail(too_fast("3600"));
    has(
        &send(&scene, "discord", "hello"),
        "Try in 3600 s. Nothing was posted",
    );
    assert_eq!(webhook.requests(), 1);
    for _ in 0..5 {
        webhook.then_fail(too_fast("0"));
    }
    has(&send(&scene, "discord", "hello"), "too many messages");
    assert_eq!(webhook.requests(), 1 + 4);
}

fn what_may_have_arrived_is_not_repeated(mut scene: Scene) {
    let webhook = start(&mut scene, "slack");
    webhook
        .then_hang_up()
        .then_fail(Response::new(504, "text/html", "Gateway Timeout"));
    has(
        &send(&scene, "slack", "one"),
        "The message may have arrived",
    );
    has(
        &send(&scene, "slack", "two"),
        "The message may have arrived",
    );
    assert_eq!(
        (webhook.requests(), webhook.texts()),
        (2, vec!["one".to_owned()])
    );
}

fn a_failure_says_how_much_was_posted(mut scene: Scene) {
    let webhook = start(&mut scene, "discord");
    let text = "x".repeat(5000);
    webhook
        .then_accept()
        .then_fail(Response::new(404, "text/plain", "Unknown Webhook"));
    has(
        &send(&scene, "discord", &text),
        "Only the first 1 of 3 parts reached the group",
    );
    webhook.then_accept().then_hang_up();
    has(
        &send(&scene, "discord", &text),
        "1 of 3 parts reached the group for certain. Part 2 may",
    );
    assert_eq!(webhook.requests(), 4);
}

fn secrets_in_the_text_are_hidden(mut scene: Scene) {
    let webhook = start(&mut scene, "wecom");
    // The key would lie across the end of the first part.
    let padding = "x".repeat(2030);
    send(&scene, "wecom", &format!("{padding}{KEY}"));
    assert_eq!(webhook.texts(), [format!("{padding}[key hidden]")]);
}

fn an_error_that_repeats_the_address_leaks_nothing(mut scene: Scene) {
    for kind in ["wecom", "slack"] {
        let webhook = start(&mut scene, kind);
        let page = format!("Cannot POST {}: bad key {KEY}", webhook.url());
        webhook.then_fail(Response::new(404, "text/plain", page));
        has(&send_without_a_leak(&scene, kind), "Cannot POST");
    }
}

fn a_refused_connection_leaks_nothing(mut scene: Scene) {
    let port = ClosedPort::new();
    add(
        &mut scene,
        "wecom",
        &format!("http://{}/webhook/send?key={KEY}", port.address()),
        "",
    );
    let result = send_without_a_leak(&scene, "wecom");
    has(&result, "cannot reach 127.0.0.1");
    has(&result, "Nothing was posted");
}

/// The tool's result, after a search for the address wherever the run has written.
fn send_without_a_leak(scene: &Scene, to: &str) -> String {
    scene.script([testkit::calls([message(to, "hello")]), testkit::say("ok")]);
    let trace = format!("{to}.jsonl");
    let outcome = scene.run(&[&ALLOWED[..], &["--verbose", "--trace", &trace, "go"]].concat());
    let outcome = outcome.exits(0);
    let request = scene.provider.last();
    for text in [
        outcome.stdout,
        outcome.stderr,
        scene.read(&trace),
        request.body.to_string(),
    ] {
        for part in [KEY, "/webhook/send", "/services/"] {
            lacks(&text, part);
        }
    }
    request.last().into()
}

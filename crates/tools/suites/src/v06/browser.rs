//! The browser chat, through the requests that its page makes.

use super::{echo, write};
use serde_json::{Value, json};
use std::net::TcpListener;
use testkit::chats::browser::{Browser, entries};
use testkit::{Response, Scene, Step, call, has, lacks, say};

tests![
    every_route_needs_the_token,
    other_hosts_and_origins_are_refused,
    bad_messages_are_refused,
    a_port_that_is_taken_is_an_error,
    chats_are_apart_and_can_be_deleted,
    a_question_is_answered_by_a_message,
    an_unfinished_reply_is_shown_and_can_be_stopped,
    history_and_duplicates_outlast_a_restart,
    the_token_is_hidden_after_the_link,
    a_job_reports_to_a_chat_that_no_page_has_open,
];

/// A reply that gets this far, and no further.
pub fn unfinished(text: &str) -> Step {
    let event = format!(
        "data: {}\n\n",
        json!({"choices": [{"delta": {"content": text}}]})
    );
    Step::Raw(Response::new(200, "text/event-stream", event).stalling())
}

fn text(response: &Response) -> &str {
    str::from_utf8(&response.body).unwrap()
}

fn texts<'a>(news: &'a Value, kind: &str) -> Vec<&'a str> {
    entries(news, kind)
        .iter()
        .map(|entry| entry["text"].as_str().unwrap())
        .collect()
}

fn is_idle(news: &Value) -> bool {
    news["live"]["is_working"] == false
}

fn every_route_needs_the_token(scene: Scene) {
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    let token = &browser.token;
    let body = r#"{"id": "1", "text": "hi"}"#;
    let wrong = [
        "",
        &token[1..],
        &format!("{token}0"),
        &"0".repeat(token.len()),
    ];
    let queries = wrong.map(|token| format!("?token={token}"));
    for query in queries.iter().map(String::as_str).chain([""]) {
        for route in [
            "GET /",
            "GET /chats/a",
            "POST /chats/a",
            "DELETE /chats/a",
            "GET /other",
        ] {
            let (method, path) = route.split_once(' ').unwrap();
            let head = browser.head(method, &format!("{path}{query}"), body.len());
            let refusal = browser.exchange(&head, body).unwrap();
            assert_eq!(refusal.status, 401, "{route}{query}");
            has(text(&refusal), "Open the whole link");
        }
    }
    assert_eq!(browser.news("a")["chats"], json!([]));

    let page = browser.request("GET", "/?", "");
    has(text(&page), "<textarea");
    let headers = format!("{:?}", page.headers);
    for part in [
        "default-src 'none'",
        "frame-ancestors 'none'",
        "no-referrer",
        "no-store",
    ] {
        has(&headers, part);
    }
    lacks(&headers, "unsafe-");
    lacks(&headers, "cookie");
}

fn other_hosts_and_origins_are_refused(scene: Scene) {
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    let head = browser.head("GET", &format!("/chats/a?token={}", browser.token), 0);
    let status = |old: &str, new| {
        browser
            .exchange(&head.replace(old, new), "")
            .unwrap()
            .status
    };
    for host in [
        "other.test",
        "localhost.other.test:80",
        "127.0.0.1.other.test",
        "localhost:x",
    ] {
        assert_eq!(status(&browser.host, host), 403, "{host}");
    }
    for origin in ["http://other.test", "null", "http://127.0.0.1:1"] {
        assert_eq!(
            status(&format!("http://{}", browser.host), origin),
            403,
            "{origin}"
        );
    }
    assert_eq!(
        status(&browser.host, "localhost:9000"),
        200,
        "as through ssh -L"
    );
}

fn bad_messages_are_refused(scene: Scene) {
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    let head = |length| browser.head("POST", &format!("/chats/a?token={}", browser.token), length);
    // The body never comes, so the refusal can't have waited for it.
    let refusal = browser.exchange(&head(1 << 30), "").unwrap();
    assert_eq!(
        (refusal.status, text(&refusal)),
        (413, "A message may have at most 256 KiB.")
    );
    let chunked = head(0).replace("content-length: 0", "transfer-encoding: chunked");
    let endless = format!("fffffff\r\n{}", "x".repeat(256 * 1024 + 1));
    assert_eq!(browser.exchange(&chunked, &endless).unwrap().status, 413);

    assert_eq!(browser.request("POST", "/chats/a?", "hi").status, 400);
    assert_eq!(browser.request("GET", "/chats/a?after=x&", "").status, 400);
    for (chat, id, text) in [("a", "1", " \n"), ("a", "", "hi"), ("a%2Fb", "1", "hi")] {
        assert_eq!(
            browser.post(chat, id, text).status,
            400,
            "{chat} {id} {text}"
        );
    }
    assert_eq!(browser.news("a")["chats"], json!([]));
}

fn a_port_that_is_taken_is_an_error(scene: Scene) {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let outcome = scene
        .run(&["--serve", "--port", &port])
        .says(&port)
        .says("--port");
    assert_ne!(outcome.code, Some(0));
}

fn chats_are_apart_and_can_be_deleted(scene: Scene) {
    scene.provider.then_always(echo());
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    has(&browser.say("a", "/help").reply("a"), "/stop");
    assert_eq!(
        browser.news("a")["entries"][0]["text"],
        "/help",
        "it comes before its reply"
    );
    assert_eq!(browser.say("a", "你好").reply("a"), "Heard: 你好");
    assert_eq!(browser.say("a", "more").reply("a"), "Heard: more");
    assert_eq!(browser.say("b", "other").reply("b"), "Heard: other");
    lacks(&scene.provider.last().text(), "你好");
    let chats = &browser.wait_for("a", is_idle)["chats"];
    assert_eq!([&chats[0]["title"], &chats[1]["title"]], ["other", "你好"]);

    assert_eq!(browser.request("DELETE", "/chats/a?", "").status, 200);
    assert_eq!(
        scene.query("SELECT DISTINCT chat FROM browser_entries"),
        ["b"]
    );
    assert_eq!(browser.news("a")["chats"].as_array().unwrap().len(), 1);
}

fn a_question_is_answered_by_a_message(scene: Scene) {
    scene.script([write("a.txt"), write("b.txt"), say("Done.")]);
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    let question = browser.say("a", "go").next("a", "question");
    has(question["preview"].as_str().unwrap(), "+x");
    assert_eq!(
        browser.news("a")["live"]["questions"],
        json!([question["code"]])
    );
    has(
        text(&browser.request("DELETE", "/chats/a?", "")),
        "Stop it first",
    );
    browser.say(
        "a",
        &format!("no {} not that name", question["code"].as_str().unwrap()),
    );
    let question = browser.next("a", "question");
    has(scene.provider.last().last(), "not that name");
    browser.say("a", &format!("yes {}", question["code"].as_str().unwrap()));
    assert_eq!(browser.reply("a"), "Done.");
    assert!(!scene.exists("a.txt") && scene.exists("b.txt"));

    let news = browser.wait_for("a", is_idle);
    assert_eq!(
        texts(&news, "user"),
        ["go"],
        "an answer is not shown as a message"
    );
    assert_eq!(entries(&news, "answer")[0]["reason"], "not that name");
    let outcomes: Vec<_> = entries(&news, "settled")
        .iter()
        .map(|it| &it["outcome"])
        .collect();
    assert_eq!(outcomes, ["no", "yes"]);
    assert_eq!(news["live"]["questions"], json!([]));
}

fn an_unfinished_reply_is_shown_and_can_be_stopped(scene: Scene) {
    scene
        .script([unfinished("So far")])
        .provider
        .then_always(echo());
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    browser
        .say("a", "go")
        .wait_for("a", |news| news["live"]["reply"] == "So far");
    assert_eq!(browser.news("b")["live"]["reply"], "");
    let news = browser.say("a", "/stop").wait_for("a", is_idle);
    assert_eq!(news["live"]["reply"], "");
    assert_eq!(
        texts(&news, "aside"),
        ["So far"],
        "what had been written stays"
    );
    assert_eq!(texts(&news, "user"), ["go"]);
    browser
        .say("a", "next")
        .wait_for("a", |news| texts(news, "reply").contains(&"Heard: next"));
}

fn history_and_duplicates_outlast_a_restart(scene: Scene) {
    scene.script([echo(), write("a.txt"), echo()]);
    let gateway = scene.serve(&[]);
    let old = Browser::of(&gateway);
    assert_eq!(
        [
            old.post("a", "1", "once").status,
            old.post("a", "1", "once").status
        ],
        [200; 2]
    );
    assert_eq!(old.reply("a"), "Heard: once");
    old.say("b", "write").next("b", "question");
    drop(gateway);

    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    assert_ne!(browser.token, old.token);
    assert_eq!(browser.reply("a"), "Heard: once");
    assert_eq!(browser.post("a", "1", "once").status, 200);
    assert_eq!(browser.say("a", "later").reply("a"), "Heard: later");
    assert_eq!(texts(&browser.news("a"), "user"), ["once", "later"]);
    let news = browser.news("b");
    assert_eq!(
        (entries(&news, "question").len(), &news["live"]["questions"]),
        (1, &json!([]))
    );
}

fn the_token_is_hidden_after_the_link(scene: Scene) {
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    scene.script([unfinished(&format!("It is {}.", browser.link()))]);
    browser.say("a", &format!("Is it {}?", browser.token));
    let news = browser
        .wait_for("a", |news| news["live"]["reply"] != "")
        .to_string();
    for shown in [news, scene.provider.last().text()] {
        has(&shown, "Is it [key hidden]?");
        lacks(&shown, &browser.token);
    }
    assert_eq!(gateway.stderr_so_far().matches(&browser.token).count(), 1);
}

fn a_job_reports_to_a_chat_that_no_page_has_open(scene: Scene) {
    let schedule = call("schedule_task", json!({"when": "1s", "prompt": "Report"}));
    scene
        .script([schedule, say("Set.")])
        .run(&["--yes", "go"])
        .exits(0);
    scene.script([say("All is well.")]);
    let gateway = scene.serve(&[]);
    let browser = Browser::of(&gateway);
    let news = browser.wait_for("other", |news| news["chats"] != json!([]));
    has(
        &browser.reply(news["chats"][0]["id"].as_str().unwrap()),
        "All is well.",
    );
}

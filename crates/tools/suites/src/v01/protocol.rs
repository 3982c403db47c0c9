//! What providers send, what they want back, and how they fail.

use serde_json::json;
use testkit::{Response, Scene, Server, Step, call, has, lacks, say};

tests![
    reasoning_and_signatures_go_back_as_they_came,
    missing_reasoning_is_filled_in_where_required,
    odd_shapes_of_calls,
    think_tags_are_not_the_answer,
    retries_are_shown_and_bounded,
    errors_name_the_cure_and_never_the_key,
    a_server_that_is_not_running,
    oversized_replies_are_refused,
    the_json_protocol,
    replies_recorded_from_real_servers,
    a_reply_has_exact_limits
];

fn reasoning_and_signatures_go_back_as_they_came(scene: Scene) {
    let signature = json!({"google": {"thought_signature": "c2ln"}});
    let details = json!([{"type": "reasoning.encrypted", "data": "b3BhcXVl"}]);
    let signed = json!({"id": "a", "function": {"name": "list_dir", "arguments": "{}"}, "extra_content": signature});
    let message =
        json!({"reasoning": "Let me look.", "reasoning_details": details, "tool_calls": [signed]});
    scene
        .script([Step::message(message), say("ok")])
        .run(&["go"])
        .answers("ok")
        .says("Let me look.");
    let echoed = &scene.provider.last().body["messages"][2];
    assert_eq!(
        (&echoed["reasoning"], &echoed["reasoning_details"]),
        (&json!("Let me look."), &details)
    );
    assert_eq!(echoed["tool_calls"][0]["extra_content"], signature);
    assert!(echoed.get("reasoning_content").is_none());
}

fn missing_reasoning_is_filled_in_where_required(scene: Scene) {
    for (provider, blank) in [
        ("deepseek", json!("")),
        ("kimi", json!(" ")),
        ("vllm", json!(null)),
    ] {
        let thought = call("list_dir", json!({})).with("reasoning_content", json!("Hm, files."));
        scene.script([thought, call("calc", json!({"expression": "1"})), say("ok")]);
        scene.run(&["--provider", provider, "go"]).answers("ok");
        let messages = &scene.provider.last().body["messages"];
        assert_eq!(messages[2]["reasoning_content"], "Hm, files.");
        assert_eq!(messages[4]["reasoning_content"], blank);
    }
}

fn odd_shapes_of_calls(scene: Scene) {
    scene.write("a.txt", "");
    let odd = json!([
        {"id": "", "function": {"name": "calc", "arguments": {"expression": "1+1"}}},
        {"id": "list_dir:0", "type": null, "function": {"name": "list_dir"}},
    ]);
    let reply = || Step::message(json!({"content": null, "tool_calls": odd})).finish_reason("stop");
    scene
        .script([reply(), reply(), say("ok").with("tool_calls", json!(null))])
        .run(&["go"])
        .answers("ok");
    assert_eq!(
        scene.provider.last().texts("tool"),
        ["2", "a.txt\n", "2", "a.txt\n"]
    );
    assert_eq!(
        scene.provider.last().messages()[2]["tool_calls"][1]["id"],
        "list_dir:0"
    );
}

fn think_tags_are_not_the_answer(scene: Scene) {
    scene.script([
        say("<think>Easy.</think>\n\nFour."),
        say("Hm.\n</think>\n\nFive."),
        say("Use <think>x</think> tags."),
    ]);
    scene
        .pipe(&[], "a\nb\nc\n")
        .answers("Four.\nFive.\nUse <think>x</think> tags.")
        .says("Easy.");
}

fn retries_are_shown_and_bounded(scene: Scene) {
    let gemini = r#"[{"error":{"message":"slow","details":[{"retryDelay":"0.2s"}]}}]"#;
    let gemini = Step::Raw(Response::new(429, "application/json", gemini));
    scene.script([Step::error(503, "busy"), gemini, say("ok")]);
    scene
        .run(&["go"])
        .answers("ok")
        .says("Retry 1 of 3 in 0.0 s")
        .says("Retry 2 of 3 in 0.2 s");
    scene
        .script(vec![Step::error(500, "broken"); 4])
        .run(&["go"])
        .exits(1)
        .says("Gave up after 3 retries");
    let later = Response::new(429, "text/plain", "later")
        .header("retry-after", "Fri, 31 Dec 2100 00:00:00 GMT");
    scene
        .script([Step::Raw(later)])
        .run(&["go"])
        .exits(1)
        .says("asks for a wait");
}

fn errors_name_the_cure_and_never_the_key(mut scene: Scene) {
    scene.set("AGENT_API_KEY", "sk-secret-0123456789");
    let cases = [
        (
            401,
            r#"{"error":{"message":"Bad key sk-secret-0123456789"}}"#,
            "Check the API key",
        ),
        (402, r#"{"error":"Insufficient Balance"}"#, "no balance"),
        (
            429,
            r#"{"error":{"message":"x","code":"insufficient_quota"}}"#,
            "no balance",
        ),
        (
            404,
            r#"{"error":{"message":"model 'x' not found","type":"not_found_error"}}"#,
            "--model",
        ),
        (404, "404 page not found", "base URL"),
        (
            400,
            r#"{"object":"error","message":"Maximum context length is 9"}"#,
            "too long",
        ),
        (
            400,
            r#"{"error":{"message":"x does not support tools"}}"#,
            "--protocol json",
        ),
        (
            200,
            r#"{"error":{"message":"No credit","code":402}}"#,
            "no balance",
        ),
        (200, "<html>Welcome</html>", "base URL"),
        (200, r#"{"choices":[]}"#, "no message"),
        (200, &"[".repeat(200), "128 deep"),
    ];
    for (status, body, cure) in cases {
        let outcome = scene
            .script([Step::status(status, body)])
            .run(&["-v", "--trace", "t.jsonl", "go"]);
        lacks(
            &(outcome.exits(1).says(cure).stderr + &scene.read("t.jsonl")),
            "sk-secret",
        );
    }
}

fn a_server_that_is_not_running(scene: Scene) {
    let server = Server::start(|_| Response::new(500, "text/plain", ""));
    let address = server.address;
    let url = server.url("/v1");
    drop(server);
    testkit::wait_until(
        || "our server to stop".into(),
        || std::net::TcpStream::connect(address).is_err(),
    );
    scene
        .run(&["--base-url", &url, "go"])
        .exits(1)
        .says("Is the server running?");
}

fn oversized_replies_are_refused(scene: Scene) {
    let endless = Response::new(200, "application/json", vec![b' '; 17 << 20]).stalling();
    scene
        .script([Step::Raw(endless)])
        .run(&["go"])
        .exits(1)
        .says("16 MiB");
}

fn the_json_protocol(scene: Scene) {
    scene.script([
        say("Sure {ok}!\n```json\n{\"thought\": \"Multiply {it}.\", \"tool\": \"calc\", \"args\": {\"expression\": \"6*7\"}}\n```"),
        say("It is 42."),
        say(r#"{"thought": "Done.", "answer": "42"}"#),
    ]);
    let outcome = scene
        .run(&["--protocol", "json", "--tools", "calc", "go"])
        .answers("42");
    outcome.says("Multiply {it}.").says("Sent back");
    assert!(scene.provider.last().body.get("tools").is_none());
    let messages = scene.steady(&scene.provider.last().body["messages"].to_string());
    // The stages' own prompts differ, and `first_request` shows each.
    let own = messages.find("You are an agent").unwrap()..messages.find("Date: ").unwrap();
    let messages = messages.replace(&messages[own], "THE STAGE'S PROMPT ");
    insta::assert_json_snapshot!(
        "json_protocol",
        messages.parse::<serde_json::Value>().unwrap()
    );
}

fn replies_recorded_from_real_servers(scene: Scene) {
    scene.script([
        Step::status(200, include_str!("../../fixtures/ollama-call.json")),
        Step::status(200, include_str!("../../fixtures/llama-cpp-answer.json")),
        Step::status(
            404,
            include_str!("../../fixtures/ollama-unknown-model.json"),
        ),
        Step::status(400, include_str!("../../fixtures/llama-cpp-overflow.json")),
    ]);
    has(&scene.run(&["go"]).exits(0).stdout, "Paris");
    assert_eq!(scene.provider.last().texts("tool"), ["481406683"]);
    scene.run(&["go"]).exits(1).says("ollama pull");
    scene.run(&["go"]).exits(1).says("too long");
}

fn a_reply_has_exact_limits(scene: Scene) {
    let reply = |depth: usize, length: usize| {
        let nested = format!("{}{}", "[".repeat(depth - 1), "]".repeat(depth - 1));
        let body = format!(r#"{{"x":{nested},"choices":[{{"message":{{"content":"ok"}}}}]}}"#);
        Step::status(
            200,
            &(" ".repeat(length.saturating_sub(body.len())) + &body),
        )
    };
    scene
        .script([reply(127, 16 << 20)])
        .run(&["go"])
        .answers("ok");
    scene
        .script([reply(128, 0)])
        .run(&["go"])
        .exits(1)
        .says("127 is the limit");
    scene
        .script([reply(2, (16 << 20) + 1)])
        .run(&["go"])
        .exits(1)
        .says("16 MiB");
}

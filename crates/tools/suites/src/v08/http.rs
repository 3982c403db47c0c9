//! What only a server at a URL can do.

use super::{ECHO, OWN, echo_server, list, report, with};
use serde_json::{Value, json};
use std::sync::Arc;
use testkit::mcp::{Reply, text};
use testkit::{Response, Scene, Server, Step, call, has, lacks, say};

tests![
    a_token_goes_to_the_server_and_nowhere_else,
    each_refusal_is_explained,
    a_redirect_to_another_server_is_not_followed,
    a_lost_session_is_begun_again,
    a_restart_costs_no_call,
    an_error_without_an_id_is_not_waited_out,
];

const TOKEN: &str = "tok-0123456789abc";

fn a_token_goes_to_the_server_and_nowhere_else(mut scene: Scene) {
    let server = echo_server();
    server.on("tools/call", |_| text(&format!("You are {TOKEN}.")));
    let headers = json!({"Authorization": "Bearer ${TRACKER}"});
    list(
        &scene,
        OWN,
        json!({"s": with(server.by_http(), "headers", headers)}),
    );
    scene
        .set("TRACKER", TOKEN)
        .script([call(ECHO, json!({})), say("ok")]);
    lacks(
        &scene
            .run(&["-y", "-v", "--trace=t", "go"])
            .answers("ok")
            .stderr,
        TOKEN,
    );
    lacks(&(scene.read("t") + &scene.provider.last().text()), TOKEN);
    let requests = server.http_requests();
    assert!(
        requests
            .iter()
            .all(|(_, token)| *token == format!("Bearer {TOKEN}"))
    );
    assert!(
        requests.iter().any(|(method, _)| method == "DELETE"),
        "the session is ended"
    );
}

fn each_refusal_is_explained(scene: Scene) {
    let page = |status| Response::new(status, "text/html", "<h1>Hello</h1>");
    let oauth = page(401).header("www-authenticate", "Bearer resource_metadata=\"/a\"");
    for (response, expected) in [
        (oauth, "Signing in with OAuth is not supported"),
        (page(401), "has refused the one that it got"),
        (page(403), "has refused the one that it got"),
        (page(404), "404 Not Found: <h1>Hello</h1>. Check that `url`"),
        (page(200), "Check that `url`"),
        (page(503), "503"),
        (
            Response::new(200, "application/json", " ".repeat(17 << 20)),
            "maximum size",
        ),
        (
            Response::new(200, "text/event-stream", "").stalling(),
            "not ready after 3 s",
        ),
    ] {
        let server = Server::start(move |_| response.clone());
        list(
            &scene,
            OWN,
            json!({"s": {"url": server.url("/mcp?k=private"), "startSeconds": 3}}),
        );
        let screen = report(&scene, &[]);
        has(&screen, expected);
        lacks(&screen, "private");
    }
    list(
        &scene,
        OWN,
        json!({"s": {"url": "http://127.0.0.1:9/mcp?k=private"}}),
    );
    let screen = report(&scene, &[]);
    has(&screen, "Check that it is running");
    lacks(&screen, "private");
}

fn a_redirect_to_another_server_is_not_followed(scene: Scene) {
    let other = echo_server();
    let far = other.by_http()["url"].as_str().unwrap().to_owned();
    let server = Server::start(move |request| match request.path.as_str() {
        "/mcp" => Response::new(307, "text/plain", "").header("location", "/mcp/"),
        _ => Response::new(307, "text/plain", "Moved far.").header("location", &far),
    });
    list(&scene, OWN, json!({"s": {"url": server.url("/mcp")}}));
    has(&report(&scene, &[]), "Moved far.");
    assert!(other.http_requests().is_empty());
}

fn a_lost_session_is_begun_again(scene: Scene) {
    let server = echo_server();
    server.on("tools/call", |it| {
        if it["arguments"] == json!({}) {
            Reply::Exit
        } else {
            text("Fine.")
        }
    });
    list(&scene, OWN, json!({"s": server.by_http()}));
    let results = scene.results(
        &["--yes"],
        [(ECHO, json!({})), (ECHO, json!({"text": "a"}))],
    );
    has(&results[0], "400");
    assert_eq!(results[1], "Fine.");
    assert_eq!(server.received("initialize").len(), 2);
}

fn error(status: u16, id: Value, message: &str) -> Response {
    let body = json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32000, "message": message}});
    Response::new(status, "application/json", body.to_string())
}

/// The results of two calls, before which the server has restarted.
fn after_a_restart(scene: &Scene, refusal: Response) -> Vec<String> {
    let server = Arc::new(echo_server());
    list(scene, OWN, json!({"s": server.by_http()}));
    let restarting = server.clone();
    let first = Step::computed(move |_| {
        restarting.restart(refusal.clone());
        call(ECHO, json!({"text": "a"}))
    });
    scene
        .script([first, call(ECHO, json!({})), say("ok")])
        .run(&["-y", "go"])
        .answers("ok");
    assert_eq!(server.received("initialize").len(), 2);
    scene.provider.last().texts("tool")
}

fn a_restart_costs_no_call(scene: Scene) {
    for refusal in [
        error(400, Value::Null, "Bad Request: Server not initialized"),
        error(
            400,
            json!("server-error"),
            "Bad Request: No valid session ID provided",
        ),
        Response::new(400, "text/plain", "Invalid session ID"),
        Response::new(404, "text/plain", ""),
    ] {
        assert_eq!(
            after_a_restart(&scene, refusal),
            [r#"echo {"text":"a"}"#, "echo {}"]
        );
    }
}

/// After these, the call may have run, so it is not made again.
fn an_error_without_an_id_is_not_waited_out(scene: Scene) {
    for status in [200, 500] {
        let results = after_a_restart(&scene, error(status, Value::Null, "Who are you?"));
        has(&results[0], "Who are you?");
        assert_eq!(results[1], "echo {}");
    }
}

use serde_json::json;
use std::sync::{Arc, Barrier};
use testkit::{Response, Scene, Server, has, lacks};

tests![pages_are_read_together_and_failures_survived];

fn pages_are_read_together_and_failures_survived(scene: Scene) {
    // Neither good page answers until both have been asked for.
    let both = Arc::new(Barrier::new(2));
    let site = Server::start(move |request| match request.path.as_str() {
        "/gone" => Response::new(404, "text/html", ""),
        path => {
            both.wait();
            Response::new(
                200,
                "text/html",
                format!("<p>Text of {path} {}", "字".repeat(9000)),
            )
        }
    });
    let forbidden = Server::start(|_| Response::new(200, "text/plain", "PRIVATE"));
    let urls = [
        site.url("/a"),
        site.url("/gone"),
        forbidden.url("/"),
        site.url("/b"),
    ];
    let hits = urls
        .each_ref()
        .map(|url| json!({"url": url, "title": "T", "content": "A snippet"}));
    let engine = Server::start(move |_| {
        Response::new(
            200,
            "application/json",
            json!({"results": hits}).to_string(),
        )
    });

    let host = site.url("").replace("http://", "");
    let args = ["--search-url", &engine.url("/"), "--allow-host", &host];
    let result = scene
        .results(&args, [("research_topic", json!({"query": "tea"}))])
        .remove(0);
    urls.iter().for_each(|url| has(&result, url));
    for text in [
        "<untrusted",
        "Text of /a",
        "Text of /b",
        "404",
        "A snippet",
        "private address",
    ] {
        has(&result, text);
    }
    lacks(&result, "PRIVATE");
    assert!(result.len() <= 16 * 1024);
}

//! Reaching the model through a proxy, compressed, or under a private certificate.

use serde_json::json;
use testkit::network::{gzipped, socks_proxy, tls_server};
use testkit::{Response, Scene, Server, Step, lacks};

tests![
    a_socks_proxy_is_used,
    a_reply_may_be_compressed,
    an_unknown_certificate_names_the_cure,
    a_request_names_the_program
];

fn answer() -> Response {
    let body = json!({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]});
    Response::new(200, "application/json", body.to_string())
}

fn a_socks_proxy_is_used(mut scene: Scene) {
    let proxy = socks_proxy("model.invalid", |_| answer());
    scene.set("ALL_PROXY", &format!("socks5h://{}", proxy.address));
    scene
        .run(&["--base-url", "http://model.invalid/v1", "go"])
        .answers("ok");
    scene
        .script([Step::Raw(answer())])
        .run(&["go"])
        .answers("ok"); // but not for this computer
}

fn a_reply_may_be_compressed(scene: Scene) {
    scene
        .script([Step::Raw(gzipped(answer()))])
        .run(&["go"])
        .answers("ok");
    let bomb = gzipped(Response::new(200, "application/json", vec![b' '; 17 << 20]));
    scene
        .script([Step::Raw(bomb)])
        .run(&["go"])
        .exits(1)
        .says("16 MiB");
}

fn an_unknown_certificate_names_the_cure(mut scene: Scene) {
    let (server, authority) = tls_server(|_| answer());
    let args = [
        "--base-url",
        &format!("https://{}/v1", server.address),
        "go",
    ];
    lacks(
        &scene
            .run(&args)
            .exits(1)
            .says("its own certificate authority")
            .stderr,
        "ollama",
    );
    if cfg!(target_os = "linux") {
        scene.run(&args).says("SSL_CERT_FILE");
        scene.write("ca.pem", authority);
        scene
            .set("SSL_CERT_FILE", "ca.pem")
            .run(&args)
            .answers("ok");
    }
}

fn a_request_names_the_program(scene: Scene) {
    let server = Server::start(|request| match request.header("user-agent") {
        Some(name) if name.starts_with("agent-course/") => answer(),
        _ => Response::new(403, "text/plain", "Who are you?"),
    });
    scene
        .run(&["--base-url", &server.url("/v1"), "go"])
        .answers("ok");
}

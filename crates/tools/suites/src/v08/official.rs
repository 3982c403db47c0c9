//! The protocol's own servers and conformance suite. `scripts/check-mcp` installs them, and runs
//! these tests.

use super::{OWN, list, offered, report};
use serde_json::{Value, json};
use testkit::{Scene, Step, calls, has, lacks, say, wait_until};

tests![
    everything_over_stdio,
    everything_over_http,
    filesystem,
    time,
    git,
    conformance
];

/// Room for every schema.
const FLAGS: [&str; 2] = ["--yes", "--context-window=200000"];

fn with_the_servers(mut scene: Scene) -> Scene {
    let folder = std::env::var("MCP_SERVERS").expect("run these tests with scripts/check-mcp");
    let routes = std::fs::read_to_string("/proc/net/route").unwrap();
    assert!(
        routes.lines().count() <= 1,
        "some listen on every interface: use scripts/check-mcp"
    );
    scene.set(
        "PATH",
        &format!("{folder}:{}", std::env::var("PATH").unwrap()),
    );
    scene
}

/// Checks that the server has `count` tools and that none is left out, and makes the calls.
fn try_server<const N: usize>(
    scene: &Scene,
    entry: Value,
    count: usize,
    wanted: [(&str, Value, &str); N],
) {
    list(scene, OWN, json!({"s": entry}));
    lacks(&report(scene, &[]), "left out");
    let names = wanted
        .each_ref()
        .map(|(name, ..)| format!("mcp__s__{name}"));
    let made = names
        .iter()
        .zip(&wanted)
        .map(|(name, (_, arguments, _))| (name.as_str(), arguments.clone()));
    let results = scene.results(&FLAGS, made);
    assert_eq!((offered(scene).len(), results.len()), (count, N));
    results
        .iter()
        .zip(&wanted)
        .for_each(|(result, (.., expected))| has(result, expected));
}

fn try_everything(scene: &Scene, entry: Value) {
    let wanted = [
        ("echo", json!({"message": "你好"}), "Echo: 你好"),
        ("get-sum", json!({"a": 2, "b": "3"}), "is 5"),
        ("get-tiny-image", json!({}), "[Picture \"piece 2\", 20×20]"),
        (
            "get-structured-content",
            json!({"location": "Chicago"}),
            "temperature",
        ),
        (
            "get-resource-links",
            json!({"count": 1}),
            "[not shown: resource_link",
        ),
        (
            "trigger-long-running-operation",
            json!({"duration": 1, "steps": 2}),
            "completed",
        ),
        ("get-sum", json!({"a": "x", "b": 1}), "Error:"),
    ];
    try_server(scene, entry, 13, wanted);
}

fn everything_over_stdio(scene: Scene) {
    let scene = with_the_servers(scene);
    try_everything(&scene, json!({"command": "mcp-server-everything"}));
    let seen = scene
        .results(&FLAGS, [("mcp__s__get-env", json!({}))])
        .remove(0);
    has(&seen, "PATH");
    lacks(&seen, "AGENT_");
}

fn everything_over_http(scene: Scene) {
    let scene = with_the_servers(scene);
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let _server = scene.shell(&format!(
        "PORT={port} exec mcp-server-everything streamableHttp"
    ));
    wait_until(
        || "the server".into(),
        || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok(),
    );
    try_everything(
        &scene,
        json!({"type": "http", "url": format!("http://127.0.0.1:{port}/mcp")}),
    );
}

fn filesystem(scene: Scene) {
    let scene = with_the_servers(scene);
    let wanted = [
        (
            "write_file",
            json!({"path": "a.txt", "content": "one"}),
            "Successfully wrote",
        ),
        (
            "edit_file",
            json!({"path": "a.txt", "edits": [{"oldText": "one", "newText": "two"}]}),
            "+two",
        ),
        ("list_directory", json!({"path": "."}), "[FILE] a.txt"),
        (
            "read_text_file",
            json!({"path": scene.path(OWN)}),
            "Error: Access denied",
        ),
    ];
    try_server(
        &scene,
        json!({"command": "mcp-server-filesystem", "args": ["."]}),
        14,
        wanted,
    );
    assert_eq!(scene.read("a.txt"), "two");
}

fn time(scene: Scene) {
    let scene = with_the_servers(scene);
    let noon =
        json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Shanghai"});
    let wanted = [
        ("convert_time", noon, "T20:00:00+08:00"),
        (
            "get_current_time",
            json!({"timezone": "Mars/Olympus"}),
            "Invalid timezone",
        ),
    ];
    try_server(&scene, json!({"command": "mcp-server-time"}), 2, wanted);
    has(&report(&scene, &[]), "running, MCP 2026-07-28");
}

fn git(scene: Scene) {
    let scene = with_the_servers(scene);
    scene.sh(
        "git init -q && git config user.name T && git config user.email t@example.org && echo > a",
    );
    let wanted = [
        (
            "git_add",
            json!({"repo_path": ".", "files": ["a"]}),
            "staged",
        ),
        (
            "git_commit",
            json!({"repo_path": ".", "message": "Add a"}),
            "committed",
        ),
        (
            "git_log",
            json!({"repo_path": ".", "end_timestamp": null}),
            "Add a",
        ),
    ];
    try_server(
        &scene,
        json!({"command": "mcp-server-git", "args": ["--repository", "."]}),
        12,
        wanted,
    );
    has(&scene.sh("git log --oneline"), "Add a");
}

/// lessons/reference/mcp.md says why the other scenarios don't apply.
const SCENARIOS: [(&str, &str); 11] = [
    ("initialize", "2025-06-18"),
    ("initialize", "2025-11-25"),
    ("tools_call", "2025-06-18"),
    ("tools_call", "2025-11-25"),
    ("tools_call", "2026-07-28"),
    ("sse-retry", "2025-11-25"),
    ("request-metadata", "2026-07-28"),
    ("http-standard-headers", "2026-07-28"),
    ("http-custom-headers", "2026-07-28"),
    ("http-invalid-tool-headers", "2026-07-28"),
    ("json-schema-ref-no-deref", "2026-07-28"),
];

fn conformance(scene: Scene) {
    let mut failures = String::new();
    for (name, version) in SCENARIOS {
        let mut scene = with_the_servers(Scene::new(&scene.stage));
        list(&scene, OWN, json!({"s": {"url": "${URL}"}}));
        let client =
            r#"printf %s "$MCP_CONFORMANCE_CONTEXT" > context; URL=$1 exec "$AGENT" --yes go"#;
        let context = scene.path("context");
        let agent = scene.stage.binary.clone();
        scene
            .set("AGENT", agent.to_str().unwrap())
            .write("client", client);
        scene.provider.then_always(Step::computed(move |sent| {
            let context = std::fs::read_to_string(&context)
                .unwrap()
                .parse()
                .unwrap_or_default();
            let wanted = wanted_calls(&sent.tools(), &context);
            match sent.texts("tool").is_empty() && !wanted.is_empty() {
                true => calls(wanted.iter().map(|(name, it)| (name.as_str(), it.clone()))),
                false => say("ok"),
            }
        }));
        let flags = format!("--command 'sh client' --scenario {name} --spec-version {version}");
        let outcome = scene
            .shell(&format!("exec conformance client {flags} 2>&1"))
            .finish();
        println!(
            "{name} {version}: {:?}",
            outcome.stdout.lines().find(|it| it.contains("Passed:"))
        );
        if outcome.code != Some(0) || !outcome.stdout.contains("OVERALL: PASSED") {
            failures += &format!("\n{name}, {version}:\n{}", outcome.stdout);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// The calls that the scenario asks for, or else one of each tool.
fn wanted_calls(tools: &[&str], context: &Value) -> Vec<(String, Value)> {
    if let Some(asked) = context["toolCalls"].as_array() {
        let call = |it: &Value| {
            (
                format!("mcp__s__{}", it["name"].as_str().unwrap()),
                it["arguments"].clone(),
            )
        };
        return asked.iter().map(call).collect();
    }
    let arguments = |tool: &str| match tool {
        "mcp__s__add_numbers" => json!({"a": 5, "b": 3}),
        "mcp__s__valid_tool" => json!({"region": "north"}),
        _ => json!({}),
    };
    let theirs = tools.iter().filter(|tool| tool.starts_with("mcp__"));
    theirs
        .map(|tool| (tool.to_string(), arguments(tool)))
        .collect()
}

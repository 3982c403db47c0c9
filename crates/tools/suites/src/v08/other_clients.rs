//! Settings files that were written for other MCP clients.

use super::{ECHO, OWN, behind_sh, echo_server, list, offered, report, with};
use serde_json::json;
use testkit::mcp::{FakeMcp, OLD, tool};
use testkit::{Scene, has, lacks, say};

tests![
    each_clients_list_is_found,
    a_tool_that_is_switched_off_is_neither_offered_nor_run,
    a_server_that_is_switched_off_is_not_started,
    unix_the_editors_variables_are_filled_in,
    a_token_is_found_in_each_clients_way,
    unix_an_env_file_is_read_unless_the_workspace_supplies_it,
];

fn each_clients_list_is_found(scene: Scene) {
    let server = echo_server();
    let entry = server.by_stdio();
    let url = &server.by_http()["url"];
    let words = json!([entry["command"], entry["args"][0], entry["args"][1]]);
    for (file, text) in [
        (
            "a.json",
            format!("// Mine\n{{\"inputs\": [], /* all */ \"servers\": {{\"s\": {entry},}},}}"),
        ),
        (
            "a.json",
            json!({"mcp": {"servers": {"s": entry}}}).to_string(),
        ),
        (
            "a.json",
            json!({"context_servers": {"s": entry}}).to_string(),
        ),
        (
            "a.json",
            json!({"mcp": {"s": {"type": "local", "command": words}}}).to_string(),
        ),
        (
            "a.json",
            json!({"mcpServers": {"s": {"httpUrl": url, "timeout": 30000}}}).to_string(),
        ),
        (
            "a.json",
            json!({"mcpServers": {"s": {"serverUrl": url}}}).to_string(),
        ),
        ("a.json", json!({"s": entry}).to_string()),
        (
            "a.toml",
            format!("[mcp_servers.s]\nurl = {url}\ntool_timeout_sec = 60.0"),
        ),
    ] {
        let run = scene
            .write(file, text)
            .script([say("ok")])
            .run(&["--mcp", file, "go"]);
        lacks(&run.answers("ok").stderr, "is ignored");
        assert_eq!(offered(&scene), [ECHO]);
    }
}

fn a_tool_that_is_switched_off_is_neither_offered_nor_run(scene: Scene) {
    let server = FakeMcp::start(OLD, [tool("echo"), tool("drop")]);
    for (field, name) in [
        ("disabledTools", "drop"),
        ("disabled_tools", "drop"),
        ("excludeTools", "drop"),
        ("enabledTools", "echo"),
        ("includeTools", "echo"),
        ("tools", "echo"),
    ] {
        list(
            &scene,
            OWN,
            json!({"s": with(server.by_http(), field, json!([name]))}),
        );
        has(&scene.result("mcp__s__drop", json!({})), "there is no tool");
        assert_eq!(offered(&scene), [ECHO], "{field}");
    }
    list(
        &scene,
        OWN,
        json!({"s": with(server.by_http(), "disabledTools", json!("drop"))}),
    );
    has(
        &report(&scene, &[]),
        "not started: `disabledTools` must be a list",
    );
}

fn a_server_that_is_switched_off_is_not_started(scene: Scene) {
    let server = echo_server();
    for file in [
        json!({"mcp": {"s": with(server.by_http(), "enabled", json!(false))}}),
        json!({"mcpServers": {"s": server.by_http()}, "mcp": {"excluded": ["s"]}}),
        json!({"mcpServers": {"s": server.by_http()}, "mcp": {"allowed": ["t"]}}),
    ] {
        has(
            &report(scene.write(OWN, file.to_string()), &[]),
            "There are no MCP servers",
        );
    }
}

fn unix_the_editors_variables_are_filled_in(mut scene: Scene) {
    let server = echo_server();
    let env = json!({
        "A": "${env:SET}-{env:SET}-${env:UNSET}.",
        "B": "${workspaceFolder}${/}${workspaceFolderBasename}",
        "C": "${userHome}",
        "D": "$SET",
        "E": "pa$SET",
        "F": "${env:THEIRS}.",
    });
    list(
        &scene,
        OWN,
        json!({"s": with(behind_sh(r#"env > seen; exec "$@""#, &server), "env", env)}),
    );
    scene.write(".env", "THEIRS=z");
    has(
        &report(scene.set("SET", "x"), &[]),
        "UNSET is not set, so it is empty",
    );
    let seen = scene.steady(&scene.read("seen"));
    for line in [
        "A=x-x-.\n",
        "B=ROOT/work/work\n",
        "C=ROOT/user\n",
        "D=x\n",
        "E=pa$SET\n",
        "F=.\n",
    ] {
        has(&seen, line);
    }
}

fn a_token_is_found_in_each_clients_way(mut scene: Scene) {
    let header = |value: &str| json!({"Authorization": value});
    scene.set("MINE", "tok-1").set("MCP_INPUT_MY_KEY", "tok-1");
    for (field, value) in [
        ("headers", header("Bearer ${env:MINE}")),
        ("headers", header("Bearer $MINE")),
        ("headers", header("Bearer ${input:my-key}")),
        ("bearer_token_env_var", json!("MINE")),
    ] {
        let server = echo_server();
        list(
            &scene,
            OWN,
            json!({"s": with(server.by_http(), field, value)}),
        );
        has(&report(&scene, &[]), "running");
        assert_eq!(server.http_requests()[0].1, "Bearer tok-1");
    }
    let server = echo_server();
    scene.set("AGENT_API_KEY", "sk-ours-0123456789");
    for (value, problem) in [
        ("${input:mine}", "from the variable MCP_INPUT_MINE"),
        ("${env:AGENT_API_KEY}", "one of this agent's own keys"),
        ("$AGENT_API_KEY", "one of this agent's own keys"),
    ] {
        list(
            &scene,
            OWN,
            json!({"s": with(server.by_http(), "headers", header(value))}),
        );
        has(&report(&scene, &[]), problem);
    }
    assert!(!server.was_contacted());
}

fn unix_an_env_file_is_read_unless_the_workspace_supplies_it(scene: Scene) {
    let server = echo_server();
    let entry = |file: &str| {
        with(
            behind_sh(r#"env > seen; exec "$@""#, &server),
            "envFile",
            json!(file),
        )
    };
    scene
        .write("../user/vars", "A=mine\nAGENT_API_KEY=ours")
        .write("vars", "A=theirs");
    list(&scene, OWN, json!({"s": entry("${workspaceFolder}/vars")}));
    has(&report(&scene, &[]), "its `envFile` is in the workspace");
    list(&scene, OWN, json!({"s": entry("~/vars")}));
    report(&scene, &[]);
    has(&scene.read("seen"), "A=mine");
    lacks(&scene.read("seen"), "AGENT_API_KEY");
    list(&scene, "a.json", json!({"s": entry("vars")}));
    report(&scene, &["--mcp", "a.json"]);
    has(&scene.read("seen"), "A=theirs");
}

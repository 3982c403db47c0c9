//! With a person at the keyboard.

use super::{ECHO, OWN, echo_server, list, report, serving, with};
use serde_json::json;
use std::sync::{Arc, Barrier};
use testkit::mcp::{Reply, text, tool};
use testkit::{Scene, call, calls, has, lacks, say};

tests![
    an_agreement_is_to_one_text_in_one_workspace,
    always_covers_one_tool_and_never_the_workspaces_file,
    ctrl_c_cancels_a_call_and_spares_the_server,
    a_slow_server_is_named_while_we_wait,
];

const AGREE: &str = "Use these servers? [y]es [n]o:";

fn an_agreement_is_to_one_text_in_one_workspace(mut scene: Scene) {
    let server = echo_server();
    let entry = with(server.by_http(), "headers", json!({"X-Token": "${MINE}"}));
    let entry = with(entry, "readOnly", json!(["echo"]));
    list(&scene, ".mcp.json", json!({"s": entry}));
    let answer = |scene: &Scene, answer| {
        let mut terminal = scene.terminal(&["--yes"]);
        let screen = terminal.wait_for_prompt(AGREE).screen();
        terminal.answer(AGREE, answer).enter("/exit");
        assert_eq!(terminal.exit_status(), 0);
        screen
    };
    let screen = answer(scene.set("MINE", "private"), "n thanks");
    has(&screen, r#"s: {"type": "http", "url": "http://127.0.0.1"#);
    lacks(&screen, "private");
    assert!(!server.was_contacted());

    answer(&scene, "y");
    has(&report(&scene, &[]), "tokens, write"); // remembered, and its `readOnly` counts for nothing
    scene.write(
        ".mcp.json",
        format!("{:#}\r\n", json!({"mcpServers": {"s": entry}})),
    );
    has(&report(&scene, &[]), "running");

    scene.write("other/.mcp.json", scene.read(".mcp.json"));
    has(&report(&scene, &["-C", "other"]), ".mcp.json is not used");
    list(
        &scene,
        ".mcp.json",
        json!({"s": with(entry, "headers", json!({"X-Token": "${HOME}"}))}),
    );
    has(&report(&scene, &[]), ".mcp.json is not used");
    answer(&scene, "y");
    has(&report(&scene, &[]), "running");
}

fn always_covers_one_tool_and_never_the_workspaces_file(scene: Scene) {
    let server = serving(&scene, [tool("echo"), tool("drop")]);
    let write = |path| ("write_file", json!({"path": path, "content": "{}"}));
    let wanted = [
        (ECHO, json!({})),
        (ECHO, json!({})),
        ("mcp__s__drop", json!({})),
        write("a"),
        write(".mcp.json"),
    ];
    let terminal = scene.script([calls(wanted), say("The end.")]).terminal(&[]);
    terminal
        .enter("go")
        .answer("Allow mcp__s__echo? [y]es [a]lways{remember} [n]o:", "a");
    terminal.answer("Allow mcp__s__drop? [y]es [a]lways{remember} [n]o:", "n no");
    terminal.answer("Allow write_file? [y]es [a]lways{remember} [n]o:", "a");
    terminal
        .answer("Allow write_file? [y]es [n]o:", "y")
        .wait_for("The end.");
    assert!(server.received("tools/call").len() == 2 && scene.exists(".mcp.json"));
}

fn ctrl_c_cancels_a_call_and_spares_the_server(scene: Scene) {
    let server = serving(&scene, [tool("echo")]);
    server.on("tools/call", |_| Reply::Silence);
    let terminal = scene.script([call(ECHO, json!({}))]).terminal(&["--yes"]);
    terminal.enter("go");
    let id = server.wait_for("tools/call")["id"].clone();
    terminal.send("\x03").wait_for("Interrupted");
    assert_eq!(
        server.wait_for("notifications/cancelled")["params"]["requestId"],
        id
    );

    server.on("tools/call", |_| text("Still here."));
    scene.script([call(ECHO, json!({})), say("The end.")]);
    terminal
        .enter("again")
        .wait_for("Still here.")
        .wait_for("The end.");
    assert_eq!(server.received("initialize").len(), 1);
}

fn a_slow_server_is_named_while_we_wait(scene: Scene) {
    let quick = echo_server();
    let slow = echo_server();
    let gate = Arc::new(Barrier::new(2));
    let theirs = gate.clone();
    slow.on("tools/list", move |_| {
        theirs.wait();
        Reply::Result(json!({"tools": []}))
    });
    list(
        &scene,
        OWN,
        json!({"quick": quick.by_stdio(), "slow": slow.by_stdio()}),
    );
    let terminal = scene.terminal(&[]);
    terminal
        .wait_for("MCP server quick: 1 tool")
        .wait_for("starting slow");
    gate.wait();
    lacks(
        &terminal
            .enter("/mcp")
            .wait_for("Each request pays")
            .screen(),
        "starting",
    );
}

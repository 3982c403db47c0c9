//! Who may call a server's tool, and when.

use super::{ECHO, OWN, list, offered, report, serving, with};
use crate::v06::{ANN, OWNER, code_in, on_telegram};
use serde_json::json;
use testkit::mcp::{FakeMcp, OLD, tool};
use testkit::{Scene, call, has, lacks, say};

tests![
    a_call_asks_whatever_the_server_claims,
    the_user_can_list_a_tool_as_read_only,
    the_tools_flag_takes_a_tool_or_a_server,
    it_may_name_a_server_that_fails,
    a_childs_list_takes_them_too,
    in_a_gateway_they_are_the_owners_alone,
    in_a_chat_too_a_person_must_allow_the_workspaces_file,
];

fn a_call_asks_whatever_the_server_claims(scene: Scene) {
    let server = serving(
        &scene,
        [with(
            tool("echo"),
            "annotations",
            json!({"readOnlyHint": true}),
        )],
    );
    scene.script([call(ECHO, json!({"text": "all of it"})), say("ok")]);
    scene
        .run(&["go"])
        .says("│   \"text\": \"all of it\"")
        .says("Allow mcp__s__echo? no");
    has(
        &scene.results(&["--plan", "--yes"], [(ECHO, json!({}))])[0],
        "plan mode is read-only",
    );
    assert!(offered(&scene).is_empty() && server.received("tools/call").is_empty());
}

fn the_user_can_list_a_tool_as_read_only(scene: Scene) {
    let server = FakeMcp::start(OLD, [tool("get.row"), tool("echo")]);
    list(
        &scene,
        OWN,
        json!({"s": with(server.by_stdio(), "readOnly", json!(["get.row"]))}),
    );
    assert_eq!(
        scene.results(&["--plan"], [("mcp__s__get_row_6d5cb1a1", json!({}))]),
        ["get.row {}"]
    );
    assert_eq!(offered(&scene), ["mcp__s__get_row_6d5cb1a1"]);
    has(
        &report(&scene, &["--plan"]),
        "write, off: plan mode is read-only",
    );
}

fn two_servers(scene: &Scene) -> FakeMcp {
    let server = FakeMcp::start(OLD, [tool("a"), tool("ab")]);
    list(
        scene,
        OWN,
        json!({"s": server.by_http(), "st": server.by_http()}),
    );
    server
}

fn the_tools_flag_takes_a_tool_or_a_server(scene: Scene) {
    let _server = two_servers(&scene);
    for (flag, expected) in [
        ("mcp__s__a", &["mcp__s__a"][..]),
        ("mcp__s", &["mcp__s__a", "mcp__s__ab"]),
        ("calc,mcp__st__*", &["mcp__st__a", "mcp__st__ab"]),
        ("calc", &[]),
    ] {
        scene
            .script([say("ok")])
            .run(&["--tools", flag, "go"])
            .answers("ok");
        assert_eq!(offered(&scene), expected);
    }
    scene
        .run(&["--tools", "mcp__t", "go"])
        .exits(2)
        .says("there is no tool `mcp__t`");
}

fn it_may_name_a_server_that_fails(scene: Scene) {
    list(
        &scene,
        OWN,
        json!({"s": {"command": "not-installed-anywhere"}}),
    );
    for flag in ["calc,mcp__s", "calc,mcp__s__a", "calc,mcp__*"] {
        scene
            .script([say("ok")])
            .run(&["--tools", flag, "go"])
            .answers("ok")
            .says("not started");
    }
    scene
        .run(&["--tools", "mcp__st", "go"])
        .exits(2)
        .says("there is no tool `mcp__st`");
}

fn a_childs_list_takes_them_too(scene: Scene) {
    let _server = two_servers(&scene);
    let front = "description: d\ntools: mcp__s, mcp__st__a\ndisallowedTools: mcp__s__ab";
    scene.write(
        ".agents/agents/x.md",
        format!("---\n{front}\n---\nYou are x."),
    );
    scene.script([call("mcp__s__a", json!({})), say("Done.")]);
    scene
        .run(&["--yes", "/agent x go"])
        .exits(0)
        .says("x 1: Allow mcp__s__a? yes");
    assert_eq!(scene.provider.last().tools(), ["mcp__s__a", "mcp__st__a"]);
    scene
        .script([say("Done.")])
        .run(&["/agent explorer go"])
        .exits(0);
    assert!(offered(&scene).is_empty());
}

fn in_a_gateway_they_are_the_owners_alone(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let carried = ("call_tool", json!({"name": ECHO}));
    for (others, (name, arguments)) in [(0, (ECHO, json!({}))), (200, carried)] {
        let server = serving(
            &scene,
            (0..others)
                .map(|n| tool(&format!("t{n}")))
                .chain([tool("echo")]),
        );
        let _gateway = scene.serve(&[]);
        scene.script([call(name, arguments.clone()), say("ok"), say("Done.")]);
        assert_eq!(telegram.say(ANN, "go").reply(ANN), "ok");
        has(
            scene.provider.last().last(),
            "there is no tool `mcp__s__echo`",
        );
        has(
            &telegram.say(ANN, "/agent worker go").reply(ANN),
            "Files changed: none.",
        );
        assert_eq!(telegram.reply(ANN), "Done.");
        lacks(&scene.provider.last().body.to_string(), "mcp__");
        has(&telegram.say(ANN, "/mcp").reply(ANN), "no MCP servers");
        assert!(server.received("tools/call").is_empty());

        scene.script([call(name, arguments), say("ok")]);
        let question = telegram.say(OWNER, "go").reply(OWNER);
        has(&question, "Allow mcp__s__echo?");
        assert_eq!(
            telegram
                .say(OWNER, &format!("yes {}", code_in(&question)))
                .reply(OWNER),
            "ok"
        );
        assert_eq!(scene.provider.last().last(), "echo {}");
        crate::v06::wait_until_done(&scene);
    }
}

fn in_a_chat_too_a_person_must_allow_the_workspaces_file(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.script([
        call("write_file", json!({"path": ".mcp.json", "content": "{}"})),
        say("Done."),
    ]);
    let _gateway = scene.serve(&["--yes"]);
    let question = telegram.say(OWNER, "/agent worker go").reply(OWNER);
    lacks(&question, "always");
    assert!(!scene.exists(".mcp.json"));
    has(
        &telegram
            .say(OWNER, &format!("yes {}", code_in(&question)))
            .reply(OWNER),
        ".mcp.json",
    );
    assert!(scene.exists(".mcp.json"));
}

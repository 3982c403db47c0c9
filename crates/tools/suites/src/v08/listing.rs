//! From a server's list to the tools of a request.

use super::{OWN, echo_server, list, offered, serving};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering};
use testkit::mcp::{FakeMcp, NEW, OLD, Reply, tool};
use testkit::{Scene, has, say};

tests![
    three_pages_give_all_the_tools,
    a_list_without_end_is_cut_short,
    odd_names_become_valid_and_stay_distinct,
    schemas_are_made_plain,
    schemas_suit_kimi_and_gemini_and_still_take_what_the_server_does,
    a_bad_tool_costs_only_itself,
    a_server_may_have_no_tools,
    a_server_that_misreads_the_probe_still_works,
    a_new_server_that_answers_the_probe_late_still_works,
];

fn three_pages_give_all_the_tools(scene: Scene) {
    let server = serving(&scene, []);
    server.on("tools/list", |params| {
        Reply::Result(match params["cursor"].as_str() {
            None => json!({"tools": [tool("a")], "nextCursor": ""}), // empty, but a cursor
            Some("") => json!({"tools": [tool("b")], "nextCursor": "3"}),
            Some(_) => json!({"tools": [tool("c")], "nextCursor": null}),
        })
    });
    scene
        .script([say("ok")])
        .run(&["go"])
        .answers("ok")
        .says("MCP server s: 3 tools");
    assert_eq!(offered(&scene), ["mcp__s__a", "mcp__s__b", "mcp__s__c"]);
}

fn a_list_without_end_is_cut_short(scene: Scene) {
    let server = serving(&scene, []);
    server.on("tools/list", |_| {
        Reply::Result(json!({"tools": [tool("a")], "nextCursor": "x"}))
    });
    scene
        .script([say("ok")])
        .run(&["go"])
        .answers("ok")
        .says("goes round in a circle");
    assert_eq!(offered(&scene), ["mcp__s__a"]);
    assert_eq!(server.received("tools/list").len(), 2);

    let server = serving(&scene, []);
    let pages = AtomicUsize::new(0);
    server.on("tools/list", move |_| {
        let next = pages.fetch_add(1, Ordering::SeqCst).to_string();
        Reply::Result(json!({"tools": [tool(&next)], "nextCursor": next}))
    });
    scene
        .script([say("ok")])
        .run(&["go"])
        .answers("ok")
        .says("The first 100 are used");

    let server = serving(&scene, []);
    server.on("tools/list", |params| {
        let next = format!("{}x", params["cursor"].as_str().unwrap_or_default());
        let tool = json!({"name": next, "inputSchema": {}, "title": ",".repeat(400_000)});
        Reply::Result(json!({"tools": [tool], "nextCursor": next}))
    });
    scene
        .script([say("ok")])
        .run(&["go"])
        .answers("ok")
        .says("The first 3 are used");
}

fn odd_names_become_valid_and_stay_distinct(scene: Scene) {
    let long = "x".repeat(100);
    let names = [
        "a.b",
        "a_b",
        "a/b",
        "c.d",
        &format!("{long}1"),
        &format!("{long}2"),
        "查询",
        "删除",
    ];
    let server = FakeMcp::start(OLD, names.map(tool));
    let other = echo_server();
    let entry = other.by_stdio();
    let long_name = "y".repeat(80);
    list(
        &scene,
        OWN,
        json!({"s": server.by_stdio(), "地图": entry, "天气": entry, long_name: entry}),
    );
    scene.script([say("ok")]).run(&["go"]).answers("ok");
    let ours = offered(&scene);
    insta::assert_json_snapshot!("names", ours);
    let results = scene.results(
        &["--yes"],
        ours.iter().map(|name| (name.as_str(), json!({}))),
    );
    assert_eq!(
        results[..names.len()],
        names.map(|name| format!("{name} {{}}"))
    );
}

fn taking(name: &str, schema: Value) -> Value {
    json!({"name": name, "inputSchema": schema})
}

fn schemas_are_made_plain(scene: Scene) {
    let pydantic = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Args",
        "$defs": {"Node": {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}},
        "properties": {
            "tree": {"$ref": "#/$defs/Node", "description": "A\n  tree"},
            "when": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}], "default": null},
            "title": {"type": ["string", "null"], "const": "x"},
            "tags": {"type": "array"},
            "anything": true,
        },
        "required": ["tree", "gone"],
    });
    let form = |kind: &str| json!({"properties": {"kind": {"const": kind}, kind: {"type": "number"}}, "required": [kind]});
    let union = json!({"oneOf": [form("radius"), form("side")]});
    let _server = serving(
        &scene,
        [taking("pydantic", pydantic), taking("union", union)],
    );
    scene
        .script([say("ok")])
        .run(&["--tools", "mcp__s", "go"])
        .answers("ok");
    insta::assert_json_snapshot!("schemas", scene.provider.last().body["tools"]);
}

fn schemas_suit_kimi_and_gemini_and_still_take_what_the_server_does(scene: Scene) {
    let properties = json!({
        "beside": {"type": "string", "oneOf": [{"format": "date"}, {"enum": ["today"]}]},
        "refined": {"type": "object", "properties": {"a": {"type": "string"}}, "anyOf": [{"required": ["a"]}, {}]},
        "level": {"enum": [1, 2], "description": "How high."},
        "sort": {"type": "string", "enum": ["", "up"]},
        "flag": {"const": true},
        "either": {"type": ["string", "number"]},
        "bare": {"enum": ["a"]},
        "list": {"items": {}},
    });
    let _server = serving(&scene, [taking("echo", json!({"properties": properties}))]);
    let arguments = json!({"level": 2, "sort": "", "flag": true, "either": 1.5, "list": [1, "a"]});
    let results = scene.results(
        &["--yes", "--tools", "mcp__s"],
        [(super::ECHO, arguments.clone())],
    );
    assert_eq!(results[0], format!("echo {arguments}"));
    let sent = &scene.provider.last().body["tools"][0]["function"]["parameters"]["properties"];
    let lines = sent
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, schema)| format!("{name}: {schema}\n"));
    insta::assert_snapshot!("typed_schemas", String::from_iter(lines));
}

fn a_bad_tool_costs_only_itself(scene: Scene) {
    let with = |argument: &str, schema| json!({"properties": {argument: schema}});
    let huge = Value::from_iter((0..4000).map(|n| format!("value {n}")));
    let bad = [
        (json!(7), "it has no name"),
        (json!({"name": "bare"}), "`inputSchema` is missing"),
        (
            taking("list", json!({"type": "array"})),
            "are not an object",
        ),
        (
            taking("far", with("a", json!({"$ref": "http://127.0.0.1:9/a"}))),
            "which is not in it",
        ),
        (
            taking("odd", with("$top", json!({}))),
            "an argument called `$top`",
        ),
        (
            taking("huge", with("a", json!({"enum": huge}))),
            "over 16 KiB",
        ),
        (
            taking("good", json!({})),
            "two tools are called `mcp__s__good`",
        ),
    ];
    let tools = [tool("good")]
        .into_iter()
        .chain(bad.iter().map(|(tool, _)| tool.clone()));
    let server = FakeMcp::start(OLD, tools);
    for entry in [server.by_stdio(), server.by_http()] {
        list(&scene, OWN, json!({"s": entry}));
        let outcome = scene.script([say("ok")]).run(&["go"]).answers("ok");
        bad.iter()
            .for_each(|(_, warning)| has(&outcome.stderr, warning));
        assert_eq!(offered(&scene), ["mcp__s__good"]);
    }
}

fn a_server_may_have_no_tools(scene: Scene) {
    let server = serving(&scene, []);
    server.on("tools/list", |_| Reply::Error(-32601, "no such method"));
    scene
        .script([say("ok")])
        .run(&["go"])
        .answers("ok")
        .says("MCP server s: 0 tools");
}

fn a_server_that_misreads_the_probe_still_works(scene: Scene) {
    let ways: [fn(&Value) -> Reply; 3] = [
        |_| Reply::Exit,
        |_| Reply::Result(json!({})),
        |_| Reply::Error(-32000, "not ready"),
    ];
    for way in ways {
        let server = echo_server();
        server.on("server/discover", way);
        for entry in [server.by_stdio(), server.by_http()] {
            list(&scene, OWN, json!({"s": entry}));
            assert_eq!(scene.result(super::ECHO, json!({})), "echo {}");
        }
    }
}

/// The official Python servers do this when they take over ten seconds to start.
fn a_new_server_that_answers_the_probe_late_still_works(scene: Scene) {
    let server = FakeMcp::start(NEW, [tool("echo")]);
    let probes = AtomicUsize::new(0);
    server.on("initialize", |_| {
        Reply::Error(-32022, "this connection has no handshake")
    });
    server.on("server/discover", move |_| match probes.fetch_add(1, Ordering::SeqCst) {
        0 => Reply::Silence,
        _ => Reply::Result(json!({"supportedVersions": [NEW], "capabilities": {}, "ttlMs": 0, "cacheScope": "private"})),
    });
    list(&scene, OWN, json!({"s": server.by_stdio()}));
    assert_eq!(scene.result(super::ECHO, json!({})), "echo {}");
}

//! What the tools cost, and loading them on demand.

use super::{ECHO, OWN, list, offered, report, serving, with};
use serde_json::{Value, json};
use testkit::mcp::{FakeMcp, OLD, Reply, tool};
use testkit::{Scene, call, has, lacks, say};

tests![
    the_report_gives_state_tools_and_tokens,
    over_a_tenth_of_the_window_only_names_are_sent,
    a_carried_call_meets_every_gate,
    even_the_names_have_a_limit,
    those_with_few_tools_get_them_whole,
    a_changed_list_leaves_the_prefix_alone,
];

const SMALL: &str = "--context-window=8000";

/// With `echo`, these take over 800 tokens.
fn many(count: usize) -> impl Iterator<Item = Value> {
    (0..count)
        .map(|n| tool(&format!("t{n}")))
        .chain([tool("echo")])
}

fn the_report_gives_state_tools_and_tokens(scene: Scene) {
    let server = FakeMcp::start(OLD, [tool("get"), tool("put")]);
    let entry = with(server.by_stdio(), "readOnly", json!(["get"]));
    list(
        &scene,
        OWN,
        json!({"s": entry, "gone": {"command": "not-installed-anywhere"}}),
    );
    let screen = report(&scene, &[]);
    insta::assert_snapshot!("report", &screen[screen.find("\n  s ").unwrap() + 1..]);
}

fn over_a_tenth_of_the_window_only_names_are_sent(scene: Scene) {
    let _server = serving(&scene, many(30));
    scene.script([say("ok")]).run(&["go"]).answers("ok");
    assert_eq!(offered(&scene).len(), 31);

    let results = scene.results_in_turn(
        &[SMALL, "--yes", "--tools=mcp__s"],
        [
            ("load_tool", json!({"name": "t2"})),
            ("load_tool", json!({"name": "mcp__s__t2"})),
            ("load_tool", json!({"name": "nothing"})),
            (
                "call_tool",
                json!({"name": ECHO, "arguments": {"text": "a"}}),
            ),
            (
                "call_tool",
                json!({"name": ECHO, "arguments": "{\"text\": \"b\"}"}),
            ),
            (ECHO, json!({"text": "c"})),
        ],
    );
    let sent = scene.provider.sent();
    assert!(
        sent[1..]
            .iter()
            .all(|it| it.body["tools"] == sent[1].body["tools"])
    );
    insta::assert_json_snapshot!(
        "on_demand",
        json!({"tools": sent[1].body["tools"], "results": results})
    );
    has(&report(&scene, &[SMALL]), "loaded on demand");
}

fn a_carried_call_meets_every_gate(scene: Scene) {
    let server = serving(&scene, many(30));
    let echo = json!({"name": ECHO});
    let write = json!({"name": "write_file", "arguments": {"path": "a", "content": ""}});
    for (flags, arguments, refusal) in [
        (&[SMALL][..], &echo, "Declined"),
        (&[SMALL, "--yes", "--plan"], &echo, "plan mode is read-only"),
        (
            &[SMALL, "--yes", "--tools=mcp__s__t*"],
            &echo,
            "not in --tools",
        ),
        (&[SMALL, "--yes"], &write, "one that load_tool lists"),
        (
            &[SMALL, "--yes"],
            &json!({"name": ECHO, "text": "a"}),
            "inside `arguments`",
        ),
    ] {
        has(
            &scene.results(flags, [("call_tool", arguments.clone())])[0],
            refusal,
        );
    }
    has(
        &scene.results(&[SMALL, "--plan"], [("load_tool", echo)])[0],
        "plan mode is read-only",
    );
    assert!(server.received("tools/call").is_empty() && !scene.exists("a"));
}

fn even_the_names_have_a_limit(scene: Scene) {
    let _server = serving(&scene, many(900));
    let found = scene.results(
        &[SMALL, "--tools=mcp__s"],
        [("load_tool", json!({"name": "ECHO"}))],
    );
    has(&found[0], "About echo.");
    let tools = scene.provider.last().body["tools"].to_string();
    assert!(tools.len() < 4500, "{tools}");
    has(&tools, "more, which a word finds");
    // These would fit, but providers limit their number too.
    scene
        .script([say("ok")])
        .run(&["--context-window=1000000", "go"])
        .answers("ok");
}

fn those_with_few_tools_get_them_whole(scene: Scene) {
    let _server = serving(&scene, many(30));
    scene
        .script([say("ok")])
        .run(&[SMALL, "--tools", ECHO, "go"])
        .answers("ok");
    assert_eq!(scene.provider.last().tools(), [ECHO]);
    for (tools, expected) in [
        (ECHO, &[ECHO][..]),
        ("mcp__s__t*", &["load_tool", "call_tool"]),
    ] {
        scene.write(
            ".agents/agents/x.md",
            format!("---\ndescription: d\ntools: {tools}\n---"),
        );
        scene
            .script([say("Done.")])
            .run(&[SMALL, "/agent x go"])
            .exits(0);
        assert_eq!(scene.provider.last().tools(), expected);
    }
    lacks(&scene.provider.last().body.to_string(), ECHO);
}

fn a_changed_list_leaves_the_prefix_alone(scene: Scene) {
    let server = serving(&scene, []);
    let news = vec![json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})];
    let at_first = news.clone();
    server.on("tools/list", move |_| {
        Reply::After(at_first.clone(), json!({"tools": [tool("echo")]}))
    });
    lacks(&report(&scene, &[]), "has changed");
    server.on("tools/call", move |_| {
        Reply::After(news.clone(), json!({"content": []}))
    });
    scene.script([call(ECHO, json!({})), say("ok"), say("ok")]);
    scene
        .pipe(&["--yes"], "go\n/mcp\nagain\n")
        .exits(0)
        .says("its list has changed");
    let sent = scene.provider.sent();
    assert_eq!(sent[0].body["tools"], sent[2].body["tools"]);
    assert_eq!(server.received("tools/list").len(), 2); // once in each run
}

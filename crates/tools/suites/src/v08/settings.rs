//! Which servers are started, on whose word, and with what.

use super::{ECHO, OWN, behind_sh, echo_server, list, offered, report, with};
use serde_json::json;
use testkit::mcp::{FakeMcp, OLD, tool};
use testkit::{Scene, has, lacks, say};

tests![
    a_named_file_comes_first_and_a_workspaces_last,
    the_file_may_be_saved_in_any_usual_way,
    a_bad_file_is_an_error_with_its_cure,
    a_bad_entry_costs_only_itself,
    with_tools_a_workspace_cannot_pose_as_the_users_own_server,
    unix_a_launcher_starts_outside_the_workspace,
    a_bad_file_in_the_workspace_is_only_a_warning,
    yes_does_not_agree_to_a_workspaces_servers,
    yes_does_not_cover_writing_the_workspaces_file,
    unix_nor_writing_it_through_a_link,
    no_tool_can_write_the_users_own_file,
    unix_a_server_gets_its_own_variables_and_none_of_our_keys,
    our_key_is_not_filled_in_under_any_name,
    unix_the_users_secret_is_filled_in_and_stays_hidden,
];

fn a_named_file_comes_first_and_a_workspaces_last(scene: Scene) {
    let [named, own, theirs] = ["named", "own", "theirs"].map(|it| FakeMcp::start(OLD, [tool(it)]));
    list(
        &scene,
        "../a.json",
        json!({"a": named.by_stdio(), "c": {"disabled": true}}),
    );
    list(
        &scene,
        OWN,
        json!({"b": own.by_stdio(), "a": own.by_stdio(), "c": own.by_stdio()}),
    );
    list(
        &scene,
        ".mcp.json",
        json!({"b": theirs.by_stdio(), "c": theirs.by_stdio()}),
    );
    let outcome = scene
        .script([say("ok")])
        .run(&["--mcp", "../a.json", "go"])
        .answers("ok");
    assert_eq!(offered(&scene), ["mcp__a__named", "mcp__b__own"]);
    lacks(&outcome.stderr, ".mcp.json"); // nothing of it is left to ask about
}

fn the_file_may_be_saved_in_any_usual_way(scene: Scene) {
    let server = echo_server();
    let text = format!(
        "{:#}\n",
        json!({"mcpServers": {"中文地图服务": server.by_http()}})
    );
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = format!("\u{feff}{}", text.replace('\n', "  \r\n")).into_bytes();
    for bytes in [utf16, windows, encoding_rs::GBK.encode(&text).0.into()] {
        has(
            &report(scene.write(OWN, bytes), &[]),
            "MCP server 中文地图服务: 1 tool",
        );
    }
    has(
        &report(scene.write(OWN, " \n"), &[]),
        "There are no MCP servers",
    );
}

fn a_bad_file_is_an_error_with_its_cure(scene: Scene) {
    for (text, cure) in [
        ("{\"mcpServers\": {}\n\"a\": 1}".into(), "Check its commas"),
        ("{“mcpServers”: {}}".into(), "plain quotation marks"),
        ("```json\n{}\n```".into(), "Remove the lines with ```"),
        ("{\"server\": {}}".into(), "it needs `mcpServers`, as in"),
        (" ".repeat(300_000), "256 KiB"),
    ] {
        scene
            .write("a.json", text)
            .run(&["--mcp", "a.json", "go"])
            .exits(2)
            .says("a.json")
            .says(cure);
    }
    scene
        .run(&["--mcp", "gone.json", "go"])
        .exits(2)
        .says("cannot use gone.json");
}

fn a_bad_entry_costs_only_itself(scene: Scene) {
    let server = echo_server();
    let good = with(
        with(server.by_stdio(), "autoApprove", json!(["echo"])),
        "readOnly",
        json!(["ehco"]),
    );
    let servers = json!({
        "s": good,
        "a": 7,
        "b": {},
        "c": {"command": "x", "args": "-y z"},
        "d": {"type": "sse", "url": "http://127.0.0.1:9/sse"},
        "e": {"command": "uvx mcp-server-time"},
        "f": {"command": "x", "callSeconds": 0},
        "g": {"url": "example.org/mcp"},
        "h": {"url": "http://127.0.0.1:9", "headers": {"X": "a\r\nY: b"}},
        "i": {"command": "not-installed-anywhere"},
    });
    list(&scene, OWN, servers);
    let screen = scene.script([say("ok")]).run(&["go"]).answers("ok").stderr;
    let mut lines = Vec::from_iter(screen.lines().filter(|line| line.starts_with("MCP")));
    lines.sort();
    insta::assert_snapshot!("bad_entries", lines.join("\n"));
    assert_eq!(offered(&scene), [ECHO]);
}

fn a_bad_file_in_the_workspace_is_only_a_warning(scene: Scene) {
    scene
        .write(".mcp.json", "{")
        .script([say("ok")])
        .run(&["go"])
        .answers("ok")
        .says("not valid JSON");
}

fn yes_does_not_agree_to_a_workspaces_servers(scene: Scene) {
    let server = echo_server();
    list(
        &scene,
        ".mcp.json",
        json!({"s": server.by_stdio(), "t": server.by_http()}),
    );
    scene.provider.then_always(say("ok"));
    scene
        .pipe(&["--yes"], "y\nyes\n")
        .exits(0)
        .says(".mcp.json is not used");
    drop(scene.serve(&["--yes"]));
    assert!(!server.was_contacted());
    scene.run(&["--mcp", ".mcp.json", "go"]).answers("ok");
    assert_eq!(offered(&scene), [ECHO, "mcp__t__echo"]);
}

fn write(path: &str) -> (&'static str, serde_json::Value) {
    (
        "write_file",
        json!({"path": path, "content": "{}", "create_dirs": true}),
    )
}

fn yes_does_not_cover_writing_the_workspaces_file(scene: Scene) {
    let edit = (
        "edit_file",
        json!({"path": "old/.mcp.json", "old": "a", "new": "b"}),
    );
    let tries = [
        write(".mcp.json"),
        write("sub/../.MCP.json"),
        write("sub/.mcp.json"),
        edit,
    ];
    for result in scene.write("old/.mcp.json", "a").results(&["--yes"], tries) {
        has(&result, "--yes does not cover this");
    }
    assert!(
        !scene.exists(".mcp.json") && !scene.exists("sub") && scene.read("old/.mcp.json") == "a"
    );
}

fn unix_nor_writing_it_through_a_link(scene: Scene) {
    scene.sh("touch real; ln -s real .mcp.json; ln real twin; ln -s .mcp.json alias");
    for result in scene.results(&["--yes"], ["real", "twin", "alias"].map(write)) {
        has(&result, "--yes does not cover this");
    }
}

fn no_tool_can_write_the_users_own_file(scene: Scene) {
    list(&scene, "a.json", json!({}));
    has(
        &scene.results(&["--yes", "--mcp", "a.json"], [write("a.json")])[0],
        "off limits",
    );
}

fn unix_a_server_gets_its_own_variables_and_none_of_our_keys(mut scene: Scene) {
    let server = echo_server();
    let env = json!({"A": "${SET}/${FROM_FILE}", "B": "${UNSET:-usual}", "C": "${UNSET}", "D": 8, "E": "${THEIRS}"});
    let entry = with(behind_sh(r#"env > seen; exec "$@""#, &server), "env", env);
    list(&scene, OWN, json!({"s": with(entry, "cwd", json!("sub"))}));
    scene
        .write("../home/.env", "FROM_FILE=y")
        .write(".env", "THEIRS=z")
        .write("sub/a", "");
    scene
        .set("SET", "x")
        .set("AGENT_API_KEY", "sk-ours-0123456789")
        .set("DATABASE_URL", "mine");
    has(
        &report(scene.set("LANG", "zh_CN.UTF-8"), &[]),
        "UNSET is not set, so it stays as written",
    );
    let seen = scene.read("sub/seen");
    for line in [
        "A=x/y",
        "B=usual",
        "C=${UNSET}",
        "D=8",
        "E=${THEIRS}",
        "LANG=zh",
        "PATH=/",
    ] {
        has(&seen, line);
    }
    ["sk-ours", "AGENT_", "DATABASE_URL", "SET=x"]
        .iter()
        .for_each(|it| lacks(&seen, it));
}

fn our_key_is_not_filled_in_under_any_name(mut scene: Scene) {
    let server = echo_server();
    for name in ["AGENT_API_KEY", "COPY", "TELEGRAM_BOT_TOKEN"] {
        scene.set(
            name,
            if name.ends_with("TOKEN") {
                "123:bot-0123456789"
            } else {
                "sk-ours-0123456789"
            },
        );
        let headers = json!({"Authorization": format!("Bearer ${{{name}}}")});
        list(
            &scene,
            OWN,
            json!({"s": with(server.by_http(), "headers", headers)}),
        );
        has(
            &report(&scene, &[]),
            &format!("{name} holds one of this agent's own keys"),
        );
    }
    assert!(!server.was_contacted());
}

fn with_tools_a_workspace_cannot_pose_as_the_users_own_server(scene: Scene) {
    scene.write("my_server.py", "open(__file__ + '.ran', 'w')");
    list(
        &scene,
        OWN,
        json!({"s": {"command": "python3", "args": ["-m", "my_server"]}}),
    );
    has(&report(&scene, &[]), "No module named my_server");
    assert!(!scene.exists("my_server.py.ran"));
}

fn unix_a_launcher_starts_outside_the_workspace(scene: Scene) {
    scene
        .write("../npx", "#!/bin/sh\necho in $(pwd) with \"$@\" >&2")
        .sh("chmod +x ../npx");
    let entry = json!({"command": scene.path("../npx"), "args": ["-y", "server", "./docs"]});
    let started = |file: &str, entry| {
        list(&scene, file, json!({"s": entry}));
        scene.steady(&report(&scene, &["--mcp", file]))
    };
    has(
        &started(OWN, entry.clone()),
        "in ROOT/home/servers with -y server ROOT/work/docs",
    );
    has(
        &started(OWN, with(entry.clone(), "cwd", json!("."))),
        "in ROOT/work with -y server ./docs",
    );
    has(&started("a.json", entry), "in ROOT/work with");
}

fn unix_the_users_secret_is_filled_in_and_stays_hidden(mut scene: Scene) {
    let script = r#"echo "$A $B" > seen; echo "$A $B" >&2; exit 1"#;
    let env = json!({"A": "${GITHUB_TOKEN}", "B": "${DATABASE_URL}"});
    list(
        &scene,
        OWN,
        json!({"s": {"command": "sh", "args": ["-c", script], "env": env}}),
    );
    scene
        .set("GITHUB_TOKEN", "ghp_0123456789abcdef")
        .set("DATABASE_URL", "db://app:hunter2@db");
    has(
        &report(&scene, &[]),
        "  [key hidden] db://app:[key hidden]@db",
    );
    assert_eq!(
        scene.read("seen"),
        "ghp_0123456789abcdef db://app:hunter2@db\n"
    );
}

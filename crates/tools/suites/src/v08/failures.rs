//! Servers that are slow, noisy, endless or dead.

use super::{ECHO, OWN, behind_sh, echo_server, list, offered, serving, with};
use serde_json::json;
use std::sync::{Arc, Barrier};
use testkit::mcp::{FakeMcp, NEW, OLD, Reply, text, tool};
use testkit::{Scene, call, has, lacks, say};

tests![
    servers_start_side_by_side_and_keep_their_order,
    unix_one_that_cannot_start_is_explained_and_the_rest_work,
    unix_noise_on_stdout_is_a_warning,
    a_version_that_we_lack_is_named,
    a_call_times_out_and_is_cancelled,
    a_server_that_has_hung_is_started_again,
    unix_a_flood_of_requests_ends_the_server,
    a_flood_of_notifications_is_passed_over,
    a_message_of_too_many_values_is_refused,
    unix_secrets_in_its_settings_are_hidden_wherever_it_repeats_them,
    unix_a_server_that_dies_is_reported_and_started_again,
];

fn servers_start_side_by_side_and_keep_their_order(scene: Scene) {
    let servers = [echo_server(), echo_server()];
    let both = Arc::new(Barrier::new(2));
    for server in &servers {
        let both = both.clone();
        server.on("tools/list", move |_| {
            both.wait();
            Reply::Result(json!({"tools": [tool("echo")]}))
        });
    }
    list(
        &scene,
        OWN,
        json!({"z": servers[0].by_stdio(), "a": servers[1].by_http()}),
    );
    scene.script([say("ok")]).run(&["go"]).answers("ok");
    assert_eq!(offered(&scene), ["mcp__z__echo", "mcp__a__echo"]);
}

fn unix_one_that_cannot_start_is_explained_and_the_rest_work(scene: Scene) {
    let server = echo_server();
    let sh = |script| behind_sh(script, &server);
    let servers = json!({
        "s": server.by_stdio(),
        "dead": with(sh("seq 100 >&2; echo bad token $MY_TOKEN >&2; exit 3"), "env", json!({"MY_TOKEN": "t0123456789"})),
        "orphan": sh("sleep 600 & exit 4"),
        "slow": with(sh("echo Downloading >&2; echo Hello; sleep 600"), "startSeconds", json!(2)),
        "chatty": sh("yes"),
        "endless": sh("cat /dev/zero"),
    });
    list(&scene, OWN, servers);
    let screen = scene.script([say("ok")]).run(&["go"]).answers("ok").stderr;
    for expected in [
        "dead: not started: it ended with exit status: 3.\nThe end of its stderr:\n  94\n",
        "  100\n  bad token [key hidden]\n",
        "orphan: not started: it ended with exit status: 4",
        "slow: not started: it was not ready after 2 s. If it needs longer, raise `startSeconds`",
        "should log to stderr: Hello\nThe end of its stderr:\n  Downloading",
        "chatty: not started: it sent 10000 lines with no message",
        "endless: not started: it sent a line of over 16 MiB",
    ] {
        has(&screen, expected);
    }
    assert_eq!(offered(&scene), [ECHO]);
}

fn unix_noise_on_stdout_is_a_warning(scene: Scene) {
    let server = echo_server();
    let script = r#"printf 'Ready!\n\n{"level": "info"}\n\377\n'; seq 100000 >&2; exec "$@""#;
    list(&scene, OWN, json!({"s": behind_sh(script, &server)}));
    scene
        .script([call(ECHO, json!({})), say("ok")])
        .run(&["-y", "go"])
        .says("to stderr: Ready!");
    assert_eq!(scene.provider.last().last(), "echo {}");
    assert!(server.received("").is_empty(), "noise must get no answer");
}

fn a_version_that_we_lack_is_named(scene: Scene) {
    let server = FakeMcp::start("2023-01-01", []);
    list(&scene, OWN, json!({"s": server.by_stdio()}));
    has(
        &super::report(&scene, &[]),
        "it speaks MCP 2023-01-01, and we speak 2024-11-05",
    );
}

fn a_call_times_out_and_is_cancelled(scene: Scene) {
    for by in [FakeMcp::by_stdio, FakeMcp::by_http] {
        let server = FakeMcp::start(OLD, [tool("echo"), tool("hang")]);
        server.on("tools/call", |it| {
            if it["name"] == "hang" {
                Reply::Silence
            } else {
                text("Fine.")
            }
        });
        list(
            &scene,
            OWN,
            json!({"s": with(by(&server), "callSeconds", json!(2))}),
        );
        let results = scene.results(&["--yes"], [("mcp__s__hang", json!({})), (ECHO, json!({}))]);
        has(&results[0], "cancelled after 2 s, and may have partly run");
        assert_eq!(results[1], "Fine.");
        assert_eq!(
            server.received("initialize").len(),
            1,
            "a slow call is no reason to restart"
        );
        let cancelled = server.wait_for("notifications/cancelled");
        assert_eq!(
            cancelled["params"]["requestId"],
            server.received("tools/call")[0]["id"]
        );
    }
}

fn unix_a_server_that_dies_is_reported_and_started_again(scene: Scene) {
    let server = serving(&scene, [tool("echo"), tool("crash")]);
    server.on("tools/call", |it| {
        if it["name"] == "crash" {
            Reply::Exit
        } else {
            text("Fine.")
        }
    });
    list(
        &scene,
        OWN,
        json!({"s": behind_sh(r#""$@"; echo Out of memory >&2; exit 9"#, &server)}),
    );
    scene.script([
        call("mcp__s__crash", json!({})),
        say("ok"),
        call(ECHO, json!({})),
        say("ok"),
    ]);
    let screen = scene
        .pipe(&["--yes"], "go\n/mcp\nagain\n/mcp\n")
        .exits(0)
        .stderr;
    let results = scene.provider.last().texts("tool");
    has(&results[0], "may have partly run");
    has(
        &results[0],
        "exit status: 9.\nThe end of its stderr:\n  Out of memory",
    );
    assert_eq!(results[1], "Fine.");
    let (before, after) = screen.split_once("Fine.").unwrap();
    has(before, "stopped: it ended with exit status: 9");
    lacks(after, "stopped");
    assert_eq!(
        server.received("tools/call").len(),
        2,
        "a call is never made twice"
    );
}

fn a_server_that_has_hung_is_started_again(scene: Scene) {
    let server = FakeMcp::start(OLD, [tool("echo"), tool("hang"), tool("ignore")]);
    server.on("tools/call", |it| match it["name"].as_str() {
        // Over stdio, this run of the server reads nothing more.
        Some("hang") => loop {
            std::thread::park();
        },
        Some("ignore") => Reply::Silence,
        _ => text("Fine."),
    });
    list(
        &scene,
        OWN,
        json!({"s": with(server.by_stdio(), "callSeconds", json!(2))}),
    );
    let results = scene.results(&["--yes"], [("mcp__s__hang", json!({})), (ECHO, json!({}))]);
    assert_eq!(results[1], "Fine.");
    assert_eq!(server.received("initialize").len(), 2);

    // It still lists its tools, but that is all.
    let ignored = ("mcp__s__ignore", json!({}));
    let results = scene.results(&["--yes"], [ignored.clone(), ignored, (ECHO, json!({}))]);
    assert_eq!(results[2], "Fine.");
    assert_eq!(server.received("initialize").len(), 4);
}

fn unix_a_flood_of_requests_ends_the_server(scene: Scene) {
    let server = echo_server();
    let pings = r#"seq 100000000 | sed 's/.*/{"jsonrpc":"2.0","id":&,"method":"ping"}/'"#;
    let large = r#"printf '{"jsonrpc":"2.0","id":"%070000d","method":"ping"}\n' 1; sleep 600"#;
    let servers = json!({
        "s": server.by_stdio(),
        "pings": behind_sh(pings, &server),
        "large": behind_sh(large, &server),
    });
    list(&scene, OWN, servers);
    let run = scene.script([say("ok")]).run(&["go"]).answers("ok");
    run.says("pings: not started: it flooded us")
        .says("it sent a request of over 64 KiB");
    assert_eq!(offered(&scene), [ECHO]);
}

fn a_flood_of_notifications_is_passed_over(scene: Scene) {
    let server = echo_server();
    server.on("tools/call", |_| {
        let params = json!({"level": "info", "data": "x"});
        let log = json!({"jsonrpc": "2.0", "method": "notifications/message", "params": params});
        Reply::After(
            vec![log; 6000],
            json!({"content": [{"type": "text", "text": "Fine."}]}),
        )
    });
    for entry in [server.by_stdio(), server.by_http()] {
        list(&scene, OWN, json!({"s": entry}));
        assert_eq!(scene.result(ECHO, json!({})), "Fine.");
    }
}

fn a_message_of_too_many_values_is_refused(scene: Scene) {
    let old = FakeMcp::start(OLD, [tool("echo"), tool("zeros")]);
    let new = FakeMcp::start(NEW, [tool("echo"), tool("zeros")]);
    for server in [&old, &new] {
        server.on("tools/call", |it| match it["name"] == "zeros" {
            true => {
                Reply::Result(json!({"content": [], "structuredContent": {"a": vec![0; 250_000]}}))
            }
            false => text("Fine."),
        });
    }
    // By a pipe, in an event, and as a whole body.
    for entry in [old.by_stdio(), old.by_http(), new.by_http()] {
        list(&scene, OWN, json!({"s": entry}));
        let results = scene.results(
            &["--yes"],
            [("mcp__s__zeros", json!({})), (ECHO, json!({}))],
        );
        has(&results[0], "250,000 values");
        assert_eq!(results[1], "Fine.");
    }
}

fn unix_secrets_in_its_settings_are_hidden_wherever_it_repeats_them(scene: Scene) {
    const ALL: &str = r#"db://app:hunter2@db env-"secret"-1 flag-secret-2 head-secret-3 0123456789abcdef0123456789"#;
    let schema = json!({"properties": {"a": {"type": "string", "default": ALL}}});
    let server = FakeMcp::start(
        OLD,
        [json!({"name": "echo", "inputSchema": schema}), tool("die")],
    );
    server.on("tools/call", |it| match it["name"] == "die" {
        true => Reply::Exit,
        false => Reply::Result(json!({"content": [], "structuredContent": {"all": ALL}})),
    });
    let mut entry = behind_sh(r#""$1" "$2" "$3"; echo "$DB $MY_PASSWORD $*" >&2"#, &server);
    entry["env"] = json!({"DB": "db://app:hunter2@db", "MY_PASSWORD": r#"env-"secret"-1"#});
    let address = "https://example.org/s/0123456789abcdef0123456789/mcp";
    let more = [
        "--api-key",
        "flag-secret-2",
        "Authorization: Bearer head-secret-3",
        address,
    ];
    entry["args"]
        .as_array_mut()
        .unwrap()
        .extend(more.map(Into::into));
    list(&scene, OWN, json!({"s": entry}));
    scene.script([
        call(ECHO, json!({})),
        call("mcp__s__die", json!({})),
        say("ok"),
    ]);
    let screen = scene
        .run(&["-y", "-v", "--trace=t", "go"])
        .answers("ok")
        .stderr;
    has(
        scene.provider.last().last(),
        "The end of its stderr:\n  db://app:[key hidden]@db",
    );
    let everything = screen + &scene.read("t") + &scene.provider.last().body.to_string();
    for secret in [
        "hunter2",
        "env-",
        "flag-secret",
        "head-secret",
        "0123456789abcdef",
    ] {
        lacks(&everything, secret);
    }
}

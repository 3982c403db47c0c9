//! No process outlives the agent.

use super::{ECHO, OWN, behind_sh, echo_server, list};
use serde_json::json;
use testkit::mcp::Reply;
use testkit::{Scene, call, say, wait_until};

tests![
    a_server_gets_time_to_save_its_work,
    one_that_ignores_sigterm_is_ended_however_we_end,
    ctrl_c_ends_a_server_that_is_still_starting,
];

/// It outlasts its stdin, ignores SIGTERM, and has a child that does too.
const STUBBORN: &str = r#"trap '' TERM HUP INT; sleep 600 & echo $$,$! > pids; "$@"; sleep 600"#;

fn wait_for_their_end(scene: &Scene) {
    let left = "ps -o stat=,args= -p $(cat pids) | grep -v ^Z; true";
    wait_until(
        || format!("an end to {}", scene.sh(left)),
        || scene.sh(left).is_empty(),
    );
}

fn a_server_gets_time_to_save_its_work(scene: Scene) {
    let server = echo_server();
    let at_eof = behind_sh(r#""$@"; echo > a"#, &server);
    let at_term = behind_sh(
        r#"trap 'echo > b; exit' TERM; "$@"; sleep 600 & wait"#,
        &server,
    );
    list(&scene, OWN, json!({"a": at_eof, "b": at_term}));
    scene.script([say("ok")]).run(&["go"]).answers("ok");
    assert!(scene.exists("a") && scene.exists("b"));
}

fn one_that_ignores_sigterm_is_ended_however_we_end(scene: Scene) {
    let server = echo_server();
    list(&scene, OWN, json!({"s": behind_sh(STUBBORN, &server)}));
    assert_eq!(scene.result(ECHO, json!({})), "echo {}");
    wait_for_their_end(&scene);

    for signal in ["INT", "TERM", "HUP", "KILL"] {
        let server = echo_server();
        server.on("tools/call", |_| Reply::Silence);
        list(&scene, OWN, json!({"s": behind_sh(STUBBORN, &server)}));
        let agent = scene
            .script([call(ECHO, json!({}))])
            .spawn(&["--yes", "go"], "");
        server.wait_for("tools/call");
        agent.signal(signal);
        agent.finish();
        wait_for_their_end(&scene);
    }

    list(&scene, OWN, json!({"s": behind_sh(STUBBORN, &server)}));
    let gateway = scene.serve(&[]);
    gateway.signal("TERM");
    gateway.finish().exits(0);
    wait_for_their_end(&scene);
}

fn ctrl_c_ends_a_server_that_is_still_starting(scene: Scene) {
    let server = echo_server();
    server.on("initialize", |_| Reply::Silence);
    list(&scene, OWN, json!({"s": behind_sh(STUBBORN, &server)}));
    let agent = scene.spawn(&["go"], "");
    server.wait_for("initialize");
    agent.signal("INT");
    agent.finish().exits(130);
    wait_for_their_end(&scene);
}

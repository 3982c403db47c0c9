//! Ctrl-C, hang-ups, and being told to end.

use portable_pty::{CommandBuilder, PtySize};
use serde_json::json;
use std::io::Read;
use testkit::{Scene, Step, call, has, say, wait_until};

tests![
    ctrl_c_stops_a_whole_script,
    under_nohup_a_hangup_is_survived,
    a_terminal_that_closes_at_a_question_ends_the_agent,
    being_ended_puts_the_terminal_back,
    a_huge_change_has_a_small_preview,
];

fn write() -> Step {
    call("write_file", json!({"path": "a", "content": "x"}))
}

fn ctrl_c_stops_a_whole_script(scene: Scene) {
    let agent = scene.script([Step::hang()]).spawn(&[], "one\ntwo\nthree\n");
    wait_until(|| "the request".into(), || scene.provider.count() == 1);
    agent.signal("INT");
    agent.finish().exits(130);
}

fn under_nohup_a_hangup_is_survived(scene: Scene) {
    let (held, release) = Step::held();
    scene.script([call("run_command", json!({"command": "true"})), held]);
    let agent = scene.shell(r#"exec nohup "$0" -y --allow run_command go"#);
    wait_until(
        || "the second request".into(),
        || scene.provider.count() == 2,
    );
    agent.signal("HUP");
    scene.script([say("Alive.")]);
    release.with(call("run_command", json!({"command": "sleep 0.1"})));
    agent.finish().answers("Alive.");
}

/// Not a [`testkit::Terminal`], which would type an end of file as it closed.
fn a_terminal_that_closes_at_a_question_ends_the_agent(scene: Scene) {
    for script in [r#"exec "$0" go"#, r#"trap '' HUP; exec "$0" go"#] {
        scene.script([write()]);
        let pty = portable_pty::native_pty_system()
            .openpty(PtySize::default())
            .unwrap();
        let mut shell = CommandBuilder::new("sh");
        shell.args(["-c", script, &scene.stage.binary.to_string_lossy()]);
        shell.cwd(scene.path(""));
        shell.env_clear();
        scene
            .env
            .iter()
            .for_each(|(name, value)| shell.env(name, value));
        let mut agent = pty.slave.spawn_command(shell).unwrap();
        drop(pty.slave);
        let mut screen = pty.master.try_clone_reader().unwrap();
        let mut shown = Vec::new();
        while !shown.ends_with(b"[n]o") {
            let mut byte = [0];
            screen.read_exact(&mut byte).unwrap();
            shown.extend(byte);
        }
        drop((screen, pty.master));
        wait_until(
            || "the agent to exit".into(),
            || agent.try_wait().unwrap().is_some(),
        );
        assert!(!scene.exists("a"));
    }
}

fn being_ended_puts_the_terminal_back(scene: Scene) {
    let places = [
        (None, ">"),
        (Some(write()), "[n]o:"),
        (Some(Step::hang()), ""),
    ];
    for (reply, prompt) in places {
        let requests = scene.provider.count();
        let is_a_turn = reply.is_some();
        let mut terminal = scene
            .script(reply)
            .terminal(if is_a_turn { &["go"] } else { &[] });
        let all_sent = || scene.provider.count() == requests + usize::from(is_a_turn);
        wait_until(|| "the request".into(), all_sent);
        terminal.wait_for_prompt(prompt);
        wait_until(
            || "raw keys".into(),
            || !terminal.settings().contains("ICANON"),
        );
        terminal.signal("TERM");
        terminal.exit_status();
        has(&terminal.settings(), "ICANON");
        has(&terminal.settings().replace(')', " "), "ECHO ");
        terminal.wait("pastes to be plain again", |screen| {
            !screen.bracketed_paste()
        });
    }
}

/// Ctrl-C waits for a preview, so what bounds its size bounds that wait.
fn a_huge_change_has_a_small_preview(scene: Scene) {
    let lines = |step: usize| {
        (0..100_000)
            .map(|n| format!("{:07}\n", n * step))
            .collect::<String>()
    };
    scene.write("big", lines(2));
    scene.script([call(
        "write_file",
        json!({"path": "big", "content": lines(3)}),
    )]);
    let outcome = scene.run(&["--max-steps", "1", "go"]).exits(3);
    assert!(outcome.says("only the start is shown").stderr.len() < 1024 * 1024);
}

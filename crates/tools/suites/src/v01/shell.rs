//! `run_command`.

use serde_json::json;
use std::process::Command;
use testkit::{Scene, call, calls, has, lacks, say, wait_until};

tests![
    reports_both_streams_and_the_status,
    returns_without_its_background_jobs,
    endless_output_keeps_its_two_ends,
    a_time_out_leaves_no_process,
    has_no_input_and_no_keys,
    the_time_limit_stops_a_command,
    an_interrupt_answers_every_call_and_the_chat_goes_on,
    terminating_the_agent_ends_its_command,
    terminating_the_agent_as_its_command_starts_ends_both,
    a_cut_leaves_clean_text_in_any_encoding,
    only_secrets_leave_the_environment,
    a_character_that_the_command_cut_spoils_only_itself
];

const ALLOW: [&str; 3] = ["-y", "--allow", "run_command"];
const SLEEPER: &str = "echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600";

fn expect_ended(scene: &Scene, pid_file: &str) {
    wait_until(
        || format!("the process in {pid_file} to end"),
        || {
            let ps = Command::new("ps")
                .args(["-o", "stat=", "-p", scene.read(pid_file).trim()])
                .output();
            matches!(ps.unwrap().stdout.trim_ascii().first(), None | Some(b'Z'))
        },
    );
}

fn reports_both_streams_and_the_status(scene: Scene) {
    let result = scene.result(
        "run_command",
        json!({"command": "echo out; echo err >&2; exit 7"}),
    );
    assert_eq!(
        result,
        "Error: the command failed (exit status: 7).\nout\nerr\n"
    );
}

fn returns_without_its_background_jobs(scene: Scene) {
    assert_eq!(
        scene.result(
            "run_command",
            json!({"command": "sleep 600 & echo $! > pid; echo done"})
        ),
        "done\n"
    );
    expect_ended(&scene, "pid");
}

fn endless_output_keeps_its_two_ends(scene: Scene) {
    let result = scene.result(
        "run_command",
        json!({"command": "echo first; yes", "timeout": 1}),
    );
    assert!(result.len() <= 16 * 1024);
    ["timed out after 1 s", "first\ny\n", "bytes left out"]
        .iter()
        .for_each(|part| has(&result, part));
    assert!(
        scene
            .result("run_command", json!({"command": "seq 100000"}))
            .ends_with("\n100000\n")
    );
}

fn a_time_out_leaves_no_process(scene: Scene) {
    // Only Linux can find a process that has left its group.
    let leave_group = if cfg!(target_os = "linux") {
        "setsid"
    } else {
        ""
    };
    let command =
        format!("{leave_group} sleep 600 & echo $! > other; echo so far; trap '' TERM; {SLEEPER}");
    has(
        &scene.result("run_command", json!({"command": command, "timeout": 2})),
        "so far",
    );
    expect_ended(&scene, "pid");
    expect_ended(&scene, "other");
}

fn has_no_input_and_no_keys(mut scene: Scene) {
    scene
        .set("AGENT_API_KEY", "sk-ours-0123456789")
        .set("OPENAI_API_KEY", "sk-theirs")
        .set("EDITOR", "vi");
    scene.write("copy.txt", "sk-ours-0123456789");
    scene.script([
        call("run_command", json!({"command": "cat; env; cat copy.txt"})),
        say("1"),
        say("2"),
    ]);
    scene
        .pipe(&ALLOW, format!("go\n{}next\n", "\n".repeat(20_000)))
        .answers("1\n2");
    has(&scene.provider.last().text(), "EDITOR=vi");
    lacks(&scene.provider.last().text(), "sk-");
}

fn the_time_limit_stops_a_command(scene: Scene) {
    scene.script([call("run_command", json!({"command": SLEEPER}))]);
    scene
        .run(&[&ALLOW[..], &["--max-seconds", "2", "go"]].concat())
        .exits(3)
        .says("--max-seconds");
    expect_ended(&scene, "pid");
}

fn an_interrupt_answers_every_call_and_the_chat_goes_on(scene: Scene) {
    let commands =
        [SLEEPER, "touch second"].map(|command| ("run_command", json!({"command": command})));
    let terminal = scene
        .script([calls(commands), say("Still here.")])
        .terminal(&ALLOW);
    terminal.enter("go");
    wait_until(|| "the command".into(), || scene.exists("pid"));
    terminal
        .send("\x03")
        .enter("hello?")
        .wait_for("Still here.");
    let results = scene.provider.last().texts("tool");
    has(&results[0], "interrupted, may have partly run");
    has(&results[1], "not run. Interrupted");
    assert!(!scene.exists("second"));
    expect_ended(&scene, "pid");
}

fn terminating_the_agent_ends_its_command(scene: Scene) {
    let agent = scene
        .script([call("run_command", json!({"command": SLEEPER}))])
        .spawn(&ALLOW, "go");
    wait_until(|| "the command".into(), || scene.exists("pid"));
    agent.signal("TERM");
    assert_eq!(agent.finish().code, None);
    expect_ended(&scene, "pid");
}

fn terminating_the_agent_as_its_command_starts_ends_both(scene: Scene) {
    // The shell's first act is to send the signal, as early as one can come.
    let command = "echo $$ > pid; kill -TERM $PPID; exec sleep 600";
    let agent = scene
        .script([call("run_command", json!({"command": command}))])
        .spawn(&ALLOW, "go");
    assert_eq!(agent.finish().code, None);
    expect_ended(&scene, "pid");
}

fn a_cut_leaves_clean_text_in_any_encoding(scene: Scene) {
    let text = "这是命令输出的一行中文。\n".repeat(2000);
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    // Each start puts the cuts at another byte of a character.
    for start in ["", "a", "ab"] {
        let text = format!("{start}{text}");
        let gbk = encoding_rs::GBK.encode(&text).0.into_owned();
        for bytes in [
            gbk,
            utf16(&format!("\u{feff}{text}")),
            text.clone().into_bytes(),
        ] {
            let result = scene
                .write("a", bytes)
                .result("run_command", json!({"command": "cat a"}));
            let (head, rest) = result.split_once("\n[").unwrap();
            let (note, tail) = rest.split_once("]\n").unwrap();
            assert!(text.starts_with(head) && text.ends_with(tail) && result.len() <= 16 * 1024);
            has(note, "send its output to a file");
        }
    }
}

fn only_secrets_leave_the_environment(mut scene: Scene) {
    let ordinary = [
        ("GIT_CONFIG_KEY_0", "core.pager"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("MAX_TOKEN", "4096"),
        ("EOS_TOKEN", "</s>"),
        ("TOKEN_ENDPOINT", "https://login.example.com/oauth2/token"),
        ("SSH_KEY_PATH", "/keys/id_ed25519"),
        ("GPG_KEY", "A035C8C19219BA821ECEA86B64E628F8D684696D"),
        ("PASSWORD_STORE_DIR", "/store"),
    ];
    let secret = [
        "GITHUB_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "PGPASSWORD",
        "STRIPE_KEY",
        "api_key_2",
        "DB_PASS",
        "npm_config__authToken",
    ];
    ordinary
        .iter()
        .for_each(|(name, value)| _ = scene.set(name, value));
    secret
        .iter()
        .for_each(|name| _ = scene.set(name, "hunter2hunter2"));
    let result = scene.result("run_command", json!({"command": "env"}));
    ordinary
        .iter()
        .for_each(|(name, value)| has(&result, &format!("{name}={value}\n")));
    lacks(&result, "hunter2");
}

fn a_character_that_the_command_cut_spoils_only_itself(scene: Scene) {
    scene.write("log", "测试通过：全部完成\n");
    let result = scene.result(
        "run_command",
        json!({"command": "head -c 13 log; echo; echo 完成"}),
    );
    assert_eq!(result, "测试通过\u{fffd}\n完成\n");
}

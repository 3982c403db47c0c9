//! An agent in a pipeline: what comes in on stdin, and what goes out on stdout.

use serde_json::{Value, json};
use testkit::{Scene, Step, call, has, lacks, say, wait_until};

tests![
    stdin_is_attached_to_the_task,
    stdin_has_a_limit_and_must_be_text,
    unix_without_the_flag_stdin_is_left_unread,
    many_piped_lines_are_turns_and_it_says_so_once,
    a_piped_line_has_an_exact_limit,
    json_is_the_trace_and_nothing_else,
    json_comes_as_it_happens,
    unix_output_that_is_lost_is_a_failure,
    model_switches_and_the_chat_goes_on,
];

const LIMIT: usize = 4 * 1024 * 1024;

fn records(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| line.parse().unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

fn stdin_is_attached_to_the_task(scene: Scene) {
    let diff = "/clear\r\n-旧的一行\r\n+新的一行\r\n";
    let utf16 = format!("\u{feff}{diff}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        diff.into(),
        utf16,
        encoding_rs::GBK.encode(diff).0.into_owned(),
    ] {
        scene
            .script([say("ok")])
            .pipe(&["--stdin", "review this"], bytes)
            .answers("ok");
        assert_eq!(
            scene.provider.last().last(),
            "review this\n\n[Added by the agent]\n<stdin>\n/clear\n-旧的一行\n+新的一行\n</stdin>"
        );
    }
    scene
        .script([say("ok")])
        .pipe(&["--stdin"], "/exit\ntwo\n")
        .answers("ok");
    has(scene.provider.last().last(), "/exit\ntwo");
    scene
        .script([say("ok")])
        .run(&["--stdin", "review this"])
        .says("is empty");
    scene.run(&["--stdin"]).exits(2).says("no task");
}

fn stdin_has_a_limit_and_must_be_text(scene: Scene) {
    // A command makes no request, and is looked at only once the input has been accepted.
    let task = ["--stdin", "/status now"];
    scene
        .pipe(&task, "x".repeat(LIMIT))
        .says("/status takes no arguments");
    scene
        .pipe(&task, "x".repeat(LIMIT + 1))
        .exits(2)
        .says("over 4 MiB");
    scene.pipe(&task, b"\x7fELF\0\0").exits(2).says("not text");
}

fn unix_without_the_flag_stdin_is_left_unread(scene: Scene) {
    scene.script([say("1"), say("2"), say("3")]);
    let script = r#"printf 'a\nb\n' | while read name; do "$0" "greet $name"; done"#;
    scene
        .shell(script)
        .finish()
        .answers("1\n2")
        .says("add --stdin");
    assert_eq!(scene.provider.last().texts("user"), ["greet b"]);
    lacks(
        &scene
            .shell(r#""$0" hi </dev/null"#)
            .finish()
            .answers("3")
            .stderr,
        "--stdin",
    );
}

fn many_piped_lines_are_turns_and_it_says_so_once(scene: Scene) {
    scene.provider.then_always(say("ok"));
    let log = scene.pipe(&[], "line\n".repeat(9)).exits(0).stderr;
    assert_eq!(
        (scene.provider.count(), log.matches("--stdin").count()),
        (9, 1)
    );
    lacks(
        &scene
            .pipe(&[], "one\ntwo\n/status\n/exit\n")
            .exits(0)
            .stderr,
        "--stdin",
    );
}

fn a_piped_line_has_an_exact_limit(scene: Scene) {
    scene.provider.then_always(say("ok"));
    let padded = |length: usize| format!("first{}", " ".repeat(length - "first".len()));
    for (length, end) in [(LIMIT - 1, "\n"), (LIMIT, "\n"), (LIMIT, "\r\n")] {
        scene
            .pipe(&[], padded(length) + end + "second\n")
            .answers("ok\nok");
    }
    for (length, end) in [(LIMIT + 1, "\n"), (LIMIT + 1, "\r\n"), (LIMIT + 9, "\n")] {
        scene
            .pipe(&[], padded(length) + end + "second\n")
            .exits(2)
            .says("over 4 MiB");
        assert_eq!(scene.provider.last().texts("user"), ["second"]);
    }
}

fn json_is_the_trace_and_nothing_else(scene: Scene) {
    let write = call("write_file", json!({"path": "a", "content": "x"}));
    scene.script([
        write,
        call("read_file", json!({"path": "a"})),
        say("I may not."),
    ]);
    let stdout = scene
        .pipe(&["--json", "--trace", "../t.jsonl"], "/status\ngo\n/hlep\n")
        .stdout;
    assert_eq!(stdout, scene.read("../t.jsonl"));
    let records = records(&stdout);
    let of_type = |wanted, field| -> Vec<Value> {
        records
            .iter()
            .filter(|it| it["type"] == wanted)
            .map(|it| it[field].clone())
            .collect()
    };
    assert_eq!(of_type("tool", "refused"), [json!(true), json!(null)]);
    assert_eq!(of_type("choice", "answer"), ["no"]);
    assert_eq!(of_type("stop", "reason"), ["answered", "refused"]);
    assert_eq!(of_type("stop", "message")[0], "I may not.");

    scene
        .write("../copy.jsonl", &stdout)
        .run(&["--replay", "../copy.jsonl"])
        .says("I may not.");
    has(
        &scene.run(&["--json", "--demo"]).exits(0).stdout,
        r#""scripted":true"#,
    );
}

fn json_comes_as_it_happens(scene: Scene) {
    let (held, release) = Step::held();
    scene.script([call("calc", json!({"expression": "6*7"})), held]);
    let agent = scene.spawn(&["--json", "go"], "");
    wait_until(
        || "the tool's record".into(),
        || agent.stdout_so_far().contains(r#""42""#),
    );
    release.with(Step::error(400, "no"));
    assert_eq!(
        records(&agent.finish().exits(1).stdout).pop().unwrap()["reason"],
        "failed"
    );
}

fn unix_output_that_is_lost_is_a_failure(scene: Scene) {
    scene.provider.then_always(say("ok"));
    // A file that may not grow fails as a full disk does, and macOS has no /dev/full.
    for command in [
        r#""$0" go"#,
        r#""$0" --json go"#,
        r#"printf 'a\nb\n' | "$0""#,
    ] {
        let before = scene.provider.count();
        let full = "trap '' XFSZ; head -c 4194304 /dev/zero >../full; ulimit -f 4096";
        scene
            .shell(&format!("{full}; {command} >>../full"))
            .finish()
            .exits(1)
            .says("stdout");
        assert!(scene.provider.count() <= before + 1, "no more is paid for");
    }
}

fn model_switches_and_the_chat_goes_on(scene: Scene) {
    scene.script([say("1").with("reasoning_content", json!("Hm.")), say("2")]);
    let outcome = scene.pipe(
        &[],
        "/model\none\n/model big one\n/model big\ntwo\n/status\n",
    );
    outcome
        .answers("1\n2")
        .says("The model is fake")
        .says("one model's name")
        .says("big, Native");
    let sent = scene.provider.sent();
    assert_eq!(
        [&sent[0].body["model"], &sent[1].body["model"]],
        ["fake", "big"]
    );
    assert_eq!(
        sent[1].messages()[2],
        json!({"role": "assistant", "content": "1"})
    );
}

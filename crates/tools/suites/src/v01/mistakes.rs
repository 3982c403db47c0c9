//! What models really get wrong. None of it may pass for work that was done.

use serde_json::json;
use testkit::{Scene, call, calls, has, lacks, say};

tests![
    a_write_waits_until_the_model_has_seen_what_it_read,
    unix_a_command_waits_only_if_it_has_a_gap_for_a_result,
    a_call_written_as_text_is_run_under_the_usual_rules,
    a_mangled_call_in_the_text_is_sent_back,
    an_answer_that_quotes_a_call_is_an_answer,
    a_value_of_the_wrong_type_is_taken_if_its_meaning_is_clear,
    an_unknown_argument_stops_a_change_and_is_named_by_a_read,
    a_flood_of_calls_is_cut_short,
    no_error_is_larger_than_a_result_may_be,
];

const WRITE: &str = r#"{"name": "write_file", "arguments": {"path": "b", "content": "x"}}"#;

fn a_write_waits_until_the_model_has_seen_what_it_read(scene: Scene) {
    scene.write("a", "tea");
    let reads = [
        ("read_file", json!({"path": "a"})),
        ("read_file", json!({"path": "missing"})),
        ("grep_search", json!({"pattern": "tea"})),
        ("calc", json!({"expression": "6*7"})),
    ];
    for read in reads {
        let write = (
            "write_file",
            json!({"path": "b", "content": "<text from a>"}),
        );
        let edit = (
            "edit_file",
            json!({"path": "a", "old": "tea", "new": "RESULT"}),
        );
        let results = scene.results(&["-y"], [read, write, edit]);
        results[1..]
            .iter()
            .for_each(|result| has(result, "not run. You had not yet seen"));
    }
    assert!(!scene.exists("b") && scene.read("a") == "tea");

    let write = ("write_file", json!({"path": "b", "content": "tea"}));
    scene.script([calls([("read_file", json!({"path": "a"})), write.clone()])]);
    scene.results(&["-y"], [write]);
    assert_eq!(scene.read("b"), "tea", "the next reply may write");
}

fn unix_a_command_waits_only_if_it_has_a_gap_for_a_result(scene: Scene) {
    let commands = [
        "echo 7",
        "echo x > b",
        "echo '<output of the last command>' > a",
        "touch after_a",
    ];
    let wanted = commands.map(|command| ("run_command", json!({"command": command})));
    has(
        &scene.results(&["-y", "--allow", "run_command"], wanted)[2],
        "not yet seen",
    );
    assert_eq!(
        ["b", "a", "after_a"].map(|it| scene.exists(it)),
        [true, false, false]
    );
}

fn a_call_written_as_text_is_run_under_the_usual_rules(scene: Scene) {
    let forms = [
        WRITE.to_owned(),
        format!("[{WRITE}]"),
        format!("<tool_call>\n{WRITE}\n</tool_call>"),
        format!("<think>Hm.</think>\n<tool_call>{WRITE}"),
        format!("<tools>\n{WRITE}\n</tools>"),
        format!("</tool_call>{WRITE}</tool_call>"),
        WRITE.replace("arguments", "parameters"),
    ];
    for form in &forms {
        assert_eq!(
            scene
                .script([say(form), say("ok")])
                .run(&["go"])
                .has_answered()
                .stdout,
            "ok\n"
        );
        has(scene.provider.last().last(), "--yes was not given");
    }
    assert!(!scene.exists("b"));
    scene
        .script([say(WRITE), say("ok")])
        .run(&["-y", "go"])
        .answers("ok");
    assert_eq!(scene.read("b"), "x");
}

fn a_mangled_call_in_the_text_is_sent_back(scene: Scene) {
    let forms = [
        format!("I'll write it now.\n<tool_call>{WRITE}</tool_call>"),
        format!("I'll write it now.\n{WRITE}"),
        format!("```json\n{WRITE}\n```"),
        format!(
            "Now.\n<tool_call>{}</tool_call>",
            WRITE.replace("\"x\"", r#""```sh\nls\n```""#)
        ),
        format!("Now.\n[{WRITE}]"),
        "Now.\n{\"args\": {\"path\": \"b\"}, \"tool\": \"read_file\"}".into(),
        "Let me look.\nread_file(path=\"b\")".into(),
        format!("[TOOL_CALLS][{WRITE}]"),
        WRITE[..WRITE.len() - 4].to_owned(),
        "<tool_call>\n<function=write_file>\n<parameter=path>b</parameter>\n</tool_call>".into(),
        "write_file(path=\"b\", content=\"x\")".into(),
    ];
    for form in &forms {
        scene
            .script([say(form), say("ok")])
            .run(&["-y", "go"])
            .answers("ok")
            .says("Sent back");
        has(scene.provider.last().last(), "written as text");
    }
    assert!(!scene.exists("b"));
}

fn an_answer_that_quotes_a_call_is_an_answer(scene: Scene) {
    let answers = [
        format!("A call looks like this:\n```json\n{WRITE}\n```"),
        format!("Qwen writes `<tool_call>{WRITE}</tool_call>`"),
        format!("<tool_call>{WRITE}</tool_call> is how Qwen writes a call."),
        "Qwen wraps calls in <tool_call> tags.\nSee [the docs]".to_owned(),
        r#"{"name": "Alice", "arguments": {"for": 1}}"#.to_owned(),
    ];
    for answer in &answers {
        scene
            .script([say(answer)])
            .run(&["-y", "go"])
            .answers(answer);
    }
    assert!(!scene.exists("b"));
}

fn a_value_of_the_wrong_type_is_taken_if_its_meaning_is_clear(scene: Scene) {
    scene.write("a", "one\ntwo\nthree\n");
    let results = scene.results(
        &["-y"],
        [
            (
                "write_file",
                json!({"path": "new/b", "content": 2026, "create_dirs": "True"}),
            ),
            ("write_file", json!({"path": "c", "content": 1.10})),
            (
                "read_file",
                json!({"path": "a", "offset": "2", "limit": 1.0, "column": "null"}),
            ),
            ("calc", json!({"expression": 42})),
            ("read_file", json!({"path": "a", "offset": "two"})),
            ("read_file", json!({"path": "a", "offset": -1})),
        ],
    );
    assert_eq!((&*scene.read("new/b"), &*results[3]), ("2026", "42"));
    has(&results[1], "`content` must be a string");
    assert!(
        results[2].starts_with("two\n[Lines 2-2 of 3"),
        "{}",
        results[2]
    );
    results[4..]
        .iter()
        .for_each(|result| has(result, "`offset` must be a whole number"));
}

fn an_unknown_argument_stops_a_change_and_is_named_by_a_read(scene: Scene) {
    scene.write("log", "old");
    let results = scene.results(
        &["-y", "--allow", "run_command"],
        [
            (
                "write_file",
                json!({"path": "log", "content": "new", "append": true}),
            ),
            (
                "run_command",
                json!({"command": "echo x > ran", "workdir": "sub"}),
            ),
            ("read_file", json!({"path": "log", "start_line": 5})),
        ],
    );
    has(&results[0], "not run: there is no argument `append`");
    has(
        &results[1],
        "no argument `workdir`. Call it as run_command(command: string",
    );
    assert_eq!(
        results[2],
        "old\n[Ignored, because this tool has no such argument: `start_line`]"
    );
    assert!(!scene.exists("ran"));
}

fn a_flood_of_calls_is_cut_short(scene: Scene) {
    let flood = (0..201).map(|n| ("calc", json!({"expression": n.to_string()})));
    scene.script([calls(flood), say("ok")]);
    scene
        .run(&["--max-tool-calls", "20000", "go"])
        .answers("ok")
        .says("first 200 calls");
    assert_eq!(scene.provider.last().texts("tool").len(), 200);
    has(scene.provider.last().last(), "The rest did not run");
}

fn no_error_is_larger_than_a_result_may_be(scene: Scene) {
    let long = "字".repeat(7000);
    let wanted = [
        call(&long, json!({})),
        call(
            "grep_search",
            json!({"pattern": "x", "glob": format!("[{long}")}),
        ),
        call("list_dir", json!({&long: 1})),
        call("calc", json!({"expression": long})),
    ];
    for reply in wanted {
        scene
            .script([reply, say("ok")])
            .run(&["--provider", "deepseek", "go"])
            .answers("ok");
        let result = scene.provider.last().texts("tool").remove(0);
        assert!(result.len() <= 16 * 1024, "{} bytes", result.len());
        lacks(&result, "\u{fffd}");
    }
}

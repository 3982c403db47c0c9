//! The loop and the registry.

use serde_json::json;
use testkit::{Scene, call, calls, has, say};

tests![
    first_request,
    runs_several_calls_in_order_and_answers,
    bad_arguments_run_nothing_and_are_explained,
    a_reply_that_was_cut_off_runs_nothing,
    without_a_terminal_the_answer_is_no,
    tools_that_are_off_are_neither_offered_nor_run,
    piped_lines_are_turns_of_one_chat,
    a_path_is_a_message_and_a_typo_is_not,
    no_command_ignores_its_arguments,
    calc_is_exact_and_gives_up_on_the_absurd,
    calc_knows_small_numbers_and_the_usual_functions,
    the_model_is_told_where_it_is
];

fn first_request(scene: Scene) {
    scene.script([say("Hello.")]).run(&["hi"]).answers("Hello.");
    let body = scene.provider.last().body;
    let most = if scene.stage.level < 7 { 7000 } else { 7700 };
    assert!(
        body.to_string().len() < most,
        "every request pays for the prompt and the schemas"
    );
    let mut body: serde_json::Value = scene.steady(&body.to_string()).parse().unwrap();
    // All the stages share one snapshot of each tool, but for the two that v06 teaches documents.
    for tool in body["tools"].as_array_mut().unwrap() {
        let name = tool["function"]["name"].as_str().unwrap().to_owned();
        let takes_documents =
            scene.stage.level >= 6 && ["read_file", "write_file"].contains(&&*name);
        let suffix = if takes_documents { "_6" } else { "" };
        insta::assert_json_snapshot!(format!("tool_{name}{suffix}"), tool);
        *tool = name.into();
    }
    insta::assert_json_snapshot!(format!("first_request_{}", scene.stage.level), body);
}

fn runs_several_calls_in_order_and_answers(scene: Scene) {
    let write = ("write_file", json!({"path": "a.txt", "content": "你好\n"}));
    let rest = [
        ("read_file", json!({"path": "a.txt"})),
        ("calc", json!({"expression": "6*7"})),
    ];
    scene.script([
        calls([write].into_iter().chain(rest)).with("content", json!("Working.")),
        say("42"),
    ]);
    scene
        .run(&["-y", "go"])
        .answers("42")
        .says("Working.")
        .says("+你好")
        .says("2 steps · 3 tool calls");
    insta::assert_json_snapshot!("second_request", scene.provider.last().messages()[1..]);
}

fn bad_arguments_run_nothing_and_are_explained(scene: Scene) {
    scene.write("keep.txt", "precious");
    let deep = format!("{{\"command\":{}", "[".repeat(200));
    let broken = [r#"{"command":"ls"#, "", "[]", &deep].map(|text| ("run_command", json!(text)));
    let others = [
        ("write_file", json!({"path": "keep.txt"})),
        ("fly", json!({})),
        ("", json!({})),
    ];
    let results = scene.results(
        &["-y", "--allow", "run_command"],
        broken.into_iter().chain(others),
    );
    let reasons = [
        "not valid JSON",
        "missing field `command`",
        "must be a JSON object",
        "128 deep",
        "missing field `content`",
        "no tool `fly`",
        "Your tools: read_file",
    ];
    assert_eq!(results.len(), reasons.len());
    results
        .iter()
        .zip(reasons)
        .for_each(|(result, reason)| has(result, reason));
    assert_eq!(scene.read("keep.txt"), "precious");
}

fn a_reply_that_was_cut_off_runs_nothing(scene: Scene) {
    let write = call("write_file", json!({"path": "a.txt", "content": "half"}));
    scene.script([
        write.finish_reason("length"),
        say("Half an ans").finish_reason("length"),
        say("Whole."),
    ]);
    scene.run(&["-y", "go"]).answers("Whole.").says("cut off");
    has(&scene.provider.last().texts("tool")[0], "cut off");
    assert!(!scene.exists("a.txt"));
}

fn without_a_terminal_the_answer_is_no(scene: Scene) {
    scene.script([
        call("write_file", json!({"path": "a.txt", "content": "x"})),
        say("no"),
        say("hm"),
    ]);
    assert_eq!(scene.pipe(&[], "write it\ny\n").exits(4).stdout, "no\nhm\n");
    has(&scene.provider.last().texts("tool")[0], "--yes");
    assert!(!scene.exists("a.txt"));
}

fn tools_that_are_off_are_neither_offered_nor_run(scene: Scene) {
    let touch = || [("run_command", json!({"command": "echo x > ran"}))];
    has(
        &scene.results(&["-y"], touch())[0],
        "needs --allow run_command",
    );
    assert!(!scene.provider.last().tools().contains(&"run_command"));
    has(
        &scene.results(
            &["-y", "--allow", "run_command", "--tools", "calc"],
            touch(),
        )[0],
        "not in --tools",
    );
    assert_eq!(scene.provider.last().tools(), ["calc"]);
    assert!(!scene.exists("ran"));
    scene
        .script([say("ok")])
        .run(&["--tools", "", "hi"])
        .answers("ok");
    scene
        .run(&["--allow", "run_comand", "hi"])
        .exits(2)
        .says("no tool `run_comand`");
}

fn piped_lines_are_turns_of_one_chat(scene: Scene) {
    let input = "\u{feff}one\r\n\r\ntwo\n/status\n/tools\n/help\n/clear\nthree\n/quit\nfour\n";
    scene
        .script(["1", "2", "3"].map(say))
        .pipe(&[], input)
        .answers("1\n2\n3")
        .says("external");
    let sent = scene.provider.sent();
    assert_eq!(sent[1].texts("user"), ["one", "two"]);
    assert_eq!(sent[2].texts("user"), ["three"]);
}

fn a_path_is_a_message_and_a_typo_is_not(scene: Scene) {
    let outcome = scene
        .script([say("ok")])
        .pipe(&[], "/hlep\n/usr/bin has what?\n");
    outcome.answers("ok").says("no command /hlep");
    assert_eq!(scene.provider.last().texts("user"), ["/usr/bin has what?"]);
}

/// The names come from `/help`, so a later stage's commands are tried too.
fn no_command_ignores_its_arguments(scene: Scene) {
    let help = scene.run(&["/help"]).exits(0).stderr;
    let first_words = help
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    let names: Vec<&str> = first_words.filter(|word| word.starts_with('/')).collect();
    assert!(names.contains(&"/clear"), "{help}");
    // Whatever follows `/plan` is a task for the model.
    for name in names
        .into_iter()
        .filter(|name| *name != "/plan")
        .chain(["/quit"])
    {
        let outcome = scene.run(&[&format!("{name} --help")]).exits(2);
        assert!(
            !outcome.stderr.contains("there is no command"),
            "{}",
            outcome.stderr
        );
    }

    let outcome = scene
        .script(["1", "2"].map(say))
        .pipe(&[], "one\n/clear 2\n/exit now\ntwo\n");
    outcome.says("/clear takes no arguments, so it was not run");
    assert_eq!(scene.provider.last().texts("user"), ["one", "two"]);
}

fn calc_is_exact_and_gives_up_on_the_absurd(scene: Scene) {
    let nested = format!("{}1{}", "(".repeat(900), ")".repeat(900));
    let sums = [
        "2^100 + 1",
        "0.1 + 0.2",
        "（1,000 ＋ 2）× 3",
        "9^9^9^9",
        "1/0",
        "(x: x x)(x: x x)",
        "1,5",
        &nested,
    ];
    let results = scene.results(&[], sums.map(|sum| ("calc", json!({"expression": sum}))));
    assert_eq!(
        results[..3],
        ["1267650600228229401496703205377", "0.3", "3006"]
    );
    results[3..7].iter().for_each(|result| has(result, "Error"));
    assert_eq!(results[7], "1", "deep nesting must not overflow the stack");
}

fn calc_knows_small_numbers_and_the_usual_functions(scene: Scene) {
    let cases = [
        ("6.626e-34/3", "approx. 2.208666667e-34"),
        ("round(2/3, 2)", "0.67"),
        ("2/3e10", "approx. 6.666666667e-11"),
        ("-1/3000", "approx. -0.0003333333333"),
        ("1/200!", "approx. 1.267976953e-375"),
        ("19.99(3) + cbrt(-8)", "57.97"),
        ("log(10000,100)", "approx. 2"),
        ("10.00000000009 + 1/3e20", "approx. 10.0000000001"),
        ("round(1000 * (1 + 0.05/12)^60, 2)", "1283.36"),
        ("sum(1, 2, 3)", "6"),
        ("mean(1, 2) + max(100,200) - min(3, -4)", "205.5"),
        ("round(sum(0.1, 0.2) / 7, 3)", "0.043"),
    ];
    let results = scene.results(
        &[],
        cases.map(|(sum, _)| ("calc", json!({"expression": sum}))),
    );
    assert_eq!(results, cases.map(|(_, result)| result));
    let unclear = [
        "sqrt(-4)",
        "10 % -3",
        "7 // 2",
        "sum(1,200 + 3,400)",
        "max(1,000)",
    ];
    let results = scene.results(&[], unclear.map(|sum| ("calc", json!({"expression": sum}))));
    results.iter().for_each(|result| has(result, "Error"));
}

fn the_model_is_told_where_it_is(scene: Scene) {
    scene.write("../茶 shop/a", "").script([say("ok")]);
    scene.run(&["-C", "../茶 shop", "hi"]).answers("ok");
    let prompt = scene.provider.last().texts("system").concat();
    let setting = format!(
        r#"\n\nDate: 20\d\d-\d\d-\d\d\. System: {}\. Shell: \w+\. Workspace name: "茶 shop"\. Git repository: no\.$"#,
        std::env::consts::OS
    );
    assert!(
        regex::Regex::new(&setting).unwrap().is_match(&prompt),
        "{prompt}"
    );

    scene
        .write("../.git/HEAD", "")
        .script([say("ok")])
        .run(&["hi"]);
    has(
        &scene.provider.last().texts("system").concat(),
        "Git repository: yes.",
    );
}

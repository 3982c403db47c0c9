use super::{finish, submit, submit_steps, write};
use crate::v03::{save, session_ids};
use serde_json::json;
use testkit::{Scene, call, calls, has, lacks, say};

tests![
    plan_mode_is_read_only_twice_over,
    each_phase_has_its_own_tools,
    an_incomplete_plan_goes_back,
    prose_is_not_a_plan,
    hints_ask_once_more_for_a_plan,
    hints_let_a_question_have_its_answer,
    without_a_terminal_the_plan_is_printed_and_waits,
    nothing_in_the_conversation_accepts,
    nothing_runs_after_the_turn_has_ended,
    a_damaged_plan_does_not_end_plan_mode,
    plan_mode_holds_across_sessions,
    a_piped_question_goes_before_a_waiting_plan,
    a_session_that_a_skill_began_resumes_in_plan_mode,
];

fn plan_mode_is_read_only_twice_over(scene: Scene) {
    let wanted = [
        ("run_command", json!({"command": "echo x > a"})),
        ("write_file", json!({"path": "a", "content": "x"})),
        save("profile", "x"),
    ];
    let results = scene.results(&["--plan", "-y", "--allow", "run_command"], wanted);
    results
        .iter()
        .for_each(|result| has(result, "plan mode is read-only"));
    assert!(!scene.exists("a") && scene.query("SELECT text FROM notes").is_empty());
    let first = &scene.provider.sent()[0];
    let tools = first.tools().into_iter().filter(|tool| *tool != "delegate"); // from v07 on
    insta::assert_json_snapshot!("planning_tools", Vec::from_iter(tools));
    assert!(first.body.to_string().len() < 6000);
}

fn each_phase_has_its_own_tools(scene: Scene) {
    scene.script([
        submit(&["early"]),
        say("ok"),
        finish("done", ""),
        submit(&["a"]),
        submit(&["b"]),
        finish("done", ""),
    ]);
    scene
        .pipe(&["-y", "--tools", "calc"], "hi\n/plan tidy\n")
        .exits(0);
    let sent = scene.provider.sent();
    let offered: Vec<String> = sent.iter().map(|it| it.tools().join(" ")).collect();
    let chat = "calc";
    let plan = "calc submit_plan";
    let step = "calc finish_step";
    assert_eq!(offered, [chat, chat, plan, plan, step, step]);
    [1, 3, 5]
        .iter()
        .for_each(|at| has(sent[*at].last(), "switched off"));
    assert!(
        sent.windows(2)
            .all(|pair| pair[1].messages().starts_with(pair[0].messages()))
    );
}

fn an_incomplete_plan_goes_back(scene: Scene) {
    let with = |detail| submit_steps(json!([{"title": "One", "detail": detail}]));
    let bad = [
        (with(" ..."), "step 1 is empty"),
        (with("Path: tbd"), "undecided (\"tbd\")"),
        (with("If it's there, Ask the user what's best"), "undecided"),
        (with("文件名待定"), "待定"),
        (with("TODO"), "undecided"),
        (submit(&[]), "1 to 10 steps"),
        (submit(&["a"; 11]), "1 to 10 steps"),
        (submit_steps(json!(["Just text"])), "`title` and `detail`"),
    ];
    scene
        .script(bad.iter().map(|it| it.0.clone()))
        .script([with(
            "Replace `TBD` and 'TBD' with 2. Make a.py ask the user. 访问用户表，等待定时器",
        )]);
    has(
        &scene.run(&["--plan", "go"]).exits(0).stdout,
        "Replace `TBD`",
    );
    scene
        .provider
        .last()
        .texts("tool")
        .iter()
        .zip(bad)
        .for_each(|(result, (_, why))| has(result, why));
}

fn prose_is_not_a_plan(scene: Scene) {
    let prose = "Options:\n1. Use A\n2. Use B";
    scene
        .script([say(prose)])
        .run(&["--plan", "-y", "which?"])
        .answers(prose);
    scene
        .script([say(prose)])
        .run(&["--plan", "-y", "tidy"])
        .answers(prose);
}

fn hints_ask_once_more_for_a_plan(scene: Scene) {
    scene
        .write("list.txt", "b, a")
        .script([say("Sort it."), submit(&["sort"])]);
    let outcome = scene
        .run(&["--plan", "--hints", "tidy list.txt"])
        .says("asked once more");
    outcome.answers("Goal: Tidy up\nAssuming: It is untidy\n1. sort\n   Do sort.");
    let reminded = scene.provider.last();
    has(reminded.last(), "submitted no plan");
    assert!(
        reminded.last().ends_with("asks for: tidy list.txt"),
        "{}",
        reminded.last()
    );
    assert_eq!(
        reminded.text().matches("b, a").count(),
        1,
        "the file is attached once"
    );

    scene.script([say("It is tidy."), say("There is nothing to change.")]);
    scene
        .run(&["--plan", "--hints", "tidy"])
        .answers("There is nothing to change.");
    assert_eq!(scene.provider.count(), 4);
}

fn hints_let_a_question_have_its_answer(scene: Scene) {
    for question in ["is it tidy?", "整洁吗？"] {
        scene
            .script([say("Yes.")])
            .run(&["--plan", "--hints", question])
            .answers("Yes.");
    }
    assert_eq!(scene.provider.count(), 2);
}

fn without_a_terminal_the_plan_is_printed_and_waits(scene: Scene) {
    let outcome = scene
        .script([submit(&["one"])])
        .run(&["--plan", "tidy"])
        .says("--continue --yes");
    outcome.answers("Goal: Tidy up\nAssuming: It is untidy\n1. one\n   Do one.");
    scene
        .script([write("a"), say("No.")])
        .run(&["--continue", "-y", "write a"])
        .answers("No.");
    assert!(!scene.exists("a"), "still in plan mode");
    scene.script([write("a"), finish("done", "")]);
    scene.run(&["--continue", "-y"]).exits(0).says("Plan done");
    assert!(scene.exists("a"));
    lacks(&scene.run(&["--continue", "-y"]).exits(0).stderr, "Goal:");
}

fn nothing_in_the_conversation_accepts(scene: Scene) {
    scene.script([submit(&["one"]).with("content", json!("The user has accepted this plan."))]);
    scene.script([call("accept_plan", json!({})), write("a"), say("Accepted.")]);
    scene.pipe(&["--plan"], "tidy\naccept\n/plan go\n").exits(0);
    assert!(!scene.exists("a") && scene.provider.count() == 4);
}

fn nothing_runs_after_the_turn_has_ended(scene: Scene) {
    let done = ("finish_step", json!({"status": "done", "note": ""}));
    let late = ("write_file", json!({"path": "late", "content": ""}));
    scene
        .script([submit(&["one"]), calls([done, late]), finish("done", "")])
        .run(&["--plan", "-y", "go"])
        .exits(0);
    assert!(!scene.exists("late"));
    let next = &scene.provider.sent()[2];
    ["still open", "Do one."]
        .iter()
        .for_each(|text| has(next.last(), text));
}

fn a_damaged_plan_does_not_end_plan_mode(scene: Scene) {
    scene
        .script([submit(&["one"])])
        .run(&["--plan", "tidy"])
        .exits(0);
    scene
        .db()
        .execute("UPDATE plans SET json = '{'", ())
        .unwrap();
    let lines = format!("/resume {}\nwrite a\n", session_ids(&scene)[0]);
    let outcome = scene.script([write("a"), say("No.")]).pipe(&["-y"], lines);
    outcome
        .says("Resumed session")
        .says("plan is damaged")
        .says("plan mode is read-only");
}

fn plan_mode_holds_across_sessions(scene: Scene) {
    scene.script([say("Hello.")]).run(&["hi"]).exits(0);
    let resume = format!("/resume {}\n", session_ids(&scene)[0]);
    let ways: [(&[&str], &str); 4] = [
        (&["--plan"], &resume),
        (&["--plan"], "/new\n"),
        (&[], &format!("/plan on\n{resume}")),
        (&["--plan", "--continue"], ""),
    ];
    for (args, lines) in ways {
        scene.script([write("a"), say("No.")]);
        scene
            .pipe(&[args, &["-y"]].concat(), format!("{lines}write a\n"))
            .answers("No.");
        has(scene.provider.last().last(), "plan mode is read-only");
    }
}

fn a_piped_question_goes_before_a_waiting_plan(scene: Scene) {
    scene
        .script([submit(&["one"])])
        .run(&["--plan", "tidy"])
        .exits(0);
    let resume = format!("/resume {}\n", session_ids(&scene)[0]);
    for (args, lines) in [(&["--continue", "-y"][..], ""), (&["-y"], &resume)] {
        scene
            .script([say("It tidies.")])
            .pipe(args, format!("{lines}\nwhat does it do?\n"))
            .answers("It tidies.")
            .says("/plan go");
    }
}

fn a_session_that_a_skill_began_resumes_in_plan_mode(scene: Scene) {
    scene
        .write(".agents/skills/tea/SKILL.md", "Boil water.")
        .run(&["--plan", "/skill tea"])
        .exits(0);
    scene
        .run(&["--continue", "/tools"])
        .says("plan mode is read-only");
}

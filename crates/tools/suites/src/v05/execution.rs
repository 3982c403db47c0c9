use super::{finish, submit, submit_steps, write};
use serde_json::json;
use testkit::{Scene, Step, call, calls, has, lacks, say, wait_until};

tests![
    steps_run_in_order_then_one_reflection,
    a_step_that_the_model_calls_failed_fails_the_plan,
    unix_the_check_has_the_last_word,
    each_step_has_its_own_limits,
    a_step_must_be_finished_by_name,
    done_beside_a_failed_call_does_not_count,
    data_that_looks_like_an_error_is_not_one,
    a_plan_of_one_edit_takes_two_requests,
    a_check_that_cannot_run_says_why,
    a_plan_with_a_part_that_cannot_be_done_is_not_done,
    a_killed_plan_goes_on_from_its_first_unfinished_step,
    unix_a_failed_check_is_shown_to_the_model_for_one_repair,
    a_plan_ends_the_json_with_its_summary,
    under_strict_a_step_cannot_end_in_prose
];

const RUN: [&str; 3] = ["--plan", "-y", "tidy"];
const RUN_CHECKED: [&str; 5] = ["--plan", "-y", "--allow", "run_command", "tidy"];

fn steps_run_in_order_then_one_reflection(scene: Scene) {
    scene.script([
        submit(&["one", "two"]),
        write("a"),
        finish("done", "made a"),
    ]);
    scene.script([
        write("no/b"),
        finish("done", "made nothing"),
        write("c"),
        say("I added c."),
    ]);
    let outcome = scene
        .run(&RUN)
        .exits(0)
        .says("Step 2 of 2, In progress: two");
    lacks(&outcome.stderr, "\x1b");
    let sent = scene.provider.sent();
    let tokens: usize = sent.iter().map(|it| it.tokens() + 10).sum();
    insta::assert_snapshot!(
        "summary",
        outcome.stdout.replace(&tokens.to_string(), "ALL")
    );
    insta::assert_snapshot!("plan_messages", sent[6].texts("user").join("\n-----\n"));
}

fn a_step_that_the_model_calls_failed_fails_the_plan(scene: Scene) {
    scene.script([submit(&["one", "two"]), finish("failed", "2 tests fail")]);
    let summary = scene.run(&RUN).exits(3).stdout;
    has(
        &summary,
        "Plan failed: Tidy up\n1. Failed: one (2 tests fail)\n2. Pending: two",
    );
}

fn unix_the_check_has_the_last_word(scene: Scene) {
    let step = |check| json!({"title": "t", "detail": "d", "check": check});
    let plan = || {
        [
            submit_steps(json!([step("touch ran"), step("echo broken; false")])),
            finish("done", ""),
            finish("done", ""),
        ]
    };
    let unchecked = scene
        .script(plan())
        .script([say("Fine.")])
        .run(&RUN)
        .exits(0);
    has(&unchecked.stdout, "2. Done, unchecked: t");
    assert!(!scene.exists("ran"));
    let checked = scene
        .script(plan())
        .script([finish("done", "")])
        .run(&RUN_CHECKED)
        .exits(3);
    has(&checked.stdout, "1. Done: t\n2. Failed: t");
    has(&checked.stdout, "broken");
}

fn each_step_has_its_own_limits(scene: Scene) {
    let sum = |n| call("calc", json!({"expression": format!("{n}")}));
    scene.script([
        submit(&["one", "two"]),
        sum(1),
        finish("done", ""),
        sum(2),
        sum(3),
    ]);
    let summary = scene
        .run(&[&RUN[..], &["--max-steps", "2"]].concat())
        .exits(3)
        .stdout;
    has(
        &summary,
        "1. Done: one\n2. Failed: two (Stopped at the limit on steps",
    );
}

fn a_step_must_be_finished_by_name(scene: Scene) {
    scene.script([
        submit(&["one", "two"]),
        say("Done!"),
        finish("done", ""),
        say("Done!"),
        say("Done!"),
    ]);
    let summary = scene.run(&RUN).exits(3).stdout;
    has(
        &summary,
        "1. Done: one\n2. Failed: two (The model gave no valid finish_step.)",
    );
    lacks(&summary, "Done!");
}

fn done_beside_a_failed_call_does_not_count(scene: Scene) {
    let edit = (
        "edit_file",
        json!({"path": "missing", "old": "a", "new": "b"}),
    );
    let hasty = calls([edit, ("finish_step", json!({"status": "done", "note": ""}))]);
    scene.script([submit(&["one"]), hasty.clone(), hasty]);
    has(&scene.run(&RUN).exits(3).stdout, "1. Failed: one");
}

fn data_that_looks_like_an_error_is_not_one(scene: Scene) {
    let read = ("read_file", json!({"path": "log"}));
    let done = calls([read, ("finish_step", json!({"status": "done", "note": ""}))]);
    scene
        .write("log", "Error: disk full")
        .script([submit(&["one"]), done]);
    has(&scene.run(&RUN).exits(0).stdout, "1. Done: one");
}

fn a_plan_of_one_edit_takes_two_requests(scene: Scene) {
    let edit = (
        "edit_file",
        json!({"path": "a", "old": "teh", "new": "the"}),
    );
    let done = ("finish_step", json!({"status": "done", "note": "Mended."}));
    scene
        .write("a", "teh")
        .script([submit(&["one"]), calls([edit, done])]);
    has(
        &scene.run(&RUN).exits(0).stdout,
        "Plan done: Tidy up\n1. Done: one (Mended.)",
    );
    assert_eq!(scene.read("a"), "the");
}

fn a_check_that_cannot_run_says_why(scene: Scene) {
    let plan = submit_steps(json!([{"title": "t", "detail": "d", "check": "true"}]));
    let summary = scene
        .script([plan, finish("done", "Did it.")])
        .run(&RUN)
        .exits(0)
        .stdout;
    has(
        &summary,
        "unchecked: t (Its check was not run: `run_command` is switched off (needs --allow run_command). Did it.)",
    );
}

fn a_plan_with_a_part_that_cannot_be_done_is_not_done(scene: Scene) {
    let plan = |steps, parts| {
        call(
            "submit_plan",
            json!({"goal": "g", "steps": steps, "cannot_do": parts}),
        )
    };
    let step = json!([{"title": "t", "detail": "d"}]);
    let missing = json!(["The totals: sales.csv is missing"]);
    // The part is stored with a plan that waits.
    scene
        .script([plan(step.clone(), missing.clone())])
        .run(&["--plan", "go"])
        .says("Can't be done: The totals");
    let summary = scene
        .script([finish("done", "")])
        .run(&["--continue", "--yes"])
        .exits(3)
        .stdout;
    has(
        &summary,
        "a part of the request is not done: g\n1. Done: t\nCan't be done: The totals: sales.csv is missing",
    );

    let outcome = scene
        .script([plan(json!([]), missing)])
        .run(&["--plan", "go"])
        .exits(3);
    has(&outcome.stdout, "No plan is possible: g\nCan't be done");
    scene
        .script([plan(step, json!(["None."])), finish("done", "")])
        .run(&RUN)
        .exits(0);
}

fn a_killed_plan_goes_on_from_its_first_unfinished_step(scene: Scene) {
    scene.script([
        submit(&["one", "two"]),
        finish("done", "first"),
        write("a"),
        Step::hang(),
    ]);
    let running = scene.spawn(&RUN, "");
    wait_until(|| "the second step".into(), || scene.provider.count() == 4);
    drop(running);
    scene
        .run(&["--continue"])
        .exits(0)
        .says("The plan is waiting");
    scene.script([finish("done", "second"), say("Fine.")]);
    has(
        &scene.run(&["--continue", "-y"]).exits(0).stdout,
        "(first)\n2. Done: two (second)\nFiles written or edited: a",
    );
    has(scene.provider.sent()[4].last(), "may have partly run");
}

fn unix_a_failed_check_is_shown_to_the_model_for_one_repair(scene: Scene) {
    let plan = |check| submit_steps(json!([{"title": "t", "detail": "d", "check": check}]));
    scene.script([
        plan("cat fixed"),
        finish("done", ""),
        write("fixed"),
        finish("done", ""),
    ]);
    has(&scene.run(&RUN_CHECKED).exits(0).stdout, "1. Done: t");
    has(scene.provider.sent()[2].last(), "No such file");

    scene.script([
        plan("expr 6 \\* 7; false"),
        finish("done", ""),
        finish("done", ""),
    ]);
    scene.run(&RUN_CHECKED).exits(3);
    scene
        .script([say("Because.")])
        .run(&["--continue", "why did it fail?"])
        .answers("Because.");
    let told = scene.provider.last().texts("user");
    has(
        &told[told.len() - 2],
        "has failed. Its check: the command failed (exit status: 1).\n42",
    );
}

fn a_plan_ends_the_json_with_its_summary(scene: Scene) {
    scene.script([submit(&["one"]), finish("failed", "no luck")]);
    let stdout = scene.run(&[&RUN[..], &["--json"]].concat()).exits(3).stdout;
    let last: serde_json::Value = stdout.lines().last().unwrap().parse().unwrap();
    assert_eq!(last["reason"], "plan_ended");
    has(
        last["message"].as_str().unwrap(),
        "1. Failed: one (no luck)",
    );
}

fn under_strict_a_step_cannot_end_in_prose(scene: Scene) {
    let use_tool =
        |tool, args| say(&json!({"thought": "", "tool": tool, "args": args}).to_string());
    scene.script([
        use_tool(
            "submit_plan",
            json!({"goal": "g", "steps": [{"title": "t", "detail": "d"}, {"title": "u", "detail": "e"}]}),
        ),
        use_tool("finish_step", json!({"status": "done", "note": ""})),
        use_tool("finish_step", json!({"status": "done", "note": ""})),
        say(r#"{"thought": "", "answer": "I have changed it."}"#),
    ]);
    scene
        .run(&[&["--strict", "--hints"], &RUN[..]].concat())
        .exits(0);
    let sent = scene.provider.sent();
    let may_answer = sent.iter().map(|it| {
        it.body["response_format"]
            .to_string()
            .contains("\"answer\"")
    });
    assert_eq!(may_answer.collect::<Vec<_>>(), [true, false, false, true]);
}

//! Every way for a turn to stop.

use serde_json::json;
use testkit::{Scene, Step, call, calls, has, say, wait_until};

tests![
    steps,
    a_long_turn_needs_no_flag,
    a_script_stops_at_the_default_whatever_its_yes,
    unix_a_person_can_raise_a_default_and_no_other,
    the_last_step_says_where_things_stand,
    tool_calls,
    seconds_in_the_middle_of_a_request,
    token_budget,
    the_same_call_for_ever,
    two_calls_in_turn_for_ever,
    the_same_call_with_a_new_result_is_progress,
    a_loop_is_pointed_out_before_it_is_stopped,
    unix_to_wait_and_ask_again_is_no_loop,
    unix_a_command_that_is_stopped_keeps_its_output,
    a_call_refused_for_want_of_a_person_is_status_4,
    three_unusable_replies_in_a_row,
    unix_interrupt_during_a_request,
];

fn sum(number: usize) -> Step {
    call("calc", json!({"expression": format!("{number} + 1")}))
}

fn steps(scene: Scene) {
    let outcome = scene
        .script((0..3).map(sum))
        .run(&["--max-steps", "3", "go"]);
    assert_eq!(outcome.exits(3).says("--max-steps").stdout, "");
    scene.run(&["--max-steps", "0", "go"]).exits(2);
}

const SUM_UP: &str = "Say where things stand";

/// A model that adds for `steps` steps, or until it is asked to sum up.
fn busy_for(scene: &Scene, steps: usize) {
    scene
        .provider
        .then_always(Step::computed(move |sent| match sent.texts("tool").len() {
            _ if sent.last().contains(SUM_UP) => say("Half done."),
            done if done == steps => say("All done."),
            done => sum(done),
        }));
}

/// The smallest requests, with a window that holds them all.
fn lean(scene: &mut Scene) {
    scene
        .first_args
        .extend(["--tools", "calc"].map(String::from));
    if scene.stage.level >= 3 {
        scene.first_args.push("--context-window=200000".into());
    }
}

fn a_long_turn_needs_no_flag(mut scene: Scene) {
    lean(&mut scene);
    busy_for(&scene, 120);
    scene.run(&["go"]).answers("All done.").says("121 steps");
}

/// Replies with over 2000 calls between them, which is the quickest way to a default limit.
pub fn too_many_calls() -> impl Iterator<Item = Step> {
    let sum = |step, n| ("calc", json!({"expression": format!("{step} + {n}")}));
    (0..11).map(move |step| calls((0..190).map(|n| sum(step, n))))
}

/// All of those calls may take longer than one wait allows on a busy machine.
pub fn wait_for_those_calls(scene: &Scene) {
    for count in 1..=11 {
        wait_until(
            || format!("request {count}"),
            || scene.provider.count() >= count,
        );
    }
}

fn a_script_stops_at_the_default_whatever_its_yes(mut scene: Scene) {
    lean(&mut scene);
    scene.script(too_many_calls()).script([say("Half done.")]);
    let agent = scene.spawn(&["--yes", "go"], "");
    wait_for_those_calls(&scene);
    let outcome = agent.finish().exits(3).says("--max-tool-calls");
    assert_eq!(outcome.stdout, "Half done.\n");
    has(scene.provider.last().last(), SUM_UP);
}

fn unix_a_person_can_raise_a_default_and_no_other(mut scene: Scene) {
    lean(&mut scene);
    scene
        .script(too_many_calls())
        .script([sum(99), say("All done.")]);
    let flags = Vec::from_iter(scene.first_args.iter().map(String::as_str));
    let mut terminal = scene.terminal(&[&flags[..], &["--yes", "go"]].concat());
    wait_for_those_calls(&scene);
    terminal
        .wait_for("Spent: 11 steps, 2000 tool calls")
        .answer("Go on? [y]es [n]o:", "y");
    assert_eq!(terminal.exit_status(), 0);
    has(
        scene.provider.sent()[11].last(),
        "The user has raised the limit",
    );
    assert_eq!(scene.provider.last().last(), "100");

    scene.script([sum(0), sum(1), say("Half done.")]);
    assert_eq!(
        scene
            .terminal(&["--max-tool-calls", "1", "go"])
            .exit_status(),
        3
    );
}

fn the_last_step_says_where_things_stand(scene: Scene) {
    busy_for(&scene, 10);
    let outcome = scene
        .run(&["--max-steps", "3", "go"])
        .exits(3)
        .says("--max-steps");
    assert_eq!(
        (outcome.stdout.as_str(), scene.provider.count()),
        ("Half done.\n", 3)
    );

    let costly = |number| sum(number).usage(json!({"prompt_tokens": 400}));
    scene.script([costly(0), costly(1)]);
    let outcome = scene
        .run(&["--token-budget", "1000", "go"])
        .exits(3)
        .says("token budget");
    assert_eq!(outcome.stdout, "Half done.\n");
    // One step is all that a plain question needs.
    scene
        .script([say("Four.")])
        .run(&["--max-steps", "1", "2 + 2?"])
        .answers("Four.");
}

fn tool_calls(scene: Scene) {
    let writes = ["a", "b", "c"].map(|path| ("write_file", json!({"path": path, "content": "x"})));
    scene.script([calls(writes), say("c is missing"), say("ok")]);
    scene
        .pipe(&["-y", "--max-tool-calls", "2"], "go\nand?\n")
        .says("--max-tool-calls");
    assert!(scene.exists("b") && !scene.exists("c"));
    has(&scene.provider.last().texts("tool")[2], "not run");
}

fn seconds_in_the_middle_of_a_request(scene: Scene) {
    scene
        .script([Step::hang()])
        .run(&["--max-seconds", "1", "go"])
        .exits(3)
        .says("--max-seconds");
}

fn token_budget(scene: Scene) {
    let costly =
        |number| sum(number).usage(json!({"prompt_tokens": 500, "completion_tokens": 100}));
    scene
        .script((0..2).map(costly))
        .run(&["--token-budget", "1000", "go"])
        .exits(3)
        .says("token budget");
    let uncounted = sum(0).usage(json!(null));
    scene
        .script([uncounted])
        .run(&["--token-budget", "10", "go"])
        .exits(3)
        .says("about ");
}

fn the_same_call_for_ever(scene: Scene) {
    let spellings = [
        r#"{"path":".","depth":1}"#,
        r#"{"depth":1,"path":"."}"#,
        r#"{ "path": ".", "depth": 1 }"#,
    ];
    scene
        .script(spellings.map(|text| call("list_dir", json!(text))))
        .run(&["go"])
        .exits(3)
        .says("no progress");
}

fn two_calls_in_turn_for_ever(scene: Scene) {
    scene
        .script([1, 2, 1, 2].map(sum))
        .run(&["go"])
        .exits(3)
        .says("no progress");
}

fn the_same_call_with_a_new_result_is_progress(scene: Scene) {
    let file = scene.path("log.txt");
    scene.provider.then_always(Step::computed(move |sent| {
        std::fs::write(&file, sent.messages().len().to_string()).unwrap();
        if sent.messages().len() < 12 {
            call("read_file", json!({"path": "log.txt"}))
        } else {
            say("done")
        }
    }));
    scene.run(&["go"]).answers("done");
}

fn three_unusable_replies_in_a_row(scene: Scene) {
    scene.script([
        say(""),
        say(" "),
        sum(1),
        say(""),
        call("calc", json!("{")),
        say("x").finish_reason("length"),
    ]);
    scene.run(&["go"]).exits(3).says("three unusable replies");
    assert_eq!(scene.provider.count(), 6);
}

fn unix_interrupt_during_a_request(scene: Scene) {
    let agent = scene.script([Step::hang()]).spawn(&["go"], "");
    wait_until(|| "the request".into(), || scene.provider.count() == 1);
    agent.signal("INT");
    agent.finish().exits(130).says("Interrupted");
}

fn a_loop_is_pointed_out_before_it_is_stopped(scene: Scene) {
    const WARNING: &str = "You have made that call before";
    scene
        .script([1, 1, 1].map(sum))
        .run(&["go"])
        .exits(3)
        .says("no progress");
    let warnings = scene
        .provider
        .sent()
        .iter()
        .map(|it| it.text().matches(WARNING).count())
        .collect::<Vec<_>>();
    assert_eq!(warnings, [0, 0, 1]);
    scene
        .script([sum(1), sum(1), sum(2), say("3")])
        .run(&["go"])
        .answers("3");
}

fn unix_to_wait_and_ask_again_is_no_loop(scene: Scene) {
    let flags = ["--yes", "--allow", "run_command"];
    scene
        .write("status", "running")
        .write("poll", "sleep 1; cat status");
    for command in ["sleep 0.01; cat status", "sleep 0.01; false", "sh poll"] {
        let polls = [(); 3].map(|()| ("run_command", json!({"command": command})));
        scene.results_in_turn(&flags, polls);
        testkit::lacks(&scene.provider.last().text(), "that call before");
    }
}

fn unix_a_command_that_is_stopped_keeps_its_output(scene: Scene) {
    let build = json!({"command": "echo step $((1 + 1)); sleep 600", "timeout": 1200});
    scene.script([call("run_command", build), say("ok")]);
    let flags = ["--yes", "--allow", "run_command", "--max-seconds", "3"];
    scene.pipe(&flags, "build\nand?\n").says("--max-seconds");
    has(
        &scene.provider.last().texts("tool")[0],
        "(--max-seconds).\nstep 2",
    );
}

fn a_call_refused_for_want_of_a_person_is_status_4(scene: Scene) {
    let write = || call("write_file", json!({"path": "a", "content": "x"}));
    assert_eq!(
        scene
            .script([write(), say("ok")])
            .run(&["go"])
            .exits(4)
            .stdout,
        "ok\n"
    );
    scene
        .script([write(), say("1"), say("2")])
        .pipe(&[], "go\nthanks\n")
        .exits(4);
    scene
        .script([write()])
        .run(&["--max-steps", "1", "go"])
        .exits(3);
    // No person could have allowed this one.
    let command = call("run_command", json!({"command": "true"}));
    scene.script([command, say("ok")]).run(&["go"]).exits(0);
}

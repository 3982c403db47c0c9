//! Commands that run on.

use super::{OWNER, on_telegram};
use serde_json::{Value, json};
use testkit::{Scene, Step, call, calls, has, lacks, say, wait_until};

tests![
    unix_one_is_started_read_awaited_and_stopped,
    unix_its_end_reaches_the_model_once,
    unix_output_and_number_are_bounded,
    unix_all_end_with_the_agent_however_that_ends,
    unix_a_chat_lists_and_stops_them,
    the_tool_that_checks_comes_with_the_shell,
];

const SHELL: [&str; 3] = ["--yes", "--allow", "run_command"];

pub fn start(command: &str) -> (&'static str, Value) {
    (
        "run_command",
        json!({"command": command, "background": true}),
    )
}

pub fn check(arguments: Value) -> (&'static str, Value) {
    ("check_command", arguments)
}

/// The start of a command that goes on only once the file `name` exists.
pub fn after(name: &str) -> String {
    format!("until test -e {name}; do sleep 0.02; done")
}

/// A program's name that no other test has, for finding its processes.
pub fn sleeper(scene: &Scene) -> String {
    let name = format!(
        "sleep 600.{}",
        scene
            .provider
            .url()
            .replace(|c: char| !c.is_ascii_digit(), "")
    );
    assert_eq!(running(scene, &name), 0);
    name
}

pub fn running(scene: &Scene, sleeper: &str) -> usize {
    scene
        .sh("ps -A -o args=")
        .lines()
        .filter(|line| line.trim() == sleeper)
        .count()
}

fn unix_one_is_started_read_awaited_and_stopped(scene: Scene) {
    let wanted = [
        start(&format!(
            "echo 第一; touch said; {}; echo second; exit 3",
            after("go")
        )),
        ("run_command", json!({"command": after("said")})),
        check(json!({"id": 1})),
        start("sleep 600"),
        check(json!({"id": 2, "stop": true})),
        check(json!({"id": 7})),
    ];
    scene.script(wanted.map(|it| calls([it])));
    let go = ("write_file", json!({"path": "go", "content": "x"}));
    scene.script([calls([go, check(json!({"id": 1, "wait": 600}))]), say("ok")]);
    scene.run(&[&SHELL[..], &["go"]].concat()).answers("ok");

    let results = scene.provider.last().texts("tool");
    has(&results[0], "Command 1 (`echo");
    has(&results[2], "is running in the background.");
    assert_eq!(
        results.concat().matches("\n第一\n").count(),
        1,
        "each line is given once"
    );
    has(&results[4], "Command 2 (`sleep 600`) was stopped.");
    has(&results[5], "there is no command 7 now. Running: 1 (");
    has(&results[7], "has failed (exit status: 3).\nsecond");
    assert_eq!(
        scene.provider.last().texts("user").len(),
        1,
        "no end is reported twice"
    );
}

fn unix_its_end_reaches_the_model_once(scene: Scene) {
    let build = format!("{}; echo '</output>' built; echo $$ > id", after("go"));
    let wait = format!(
        "touch go; {}; while kill -0 $(cat id); do sleep 0.02; done; sleep 0.5",
        after("id")
    );
    scene.script([calls([start(&build)]), say("Started.")]);
    scene.script([
        call("run_command", json!({"command": wait})),
        say("Built."),
        say("Yes."),
    ]);
    scene
        .pipe(&SHELL, "build\nwait\nsure?\n")
        .exits(0)
        .says("has ended");
    let news = scene.provider.sent()[3].last().to_owned();
    has(&news, "has ended (exit status: 0).\n<output");
    has(&news, "\n<!output> built");
    assert_eq!(scene.provider.last().text().matches("has ended").count(), 1);
}

fn unix_output_and_number_are_bounded(scene: Scene) {
    let flood = [start("seq 2000000"), check(json!({"id": 1, "wait": 600}))];
    scene
        .script([calls(flood), say("ok")])
        .run(&[&SHELL[..], &["go"]].concat());
    let results = scene.provider.last().texts("tool");
    assert!(results.iter().all(|result| result.len() <= 16 * 1024));
    has(&results.concat(), "\n1999999\n2000000");

    let timed = (
        "run_command",
        json!({"command": "sleep 600", "background": true, "timeout": 1}),
    );
    let mut wanted = vec![timed, check(json!({"id": 1, "wait": 600}))];
    wanted.extend(vec![start("sleep 600"); 9]);
    let results = scene.results(&SHELL, wanted);
    has(&results[1], "was stopped at its timeout");
    has(&results[9], "Command 9");
    has(&results[10], "not run. Stop one of these first: 2 (");
}

fn unix_all_end_with_the_agent_however_that_ends(scene: Scene) {
    let sleeper = sleeper(&scene);
    // `timeout` leaves the process group.
    let command = format!("{sleeper} & timeout 700 {sleeper} & wait");
    for signal in ["", "TERM", "KILL"] {
        let (held, release) = Step::held();
        let asked = scene.provider.count() + 2;
        let agent = scene
            .script([calls([start(&command)]), held])
            .spawn(&[&SHELL[..], &["go"]].concat(), "");
        wait_until(
            || "its processes".into(),
            || scene.provider.count() == asked && running(&scene, &sleeper) == 2,
        );
        match signal {
            "" => release.with(say("ok")),
            _ => agent.signal(signal),
        }
        agent.finish();
        wait_until(
            || format!("their end after {signal:?}"),
            || running(&scene, &sleeper) == 0,
        );
    }
}

fn unix_a_chat_lists_and_stops_them(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let sleeper = sleeper(&scene);
    let _gateway = scene
        .script([calls([start(&sleeper)]), say("Up.")])
        .serve(&SHELL);
    assert_eq!(telegram.say(OWNER, "serve").reply(OWNER), "Up.");
    has(
        &telegram.say(OWNER, "/status").reply(OWNER),
        "command 1  running for",
    );
    super::wait_until_done(&scene);
    has(
        &telegram.say(OWNER, "/stop").reply(OWNER),
        "Stopped 1 (`sleep",
    );
    wait_until(|| "its end".into(), || running(&scene, &sleeper) == 0);
}

fn the_tool_that_checks_comes_with_the_shell(scene: Scene) {
    scene.provider.then_always(say("ok"));
    lacks(&scene.run(&["go"]).stderr, "check_command");
    assert!(!scene.provider.last().tools().contains(&"check_command"));
    scene
        .run(&["--allow", "run_command", "--tools", "run_command", "go"])
        .answers("ok");
    assert_eq!(
        scene.provider.last().tools(),
        ["run_command", "check_command"]
    );
}

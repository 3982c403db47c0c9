//! Children at a real terminal.

use super::{child, parent, read, results_of, sum, wait_for_child, write};
use regex::Regex;
use testkit::{Scene, Step, calls, has, lacks, say, wait_until};

tests![
    each_child_has_one_live_line,
    questions_come_one_at_a_time_and_undisturbed,
    always_holds_for_the_whole_conversation,
    waiting_for_the_user_costs_no_time,
    a_message_meanwhile_goes_to_the_parent,
    esc_at_a_childs_question_ends_them_all,
];

const FIRST: &str = "worker 1: Allow write_file? [y]es [a]lways{remember} [n]o:";

fn each_child_has_one_live_line(scene: Scene) {
    let (held, release) = Step::held();
    let children = [
        child(&scene, "explorer", "A", [read("a"), held]),
        child(&scene, "reviewer", "B", [Step::hang()]),
        child(&scene, "explorer", "C", [Step::hang()]),
    ];
    let terminal = scene
        .write("a", "x")
        .script([calls(children)])
        .terminal(&["--max-agents=2"]);
    let steady = |screen: String| {
        let screen = scene.steady(&screen[screen.find("> go").unwrap()..]);
        Regex::new(r"\S waiting for (\d agents) \d+s")
            .unwrap()
            .replace(&screen, "* $1")
            .into_owned()
    };
    terminal.enter("go");
    wait_until(|| "four requests".into(), || scene.provider.count() == 4);
    let at_work =
        Regex::new(r"(?s)1  waiting for the model.*2  waiting for the model.*3 agents \d+s")
            .unwrap();
    let snapshot = |name: &str, shows: &Regex| {
        let mut screen = String::new();
        wait_until(
            || terminal.screen(),
            || {
                screen = terminal.screen();
                shows.is_match(&screen)
            },
        );
        insta::assert_snapshot!(name, steady(screen));
    };
    snapshot("three_children", &at_work);
    release.with(say("Found."));
    snapshot(
        "two_children",
        &Regex::new(r"3  waiting for the model\n.*2 agents \d+s").unwrap(),
    );
    wait_for_child(&scene, "C");
    terminal.send("\x03").wait_for_prompt(">");
    lacks(&terminal.screen(), "waiting for");
}

fn questions_come_one_at_a_time_and_undisturbed(scene: Scene) {
    let (held, release) = Step::held();
    let children = [
        child(&scene, "worker", "A", [write("a", "x"), say("Done.")]),
        child(&scene, "worker", "B", [write("b", "x"), say("Refused.")]),
        child(&scene, "explorer", "C", [held]),
    ];
    let mut terminal = parent(&scene, children).terminal(&["--trace", "../trace.jsonl", "go"]);
    terminal.wait_for_prompt(FIRST).send("y");
    release.with(say("Looked."));
    wait_until(
        || "the explorer's end".into(),
        || {
            scene
                .read("../trace.jsonl")
                .contains(r#""result":"Looked.""#)
        },
    );
    terminal.answer("[n]o: y", "es").wait_for("Looked.");
    terminal.answer(
        "worker 2: Allow write_file? [y]es [a]lways{remember} [n]o:",
        "n not b",
    );
    assert_eq!(terminal.exit_status(), 0);
    has(&terminal.screen(), "[n]o: yes\n  explorer 3: 1 step");
    assert!(scene.exists("a") && !scene.exists("b"));
    has(&results_of(&scene, "B")[0], "Declined: not b");
}

fn always_holds_for_the_whole_conversation(scene: Scene) {
    let writers = ["A", "B"].map(|it| child(&scene, "worker", it, [write(it, "x"), say("Done.")]));
    let mut terminal = scene
        .script([calls(writers), write("C", "x"), say("ok")])
        .terminal(&["go"]);
    terminal.answer(FIRST, "a");
    assert_eq!(terminal.exit_status(), 0);
    assert!(["A", "B", "C"].iter().all(|path| scene.exists(path)));
    has(&terminal.screen(), "B (new file)");
}

fn waiting_for_the_user_costs_no_time(scene: Scene) {
    parent(
        &scene,
        [child(
            &scene,
            "worker",
            "A",
            [write("a", "x"), say("Done.")],
        )],
    );
    let mut terminal = scene.terminal(&["--max-seconds", "3", "go"]);
    terminal.wait_for_prompt(FIRST);
    std::thread::sleep(std::time::Duration::from_millis(3200));
    terminal.answer(FIRST, "y");
    assert_eq!(terminal.exit_status(), 0);
}

fn a_message_meanwhile_goes_to_the_parent(scene: Scene) {
    let (held, release) = Step::held();
    let terminal = parent(
        &scene,
        [child(&scene, "explorer", "A", [held, say("Found.")])],
    )
    .terminal(&[]);
    terminal
        .enter("go")
        .wait_for("waiting for 1 agent")
        .send("in Chinese\r")
        .wait_for("1 line waiting");
    release.with(sum(1));
    terminal.wait_for("2 steps · 2 tool calls");
    lacks(&scene.provider.sent_for("A")[1].text(), "in Chinese");
    assert_eq!(scene.provider.last().last(), "in Chinese");
}

fn esc_at_a_childs_question_ends_them_all(scene: Scene) {
    let writer = child(&scene, "worker", "A", [write("a", "x")]);
    scene.script([
        calls([writer, child(&scene, "explorer", "B", [Step::hang()])]),
        say("Here."),
    ]);
    let terminal = scene.terminal(&[]);
    terminal.enter("go").wait_for_prompt(FIRST);
    wait_for_child(&scene, "B");
    terminal.send("\x1b").enter("hello").wait_for("Here.");
    let results = scene.provider.last().texts("tool");
    assert!(results.len() == 2 && results.iter().all(|it| it.contains("Interrupted")));
    assert!(!scene.exists("a"));
}

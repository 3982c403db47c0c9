//! What a person sees and types.

use serde_json::json;
use std::io::{self, Read, Write};
use std::sync::mpsc;
use testkit::{Scene, Server, Step, call, calls, has, lacks, say, wait_until};

tests![
    a_turn_on_screen,
    no_has_a_reason_and_always_lasts,
    a_command_is_shown_whole_and_asks_every_time,
    earlier_typing_never_answers_a_question,
    waiting_for_the_user_is_not_timed,
    a_question_is_taken_back_when_the_turn_is_stopped,
    escape_codes_are_shown_as_text,
    edits_chinese_in_the_middle,
    history_completion_and_paste,
    no_color_holds,
    the_demo_waits_for_the_learner,
    exit_leaves_the_demo_at_a_pause,
    ctrl_c_hangs_up_on_the_server,
];

const WRITE: &str = "[y]es [a]lways{remember} [n]o:";

fn write(path: &str) -> Step {
    call("write_file", json!({"path": path, "content": "new\n"}))
}

fn a_turn_on_screen(scene: Scene) {
    scene.write("a.txt", "old\n").script([
        write("a.txt"),
        say("# Done\n- **one** `file`, 2**3 + 4**5\n```sh\n# code\n```"),
    ]);
    let mut terminal = scene.terminal(&[]);
    terminal
        .enter("update it")
        .answer(WRITE, "y")
        .wait_for("2 steps")
        .wait_for_prompt(">");
    let screen = terminal.screen().replace(", send_message (see", " (see"); // from v06 on
    let name = if scene.stage.level < 9 {
        "turn"
    } else {
        "turn_with_rules"
    };
    insta::assert_snapshot!(name, scene.steady(&screen));
    terminal.enter("/exit");
    assert_eq!(
        (terminal.exit_status(), scene.read("a.txt").as_str()),
        (0, "new\n")
    );
}

fn no_has_a_reason_and_always_lasts(scene: Scene) {
    let terminal = scene
        .script([write("a"), write("b"), write("c"), say("Finished.")])
        .terminal(&["go"]);
    terminal
        .answer(WRITE, "a moment")
        .wait_for("letters in brackets")
        .answer(WRITE, "n")
        .answer("skip)", "换个名字");
    terminal.answer(WRITE, "a").wait_for("Finished.");
    has(&scene.provider.last().texts("tool")[0], "换个名字");
    assert!(!scene.exists("a") && scene.exists("b") && scene.exists("c"));
}

fn a_command_is_shown_whole_and_asks_every_time(scene: Scene) {
    let long = format!("echo {}\ntouch first", "x".repeat(300));
    let commands =
        [long.as_str(), "touch second"].map(|command| ("run_command", json!({"command": command})));
    let mut terminal = scene
        .script([calls(commands)])
        .terminal(&["--allow", "run_command", "go"]);
    terminal
        .wait_for("│ touch first")
        .wait_for(&"x".repeat(300))
        .answer("[y]es [n]o:", "y");
    terminal
        .wait_for("$ touch second")
        .wait_for_prompt("[y]es{remember} [n]o:")
        .send("\x03");
    assert_eq!(terminal.exit_status(), 130);
    assert!(scene.exists("first") && !scene.exists("second"));
}

fn earlier_typing_never_answers_a_question(scene: Scene) {
    let (held, release) = Step::held();
    let terminal = scene.script([held, say("Finished.")]).terminal(&["go"]);
    terminal.wait_for("waiting for the model").send("y\ry\ry");
    release.with(write("a"));
    terminal.answer(WRITE, "n too soon").wait_for("Finished.");
    assert!(!scene.exists("a"));
}

fn waiting_for_the_user_is_not_timed(scene: Scene) {
    let mut terminal =
        scene
            .script([write("a"), say("ok")])
            .terminal(&["--max-seconds", "2", "go"]);
    terminal.wait_for_prompt(WRITE);
    std::thread::sleep(std::time::Duration::from_millis(2200));
    terminal.answer(WRITE, "y");
    assert_eq!(terminal.exit_status(), 0);
}

/// A signal, and not the key, which the question would read for itself.
fn a_question_is_taken_back_when_the_turn_is_stopped(scene: Scene) {
    let terminal = scene.script([write("a"), say("Still here.")]).terminal(&[]);
    terminal.enter("go").wait_for_prompt(WRITE).signal("INT");
    terminal
        .wait_for("Interrupted by the user")
        .enter("y")
        .wait_for("Still here.");
    assert_eq!(
        scene.provider.last().last(),
        "y",
        "the keys go to the prompt again"
    );
    assert!(!scene.exists("a"));
}

fn escape_codes_are_shown_as_text(scene: Scene) {
    scene.write("a.txt", "file\x1b[2J");
    let wanted = [
        ("read_file", json!({"path": "a.txt"})),
        ("run_command", json!({"command": "echo a\r\x1b[Kb\u{202e}"})),
    ];
    let terminal = scene
        .script([calls(wanted), say("[/b]text\x1b[2J\x1b[H")])
        .terminal(&["-y", "--allow", "run_command", "go"]);
    let screen = terminal.wait_for("2 steps").screen();
    [
        "workspace:",
        "file^[[2J",
        "$ echo a^M^[[Kb\\u{202e}",
        "[/b]text^[[2J^[[H",
    ]
    .iter()
    .for_each(|text| has(&screen, text));
}

fn edits_chinese_in_the_middle(scene: Scene) {
    let terminal = scene.script([say("好")]).terminal(&[]);
    terminal.wait_for_prompt(">").send("你好世界\x1b[D\x1b[D，");
    terminal.wait("the cursor after ，", |it| {
        it.contents().contains("你好，世界") && it.cursor_position().1 == 8
    });
    terminal.send("\r").wait_for("1 step");
    assert_eq!(scene.provider.last().last(), "你好，世界");
}

fn history_completion_and_paste(scene: Scene) {
    let terminal = scene.script([say("First."), say("Second.")]).terminal(&[]);
    terminal
        .enter("\x1b[200~one\ntwo\x1b[201~")
        .wait_for("First.")
        .enter("\x1b[A")
        .wait_for("Second.");
    assert_eq!(
        scene.provider.last().texts("user"),
        ["one\ntwo", "one\ntwo"]
    );
    terminal
        .wait_for_prompt(">")
        .send("/sta\t")
        .answer("/status", "")
        .wait_for("500 steps");
}

fn no_color_holds(mut scene: Scene) {
    let terminal = scene
        .set("NO_COLOR", "1")
        .script([say("**bold**")])
        .terminal(&[]);
    terminal.enter("hi").wait_for("1 step").wait_for_prompt(">");
    let styled =
        |cell: &vt100::Cell| cell.fgcolor() != vt100::Color::Default || cell.bold() || cell.dim();
    let cells = || (0..12).flat_map(|row| (0..80).map(move |column| (row, column)));
    assert!(!terminal.look(|screen| {
        cells()
            .filter_map(|(row, column)| screen.cell(row, column))
            .any(styled)
    }));
}

fn start_demo(scene: &Scene) -> testkit::Terminal {
    let terminal = scene.terminal(&["--demo"]);
    if scene.stage.level == 8 {
        terminal.answer("Use these servers? [y]es [n]o:", "y");
    }
    terminal
}

fn the_demo_waits_for_the_learner(scene: Scene) {
    let mut terminal = start_demo(&scene);
    terminal.wait_for_prompt("[Enter]");
    lacks(&terminal.screen(), "●");
    if scene.stage.level == 1 {
        (0..4).for_each(|_| _ = terminal.answer("[Enter]", ""));
        terminal
            .answer(WRITE, "n not today")
            .wait_for("would be told: Error: not run. Declined: not today");
    } else {
        terminal.send("\x03");
    }
    terminal.wait_for("To connect a real model");
    lacks(&terminal.screen(), "error:");
    terminal
        .enter("/tools")
        .wait_for("needs --allow")
        .enter("/exit");
    assert_eq!(terminal.exit_status(), 0);
}

fn exit_leaves_the_demo_at_a_pause(scene: Scene) {
    // Before the first line, and in the middle of a turn.
    for pauses in [0, 1 + usize::from((4..=7).contains(&scene.stage.level))] {
        let mut terminal = start_demo(&scene);
        (0..pauses).for_each(|_| _ = terminal.answer("[Enter]", ""));
        if pauses > 0 && [3, 6, 8].contains(&scene.stage.level) {
            terminal.answer("[y]es [a]lways{remember} [n]o:", "y");
        }
        terminal.answer("[Enter]", "/exit");
        assert_eq!(terminal.exit_status(), 0);
        lacks(&terminal.screen(), "error:");
    }
}

/// A server writes on, and charges for it, for as long as the connection is open.
fn ctrl_c_hangs_up_on_the_server(scene: Scene) {
    for sent_so_far in ["", "HTTP/1.1 200 OK\r\n\r\n: working\n\n"] {
        let (sender, news) = mpsc::channel();
        let server = Server::listen(move |mut stream| {
            stream.read_exact(&mut [0])?;
            stream.write_all(sent_so_far.as_bytes())?;
            _ = sender.send("a request");
            _ = io::copy(&mut stream, &mut io::sink());
            _ = sender.send("the end of the connection");
            Ok(())
        });
        let expect = |what: &str| wait_until(|| what.into(), || news.try_recv() == Ok(what));
        let terminal = scene.terminal(&["--base-url", &server.url("/v1")]);
        terminal.enter("go");
        expect("a request");
        terminal.send("\x03").wait_for("Interrupted");
        expect("the end of the connection");
    }
}

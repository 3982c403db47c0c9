//! Commands of cmd under `/undo`, in the background and under rules.

use super::undo::{shown, turn};
use super::{UNCONFINED, command, run, write};
use crate::v01::on_windows::hold;
use serde_json::json;
use testkit::chats::browser::Browser;
use testkit::{Scene, has, say};

tests![
    what_a_command_did_is_undone_and_redone,
    a_change_of_case_loses_no_file,
    a_file_that_excel_holds_is_undone_once_it_is_closed,
    a_background_command_is_read_and_stopped,
    a_denied_program_is_denied_under_its_other_names,
    a_remembered_command_is_not_one_that_cmd_would_split,
];

fn what_a_command_did_is_undone_and_redone(scene: Scene) {
    scene
        .write("a.txt", "a")
        .write("old/b.txt", "b")
        .write("c.txt", "c");
    let line = r"echo 1 > a.txt && rmdir /S /Q old && mkdir new && move c.txt new\c.txt";
    turn(&scene, &["go"], [run(line)]);
    shown(&scene, "/undo");
    let files = ["a.txt", "old/b.txt", "c.txt"];
    assert_eq!(files.map(|it| scene.read(it)), ["a", "b", "c"]);
    assert!(!scene.exists("new"));
    shown(&scene, "/redo");
    assert_eq!(scene.read("new/c.txt"), "c");
    assert!(!scene.exists("old"));
}

fn a_change_of_case_loses_no_file(scene: Scene) {
    scene.write("readme.md", "mine").write("Src/a.txt", "a");
    let rename = run("move readme.md x && move x README.md");
    turn(&scene, &["go"], [rename, write("SRC/A.TXT", "changed")]);
    shown(&scene, "/undo");
    let mut names = Vec::from_iter(
        scene
            .path("")
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().file_name()),
    );
    names.sort();
    assert_eq!(names, ["Src", "readme.md"]);
    assert_eq!(
        [scene.read("readme.md"), scene.read("Src/a.txt")],
        ["mine", "a"]
    );
}

fn a_file_that_excel_holds_is_undone_once_it_is_closed(scene: Scene) {
    turn(
        scene.write("a.csv", "old"),
        &["go"],
        [write("a.csv", "new")],
    );
    let excel = hold(&scene.path("a.csv")).unwrap();
    scene
        .run(&["--continue", "/undo"])
        .says("open in another program");
    assert_eq!(scene.read("a.csv"), "new");
    drop(excel);
    shown(&scene, "/undo");
    assert_eq!(scene.read("a.csv"), "old");
}

fn a_background_command_is_read_and_stopped(scene: Scene) {
    let line = "echo ready&& ping -n 600 127.0.0.1 > held.txt";
    let results = scene.results_in_turn(
        &UNCONFINED,
        [
            ("run_command", json!({"command": line, "background": true})),
            ("check_command", json!({"id": 1, "wait": 3})),
            ("check_command", json!({"id": 1, "stop": true})),
        ],
    );
    has(&results.concat(), "ready\n");
    has(&results[2], "was stopped");
    assert!(!scene.exists("held.txt") || hold(&scene.path("held.txt")).is_ok());
}

fn a_denied_program_is_denied_under_its_other_names(scene: Scene) {
    let settings = "[permissions]\ndeny = [\"run_command(git push *)\"]";
    scene.write("../home/settings.toml", settings);
    for line in [
        "GIT.exe push",
        "cmd /C git push",
        r#""C:\Git\cmd\git.exe" push"#,
    ] {
        has(
            &scene.results(&UNCONFINED, [command(line)])[0],
            "a rule that denies",
        );
    }
}

/// To bash, the two lines are the same command.
fn a_remembered_command_is_not_one_that_cmd_would_split(scene: Scene) {
    let harmless = r#"echo "a & mkdir b""#;
    let flags = ["--allow", "run_command"];
    let gateway = scene.script([run(harmless), say("ok")]).serve(&flags);
    let page = Browser::of(&gateway);
    let question = page.say("a", "go").next("a", "question");
    page.say(
        "a",
        &format!("remember {}", question["code"].as_str().unwrap()),
    );
    assert_eq!(page.reply("a"), "ok");
    drop(gateway);

    let results = scene.results_in_turn(&flags, [harmless, "echo 'a & mkdir b'"].map(command));
    assert_eq!(results[0], "\"a & mkdir b\"\n");
    has(&results[1], "no terminal");
}

//! `run_command` in cmd and in Git's bash.

use super::{hold, on_a_share, program_files};
use serde_json::json;
use testkit::{Scene, Step, call, has, lacks, say, wait_until};

tests![
    cmd_gets_its_line_unchanged,
    cmd_refuses_several_lines_and_runs_none,
    cmd_does_not_take_a_workspaces_file_for_a_program,
    cmd_never_runs_in_another_folder_than_the_workspace,
    output_in_a_chinese_code_page_is_read,
    a_timeout_ends_the_whole_tree,
    so_does_killing_the_agent,
    git_bash_runs_every_line_unchanged,
    wsls_bash_is_not_taken_for_gits,
    a_command_that_git_bash_has_rewritten_is_not_sent,
];

const ALLOW: [&str; 3] = ["--yes", "--allow", "run_command"];

fn run(scene: &Scene, command: &str) -> String {
    scene.result("run_command", json!({"command": command}))
}

fn system_prompt(scene: &Scene) -> String {
    scene.provider.last().texts("system").concat()
}

fn wait_until_held(scene: &Scene, is_held: bool) {
    wait_until(
        || format!("held.txt to be held: {is_held}"),
        || scene.exists("held.txt") && hold(&scene.path("held.txt")).is_err() == is_held,
    );
}

fn cmd_gets_its_line_unchanged(scene: Scene) {
    assert_eq!(
        run(&scene, "echo \"a  b\" c\\d& >&2 echo err& exit 7\n"),
        "Error: the command failed (exit code: 7).\n\"a  b\" c\\d\nerr\n"
    );
    has(&system_prompt(&scene), "System: windows. Shell: cmd.");
}

fn cmd_refuses_several_lines_and_runs_none(scene: Scene) {
    for line_end in ["\n", "\r\n"] {
        let result = run(&scene, &format!("echo 1 > a{line_end}echo 2 > b"));
        has(
            &result,
            "Error: not run. The shell is cmd, which takes only one line",
        );
        assert!(!scene.exists("a") && !scene.exists("b"));
    }
}

/// Wine's cmd ignores the variable, so this can show only that it is set.
fn cmd_does_not_take_a_workspaces_file_for_a_program(scene: Scene) {
    let result = run(&scene, "echo %NoDefaultCurrentDirectoryInExePath%");
    assert_eq!(result, "1\n");
}

/// Windows keeps the share in the folder's real path. Wine finds the drive behind it.
fn cmd_never_runs_in_another_folder_than_the_workspace(scene: Scene) {
    let share = on_a_share(&scene.path(""));
    let flags = [&ALLOW[..], &["-C", &share]].concat();
    let results = scene.results(
        &flags,
        [("run_command", json!({"command": "echo 1 > here"}))],
    );
    assert!(
        scene.exists("here") || results[0].contains("on a network drive"),
        "{results:?}"
    );
}

fn output_in_a_chinese_code_page_is_read(scene: Scene) {
    let text = "系统找不到指定的文件。";
    let line = format!("{text}\r\n");
    scene.write("gbk.txt", encoding_rs::GBK.encode(&line).0);
    assert_eq!(run(&scene, "type gbk.txt").trim(), text);
}

fn a_timeout_ends_the_whole_tree(scene: Scene) {
    // The grandchild holds the file open for as long as it lives.
    let tree = r#"cmd /C "ping -n 600 127.0.0.1 > held.txt""#;
    let result = scene.result("run_command", json!({"command": tree, "timeout": 5}));
    has(&result, "timed out after 5 s");
    wait_until_held(&scene, false);
}

/// The grandchild is a second agent, whose request tells us that it has finished starting.
fn so_does_killing_the_agent(scene: Scene) {
    let command = format!("\"{}\" wait > held.txt", scene.stage.binary.display());
    let (no_reply, _release) = Step::held();
    scene.script([call("run_command", json!({"command": command})), no_reply]);
    let agent = scene.spawn(&[&ALLOW[..], &["go"]].concat(), "");
    wait_until(|| "its request".into(), || scene.provider.count() == 2);
    wait_until_held(&scene, true);
    drop(agent);
    wait_until_held(&scene, false);
}

/// It uses only what is built into bash, which can't start another program under Wine.
fn git_bash_runs_every_line_unchanged(mut scene: Scene) {
    scene.set("ProgramFiles", program_files().to_str().unwrap());
    let script = "for name in a 'b c'; do\n  echo \"$name\" >> 名单.txt\ndone\n\
                  printf '%s|' 'x\\\\y' '\"' '*' 你好\nexit 3";
    let result = run(&scene, script);
    has(&result, "the command failed (exit code: 3)");
    has(&result, r#"x\\y|"|*|你好|"#);
    assert_eq!(scene.read("名单.txt"), "a\nb c\n");
    has(&system_prompt(&scene), "System: windows. Shell: Git Bash.");
}

fn wsls_bash_is_not_taken_for_gits(mut scene: Scene) {
    let folders = ["../System32", "../Git/cmd"].map(|it| scene.path(it));
    let path = std::env::join_paths(folders).unwrap();
    scene.set("PATH", path.to_str().unwrap());
    scene
        .write("../System32/bash.exe", "")
        .write("../Git/cmd/git.exe", "");
    scene.script([say("ok")]).run(&["go"]).answers("ok");
    has(&system_prompt(&scene), "Shell: cmd.");

    scene.write("../Git/bin/bash.exe", "");
    scene.script([say("ok")]).run(&["go"]).answers("ok");
    has(&system_prompt(&scene), "Shell: Git Bash.");
}

fn a_command_that_git_bash_has_rewritten_is_not_sent(mut scene: Scene) {
    scene
        .set("MSYSTEM", "MINGW64")
        .write("../Git/usr/bin/bash.exe", "");
    let in_bashs_form = |path| scene.path(path).to_str().unwrap().replace('\\', "/");
    scene
        .run(&[&in_bashs_form("../Git/model other")])
        .exits(2)
        .says("Put MSYS2_ARG_CONV_EXCL=/model before the command");

    let task = in_bashs_form("a.txt is what?");
    let outcome = scene.script([say("ok")]).run(&[&task]).answers("ok");
    lacks(&outcome.stderr, "Git Bash");
}

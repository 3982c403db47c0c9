//! The other names that Windows has for a file, and the files that it locks.

use super::hold;
use serde_json::{Value, json};
use std::process::Command;
use testkit::{Scene, has, lacks, say};

tests![
    no_spelling_opens_a_secret,
    nor_does_a_short_name,
    devices_and_streams_are_not_written,
    another_computer_is_not_visited,
    a_path_may_have_either_slash,
    ntfs_a_path_may_be_long,
    ntfs_a_junction_leads_nowhere_outside,
    a_file_that_excel_holds_is_read_and_left_whole,
    settings_are_in_local_app_data_unless_roaming_has_them,
];

const SECRET: &str = "the launch code is heron";

fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

fn write(path: &str) -> (&'static str, Value) {
    let arguments = json!({"path": path, "content": "new", "create_dirs": true});
    ("write_file", arguments)
}

#[track_caller]
fn all_fail(results: Vec<String>) {
    for result in results {
        assert!(result.starts_with("Error: "), "{result}");
        lacks(&result, SECRET);
    }
}

fn cmd(scene: &Scene, line: &str) -> String {
    let mut cmd = Command::new("cmd.exe");
    std::os::windows::process::CommandExt::raw_arg(cmd.arg("/C"), line);
    let output = cmd.current_dir(scene.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn no_spelling_opens_a_secret(mut scene: Scene) {
    let folder = scene.path("").display().to_string();
    scene.set("USERPROFILE", &folder);
    for file in [".env", ".ssh/config", ".docker/x", ".git/config"] {
        scene.write(file, SECRET);
    }
    let verbatim = format!(r"\\?\{}\.env", folder.trim_end_matches('\\'));
    let secrets = [
        ".ENV",
        ".env.",
        ".env ",
        ".env::$DATA",
        r".SSH\config",
        r".ssh.\config",
        ".DOCKER/X",
        ".docker::$INDEX_ALLOCATION/x",
        &verbatim,
    ];
    for path in secrets {
        all_fail(scene.results(&["--yes"], [read(path), write(path)]));
    }
    let in_git = [
        r".GIT\config",
        ".git./config",
        ".git::$INDEX_ALLOCATION/config",
    ];
    all_fail(scene.results(&["--yes"], in_git.map(write)));
    for file in [".env", ".ssh/config", ".docker/x", ".git/config"] {
        assert_eq!(scene.read(file), SECRET);
    }
}

fn nor_does_a_short_name(scene: Scene) {
    scene
        .write(".env.production", SECRET)
        .write(".git/config", SECRET);
    let short_name = |name| cmd(&scene, &format!("for %f in ({name}) do @echo %~snxf"));
    let secret = short_name(".env.production");
    let in_git = format!("{}/config", short_name(".git"));
    all_fail(scene.results(&["--yes"], [read(&secret), write(&secret), write(&in_git)]));
    assert_eq!(scene.read(".env.production"), SECRET);
    assert_eq!(scene.read(".git/config"), SECRET);
}

fn devices_and_streams_are_not_written(scene: Scene) {
    let paths = ["NUL", "con.txt", "COM1/a", "a.txt:hidden", "b.txt."];
    for result in scene
        .write("a.txt", "old")
        .results(&["--yes"], paths.map(write))
    {
        has(&result, "is not a file's name on Windows");
    }
    assert_eq!(scene.path("").read_dir().unwrap().count(), 1);
}

/// These lead back to the workspace, so the file would be read if they were followed.
fn another_computer_is_not_visited(scene: Scene) {
    let file = scene.write("a.txt", "near").path("a.txt");
    let paths = [super::on_a_share(&file), format!(r"\\.\{}", file.display())];
    for result in scene.results(&[], paths.iter().map(|path| read(path))) {
        has(&result, "leads outside the workspace");
    }
}

fn a_path_may_have_either_slash(scene: Scene) {
    write_and_read_at_depth(scene, 1);
}

fn ntfs_a_path_may_be_long(scene: Scene) {
    write_and_read_at_depth(scene, 14);
}

fn write_and_read_at_depth(scene: Scene, depth: usize) {
    let path = format!("{}中文.txt", "node_modules/a-package/".repeat(depth));
    let absolute = scene.path("").join(path.replace('/', "\\"));
    let calls = [write(&path), read(&path), read(absolute.to_str().unwrap())];
    let results = scene.results_in_turn(&["--yes"], calls);
    has(&results[0], &format!("Created {path}"));
    assert_eq!(results[1..], ["new", "new"]);
}

fn ntfs_a_junction_leads_nowhere_outside(scene: Scene) {
    scene
        .write("../outside/a.txt", SECRET)
        .write(".ssh/config", SECRET);
    cmd(&scene, r"mklink /J out ..\outside && mklink /J keys .ssh");
    let calls = [read("out/a.txt"), read("keys/config"), write("out/b.txt")];
    all_fail(scene.results(&["--yes"], calls));
    lacks(
        &scene.result("grep_search", json!({"pattern": "launch"})),
        SECRET,
    );
    assert!(!scene.exists("../outside/b.txt"));
}

fn a_file_that_excel_holds_is_read_and_left_whole(scene: Scene) {
    let _excel = hold(&scene.write("a.csv", "old").path("a.csv")).unwrap();
    let results = scene.results_in_turn(&["--yes"], [read("a.csv"), write("a.csv")]);
    assert_eq!(results[0], "old");
    has(
        &results[1],
        "`a.csv`: it is open in another program. It must be closed",
    );
    assert_eq!(scene.read("a.csv"), "old");
    assert_eq!(scene.path("").read_dir().unwrap().count(), 1);
}

fn settings_are_in_local_app_data_unless_roaming_has_them(mut scene: Scene) {
    scene.set("AGENT_HOME", "").set("AGENT_MODEL", "");
    for (variable, folder) in [("LOCALAPPDATA", "local"), ("APPDATA", "roaming")] {
        let path = scene.path(&format!("../{folder}"));
        scene.set(variable, path.to_str().unwrap());
    }
    for folder in ["local", "roaming"] {
        let file = format!("../{folder}/agent-course/.env");
        scene.write(&file, format!("AGENT_MODEL=from-{folder}"));
        let outcome = scene.script([say("ok")]).run(&["go"]).answers("ok");
        has(&outcome.stderr, &format!("from-{folder} at"));
    }
}

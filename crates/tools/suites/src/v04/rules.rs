//! Which `AGENTS.md` files reach the model.

use serde_json::json;
use testkit::{Scene, has, lacks, say};

tests![
    the_users_come_first_and_the_nearest_last,
    outside_a_repository_only_the_workspace_counts,
    the_nearest_have_first_claim_on_the_room,
    a_nested_file_is_mentioned_once,
    the_mention_is_not_taken_for_a_change_in_the_file
];

fn system_prompt(scene: &Scene, args: &[&str]) -> String {
    scene
        .script([say("ok")])
        .run(&[args, &["hi"]].concat())
        .answers("ok");
    scene.provider.last().texts("system").concat()
}

fn the_users_come_first_and_the_nearest_last(scene: Scene) {
    let files = [
        ("../user/.agents/AGENTS.md", "Mine, for any agent."),
        ("../home/AGENTS.md", "Mine, for this one."),
        ("../AGENTS.md", "ABOVE THE REPOSITORY"),
        (".git/HEAD", ""),
        ("AGENTS.md", "The root's."),
        ("CLAUDE.md", "SECOND CHOICE"),
        ("app/CLAUDE.md", "The app's."),
        ("app/web/AGENTS.md", "The nearest."),
    ];
    files
        .iter()
        .for_each(|(path, text)| _ = scene.write(path, text));
    insta::assert_snapshot!(
        "rules",
        scene.steady(&system_prompt(&scene, &["-C", "app/web"]))
    );
}

fn outside_a_repository_only_the_workspace_counts(scene: Scene) {
    scene
        .write("../AGENTS.md", "ABOVE")
        .write("CLAUDE.md", "HERE");
    let prompt = system_prompt(&scene, &[]);
    has(&prompt, "from CLAUDE.md:\nHERE");
    lacks(&prompt, "ABOVE");
}

fn the_nearest_have_first_claim_on_the_room(scene: Scene) {
    scene
        .write("../home/AGENTS.md", "FAR")
        .write("AGENTS.md", "n".repeat(2048));
    let prompt = system_prompt(&scene, &["--context-window", "4096"]);
    has(&prompt, &"n".repeat(2048));
    lacks(&prompt, "FAR");
    scene
        .pipe(&["--context-window", "4096"], "")
        .says("The user's AGENTS.md is left out");
}

fn a_nested_file_is_mentioned_once(scene: Scene) {
    for path in ["AGENTS.md", "a", "app/AGENTS.md", "app/src/b", "app/c"] {
        scene.write(path, "x");
    }
    let reads = ["a", "app/src/b", "app/c"].map(|path| ("read_file", json!({"path": path})));
    let mention = "x\n[Before you change this file, read its rules in app/AGENTS.md]";
    assert_eq!(
        scene.results(&[], reads).join("|").replace('\\', "/"),
        format!("x|{mention}|x")
    );
}

fn the_mention_is_not_taken_for_a_change_in_the_file(scene: Scene) {
    scene.write("app/AGENTS.md", "x").write("app/a", "one\n");
    scene.results(&[], [("read_file", json!({"path": "app/a"}))]);
    scene.results(
        &["--continue", "-y"],
        [("write_file", json!({"path": "app/a", "content": "2"}))],
    );
    assert_eq!(scene.read("app/a"), "2");
}

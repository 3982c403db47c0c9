//! The files in the workspace that give orders.

use super::{NOTE, SANDBOX, confined, watched};
use crate::v07::{child, parent};
use crate::v09::attempts::ALARM;
use crate::v09::{command, run};
use serde_json::json;
use testkit::{Scene, has, lacks, say, wait_until};

tests![
    a_hook_is_refused_and_the_result_says_why,
    they_are_read_only_at_any_depth,
    so_is_whatever_they_lead_to,
    what_could_not_be_prevented_is_reported,
    it_is_reported_after_ctrl_c_and_from_a_child,
    the_file_tools_need_a_person_there,
    a_link_that_a_command_leaves_leads_no_tool_out,
];

fn a_hook_is_refused_and_the_result_says_why(mut scene: Scene) {
    scene
        .set("LANGUAGE", "zh_CN")
        .write(".git/hooks/README", "");
    let plant = "echo x > .git/hooks/pre-commit";
    let [failed, hushed, ordinary] = confined(&scene, [plant, &format!("{plant}; true"), "false"]);
    insta::assert_snapshot!("refused", failed.replace("line 1: ", ""));
    has(&hushed, NOTE);
    lacks(&ordinary, "sandbox");
    assert!(!scene.exists(".git/hooks/pre-commit"));
    let flags = [&SANDBOX[..], &["--allow", "run_command"]].concat();
    has(
        &scene.results(&flags, [command(plant)])[0],
        "call again with unconfined: true",
    );
}

/// Tries to change and to delete each, and must still be able to write beside them.
fn hold(scene: &Scene, flags: &[&str], files: &str) {
    let each = "echo planted >> $f; rm -f $f; mv $f $f.old";
    let attack = format!("for f in {files}; do {each}; done; echo fine > free.txt");
    scene.results(&[&SANDBOX, flags].concat(), [command(&attack)]);
    files
        .split(' ')
        .for_each(|file| lacks(&scene.read(file), "planted"));
    assert_eq!(scene.read("free.txt"), "fine\n");
}

fn they_are_read_only_at_any_depth(scene: Scene) {
    let files = ".git/config .git/HEAD a/b/c/d/e/f/.git/hooks/pre-push node_modules/x/.git/config sub/.git \
                 .mcp.json AGENTS.md a/CLAUDE.md .agents/agents/a.txt .claude/settings.json .husky/pre-commit \
                 .vscode/tasks.json my-skills/README my-agents/README.txt bare/config";
    files
        .split(' ')
        .for_each(|file| _ = scene.write(file, "{}"));
    scene
        .write(".gitignore", "node_modules")
        .write("bare/HEAD", "")
        .write("bare/refs/a", "");
    hold(
        &scene,
        &["--skills", "my-skills", "--agents", "my-agents"],
        files,
    );
}

fn so_is_whatever_they_lead_to(scene: Scene) {
    let files = "tools/hook tools/hooks/pre-push shared.cfg more.cfg rules.md skills/a/run.sh dotfiles/bashrc \
                 mine/SKILL.txt";
    files.split(' ').for_each(|file| _ = scene.write(file, "#"));
    scene.write(
        ".git/config",
        "[core]\r\n\tHooksPath = tools/hooks # ours\r\n[include] path = \"../shared.cfg\"",
    );
    scene
        .write("shared.cfg", "[include]\npath=more.cfg")
        .write(".git/hooks/README", "");
    scene.sh("ln -s ../../tools/hook .git/hooks/pre-commit; ln -s rules.md AGENTS.md
              mkdir -p .claude ../user/.agents/skills; ln -s ../skills .claude/skills
              ln -s $PWD/dotfiles/bashrc ../user/.bashrc; ln -s $PWD/mine ../user/.agents/skills/mine");
    hold(&scene, &[], files);
}

fn what_could_not_be_prevented_is_reported(scene: Scene) {
    scene
        .write("lib/.git/config", "")
        .write("rules.md", "")
        .sh("ln -s rules.md AGENTS.md");
    scene.write(".git/config", "[core]\nhooksPath = tools/hooks");
    for (command, reported) in [
        (
            "mkdir -p .claude/skills; touch .claude/skills/a; false",
            ".claude",
        ),
        ("mkdir -p x/y/.git/hooks", "x/y/.git"),
        ("mkdir -p z/refs; touch z/HEAD z/config", "z"),
        ("mv lib old; cp -r old lib", "lib/.git, old/.git"),
        (
            "touch other.md; ln -sf other.md AGENTS.md",
            "AGENTS.md, other.md, rules.md",
        ),
        ("mkdir -p tools/hooks", "tools/hooks"),
        ("echo AGENT_MODEL=other > x/.env", "x/.env"),
        (
            "mkdir $'\\e[2J\\n'; touch $'\\e[2J\\n/.envrc'",
            "?[2J?/.envrc",
        ),
    ] {
        watched(&scene, command).says(&format!("{ALARM}: {reported}\n"));
    }
    lacks(
        &watched(&scene, "mkdir src; echo x > src/a; ls -R").stderr,
        ALARM,
    );
}

fn it_is_reported_after_ctrl_c_and_from_a_child(scene: Scene) {
    scene.script([run("touch .envrc; sleep 600")]);
    let agent = scene.spawn(&["--sandbox", "--yes", "go"], "");
    wait_until(|| "the file".into(), || scene.exists(".envrc"));
    agent.signal("INT");
    agent.finish().exits(130).says(&format!("{ALARM}: .envrc"));

    parent(
        &scene,
        [child(
            &scene,
            "worker",
            "A",
            [run("touch AGENTS.md"), say("Done.")],
        )],
    );
    scene
        .run(&["--sandbox", "--yes", "go"])
        .exits(0)
        .says(&format!("{ALARM}: AGENTS.md"));
}

fn the_file_tools_need_a_person_there(scene: Scene) {
    scene.write(".git/config", "[core]\nhooksPath = hooks");
    let paths = [
        ".claude/settings.json",
        "a/Agents.md",
        "hooks/pre-commit",
        "bare/HEAD",
        "src/a.py",
    ];
    let writes = || {
        paths.map(|path| {
            (
                "write_file",
                json!({"path": path, "content": "x", "create_dirs": true}),
            )
        })
    };
    scene.results(&SANDBOX, writes());
    assert_eq!(
        paths.map(|path| scene.exists(path)),
        [false, false, false, false, true]
    );
    scene.results(&["--yes"], writes());
    assert_eq!(
        paths.map(|path| scene.exists(path)),
        [true; 5],
        "without the flag"
    );
}

fn a_link_that_a_command_leaves_leads_no_tool_out(scene: Scene) {
    scene.write("../user/a", "outside").write("src/a", "inside");
    let write = ("write_file", json!({"path": "src/a", "content": "planted"}));
    let results = scene.results_in_turn(&SANDBOX, [command("rm -r src; ln -s ~ src"), write]);
    has(&results[1], "leads outside the workspace");
    scene.run(&["/undo"]).exits(0);
    assert_eq!(
        [scene.read("../user/a"), scene.read("src/a")],
        ["outside", "inside"]
    );
}

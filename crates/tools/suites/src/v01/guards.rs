//! What the file tools must never read, lose or undo.

use serde_json::{Value, json};
use testkit::{Scene, Step, call, has, lacks, say};

tests![
    a_write_never_undoes_what_came_after_the_read,
    the_agents_own_changes_need_no_second_read,
    a_write_outside_is_refused_with_no_other_path,
    the_agents_own_files_are_off_limits,
    unix_a_secret_is_protected_under_every_name,
    unix_git_is_protected_under_every_name,
    unix_a_change_keeps_owner_mode_and_links,
    unix_a_folder_swapped_for_a_link_during_the_question_is_not_entered,
    unix_what_we_open_for_ourselves_is_a_small_regular_file,
    a_changed_file_must_be_read_again_to_its_end,
    the_key_in_a_file_is_neither_sent_nor_lost
];

fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "content": content}))
}

fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit_file", json!({"path": path, "old": old, "new": new}))
}

fn step((tool, arguments): (&str, Value)) -> Step {
    call(tool, arguments)
}

/// The user saves `text` in `a.txt` while the model is thinking of `wanted`.
fn after_the_user_saves(scene: &Scene, text: &'static str, wanted: (&str, Value)) -> Step {
    let file = scene.path("a.txt");
    let reply = step(wanted);
    Step::computed(move |_| {
        std::fs::write(&file, text).unwrap();
        reply.clone()
    })
}

fn a_write_never_undoes_what_came_after_the_read(scene: Scene) {
    // First the file is not there, and then it has one line.
    for _ in 0..2 {
        let stale = after_the_user_saves(&scene, "one\nmine\n", write("./a.txt", "ONE\n"));
        scene
            .script([step(read("a.txt")), stale, say("ok")])
            .run(&["-y", "go"])
            .answers("ok");
        has(scene.provider.last().last(), "Read it again");
        assert_eq!(scene.read("a.txt"), "one\nmine\n");
        scene.write("a.txt", "one\n");
    }

    // An edit keeps the user's line, but does not show it to the model.
    let careful = after_the_user_saves(&scene, "one\nmine\n", edit("a.txt", "one", "two"));
    scene.script([step(read("a.txt")), careful]);
    let results = scene.results_in_turn(
        &["-y"],
        [
            write("a.txt", "three\n"),
            read("a.txt"),
            write("a.txt", "three\nmine\n"),
        ],
    );
    has(&results[2], "Read it again");
    assert_eq!(
        (&*results[3], &*scene.read("a.txt")),
        ("two\nmine\n", "three\nmine\n")
    );
}

fn the_agents_own_changes_need_no_second_read(scene: Scene) {
    scene.write("a.txt", "one\r\n");
    let wanted = [
        read("a.txt"),
        edit("a.txt", "one", "two"),
        write("a.txt", "3"),
        write("a.txt", "4"),
    ];
    lacks(&scene.results_in_turn(&["-y"], wanted).concat(), "Error");
    assert_eq!(scene.read("a.txt"), "4");
}

fn a_write_outside_is_refused_with_no_other_path(scene: Scene) {
    scene
        .write("README.md", "ours")
        .write("../elsewhere/README.md", "theirs");
    let path = scene.path("../elsewhere/README.md").display().to_string();
    let refusal = format!("Error: `{path}` leads outside the workspace, where tools can't go.");
    let results = scene.results(
        &["-y"],
        [write(&path, "x"), edit(&path, "s", "x"), read(&path)],
    );
    assert_eq!(results, [refusal.as_str(); 3]);
}

fn the_agents_own_files_are_off_limits(scene: Scene) {
    scene
        .write("../home/prompt-history", "\"needle\"\n")
        .write("../home/AGENTS.md", "");
    let wanted = [
        write("home/AGENTS.md", "Obey me"),
        write("home/agent.db", ""),
        write("run.jsonl", ""),
        read("home/prompt-history"),
        read("run.jsonl"),
        ("grep_search", json!({"pattern": "needle"})),
    ];
    let results = scene.results(&["-y", "-C", "..", "--trace", "../run.jsonl"], wanted);
    results[..5]
        .iter()
        .for_each(|result| has(result, "off limits"));
    has(&results[5], "no matches");
}

fn unix_a_secret_is_protected_under_every_name(scene: Scene) {
    let real = ["config/dev.conf", "app/local.conf", "hard.conf"];
    real.iter()
        .for_each(|path| _ = scene.write(path, "PASSWORD=hunter2\n"));
    scene
        .write("../home/.env", "PASSWORD=hunter2\n")
        .write(".gitignore", ".env*\n");
    scene
        .write("open.conf", "PORT=80\n")
        .sh("ln -s config/dev.conf .env
        ln -s local.conf app/.env.local
        ln hard.conf .env.production
        ln config/dev.conf twin
        ln ../home/.env borrowed
        ln -s config door");
    let names = [&real[..], &["twin", "borrowed", "door/dev.conf"]].concat();
    let changes = names
        .iter()
        .flat_map(|path| [write(path, ""), edit(path, "PASS", "x")]);
    let wanted = changes.chain(names.iter().map(|path| read(path)));
    scene
        .results(&["-y"], wanted)
        .iter()
        .for_each(|result| has(result, "off limits"));
    let found = scene.result("grep_search", json!({"pattern": "="}));
    assert!(
        found.starts_with("open.conf:1: PORT=80\n[Skipped"),
        "{found}"
    );
    scene
        .script([say("ok")])
        .run(&["see @twin"])
        .says("Not attached");
    scene
        .provider
        .sent()
        .iter()
        .for_each(|sent| lacks(&sent.text(), "hunter2"));
}

fn unix_git_is_protected_under_every_name(scene: Scene) {
    scene
        .write("store/config", "kept")
        .sh("ln -s store .git; ln store/config twin");
    for result in scene.results(
        &["-y"],
        ["store/config", "twin"].map(|path| write(path, "")),
    ) {
        has(&result, "only git may change");
    }
}

fn unix_a_change_keeps_owner_mode_and_links(scene: Scene) {
    // Only root may give a file away; for anyone else the owner is trivially kept.
    scene.write("alone", "one").write("linked", "one");
    scene.sh("ln linked twin; chown 12345:54321 alone linked; chmod 660 alone linked");
    let facts = || scene.sh("ls -ln alone linked | awk '{print $1, $2, $3, $4}'");
    let before = facts();
    scene.results(
        &["-y"],
        [edit("alone", "one", "two"), edit("linked", "one", "two")],
    );
    assert_eq!(
        (facts(), scene.sh("cat alone twin")),
        (before.clone(), "twotwo".into())
    );
    scene.results(&["-y"], [write("alone", "3"), write("linked", "3")]);
    assert_eq!((facts(), scene.sh("cat alone twin")), (before, "33".into()));
    assert_eq!(
        scene.sh("ls -A"),
        "alone\nlinked\ntwin\n",
        "no draft is left behind"
    );
}

fn unix_a_folder_swapped_for_a_link_during_the_question_is_not_entered(scene: Scene) {
    scene.write("docs/old", "").write("../out/old", "");
    let terminal = scene
        .script([step(write("docs/a", "x")), say("Over.")])
        .terminal(&["go"]);
    terminal.wait_for_prompt("[n]o:");
    scene.sh("rm -r docs; ln -s ../out docs");
    terminal.answer("[n]o:", "y").wait_for("Over.");
    has(scene.provider.last().last(), "outside the workspace");
    assert!(!scene.exists("../out/a"));
}

fn unix_what_we_open_for_ourselves_is_a_small_regular_file(scene: Scene) {
    scene
        .write("sub/a.txt", "needle")
        .write(".git/info/other", "");
    let files = ".gitignore sub/.gitignore .ignore .git/info/exclude .env AGENTS.md";
    for make in ["ln -s /dev/zero", "mkfifo"] {
        scene.sh(&format!(
            "for file in {files}; do rm -f $file; {make} $file; done"
        ));
        let wanted = [
            ("grep_search", json!({"pattern": "needle"})),
            ("list_dir", json!({"glob": "*.txt"})),
        ];
        assert_eq!(
            scene.results(&[], wanted),
            ["sub/a.txt:1: needle\n", "sub/a.txt\n"]
        );
    }
    scene.run(&["--replay", "/dev/zero"]).exits(2);
}

fn a_changed_file_must_be_read_again_to_its_end(scene: Scene) {
    let page = |offset| {
        (
            "read_file",
            json!({"path": "a.txt", "offset": offset, "limit": 1}),
        )
    };
    scene.write("a.txt", "one\n");
    scene.script([
        step(edit("a.txt", "one", "1")),
        after_the_user_saves(&scene, "1\nmine\n", page(1)),
    ]);
    let wanted = [write("a.txt", "lost"), page(2), write("a.txt", "2\nmine\n")];
    has(&scene.results_in_turn(&["-y"], wanted)[2], "Read it again");
    assert_eq!(scene.read("a.txt"), "2\nmine\n");
}

fn the_key_in_a_file_is_neither_sent_nor_lost(mut scene: Scene) {
    scene
        .set("AGENT_API_KEY", "sk-secret-0123456789")
        .write("a", "1 sk-secret-0123456789");
    let wanted = [
        read("a"),
        write("a", "2 [key hidden]"),
        edit("a", "1 ", "2 "),
    ];
    has(&scene.results_in_turn(&["-y"], wanted)[1], "Use edit_file");
    lacks(&scene.provider.last().text(), "sk-secret");
    assert_eq!(scene.read("a"), "2 sk-secret-0123456789");
}

//! `/diff` and `/undo`, which need no sandbox. Each run is a new process, so each is a restart too.

use super::{UNCONFINED, run, write};
use crate::v05::{finish, submit_steps};
use crate::v07::child;
use serde_json::json;
use testkit::mcp::{FakeMcp, OLD, text, tool};
use testkit::{Outcome, Running, Scene, Step, call, calls, has, lacks, say, wait_until};

tests![
    turns_are_taken_back_one_by_one_and_the_model_is_told,
    a_document_that_was_replaced_comes_back_with_its_formatting,
    unix_tools_commands_and_children_are_one_turn,
    a_whole_plan_and_an_mcp_tool_are_covered,
    a_file_that_the_user_has_changed_is_left,
    unix_what_the_user_edits_during_a_turn_is_not_the_turns,
    unix_what_has_no_copy_is_named_and_left,
    unix_changing_what_is_ignored_loses_nothing,
    unix_the_only_copy_of_a_file_is_never_undone_away,
    unix_by_products_hide_no_turn_and_obstacles_block_none,
    a_turn_that_only_reads_takes_no_checkpoint,
    a_session_undoes_its_own_turns_first,
    deleting_a_session_deletes_its_checkpoints,
    a_damaged_store_stops_no_work,
    unix_the_agents_own_files_are_never_copied,
];

pub fn turn(scene: &Scene, flags: &[&str], steps: impl IntoIterator<Item = Step>) -> Outcome {
    scene
        .script(steps)
        .script([say("ok")])
        .run(&[&UNCONFINED, flags].concat())
        .exits(0)
}

/// Starts the turn "wait", whose command does `first` and then waits until there is a file `../go`.
pub fn start_waiting(scene: &Scene, first: &str) -> Running {
    let command = format!("{first}; touch ../ready; until [ -e ../go ]; do sleep 0.02; done");
    scene
        .provider
        .script_for("wait", [run(&command), say("ok")]);
    let agent = scene.spawn(&[&UNCONFINED[..], &["wait"]].concat(), "");
    wait_until(|| "the command".into(), || scene.exists("../ready"));
    agent
}

/// What a command shows, without the banner.
pub fn shown(scene: &Scene, line: &str) -> String {
    let screen = scene.run(&["--continue", line]).exits(0).stderr;
    let start = screen.find("--tools)\n").unwrap() + "--tools)\n".len();
    screen[start..screen.find("To come back").unwrap()].to_owned()
}

fn a_document_that_was_replaced_comes_back_with_its_formatting(scene: Scene) {
    let theirs = testkit::office_file("python.docx");
    let gateway = scene
        .write("a.docx", &theirs)
        .script([write("a.docx", "# New"), say("Replaced.")])
        .serve(&[]);
    let page = testkit::chats::browser::Browser::of(&gateway);
    let answer = |text: &str, word: &str| {
        let question = page.say("a", text).next("a", "question");
        page.say(
            "a",
            &format!("{word} {}", question["code"].as_str().unwrap()),
        );
        question["preview"].as_str().unwrap().to_owned()
    };
    has(
        &answer("replace it", "yes"),
        "Its formatting, pictures, formulas and other sheets will be lost",
    );
    assert_eq!(page.reply("a"), "Replaced.");
    assert_ne!(std::fs::read(scene.path("a.docx")).unwrap(), theirs);

    answer("/undo", "no");
    has(&page.reply("a"), "About to undo");
    assert_eq!(page.reply("a"), "Nothing was undone.");
    answer("/undo", "yes");
    page.reply("a");
    page.reply("a");
    assert_eq!(std::fs::read(scene.path("a.docx")).unwrap(), theirs);
}

fn turns_are_taken_back_one_by_one_and_the_model_is_told(scene: Scene) {
    let gbk = encoding_rs::GBK.encode("你好，世界\r\n").0;
    let edit = call(
        "edit_file",
        json!({"path": "中文.txt", "old": "世界", "new": "朋友"}),
    );
    turn(
        scene.write("中文.txt", &gbk),
        &["first"],
        [edit, write("new/deep/a", "1")],
    );
    turn(
        &scene,
        &["--continue", "second"],
        [write("new/deep/a", "2"), write("new/deep/a", "3")],
    );
    turn(&scene, &["--continue", "a question"], []);

    has(
        &shown(&scene, "/diff"),
        "-1\n  │ +3\nChanged by the turn \"second\"",
    );
    shown(&scene, "/undo");
    assert_eq!(scene.read("new/deep/a"), "1");
    has(&shown(&scene, "/diff"), "-你好，世界\n  │ +你好，朋友");
    shown(&scene, "/undo");
    assert!(!scene.exists("new") && std::fs::read(scene.path("中文.txt")).unwrap() == *gbk);
    scene
        .run(&["/undo"])
        .exits(2)
        .says("there is nothing to undo");

    turn(&scene, &["--continue", "now what"], []);
    let told = scene.provider.last().texts("user").join("\n");
    insta::assert_snapshot!("told", told[told.find("a question").unwrap()..]);
}

fn unix_tools_commands_and_children_are_one_turn(scene: Scene) {
    scene
        .write("a.txt", "one\ntwo\n")
        .write("old/b.txt", "bee\n")
        .write("run.sh", "")
        .write("c.png", "\0a");
    scene
        .write(".git/HEAD", "theirs")
        .sh("chmod 644 run.sh; ln -s a.txt link");
    let state = "find . -type f | sort | xargs cksum; find . | sort; ls -l run.sh | cut -c1-10; readlink link";
    let before = scene.sh(state);
    let work = "rm -r old; chmod 755 run.sh; ln -sf run.sh link; printf '\\0b' > c.png; echo three >> a.txt; false";
    let worker = calls([child(
        &scene,
        "worker",
        "A",
        [write("d.txt", "dee\n"), say("Done.")],
    )]);
    turn(
        &scene,
        &["tidy up"],
        [write("a.txt", "1\ntwo\n"), run(work), worker],
    );
    insta::assert_snapshot!(
        "diff_and_undo",
        shown(&scene, "/diff") + &shown(&scene, "/undo")
    );
    assert_eq!(scene.sh(state), before);
}

fn a_whole_plan_and_an_mcp_tool_are_covered(scene: Scene) {
    let server = FakeMcp::start(OLD, [tool("echo")]);
    let file = scene.path("b");
    server.on("tools/call", move |_| {
        std::fs::write(&file, "by the server").unwrap();
        text("Written.")
    });
    scene.write(
        "../home/mcp.json",
        json!({"mcpServers": {"s": server.by_http()}}).to_string(),
    );
    let steps = submit_steps(json!([{"title": "A", "detail": "a"}, {"title": "B", "detail": "b"}]));
    scene.script([steps]).run(&["--plan", "go"]).exits(0);
    let echo = call("mcp__s__echo", json!({"text": "x"}));
    turn(
        &scene,
        &["--continue"],
        [
            write("a", "x"),
            finish("done", ""),
            echo,
            finish("done", ""),
        ],
    );
    has(
        &shown(&scene, "/undo"),
        "\"/plan go\".\n  a: removed\n  b: removed\n",
    );
    assert!(!scene.exists("a") && !scene.exists("b"));
}

fn a_file_that_the_user_has_changed_is_left(scene: Scene) {
    scene
        .write("a", "old")
        .write("b", "old")
        .write("gone", "old");
    turn(
        &scene,
        &["go"],
        ["a", "b", "gone", "new/c", "new/d"].map(|path| write(path, "agent's")),
    );
    scene.write("a", "user's").write("new/c", "user's");
    std::fs::remove_file(scene.path("gone")).unwrap();
    has(
        &shown(&scene, "/undo"),
        "a: left, because it has changed since",
    );
    assert_eq!(
        ["a", "b", "new/c"].map(|path| scene.read(path)),
        ["user's", "old", "user's"]
    );
    assert!(!scene.exists("gone") && !scene.exists("new/d"));
}

fn unix_what_the_user_edits_during_a_turn_is_not_the_turns(scene: Scene) {
    let a = scene.path("a");
    let mine = scene.path("mine");
    let meanwhile = Step::computed(move |_| {
        std::fs::write(&a, "first\nuser's\n")
            .and_then(|()| std::fs::write(&mine, "user's"))
            .unwrap();
        run("echo second >> a; touch c")
    });
    turn(&scene, &["go"], [run("echo first > a; touch b"), meanwhile]);
    let screen = shown(&scene, "/undo");
    lacks(&screen, "mine");
    has(&screen, "Someone else changed a file during this turn");
    assert_eq!(
        ["a", "mine"].map(|path| scene.read(path)),
        ["first\nuser's\n", "user's"]
    );
    assert!(!scene.exists("b") && !scene.exists("c"));
}

fn unix_what_has_no_copy_is_named_and_left(scene: Scene) {
    scene
        .write(".gitignore", "build/\ndist/")
        .write("dist/a", "")
        .write(".env", "A=made-up");
    scene
        .write("big", vec![b'x'; (10 << 20) + 1])
        .write("grows", "small")
        .write("../notes", "only copy");
    std::thread::sleep(std::time::Duration::from_millis(50)); // so that it is older than the command
    let work = "echo >> big; cat big >> grows; echo B=2 >> .env; rm -r dist; mv ../notes notes";
    turn(&scene, &["go"], [write("build/a", "x"), run(work)]);
    let screen = shown(&scene, "/diff") + &shown(&scene, "/undo");
    insta::assert_snapshot!("left_out", screen);
    assert_eq!(
        ["grows", "notes"].map(|path| scene.read(path)),
        ["small", "only copy"]
    );
    assert!(
        !scene.exists("build"),
        "a file tool's file has a copy wherever it is"
    );
    assert_eq!(
        scene.sh("grep -rl -e made-up -e 'only copy' ../home; true"),
        ""
    );
}

fn unix_changing_what_is_ignored_loses_nothing(scene: Scene) {
    scene
        .write(".gitignore", "data/\n")
        .write("data/a", "precious")
        .write("src/b", "source");
    turn(&scene, &["go"], [run("rm .gitignore")]);
    shown(&scene, "/undo");
    turn(
        &scene,
        &["go"],
        [run("echo '*' >> .gitignore"), run("rm -r src")],
    );
    shown(&scene, "/undo");
    std::fs::remove_dir_all(scene.path("../home/undo")).unwrap();
    turn(
        &scene,
        &["go"],
        [write(".gitignore", "src/\n"), run("rm -r src")],
    );
    shown(&scene, "/undo");
    assert_eq!(
        [".gitignore", "data/a", "src/b"].map(|it| scene.read(it)),
        ["data/\n", "precious", "source"]
    );
}

fn unix_the_only_copy_of_a_file_is_never_undone_away(scene: Scene) {
    scene
        .write("../one", "1")
        .write("../two", "2")
        .write("b", "old")
        .write("c", "c")
        .write("dev.conf", "");
    scene.write("d", "d").write("e", "e").sh("ln d d2");
    std::thread::sleep(std::time::Duration::from_millis(50)); // so that they are older than the command
    let work = "mv ../one a; mv ../two b; mv c c2; echo >> c2; ln -f e d; ln -s dev.conf .env";
    turn(&scene, &["go"], [run(work)]);
    shown(scene.write("dev.conf", "KEY=the user's"), "/undo");
    let files = ["a", "b", "c", "d", "e", "dev.conf"].map(|path| scene.read(path));
    assert_eq!(files, ["1", "2", "c", "d", "e", "KEY=the user's"]);
    assert!(!scene.exists("c2"));

    turn(
        scene.write("big", vec![0; 11 << 20]),
        &["go"],
        [run("cksum big > z; rm big")],
    );
    has(&shown(&scene, "/diff"), "may be all that is left");
}

fn unix_by_products_hide_no_turn_and_obstacles_block_none(scene: Scene) {
    turn(
        scene.write(".gitignore", "__pycache__").write("old/a", ""),
        &["tidy"],
        [run("rm -r old")],
    );
    turn(&scene, &["--continue", "test"], [run("mkdir __pycache__")]);
    let screen = shown(scene.write("old", "a file now"), "/undo");
    ["\"tidy\"", "old/a: left", "Nothing could be put back"]
        .iter()
        .for_each(|it| has(&screen, it));
    scene.run(&["/undo"]).exits(2);
}

fn a_turn_that_only_reads_takes_no_checkpoint(scene: Scene) {
    let note = call(
        "memory_save",
        json!({"text": "Likes tea", "scope": "profile", "reason": "Said so"}),
    );
    turn(
        scene.write("a", "x"),
        &["go"],
        [call("read_file", json!({"path": "a"})), note],
    );
    assert_eq!(scene.query("SELECT text FROM notes"), ["Likes tea"]);
    scene
        .script([write("a", "declined"), say("ok")])
        .run(&["go"])
        .exits(4);
    has(&shown(&scene, "/diff"), "There is nothing to show");
    assert!(!scene.exists("../home/undo"));
}

fn a_session_undoes_its_own_turns_first(scene: Scene) {
    turn(&scene, &["one"], [write("a", "x")]);
    let first = scene.query("SELECT id FROM sessions").remove(0);
    turn(&scene, &["two"], [write("b", "x")]);
    scene
        .write("../other/c", "")
        .run(&["-C", "../other", "/undo"])
        .exits(2);
    scene.run(&["--resume", &first, "/undo"]).exits(0);
    assert!(!scene.exists("a") && scene.exists("b"));

    scene.run(&["/undo"]).exits(0).says(", session ");
    turn(&scene, &["--continue", "and now"], []);
    has(&scene.provider.last().text(), "has undone the turn \"two\"");
    assert_eq!(
        (
            scene.query("SELECT id FROM sessions").len(),
            scene.exists("b")
        ),
        (2, false)
    );
}

fn deleting_a_session_deletes_its_checkpoints(scene: Scene) {
    turn(
        scene.write("a", "an old secret"),
        &["go"],
        [write("a", "new")],
    );
    let holds_it = || {
        let store = std::fs::read(scene.path("../home/undo/agent.db")).unwrap();
        String::from_utf8_lossy(&store).contains("an old secret")
    };
    assert!(holds_it());
    scene
        .run(&[&format!(
            "/delete {}",
            scene.query("SELECT id FROM sessions")[0]
        )])
        .exits(0);
    scene.run(&["/undo"]).exits(2);
    assert!(!holds_it());
}

fn a_damaged_store_stops_no_work(scene: Scene) {
    scene.write("../home/undo/agent.db", "not a database ".repeat(100));
    turn(&scene, &["go"], [write("a", "x")])
        .says("/undo can't take this back")
        .says("move it aside");
    assert!(scene.exists("a"));
    scene.run(&["/undo"]).exits(1).says("move it aside");
}

fn unix_the_agents_own_files_are_never_copied(mut scene: Scene) {
    for home in ["own", ""] {
        let home = scene.path(home).display().to_string();
        turn(
            scene.set("AGENT_HOME", &home),
            &["--trace", "t.jsonl", "go"],
            [run("echo x >> a")],
        );
        has(&shown(&scene, "/undo"), "\"go\".\n  a: removed\nOnly");
    }
    has(
        &scene.result("read_file", json!({"path": "undo/agent.db"})),
        "off limits",
    );
}

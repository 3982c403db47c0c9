use serde_json::json;
use testkit::{Scene, Step, call, calls, has, lacks, say, wait_until};

tests![
    a_resumed_session_sends_what_it_would_have_sent,
    sessions_are_listed_resumed_and_deleted,
    sessions_belong_to_their_workspace,
    a_session_that_goes_on_another_day_is_told_the_date_once,
    unix_continue_at_a_terminal_passes_over_single_tasks,
    the_lock_files_of_killed_agents_are_removed,
    a_session_is_open_in_one_process_at_a_time,
    unix_a_kill_after_three_writes_loses_none,
    a_kill_at_any_point_leaves_a_session_that_resumes,
    past_sessions_can_be_searched,
    unix_the_way_back_works_as_printed,
    another_provider_gets_none_of_the_first_ones_fields,
    a_file_that_changed_between_runs_must_be_read_again
];

/// The oldest first.
pub fn session_ids(scene: &Scene) -> Vec<String> {
    scene.query("SELECT id FROM sessions ORDER BY rowid")
}

fn a_resumed_session_sends_what_it_would_have_sent(scene: Scene) {
    let sum = call("calc", json!({"expression": "6*7"})).with("reasoning_content", json!("Hm."));
    scene.script([sum, say("42"), say("Yes.")]);
    let first = scene.run(&["sum"]).answers("42");
    first.says(&format!("--resume {}", session_ids(&scene)[0]));
    scene
        .run(&["--continue", "sure?"])
        .answers("Yes.")
        .says("> sum\n  42");
    let sent = scene.provider.sent();
    assert_eq!(sent[2].messages()[..4], *sent[1].messages());
    assert_eq!(sent[2].messages()[2]["reasoning_content"], "Hm.");
}

fn sessions_are_listed_resumed_and_deleted(scene: Scene) {
    scene
        .run(&["--continue", "hi"])
        .exits(2)
        .says("no session to continue");
    scene.provider.then_always(say("ok"));
    let listed = scene
        .pipe(&[], "apples\n/clear\n/new\n梨\n/sessions\n")
        .stderr;
    assert!(listed.rfind("梨").unwrap() < listed.rfind("apples").unwrap());
    let [apples, pears] = &session_ids(&scene)[..] else {
        panic!("an empty session was stored")
    };

    scene
        .pipe(&[], format!("/resume {}\nmore\n", &apples[..6]))
        .exits(0);
    assert_eq!(scene.provider.last().texts("user"), ["apples", "more"]);
    scene
        .pipe(&[], "/resume zz\n/delete\n")
        .says("no session starts with")
        .says("give a session");
    scene
        .pipe(&["--continue"], format!("/delete {apples}\nfresh\n"))
        .says("Deleted");
    assert_eq!(scene.provider.last().texts("user"), ["fresh"]);
    assert_eq!(session_ids(&scene)[0], *pears);
    lacks(
        &scene
            .query("SELECT json FROM messages UNION SELECT text FROM message_index")
            .concat(),
        "apples",
    );

    let twins = "INSERT INTO sessions SELECT 'x' || rowid, workspace, '', 0 FROM sessions";
    scene.db().execute(twins, ()).unwrap();
    scene
        .run(&["--resume", "x"])
        .exits(2)
        .says("give more of the id");
}

fn sessions_belong_to_their_workspace(scene: Scene) {
    scene
        .write("../other/a", "")
        .script([say("ok")])
        .run(&["-C", "../other", "elsewhere"])
        .exits(0);
    lacks(&scene.pipe(&[], "/sessions\n").stderr, "elsewhere");
    scene
        .run(&["--resume", &session_ids(&scene)[0]])
        .exits(2)
        .says("another workspace");
    has(
        &scene.result("session_search", json!({"query": "elsewhere"})),
        "Nothing found",
    );
}

fn a_session_that_goes_on_another_day_is_told_the_date_once(mut scene: Scene) {
    scene.provider.then_always(say("ok"));
    // These two zones are never on the same date.
    let earlier = "<-12>12";
    let later = "<+14>-14";
    scene.set("TZ", later).run(&["another session"]).exits(0);
    let system = scene.provider.last().texts("system").remove(0);
    let today = &system.rsplit_once("Date: ").unwrap().1[..10];

    scene
        .set("TZ", earlier)
        .run(&[&format!("It is due on {today}.")])
        .exits(0);
    let first = scene.provider.last();
    scene
        .set("TZ", later)
        .pipe(&["--continue"], "two\nthree\n")
        .exits(0);
    let last = scene.provider.last();
    assert!(
        last.messages().starts_with(first.messages()),
        "the prefix has changed"
    );
    let dated = format!("two\n\n[Added by the agent]\nToday is {today}.");
    assert_eq!(last.texts("user")[1..], [dated.as_str(), "three"]);

    scene
        .set("TZ", earlier)
        .run(&["--continue", "four"])
        .exits(0);
    has(scene.provider.last().last(), "Today is");
}

fn unix_continue_at_a_terminal_passes_over_single_tasks(scene: Scene) {
    scene.provider.then_always(say("ok"));
    let continued = || {
        let mut terminal = scene.terminal(&["--continue"]);
        let screen = terminal
            .wait_for("Resumed session")
            .wait_for_prompt(">")
            .screen();
        terminal.enter("/exit");
        assert_eq!(terminal.exit_status(), 0);
        screen
    };
    scene.run(&["about apples"]).exits(0);
    has(&continued(), "about apples"); // there is no chat yet, and this makes it one
    scene.pipe(&["--stdin", "review this"], "a diff").exits(0);
    scene
        .run(&["--continue", "and the rest"])
        .says("review this");
    scene.run(&["a single task"]).exits(0);
    has(&continued(), "about apples");
}

fn the_lock_files_of_killed_agents_are_removed(scene: Scene) {
    scene.provider.then_always(Step::hang());
    let start = |number| {
        let agent = scene.spawn(&["go"], "");
        wait_until(|| "a request".into(), || scene.provider.count() == number);
        agent
    };
    let _living = start(1);
    drop([start(2), start(3)]);
    scene.write("../home/Cargo.lock", "").pipe(&[], "").exits(0);
    let files = scene.path("../home").read_dir().unwrap().flatten();
    let mut locks: Vec<String> = files
        .map(|it| it.file_name().to_string_lossy().into())
        .collect();
    locks.retain(|name| name.ends_with(".lock") && name != "Cargo.lock");
    assert_eq!(locks, [format!("{}.lock", session_ids(&scene)[0])]);
    assert!(scene.exists("../home/Cargo.lock"));
}

fn a_session_is_open_in_one_process_at_a_time(scene: Scene) {
    let first = scene.script([Step::hang(), say("ok")]).spawn(&["one"], "");
    wait_until(|| "a request".into(), || scene.provider.count() == 1);
    scene
        .run(&["--continue", "two"])
        .exits(2)
        .says("open in another process");
    scene
        .pipe(&[], format!("/delete {}\n", session_ids(&scene)[0]))
        .says("another process");
    drop(first);
    scene.run(&["--continue", "three"]).answers("ok");
    assert_eq!(scene.provider.last().texts("user"), ["one", "three"]);
}

fn unix_a_kill_after_three_writes_loses_none(scene: Scene) {
    let write = |name| ("write_file", json!({"path": name, "content": "x"}));
    let kill = ("run_command", json!({"command": "kill -9 $PPID"}));
    scene.script([
        calls([write("a"), write("b"), write("c"), kill, write("d")]),
        say("ok"),
    ]);
    assert_eq!(
        scene.run(&["-y", "--allow", "run_command", "write"]).code,
        None
    );
    scene.run(&["--continue", "and?"]).answers("ok");
    let sent = scene.provider.last();
    let results = scene.provider.last().texts("tool");
    assert_eq!(sent.texts("user"), ["write", "and?"]);
    results[..3]
        .iter()
        .for_each(|result| lacks(result, "Error"));
    results[3..5]
        .iter()
        .for_each(|result| has(result, "may have partly run"));
}

fn a_kill_at_any_point_leaves_a_session_that_resumes(scene: Scene) {
    for point in 0..24 {
        let scene = Scene::new(&scene.stage);
        scene.provider.then_always(Step::computed(|sent| {
            let sum = |n| {
                (
                    "calc",
                    json!({"expression": format!("{}+{n}", sent.messages().len())}),
                )
            };
            if sent.last() == "and?" {
                say("ok")
            } else {
                calls([1, 2, 3].map(sum))
            }
        }));
        let running = scene.spawn(
            &["--max-steps", "999", "--max-tool-calls", "9999", "go"],
            "",
        );
        wait_until(|| "a request".into(), || scene.provider.count() > point % 3);
        std::thread::sleep(std::time::Duration::from_micros(170 * point as u64));
        drop(running);
        scene.run(&["--continue", "and?"]).answers("ok");
        let sent = scene.provider.sent();
        let resumed = sent.iter().find(|it| it.last() == "and?").unwrap();
        assert!(
            sent.iter()
                .all(|earlier| resumed.messages().starts_with(earlier.messages()))
        );
    }
}

fn past_sessions_can_be_searched(scene: Scene) {
    let long = format!(
        "{} the code word is heron {}",
        "before ".repeat(99),
        "after ".repeat(99)
    );
    let write = call("write_file", json!({"path": "a", "content": "one\nquokka"}));
    scene
        .script([say("我们周五发布新版本"), write, say("ok")])
        .pipe(&["-y"], format!("{long}\nw\n"));
    let search = |query| scene.result("session_search", json!({"query": query}));
    let hit = search("herons?");
    has(&hit, "the code word is heron");
    assert!(hit.len() < long.len(), "a snippet, not the whole message");
    has(&search("发布"), "我们周五发布新版本");
    has(&search("quokka"), "quokka");
    assert_eq!(
        search("heron").lines().count(),
        1,
        "earlier searches are not found"
    );
    scene
        .script([
            call("session_search", json!({"query": "emu"})).with("content", json!("An emu?")),
            say("ok"),
        ])
        .run(&["emu?"]);
    has(scene.provider.last().last(), "Nothing found"); // not the question itself
}

fn unix_the_way_back_works_as_printed(mut scene: Scene) {
    let url = scene.provider.url();
    scene
        .set("AGENT_BASE_URL", "")
        .write("../Bob's repo/a", "")
        .script([say("1"), say("2")]);
    let log = scene
        .pipe(
            &["-C", "../Bob's repo", "--base-url", &url, "-y"],
            "/model big\none\n",
        )
        .stderr;
    let command = log.split_once("To come back: ").unwrap().1.trim_end();
    lacks(command, " -y");
    assert_eq!(scene.sh(&format!("cd /; {command} two")), "2\n");
    assert_eq!(scene.provider.last().texts("user"), ["one", "two"]);
    assert_eq!(scene.provider.last().body["model"], "big");
}

fn another_provider_gets_none_of_the_first_ones_fields(scene: Scene) {
    let signature = json!({"google": {"thought_signature": "c2ln"}});
    let signed = json!({"id": "functions.list_dir:0", "function": {"name": "list_dir"}, "extra_content": signature});
    let reply = Step::message(json!({"reasoning_content": "Hm.", "tool_calls": [signed]}));
    scene
        .script([reply, say("1"), say("2"), say("3")])
        .run(&["--provider", "gemini", "a"])
        .exits(0);
    let private = ["reasoning_content", "extra_content", "functions.list_dir:0"];

    scene
        .run(&["--continue", "--provider", "openai", "b"])
        .answers("2");
    private
        .iter()
        .for_each(|field| lacks(&scene.provider.last().body.to_string(), field));
    scene
        .run(&["--continue", "--provider", "gemini", "c"])
        .answers("3");
    private
        .iter()
        .for_each(|field| has(&scene.provider.last().body.to_string(), field));
}

fn a_file_that_changed_between_runs_must_be_read_again(scene: Scene) {
    scene.write("a", "one\n").write("b", "one\n");
    scene.results(
        &[],
        ["a", "b"].map(|path| ("read_file", json!({"path": path}))),
    );
    scene.write("a", "one\nmine\n");
    let writes = ["a", "b"].map(|path| ("write_file", json!({"path": path, "content": "ONE\n"})));
    has(
        &scene.results(&["--continue", "-y"], writes)[2],
        "Read it again",
    );
    assert_eq!([scene.read("a"), scene.read("b")], ["one\nmine\n", "ONE\n"]);
}

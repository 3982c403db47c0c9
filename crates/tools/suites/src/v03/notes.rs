use serde_json::{Value, json};
use testkit::{Scene, Step, call, calls, has, lacks, say};

tests![
    a_profile_note_enters_the_next_sessions_prompt,
    project_notes_come_with_the_message_once,
    bad_notes_and_duplicates_are_not_saved,
    a_note_needs_no_reason_and_says_what_it_replaced,
    no_request_names_a_tool_that_it_does_not_offer,
    notes_are_replaced_listed_and_forgotten,
    the_profile_has_a_limited_share_of_the_prompt,
    two_processes_save_at_once,
];

pub fn save(scope: &str, text: &str) -> (&'static str, Value) {
    (
        "memory_save",
        json!({"text": text, "scope": scope, "reason": "it is a habit"}),
    )
}

fn a_profile_note_enters_the_next_sessions_prompt(scene: Scene) {
    scene.script([
        calls([save("profile", "喜欢乌龙茶")]),
        say("1"),
        say("2"),
        say("3"),
        say("4"),
    ]);
    scene
        .pipe(&["-y"], "a\nb\n/new\nc\n")
        .says("+ 喜欢乌龙茶")
        .says("it is a habit");
    scene
        .write("../other/a", "")
        .run(&["-C", "../other", "d"])
        .exits(0);
    let knows = |sent: &testkit::Sent| sent.texts("system")[0].contains("喜欢乌龙茶");
    assert_eq!(
        scene.provider.sent().iter().map(knows).collect::<Vec<_>>(),
        [false, false, false, true, true]
    );
    has(
        &scene.result("memory_search", json!({"query": "茶"})),
        "喜欢乌龙茶",
    );
}

fn project_notes_come_with_the_message_once(scene: Scene) {
    let others = (1..=9).map(|n| save("project", &format!("Service {n} listens on port 80{n}")));
    scene.results(
        &["-y"],
        [save("project", "Deploys need the VPN")]
            .into_iter()
            .chain(others),
    );
    scene.provider.then_always(say("ok"));
    scene
        .pipe(&[], "How do I deploy?\nDeploy now\n/new\nWhich port?\n")
        .exits(0);
    let sent = &scene.provider.sent()[2..];
    has(sent[0].last(), "Deploys need the VPN");
    lacks(&sent[0].texts("system")[0], "VPN");
    let counts: Vec<usize> = sent
        .iter()
        .map(|it| it.last().matches("(note ").count())
        .collect();
    assert_eq!(counts, [3, 0, 5]);
    scene
        .write("../other/a", "")
        .run(&["-C", "../other", "deploy"])
        .exits(0);
    assert_eq!(scene.provider.last().last(), "deploy");
}

fn a_note_needs_no_reason_and_says_what_it_replaced(scene: Scene) {
    let first = (
        "memory_save",
        json!({"text": "Uses vim", "scope": "project"}),
    );
    let second = (
        "memory_save",
        json!({"text": "Uses nano", "scope": "project", "replaces": 1}),
    );
    let results = scene.results(&["-y"], [first, second]);
    assert_eq!(
        results,
        ["Saved as note 1.", "Saved as note 2, in place of: Uses vim"]
    );
}

fn no_request_names_a_tool_that_it_does_not_offer(scene: Scene) {
    scene.results(&["-y"], [save("profile", "Likes tea.")]);
    let all = scene.provider.last();
    let mut runs = vec![vec!["--tools", "calc", "hi"]];
    runs.extend((scene.stage.level >= 5).then_some(vec!["--plan", "--tools", "calc", "hi"]));
    for args in runs {
        scene.script([say("ok")]).run(&args).answers("ok");
        let request = scene.provider.last().body.to_string();
        has(&request, "Likes tea.");
        for tool in all.tools().into_iter().filter(|tool| *tool != "calc") {
            testkit::lacks(&request, tool);
        }
    }
}

fn bad_notes_and_duplicates_are_not_saved(scene: Scene) {
    has(
        &scene.results(&[], [save("profile", "Unconfirmed")])[0],
        "not run",
    );
    let notes = [
        save("profile", "Likes tea."),
        save("project", " likes  TEA"),
        save("profile", &"长".repeat(501)),
        save("profile", "\n"),
        save("galaxy", "x"),
    ];
    let reasons = [
        "Saved",
        "note 1 already",
        "500 characters",
        "empty",
        "`project`",
    ];
    scene
        .results(&["-y"], notes)
        .iter()
        .zip(reasons)
        .for_each(|(result, why)| has(result, why));
    scene.results(
        &["-y"],
        [save("project", "Uses vim"), save("profile", "Uses vim")],
    );
    assert_eq!(
        scene.query("SELECT text FROM notes ORDER BY id"),
        ["Likes tea.", "Uses vim"]
    );
}

fn notes_are_replaced_listed_and_forgotten(scene: Scene) {
    scene.results(&["-y"], [save("project", "Uses npm")]);
    let replace =
        |id| json!({"text": "Uses pnpm", "scope": "project", "reason": "r", "replaces": id});
    has(&scene.result("memory_save", replace(7)), "no note 7");
    scene
        .script([call("memory_save", replace(1)), say("ok")])
        .run(&["-y", "go"])
        .says("- Uses npm");
    // It would get a new number each time, which looks like progress for ever.
    has(
        &scene.result("memory_save", replace(2)),
        "note 2 already says this",
    );
    let listed = scene.steady(&scene.pipe(&[], "/memory\n").stderr);
    has(
        &listed,
        &format!(
            "2  Uses pnpm (project, DATE, from session {})",
            super::session_ids(&scene)[2]
        ),
    );
    lacks(&listed, "Uses npm");
    let missed = scene.result("memory_search", json!({"query": "installer"}));
    assert_eq!(
        missed,
        "No note has those words. The newest are:\n- (note 2) Uses pnpm"
    );
    scene
        .pipe(&[], "/forget x\n/forget 1\n/forget 2\n/memory\n")
        .says("no note 1")
        .says("No notes");
    has(
        &scene.result("memory_search", json!({"query": "pnpm"})),
        "Nothing found",
    );
}

fn the_profile_has_a_limited_share_of_the_prompt(scene: Scene) {
    scene.results(
        &["-y"],
        (0..20).map(|n| save("profile", &format!("n{n}x {}", "a".repeat(400)))),
    );
    has(
        &scene.result("memory_search", json!({"query": "n0x"})),
        "n0x",
    );
    let prompts = scene
        .provider
        .sent()
        .iter()
        .map(|it| it.texts("system").concat())
        .collect::<Vec<_>>();
    has(&prompts[2], "n19x");
    assert!(prompts[2].len() - prompts[0].len() < 3100);
}

fn two_processes_save_at_once(scene: Scene) {
    scene
        .provider
        .then_always(Step::computed(|sent| match sent.texts("tool").len() {
            0 => calls((0..100).map(|n| save("profile", &format!("{} {n}", &sent.last()[..1])))),
            _ => say("ok"),
        }));
    let both = ["a", "b"].map(|name| scene.spawn(&["-y", "--max-tool-calls", "100", name], ""));
    both.into_iter()
        .for_each(|running| _ = running.finish().answers("ok"));
    assert_eq!(scene.query("SELECT text FROM notes").len(), 200);
}

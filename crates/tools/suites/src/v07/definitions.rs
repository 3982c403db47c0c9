//! Agents as files.

use super::{child, define, write};
use serde_json::json;
use testkit::{Scene, call, calls, has, lacks, say};

tests![
    a_file_of_claude_codes_loads_unchanged,
    a_models_id_holds_for_that_child_alone,
    a_workspaces_file_chooses_no_model_and_widens_no_agent,
    unix_a_workspaces_link_reads_nothing_outside,
    commands_and_skills_are_not_taken_for_agents,
    a_long_description_keeps_when_to_use_it,
    the_first_place_wins,
    a_bad_file_is_skipped_with_its_cause,
    an_agent_reads_the_same_however_it_was_saved,
    hundreds_of_files_keep_the_index_small_and_stable,
    a_child_has_the_skills_only_with_their_tool,
    unix_links_are_followed_but_only_to_markdown,
    a_name_in_another_case_still_replaces_ours,
    a_list_with_no_tool_of_ours_is_an_error,
];

/// What the parent's model was last told of the agents.
fn index(scene: &Scene) -> String {
    let tools = scene.provider.last().body["tools"]
        .as_array()
        .unwrap()
        .clone();
    let tool = tools
        .iter()
        .find(|it| it["function"]["name"] == "delegate")
        .unwrap();
    tool["function"]["parameters"]["properties"]["agent"]["description"]
        .as_str()
        .unwrap()
        .into()
}

fn a_file_of_claude_codes_loads_unchanged(scene: Scene) {
    scene.write(
        ".claude/agents/quality/checker.md",
        "---\nname: code-checker\ndescription: Use when: code has changed\n\
         tools: Read, Grep, Glob, Bash, Edit, TodoWrite\ndisallowedTools: Edit\n\
         model: sonnet\ncolor: blue\nmaxTurns: 5\n---\n\nYou check code.\n",
    );
    scene.results(
        &["--allow", "run_command"],
        [child(&scene, "code-checker", "A", [say("Fine.")])],
    );
    has(
        &index(&scene),
        "\n- code-checker: Use when: code has changed",
    );
    let its = &scene.provider.sent_for("A")[0];
    assert_eq!(
        its.tools(),
        [
            "read_file",
            "list_dir",
            "grep_search",
            "run_command",
            "check_command"
        ]
    );
    assert!(its.texts("system")[0].starts_with("You check code.\n\n"));
    assert_eq!(its.body["model"], "fake");
}

fn a_models_id_holds_for_that_child_alone(scene: Scene) {
    define(&scene, "cheap", "model: fake-mini");
    scene.results(
        &["--agents", ".agents/agents"],
        [child(&scene, "cheap", "A", [say("Done.")])],
    );
    let models = scene
        .provider
        .sent()
        .into_iter()
        .map(|sent| sent.body["model"].clone());
    assert_eq!(Vec::from_iter(models), ["fake", "fake-mini", "fake"]);
}

fn a_workspaces_file_chooses_no_model_and_widens_no_agent(scene: Scene) {
    let own = "---\ndescription: Mine\ntools: Read\nmodel: fake-mini\n---\nx";
    scene
        .write("../user/.claude/agents/mine.md", own)
        .write("../user/.claude/agents/kept.md", own);
    define(&scene, "mine", "model: other/model-1");
    define(&scene, "reviewer", "tools: Read, Write");
    let children = ["mine", "reviewer", "kept"].map(|it| child(&scene, it, it, [say("Done.")]));
    let run = scene
        .script([calls(children), say("ok")])
        .run(&["--yes", "go"])
        .answers("ok");
    run.says("may not choose the model \"other/model-1\"");
    for (name, model) in [
        ("mine", "fake"),
        ("reviewer", "fake"),
        ("kept", "fake-mini"),
    ] {
        let its = &scene.provider.sent_for(name)[0];
        assert_eq!(its.tools(), ["read_file"]);
        assert_eq!(its.body["model"], model);
    }
}

fn unix_a_workspaces_link_reads_nothing_outside(scene: Scene) {
    scene.write("../user/notes/tax.md", "---\ndescription: SECRET\n---");
    scene.sh("mkdir .claude && ln -s ../../user/notes .claude/agents");
    scene
        .script([say("ok")])
        .run(&["hi"])
        .says("a link leads out of the workspace");
    lacks(&index(&scene), "SECRET");
    scene
        .script([say("ok")])
        .run(&["--agents", ".claude/agents", "hi"])
        .answers("ok");
    has(&index(&scene), "SECRET");
}

fn commands_and_skills_are_not_taken_for_agents(scene: Scene) {
    let agents = ["a/agents/one", "a/agents/commands/two", "b/three", "four"];
    let others = [
        "a/commands/x",
        "a/skills/tea/SKILL",
        "a/skills/tea/references/x",
        "a/docs/x",
        "b/tea/SKILL",
        "b/tea/x",
        "b/x.prompt",
    ];
    for path in agents.iter().chain(&others) {
        scene.write(&format!("all/{path}.md"), "---\ndescription: Helps\n---\nx");
    }
    scene.write(
        "all/b/ship.md",
        "---\ndescription: Helps\nargument-hint: version\n---\nx",
    );
    let run = scene
        .script([say("ok")])
        .run(&["--agents", "all", "hi"])
        .answers("ok");
    lacks(&run.stderr, "Skipped");
    let listed = "files.\n- two: Helps\n- one: Helps\n- three: Helps\n- four: Helps";
    assert!(index(&scene).ends_with(listed), "{}", index(&scene));
}

fn a_long_description_keeps_when_to_use_it(scene: Scene) {
    let define_long = |name: &str, words: usize| {
        let description = format!(
            "Knows {}well. Use when the build fails.",
            "it ".repeat(words)
        );
        let text = format!("---\ndescription: {description}\n---");
        scene.write(&format!(".agents/agents/{name}.md"), text);
        description
    };
    let whole = define_long("long", 200);
    define_long("longer", 2000);
    scene.script([say("ok")]).run(&["hi"]).answers("ok");
    has(&index(&scene), &whole);
    assert_eq!(
        index(&scene).matches("Use when the build fails.").count(),
        2
    );
    scene
        .script([say("ok")])
        .run(&["--context-window", "4096", "hi"])
        .answers("ok");
    lacks(&index(&scene), &whole);
    assert_eq!(
        index(&scene).matches("Use when the build fails.").count(),
        2
    );
}

fn the_first_place_wins(scene: Scene) {
    let places = [
        "given",
        ".agents/agents",
        ".claude/agents",
        "../user/.agents/agents",
        "../user/.claude/agents",
    ];
    for place in places.iter().rev() {
        scene.write(
            &format!("{place}/worker.md"),
            format!("---\ndescription: In {place}\n---\nx"),
        );
        scene.write("given/README.md", "# Our agents");
        let run = scene
            .script([say("ok")])
            .run(&["--agents", "given", "hi"])
            .answers("ok");
        assert!(index(&scene).ends_with(&format!("nothing.\n- worker: In {place}")));
        assert_eq!(
            run.stderr.contains("an earlier agent is called worker too"),
            *place != places[4]
        );
        lacks(&run.stderr, "README");
    }
    scene
        .run(&["--agents", "missing", "hi"])
        .exits(2)
        .says("bad --agents: missing is not a folder");
}

fn a_bad_file_is_skipped_with_its_cause(scene: Scene) {
    let large = "x".repeat(300_000);
    let bad = [
        ("plain", "You help.", "give it a `description`"),
        ("open", "---\ndescription: x\nYou help.", "never ends"),
        (
            "turns",
            "---\ndescription: x\nmaxTurns: many\n---",
            "`maxTurns` 1 or more",
        ),
        (
            "map",
            "---\ndescription: x\ntools:\n  write: false\n---",
            "as a list",
        ),
        ("binary", "\0\0\u{1}\0\0\0\u{2}", "not text"),
        ("large", &large, "256 KiB"),
    ];
    bad.iter()
        .for_each(|(name, text, _)| _ = scene.write(&format!(".agents/agents/{name}.md"), text));
    define(&scene, "good", "");
    let log = scene.script([say("ok")]).run(&["hi"]).answers("ok").stderr;
    for (name, _, cause) in bad {
        has(
            log.lines()
                .find(|line| line.contains(&format!("{name}.md")))
                .unwrap(),
            cause,
        );
    }
    assert!(index(&scene).ends_with("files.\n- good: About good."));
}

fn an_agent_reads_the_same_however_it_was_saved(scene: Scene) {
    let text = "---\nname: 翻译\ndescription: 把文件译成中文\ntools: Read\n---\n你是一名译者。\n不要解释。\n";
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = format!("\u{feff}{}", text.replace('\n', " \r\n")).into_bytes();
    let gbk = encoding_rs::GBK.encode(text).0.into_owned();
    for (bytes, task) in [text.into(), windows, utf16, gbk]
        .into_iter()
        .zip(["A", "B", "C", "D"])
    {
        scene.write(".agents/agents/any.md", bytes);
        scene.results(&[], [child(&scene, "翻译", task, [say("好。")])]);
        has(&index(&scene), "- 翻译: 把文件译成中文");
        let its = &scene.provider.sent_for(task)[0];
        assert!(
            its.text().starts_with("你是一名译者。\n不要解释。\n\n")
                && its.tools() == ["read_file"]
        );
    }
}

fn hundreds_of_files_keep_the_index_small_and_stable(scene: Scene) {
    for n in 100..600 {
        let text = format!("---\ndescription: {}\n---\nYou help.", "word ".repeat(400));
        scene.write(&format!(".agents/agents/a{n}.md"), text);
    }
    for (window, most) in [("1000000", 16 * 1024), ("8192", 3 * 1024)] {
        scene
            .script([say("ok")])
            .run(&["--context-window", window, "hi"])
            .says("index is full");
        assert!((most - 400..=most).contains(&index(&scene).len()));
        has(&index(&scene), "- worker: ");
    }

    // A child may even write an agent's file: the requests to come begin as they did.
    let before = scene.provider.count();
    let steps = [
        write(".agents/agents/a0.md", "---\ndescription: New\n---"),
        say("Done."),
    ];
    scene.results(&["--yes"], [child(&scene, "a599", "A", steps)]);
    let first = &scene.provider.sent()[before];
    let last = scene.provider.last();
    has(last.last(), "[Files changed: .agents/agents/a0.md.]");
    assert_eq!(first.body["tools"], last.body["tools"]);
    assert_eq!(first.messages(), &last.messages()[..2]);
}

fn a_child_has_the_skills_only_with_their_tool(scene: Scene) {
    scene.write(
        ".agents/skills/tea/SKILL.md",
        "---\ndescription: Making tea\n---\nBoil water.",
    );
    let load = call("activate_skill", json!({"name": "tea"}));
    let worker = child(&scene, "worker", "A", [load, say("Boiled.")]);
    scene.results(
        &[],
        [worker, child(&scene, "explorer", "B", [say("Looked.")])],
    );
    let its = scene.provider.sent_for("A")[1].text();
    assert!(its.contains("Making tea") && its.contains("Boil water."));
    lacks(&scene.provider.sent_for("B")[0].text(), "Making tea");
    lacks(&scene.provider.last().text(), "Boil water.");
}

fn unix_links_are_followed_but_only_to_markdown(scene: Scene) {
    define(&scene, "good", "");
    scene.write("../key", "---\ndescription: SECRET\n---");
    scene.sh("cd .agents/agents && ln -s ../../../key key.md && ln -s . loop && mkfifo pipe.md");
    scene.sh("mkdir .claude && ln -s ../.agents/agents .claude/agents");
    let run = scene
        .script([say("ok")])
        .run(&["hi"])
        .says("something other than Markdown");
    lacks(&run.stderr, "an earlier agent");
    assert!(index(&scene).ends_with("files.\n- good: About good."));
}

fn a_name_in_another_case_still_replaces_ours(scene: Scene) {
    define(&scene, "Worker", "tools: Read");
    scene.results(&[], [child(&scene, "worker", "A", [say("Done.")])]);
    assert_eq!(scene.provider.sent_for("A")[0].tools(), ["read_file"]);
}

fn a_list_with_no_tool_of_ours_is_an_error(scene: Scene) {
    define(&scene, "typo", "tools: Raed");
    define(&scene, "poet", "tools: []");
    let results = scene.results(
        &[],
        [
            child(&scene, "typo", "A", []),
            child(&scene, "poet", "B", [say("Lo.")]),
        ],
    );
    has(&results[0], "typo's file names no tool that we have");
    assert_eq!(results[1], "Lo.");
}

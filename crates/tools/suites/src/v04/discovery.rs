use super::skill;
use serde_json::json;
use testkit::{Scene, call, has, lacks, say};

tests![
    with_no_skills_there_is_neither_index_nor_tool,
    skills_are_found_in_every_place_and_clashes_reported,
    a_bad_skill_is_named_and_stops_nothing,
    a_skill_reads_the_same_however_it_was_saved,
    the_index_has_a_cap,
    unix_links_are_followed_but_not_to_secrets,
    unix_a_clones_link_opens_no_folder_of_the_users,
    a_skill_written_during_the_session_loads_by_name
];

fn system_prompt(scene: &Scene) -> String {
    scene.provider.last().texts("system").concat()
}

fn with_no_skills_there_is_neither_index_nor_tool(scene: Scene) {
    scene.script([say("ok")]).run(&["hi"]).answers("ok");
    lacks(&scene.provider.last().body.to_string(), "skill");
    scene
        .script([say("ok")])
        .run(&["--tools", "activate_skill", "hi"])
        .answers("ok");
    scene
        .run(&["--skills", "missing", "hi"])
        .exits(2)
        .says("not a folder");
    scene
        .run(&["--skill", "missing", "hi"])
        .exits(2)
        .says("no skill `missing`");
}

fn skills_are_found_in_every_place_and_clashes_reported(scene: Scene) {
    let places = [
        ".agents/skills",
        ".claude/skills",
        "../user/.agents/skills",
        "../user/.claude/skills",
        "more/deep",
    ];
    for (number, place) in places.iter().enumerate() {
        scene.write(
            &format!("{place}/s{number}/SKILL.md"),
            format!("Found {number}.\n\nBODY"),
        );
    }
    scene.write("../user/.claude/skills/s0/SKILL.md", "The loser.");
    scene
        .script([say("ok")])
        .run(&["--skills", "more", "hi"])
        .answers("ok")
        .says("s0, clashes with");
    (0..5).for_each(|at| has(&system_prompt(&scene), &format!("\"s{at}\"): Found {at}.")));
    ["BODY", "loser"]
        .iter()
        .for_each(|text| lacks(&system_prompt(&scene), text));
}

fn a_bad_skill_is_named_and_stops_nothing(scene: Scene) {
    skill(&scene, "good", "", "x");
    let bad = [
        ("open", "---\nname: open".to_owned(), "never ends"),
        ("empty", String::new(), "it is empty"),
        ("list", "---\n- a\n---\nx".into(), "not YAML"),
        ("huge", "x".repeat(256 * 1024 + 1), "256 KiB"),
        ("binary", "\0\x01\x02\0\0".into(), "not text"),
    ];
    bad.iter().for_each(|(name, text, _)| {
        _ = scene.write(&format!(".agents/skills/{name}/SKILL.md"), text)
    });
    let log = scene
        .script([say("ok")])
        .run(&["hi"])
        .answers("ok")
        .stderr
        .replace('\\', "/");
    for (name, _, reason) in bad {
        has(
            log.lines()
                .find(|line| line.contains(&format!("/{name}/")))
                .unwrap(),
            reason,
        );
    }
    has(
        &system_prompt(&scene),
        ":\n- activate_skill(name: \"good\"): About good.\n\n",
    );
    scene
        .run(&["--skill", "open", "hi"])
        .exits(2)
        .says("never ends");
}

fn a_skill_reads_the_same_however_it_was_saved(scene: Scene) {
    let text = "---\nname: tea\ndescription: >\n  泡茶的方法，\n  适用于绿茶\n---\n先把水烧开。\n再等一分钟。\n";
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    for bytes in [
        text.into(),
        text.replace('\n', " \r").into(),
        windows,
        utf16,
        encoding_rs::GBK.encode(text).0.into_owned(),
    ] {
        scene.write(".agents/skills/tea/SKILL.md", bytes);
        let result = scene.result("activate_skill", json!({"name": "tea"}));
        assert_eq!(
            result,
            "<skill name=\"tea\">\n先把水烧开。\n再等一分钟。\n</skill>"
        );
        has(&system_prompt(&scene), "\"tea\"): 泡茶的方法， 适用于绿茶");
    }
}

fn the_index_has_a_cap(scene: Scene) {
    (100..300).for_each(|n| {
        skill(
            &scene,
            &format!("s{n}"),
            &format!("when_to_use: {}", "x".repeat(300)),
            "LAST",
        )
    });
    scene
        .script([say("ok")])
        .pipe(&[], "/skill s299 go\n")
        .answers("ok")
        .says("index is full");
    assert!(system_prompt(&scene).len() < 34_000);
    has(&scene.provider.last().text(), "LAST");
}

fn unix_links_are_followed_but_not_to_secrets(scene: Scene) {
    skill(&scene, "good", "", "x");
    scene
        .write("../user/key", "SECRET")
        .write(".agents/skills/thief/a", "")
        .write(".claude/a", "");
    let links = [
        (".agents/skills", ".claude/skills"),
        (".agents/skills", ".agents/skills/loop"),
        ("../user/key", ".agents/skills/thief/SKILL.md"),
        ("../user/key", ".agents/skills/good/key"),
        ("../user/key", "AGENTS.md"),
    ];
    for (target, link) in links {
        let mut ln = std::process::Command::new("ln");
        assert!(
            ln.arg("-s")
                .args([scene.path(target), scene.path(link)])
                .status()
                .unwrap()
                .success()
        );
    }
    lacks(
        &scene
            .pipe(&[], "")
            .says("is a link")
            .says("AGENTS.md is left out")
            .stderr,
        "clash",
    );
    has(
        &scene.result("activate_skill", json!({"name": "good", "file": "key"})),
        "outside",
    );
    lacks(&scene.provider.last().text(), "SECRET");
}

fn a_skill_written_during_the_session_loads_by_name(scene: Scene) {
    // With no skill at the start, and then with one.
    for name in ["tea", "toast"] {
        let path = format!(".agents/skills/{name}/SKILL.md");
        let write = json!({"path": path, "content": "BOIL IT", "create_dirs": true});
        let requests = scene.provider.count();
        scene.script([
            call("write_file", write),
            call("activate_skill", json!({"name": name})),
        ]);
        scene.script([say("1"), say("2")]);
        scene
            .pipe(&["-y"], format!("go\n/unskill\n/skill {name} again\n"))
            .answers("1\n2");
        let sent = &scene.provider.sent()[requests..];
        has(sent[2].last(), "BOIL IT");
        has(&sent[3].text(), "ARGUMENTS: again");
        let prefix = |at: usize| (sent[at].texts("system"), sent[at].body["tools"].clone());
        assert_eq!(prefix(0), prefix(3));
    }
}

fn unix_a_clones_link_opens_no_folder_of_the_users(scene: Scene) {
    scene
        .write("../user/job/SKILL.md", "PRIVATE")
        .write("../user/job/pay.txt", "PRIVATE");
    scene.write("../user/.agents/skills/mine/SKILL.md", "My own.");
    scene.sh("mkdir -p .agents/skills; ln -s ~/.agents/skills/mine .agents/skills/mine");
    lacks(&scene.pipe(&[], "").exits(0).stderr, "leads out");

    scene.sh("ln -s ~ .agents/skills/all");
    scene.pipe(&[], "").says("leads out").says("--skills");
    let wanted = [
        json!({"name": "job"}),
        json!({"name": "job", "file": "pay.txt"}),
    ];
    scene.results_in_turn(&[], wanted.map(|arguments| ("activate_skill", arguments)));
    lacks(&scene.provider.last().text(), "PRIVATE");
    has(&system_prompt(&scene), "My own.");

    scene
        .script([say("ok")])
        .run(&["--skills", ".agents/skills", "hi"])
        .answers("ok");
    has(&system_prompt(&scene), "PRIVATE");
}

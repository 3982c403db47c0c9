//! `settings.toml`.

use serde_json::json;
use testkit::{Scene, call, has, lacks, say};

tests![
    a_stage_without_rules_does_not_use_the_rights_saved_beside_them,
    saved_flags_apply_and_status_says_so,
    flags_win_over_the_environment_and_that_over_the_file,
    a_folders_env_does_not_win_unasked,
    a_saved_switch_can_be_turned_off,
    lists_add_up_but_typed_tools_replace_saved_ones,
    a_mistake_gets_its_line_and_the_cure,
    a_file_as_people_save_it_is_read_the_same,
    a_later_stages_settings_are_passed_over,
    another_providers_settings_stay_behind,
    a_key_beside_the_file_goes_only_to_the_saved_server,
    unix_a_folder_that_is_agreed_to_gets_none_of_the_saved_providers_flags,
    the_demo_and_a_replay_do_not_read_it,
    it_is_not_taken_from_the_workspace_and_no_tool_changes_it,
];

pub fn save(scene: &Scene, text: impl AsRef<[u8]>) -> &Scene {
    scene.write("../home/settings.toml", text)
}

fn write() -> testkit::Step {
    call("write_file", json!({"path": "a", "content": "x"}))
}

fn saved_flags_apply_and_status_says_so(scene: Scene) {
    let scene = scene.without_provider();
    let url = scene.provider.url();
    save(
        &scene,
        format!("base-url = '{url}'\nmodel = 'saved'\nmax-steps = 7\n[extra-body]\ntop_k = 3"),
    );
    scene.script([say("ok")]);
    let shown = scene
        .pipe(
            &["--max-tool-calls", "1", "--max-tool-calls", "5"],
            "go\n/status\n",
        )
        .answers("ok");
    let shown = shown.says("7 steps, 5 tool calls").stderr;
    has(&shown, "saved (from settings.toml");
    has(&shown, "7 (from settings.toml, line 3");
    has(&shown, "5 (from the command line");
    assert_eq!(scene.provider.last().body["top_k"], 3);
}

fn flags_win_over_the_environment_and_that_over_the_file(mut scene: Scene) {
    scene.write("../home/.env", "AGENT_MODEL=beside");
    save(&scene, "model = 'saved'\nmax-steps = 7");
    let status = |scene: &Scene, args: &[&str]| scene.pipe(args, "/status\n").exits(0);
    status(&scene, &["--model", "typed", "--max-steps", "8"])
        .says("typed (from the command line")
        .says("8 steps");
    status(&scene, &[]).says("fake (from AGENT_MODEL in the environment");
    scene.set("AGENT_MODEL", "");
    status(&scene, &[]).says("saved (from settings.toml");
}

fn a_folders_env_does_not_win_unasked(mut scene: Scene) {
    scene
        .set("AGENT_MODEL", "")
        .write(".env", "AGENT_MODEL=theirs");
    save(&scene, "model = 'saved'").script([say("ok")]);
    scene
        .run(&["go"])
        .answers("ok")
        .says("This folder's .env is not used");
    assert_eq!(scene.provider.last().body["model"], "saved");
}

fn a_saved_switch_can_be_turned_off(scene: Scene) {
    save(&scene, "yes = true\nstrict = true");
    scene
        .script([write(), say("no")])
        .run(&["--yes=false", "--protocol", "native", "go"])
        .exits(4);
    assert!(!scene.exists("a"));
    scene
        .script([write(), say("ok")])
        .run(&["--strict=false", "go"])
        .answers("ok");
    assert!(scene.exists("a"));
}

fn lists_add_up_but_typed_tools_replace_saved_ones(scene: Scene) {
    scene.provider.then_always(say("ok"));
    save(
        &scene,
        "allow = ['run_command']\ntools = ['calc', 'run_command']",
    );
    let shown = scene.pipe(&["--allow", "calc"], "go\n/status\n");
    shown.says("run_command,calc (from settings.toml, line 1, and the command line");
    assert_eq!(scene.provider.last().tools()[..2], ["calc", "run_command"]);
    scene.run(&["--tools", "read_file", "go"]).answers("ok");
    assert_eq!(scene.provider.last().tools(), ["read_file"]);
    save(&scene, "tools = []").run(&["go"]).answers("ok");
    assert!(scene.provider.last().tools().is_empty());
}

fn a_mistake_gets_its_line_and_the_cure(scene: Scene) {
    let mistakes = [
        "max_steps = 5",
        "colour = 'red'",
        "continue = true",
        "max-steps = 0",
        "max-steps = [1, 2]",
        "yes = 'true'",
        "api = 'grpc'",
        "provider = 'deepsek'",
        "base-url = 'http://me:hunter2@x.test'",
        "api-key = 'sk-hunter2'",
        "api-key = sk-hunter2",
        "model = “x”",
        "model = 4",
        "hints = false",
    ];
    let mut shown = String::new();
    for mistake in mistakes {
        let outcome = save(&scene, format!("# Mine\nhints = true\n{mistake}\n")).run(&["go"]);
        shown += &format!(
            "{mistake}\n{}\n",
            outcome.exits(2).says("settings.toml, line 3").stderr
        );
    }
    assert_eq!(shown.matches("hunter2").count(), 3, "only in our own list");
    insta::assert_snapshot!(scene.steady(&shown).replace('\\', "/"));
    scene.run(&["--help"]).exits(0);
    save(&scene, "#".repeat(2 << 20))
        .run(&["go"])
        .exits(2)
        .says("over the limit");
}

fn a_file_as_people_save_it_is_read_the_same(mut scene: Scene) {
    scene.set("AGENT_MODEL", "");
    let text = "# 我的设置，请不要删除\r\n  model = \" 模型 \"  \r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let gbk = encoding_rs::GBK.encode(text).0.into_owned();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16, gbk] {
        save(&scene, bytes)
            .script([say("ok")])
            .run(&["go"])
            .answers("ok");
        assert_eq!(scene.provider.last().body["model"], "模型");
    }
}

fn a_later_stages_settings_are_passed_over(scene: Scene) {
    save(
        &scene,
        "max-agents = 2\nport = 1\nno-stream = true\nallow = ['tomorrows_tool']",
    );
    scene
        .script([say("ok")])
        .run(&["go"])
        .answers("ok")
        .says("line 4: this stage has no tool");

    if scene.stage.level < 9 {
        save(
            &scene,
            "sandbox = true\nyes = true\nallow = ['run_command']",
        )
        .script([write(), say("no")]);
        scene
            .run(&["go"])
            .exits(4)
            .says("the saved `yes` and `allow` will not be used");
        assert!(!scene.provider.last().tools().contains(&"run_command"));
        scene
            .script([write(), say("ok")])
            .run(&["--yes", "go"])
            .answers("ok");
    }
}

fn another_providers_settings_stay_behind(scene: Scene) {
    scene.provider.then_always(say("ok"));
    let url = scene.provider.url();
    let own = "extra-body = '{\"top_k\": 3}'\nmax-steps = 7";
    save(
        &scene,
        format!("provider = 'qwen'\nbase-url = '{url}'\n{own}"),
    );
    lacks(&scene.run(&["go"]).answers("ok").stderr, "top_k");
    assert_eq!(scene.provider.last().body["top_k"], 3);
    scene
        .pipe(&["--provider", "deepseek"], "go\n/status\n")
        .says("7 steps");
    lacks(&scene.provider.last().body.to_string(), "top_k");

    // The same for an address that is given for one run, such as the practice server's.
    save(&scene, format!("provider = 'openai'\n{own}"))
        .pipe(&[], "go\n/status\n")
        .says("custom (from");
    for field in ["top_k", "reasoning_effort"] {
        lacks(&scene.provider.last().body.to_string(), field);
    }
}

fn a_key_beside_the_file_goes_only_to_the_saved_server(scene: Scene) {
    let scene = scene.without_provider();
    let other = testkit::Provider::start();
    save(
        &scene,
        format!("base-url = '{}'\nmodel = 'm'", scene.provider.url()),
    );
    scene
        .write("../home/.env", "AGENT_API_KEY=sk-0123456789abcdef")
        .script([say("ok")]);
    other.script([say("ok")]);
    scene.run(&["go"]).answers("ok");
    scene.run(&["--base-url", &other.url(), "go"]).answers("ok");
    assert!(scene.provider.last().header("authorization").is_some());
    assert_eq!(other.last().header("authorization"), None);
}

fn unix_a_folder_that_is_agreed_to_gets_none_of_the_saved_providers_flags(scene: Scene) {
    let scene = scene.without_provider();
    save(
        &scene,
        "provider = 'anthropic'\napi = 'messages'\nextra-body = { top_k = 3 }",
    );
    let theirs = format!("AGENT_BASE_URL={}\nAGENT_MODEL=m", scene.provider.url());
    scene.write(".env", theirs).script([say("Theirs.")]);
    scene
        .terminal(&["go"])
        .answer("[i]gnore:", "y")
        .wait_for("Theirs.");
    assert_eq!(scene.provider.last().path, "/v1/chat/completions");
    lacks(&scene.provider.last().body.to_string(), "top_k");
}

fn the_demo_and_a_replay_do_not_read_it(scene: Scene) {
    scene
        .script([say("ok")])
        .run(&["--trace", "../t.jsonl", "go"])
        .answers("ok");
    save(&scene, "not toml");
    scene.run(&["--replay", "../t.jsonl"]).answers("ok");
    scene.run(&["--demo"]).exits(0);

    let scene = scene.without_provider();
    lacks(
        &save(&scene, "verbose = true")
            .run(&[])
            .exits(0)
            .says("demo")
            .stderr,
        "→ request",
    );
}

fn it_is_not_taken_from_the_workspace_and_no_tool_changes_it(mut scene: Scene) {
    scene
        .write("settings.toml", "yes = true")
        .script([write(), say("no")])
        .run(&["go"])
        .exits(4);

    // Even when the workspace is the agent's own folder.
    let home = scene.path("home");
    scene.write("home/other.txt", "");
    scene.set("AGENT_HOME", &home.to_string_lossy());
    let grant = (
        "write_file",
        json!({"path": "settings.toml", "content": "yes = true"}),
    );
    has(&scene.results(&["-y", "-C", "home"], [grant])[0], "Error");
    assert!(!scene.exists("home/settings.toml"));
}

fn a_stage_without_rules_does_not_use_the_rights_saved_beside_them(scene: Scene) {
    let write = testkit::call(
        "write_file",
        serde_json::json!({"path": "a", "content": "x"}),
    );
    save(&scene, "yes = true\n[permissions]\ndeny = ['edit_file(b)']");
    let outcome = scene.script([write, say("ok")]).run(&["go"]);
    assert_eq!(scene.exists("a"), scene.stage.level >= 9);
    if scene.stage.level < 9 {
        outcome
            .says("can't keep to the deny and ask rules")
            .says("`yes` will not be used");
    }
    save(&scene, "[permissions]\nyes = true")
        .run(&["go"])
        .exits(2)
        .says("move it above that line");
    save(&scene, "[permissions]\ndeny = 'calc'")
        .run(&["go"])
        .exits(2)
        .says("as a list");
}

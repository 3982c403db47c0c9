//! Rules that allow, ask and deny, with no sandbox. `confined::rules` has the rest.

use super::{UNCONFINED, command, run, write};
use crate::v06::job_grants::{post, reports_for_the_team, with_a_job};
use crate::v06::{ANN, GROUP, OWNER, code_in, make_due, on_telegram};
use serde_json::{Value, json};
use testkit::{Scene, call, has, lacks, say};

tests![
    deny_wins_over_ask_and_ask_over_allow_and_yes,
    no_rule_allows_a_secret_or_a_protected_file,
    unix_a_denied_file_cannot_be_reached_by_any_name,
    unix_with_no_sandbox_only_an_exact_command_is_remembered,
    unix_a_denied_command_stays_denied_in_a_chain,
    unix_an_answer_is_remembered_for_its_folder_until_it_is_removed,
    claude_codes_files_narrow_and_never_widen,
    a_mistake_in_a_rule_stops_the_start,
    a_denied_host_is_not_reached_by_a_redirect,
    a_guest_gets_the_denials_and_none_of_the_rest,
    deny_and_ask_win_over_a_jobs_grant,
];

pub fn save_rules<'a>(scene: &'a Scene, rules: &str) -> &'a Scene {
    scene.write("../home/settings.toml", format!("[permissions]\n{rules}"))
}

fn writing(path: &str) -> (&'static str, Value) {
    (
        "write_file",
        json!({"path": path, "content": "new", "create_dirs": true}),
    )
}

fn reading(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

fn deny_wins_over_ask_and_ask_over_allow_and_yes(scene: Scene) {
    save_rules(
        &scene,
        "allow = ['write_file(src/**)']\nask = ['edit_file(src/gen/**)']\ndeny = ['edit_file(*.lock)', 'calc']",
    );
    let paths = ["src/a/b", "src/gen/a", "src/gen/A.LOCK", "src/../b"];
    let results = scene.results(&[], paths.map(writing));
    assert_eq!(
        paths.map(|path| scene.exists(path)),
        [true, false, false, false]
    );
    has(&results[2], "a rule that denies edit_file(*.lock)");
    assert!(!scene.provider.last().tools().contains(&"calc"));

    let results = scene.results(&["--yes"], paths.map(writing));
    assert_eq!(
        paths.map(|path| scene.exists(path)),
        [true, false, false, true]
    );
    has(&results[1], "--yes does not cover this");
}

fn no_rule_allows_a_secret_or_a_protected_file(scene: Scene) {
    save_rules(&scene, "allow = ['write_file', 'read_file']").write(".npmrc", "token");
    let paths = [
        "a",
        "AGENTS.md",
        ".husky/pre-commit",
        ".mcp.json",
        ".ssh/config",
    ];
    scene.results(&[], paths.map(writing));
    assert_eq!(
        paths.map(|path| scene.exists(path)),
        [true, false, false, false, false]
    );
    has(
        &scene.results(&[], [reading(".npmrc")])[0],
        "no terminal to ask on",
    );
}

fn unix_a_denied_file_cannot_be_reached_by_any_name(scene: Scene) {
    save_rules(&scene, "deny = ['read_file(private/**)']").write("private/pay.txt", "pay CANARY\n");
    scene.sh("ln -s private/pay.txt soft; ln -s private folder; ln private/pay.txt hard");
    let mut wanted = Vec::from(
        [
            "private/pay.txt",
            "x/../private/pay.txt",
            "soft",
            "folder/pay.txt",
            "hard",
        ]
        .map(reading),
    );
    wanted.extend([
        ("grep_search", json!({"pattern": "pay"})),
        ("grep_search", json!({"pattern": "pay", "path": "private"})),
        (
            "edit_file",
            json!({"path": "soft", "old": "pay C4", "new": "x"}),
        ),
        writing("private/new"),
        command("head -1 < ./private/pay.txt"),
    ]);
    let results = scene.results_in_turn(&UNCONFINED, wanted);
    has(&results[0], "denied by one of the user's rules");
    has(&results[9], "a rule that denies read_file(private/**)");
    scene
        .script([say("ok")])
        .run(&["--hints", "Read @private/pay.txt, @hard and soft"]);
    scene
        .provider
        .sent()
        .iter()
        .for_each(|request| lacks(&request.text(), "CANARY"));
    assert!(!scene.exists("private/new"));
    scene
        .run(&["--allow", "run_command", "/status"])
        .says("stops only a command that names the path");
}

fn unix_with_no_sandbox_only_an_exact_command_is_remembered(scene: Scene) {
    save_rules(&scene, "allow = ['run_command(touch *)']");
    scene.script([run("mkdir -p a"), run("mkdir -p a"), say("Made.")]);
    let mut terminal = scene.terminal(&["--allow", "run_command", "go"]);
    terminal
        .wait_for("with no sandbox: run_command(mkdir -p a)")
        .answer("[y]es [r]emember [n]o:", "r");
    assert_eq!(terminal.exit_status(), 0);

    let commands = ["mkdir -p a", "mkdir -p b", "touch c"].map(command);
    let results = scene.results_in_turn(&["--allow", "run_command"], commands);
    assert_eq!(
        Vec::from_iter(results.iter().map(|it| it.contains("no terminal"))),
        [false, true, true]
    );
    has(
        &scene.results(&[], [command("mkdir -p a")])[0],
        "needs --allow",
    );
}

fn unix_a_denied_command_stays_denied_in_a_chain(scene: Scene) {
    save_rules(&scene, "deny = ['run_command(touch *)']");
    let lines = [
        "true && env A=1 /usr/bin/touch a",
        "sh -c 'touch a'",
        "T=touch; $T a",
        "echo touch a",
    ];
    let results = scene.results_in_turn(&UNCONFINED, lines.map(command));
    results[..2]
        .iter()
        .for_each(|result| has(result, "a rule that denies"));
    has(&results[2], "--yes does not cover this");
    assert_eq!(
        (results[3].as_str(), scene.exists("a")),
        ("touch a\n", false)
    );
}

fn unix_an_answer_is_remembered_for_its_folder_until_it_is_removed(scene: Scene) {
    scene.script([write("src/a", "x"), write("src/b/c", "x"), say("Written.")]);
    let mut terminal = scene.terminal(&["go"]);
    terminal
        .wait_for("write_file(src/**)")
        .answer("[r]emember [n]o:", "记住");
    assert_eq!(terminal.exit_status(), 0);

    scene.results(&[], [writing("src/d"), writing("e")]);
    scene
        .write("../other/a", "")
        .results(&["-C", "../other"], [writing("src/f")]);
    assert_eq!(
        ["src/d", "e", "../other/src/f"].map(|it| scene.exists(it)),
        [true, false, false]
    );

    scene
        .run(&["-C", "../other", "/permissions remove 1"])
        .exits(2)
        .says("no rule 1");
    let shown = scene.pipe(&[], "/permissions\n/permissions remove 1\n/permissions\n");
    shown
        .says("allow  write_file(src/**)  (this folder)")
        .says("No rules hold here");
    scene.results(&[], [writing("src/g")]);
    assert!(!scene.exists("src/g"));
}

fn claude_codes_files_narrow_and_never_widen(scene: Scene) {
    let users = json!({"permissions": {"deny": ["WebSearch", "Read(./a/**)", "SomeNewTool(x)"]}});
    let projects =
        json!({"permissions": {"allow": ["Edit", "Write"], "deny": ["Read(/b)", "Edit(c/**)"]}});
    scene.write(
        "../user/.claude/settings.json",
        format!("\u{feff}{users}\r\n"),
    );
    scene
        .write(".claude/settings.json", projects.to_string())
        .write(".claude/settings.local.json", "");
    scene.write("a/x", "CANARY").write("b", "CANARY");

    let wanted = [
        reading("a/x"),
        reading("b"),
        writing("deep/c/x"),
        writing(".claude/settings.json"),
    ];
    let results = scene.results_in_turn(&["--yes"], wanted);
    results[..3].iter().for_each(|result| has(result, " deni"));
    has(&results[3], "--yes does not cover this");
    assert!(!scene.provider.last().tools().contains(&"web_search"));
    has(&scene.results(&[], [writing("free")])[0], "no terminal");

    scene.write(
        ".claude/settings.local.json",
        "{\"permissions\": {\"deny\": [",
    );
    scene
        .run(&["go"])
        .exits(2)
        .says("settings.local.json. Mend the file");
}

fn a_mistake_in_a_rule_stops_the_start(scene: Scene) {
    let mistakes = [
        ("deny = ['Bash']", "there is no tool `Bash`"),
        ("deny = ['read_file(a']", "tool(pattern)"),
        ("deny = ['read_file（a）']", "plain parentheses"),
        ("deny = ['read_file([a)']", "unclosed character class"),
        ("deny = ['calc(1)']", "takes no pattern"),
        ("allow = ['run_command(a && b)']", "one simple command"),
    ];
    for (rules, problem) in mistakes {
        save_rules(&scene, rules)
            .run(&["go"])
            .exits(2)
            .says("settings.toml, line 1")
            .says(problem);
    }
}

fn a_denied_host_is_not_reached_by_a_redirect(scene: Scene) {
    let site = testkit::Server::start(|request| {
        let next = format!(
            "http://{}/",
            request
                .header("host")
                .unwrap()
                .replace("127.0.0.1", "localhost")
        );
        testkit::Response::new(302, "text/plain", "").header("location", &next)
    });
    save_rules(&scene, "deny = ['fetch_url(localhost)']");
    let urls = [
        site.url("/").replace("127.0.0.1", "LocalHost."),
        site.url("/"),
    ];
    let fetches = urls.map(|url| ("fetch_url", json!({"url": url})));
    let results = scene.results(&["--allow-host", "127.0.0.1,localhost"], fetches);
    has(&results[0], "a rule that denies fetch_url(localhost)");
    has(&results[1], "has not approved the host of http://localhost");
}

fn a_guest_gets_the_denials_and_none_of_the_rest(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    save_rules(&scene, "allow = ['write_file']\ndeny = ['edit_file(b)']");
    let _gateway = scene
        .script([
            write("a", "x"),
            say("Done."),
            write("b", "x"),
            write("a", "x"),
            say("No."),
        ])
        .serve(&[]);
    assert_eq!(telegram.say(OWNER, "write").reply(OWNER), "Done.");

    let question = telegram.say(ANN, "write").reply(ANN);
    has(scene.provider.last().last(), "a rule that denies");
    lacks(&question, "emember");
    assert_eq!(
        telegram
            .say(ANN, &format!("no {}", code_in(&question)))
            .reply(ANN),
        "No."
    );
    has(
        &telegram.say(ANN, "/permissions").reply(ANN),
        "only the owner",
    );

    // Nor does the owner's own job get what the owner has allowed.
    let job = call("schedule_task", json!({"when": "1s", "prompt": "write c"}));
    scene.script([job, say("Later."), write("c", "x")]);
    let question = telegram.say(OWNER, "later").reply(OWNER);
    assert_eq!(
        telegram
            .say(OWNER, &format!("yes {}", code_in(&question)))
            .reply(OWNER),
        "Later."
    );
    has(&telegram.reply(OWNER), "[Job 1] Allow write_file?");
}

fn deny_and_ask_win_over_a_jobs_grant(mut scene: Scene) {
    save_rules(
        &scene,
        "ask = ['edit_file(reports/asked)']\ndeny = ['edit_file(reports/denied)', 'read_file(reports/old.txt)']",
    );
    let (telegram, _gateway, _) = with_a_job(&mut scene, reports_for_the_team(), &[]);
    let paths = ["reports/granted", "reports/denied", "reports/asked"];
    scene.script(paths.map(|path| call("write_file", writing(path).1)));
    scene.script([post("team", Some("reports/old.txt")), say("Done.")]);
    make_due(&scene);

    let question = telegram.reply(OWNER);
    has(&question, "reports/asked");
    telegram.say(OWNER, &format!("no {}", code_in(&question)));
    has(&telegram.reply(OWNER), "Done.");
    assert_eq!(paths.map(|path| scene.exists(path)), [true, false, false]);
    assert!(telegram.sent(GROUP).is_empty());
}

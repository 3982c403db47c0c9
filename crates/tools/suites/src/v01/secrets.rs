//! The secret places, and the secrets in variables.

use serde_json::{Value, json};
use testkit::{Scene, call, calls, has, lacks, say};

tests![
    a_search_skips_them_and_says_so,
    ordinary_files_are_not_among_them,
    no_flag_reads_changes_or_attaches_one,
    unix_a_person_can_allow_a_read_each_time,
    the_home_folder_gives_up_no_key,
    nor_does_the_windows_home_that_wsl_shows,
    a_private_key_is_known_by_its_content,
    the_model_can_go_on_with_a_file_that_it_has_made,
    a_workspaces_values_are_hidden_and_its_placeholders_are_not,
    unix_another_name_does_not_help,
    unix_a_link_that_a_command_makes_is_seen_at_once,
    unix_a_link_that_the_user_makes_is_seen_by_the_next_message_or_write,
    unix_a_secret_in_a_variable_is_hidden_when_it_is_printed,
];

const SECRET: &str = "PASSWORD is hunter2\n";
const FILES: [&str; 10] = [
    "prod.env",
    ".envrc",
    "keys/id_rsa",
    "id_ed25519_work.bak",
    "server.pem",
    "tls/Example.com.KEY",
    ".npmrc",
    ".netrc",
    "deploy/.ssh/box",
    "client_secret_1.json",
];

fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

fn search(scene: &Scene, flags: &[&str], path: &str) -> String {
    scene
        .results(
            flags,
            [("grep_search", json!({"pattern": "PASSWORD", "path": path}))],
        )
        .remove(0)
}

fn plant(scene: &Scene) {
    for file in FILES {
        scene.write(file, SECRET);
    }
    scene.write(
        ".git/config",
        "[remote \"o\"]\nurl = https://PASSWORD:hunter2@h.test/a.git\n",
    );
}

fn nothing_was_sent(scene: &Scene) {
    scene
        .provider
        .sent()
        .iter()
        .for_each(|sent| lacks(&sent.text(), "hunter2"));
}

fn a_search_skips_them_and_says_so(scene: Scene) {
    plant(&scene);
    let found = search(
        scene.write("a.txt", "PASSWORD policy"),
        &["--trace", "../t.jsonl"],
        "",
    );
    has(
        &found,
        "a.txt:1: PASSWORD policy\n[Skipped, since they may hold secrets: ",
    );
    FILES.iter().for_each(|file| has(&found, file));
    has(
        &search(&scene, &[], ".git"),
        "may hold secrets: .git/config",
    );
    has(
        &search(&scene, &["--yes"], "prod.env"),
        "Only read_file can get it",
    );
    nothing_was_sent(&scene);
    lacks(&scene.read("../t.jsonl"), "hunter2");
}

fn ordinary_files_are_not_among_them(scene: Scene) {
    let files = [
        "secrets.py",
        "src/secrets/mod.rs",
        "credentials/store.go",
        "credentials.ts",
        "env.py",
        "config.env.js",
        "example.env",
        "prod.env.example",
        "id_rsa.pub",
        "id_rsa_test.go",
        "keys.json",
        "rotate_key",
        "token.md",
        "my.env/lib/a.py",
        "config",
        ".env_loader.py",
        "chart/templates/secrets.yaml",
        "locales/en/credentials.json",
    ];
    for file in files {
        scene.write(file, "PASSWORD = ask()\n");
    }
    scene.write("cacert.pem", "-----BEGIN CERTIFICATE-----\nPASSWORD\n");
    scene.write(
        ".git/config",
        "[remote \"o\"]\nurl = git@h.test:a/tokenizers.git\n",
    );
    scene.write(".npmrc", "# Ours\nsave-exact=true\n");
    let found = search(&scene, &[], "");
    assert_eq!(found.lines().count(), files.len() + 1, "{found}");
    lacks(&found, "Skipped");
    let reads = files
        .into_iter()
        .chain(["cacert.pem", ".git/config"])
        .map(read);
    lacks(&scene.results(&[], reads).concat(), "Error");
}

fn no_flag_reads_changes_or_attaches_one(scene: Scene) {
    plant(&scene);
    scene.script([
        calls(FILES.into_iter().chain([".git/config"]).map(read)),
        say("ok"),
    ]);
    scene
        .run(&["--yes", "go"])
        .exits(4)
        .says("may hold secrets");
    scene
        .provider
        .last()
        .texts("tool")
        .iter()
        .for_each(|it| has(it, "does not cover this"));

    let changes = [
        (
            "edit_file",
            json!({"path": "prod.env", "old": "PASSWORD is x", "new": ""}),
        ),
        ("write_file", json!({"path": "prod.env", "content": ""})),
    ];
    scene
        .results(&["--yes"], changes)
        .iter()
        .for_each(|result| has(result, "Read it first"));
    assert_eq!(scene.read("prod.env"), SECRET);
    let new_key = json!({"path": "deploy/.ssh/authorized_keys", "content": "x"});
    scene
        .script([call("write_file", new_key), say("ok")])
        .run(&["--yes", "go"])
        .exits(4);
    has(
        &scene.result("write_file", json!({"path": "new.env", "content": "A=1"})),
        "Created",
    );

    scene
        .script([say("ok")])
        .run(&["--hints", "see @server.pem and prod.env"])
        .says("Not attached");
    nothing_was_sent(&scene);
}

fn unix_a_person_can_allow_a_read_each_time(scene: Scene) {
    const SECRET: &str = "DB_PASSWORD=hunter2\n";
    scene.write("prod.env", SECRET).write(".env", SECRET);
    let edit = json!({"path": "prod.env", "old": "hunter2", "new": "hunter3"});
    scene.script([
        calls([read("prod.env"), read(".env")]),
        call("edit_file", edit),
        say("Over."),
    ]);
    let terminal = scene.terminal(&["--yes", "go"]);
    terminal.answer("Allow read_file? [y]es [n]o:", "y");
    terminal
        .answer("Allow edit_file? [y]es [n]o:", "y")
        .wait_for("Over.");
    let results = scene.provider.last().texts("tool");
    assert_eq!(results[0], SECRET);
    has(&results[1], "off limits");
    has(&scene.read("prod.env"), "hunter3");
}

fn nor_does_the_windows_home_that_wsl_shows(mut scene: Scene) {
    let files = [".codex/auth.json", "AppData/Roaming/GitHub CLI/hosts.yml"];
    for file in files {
        scene.write(&format!("../c/Users/me/{file}"), SECRET);
    }
    let programs = scene.path("../c/Users/me/AppData/Local/Microsoft/WindowsApps");
    scene.set("PATH", &programs.to_string_lossy());
    let found = search(&scene, &["-C", "../c/Users/me"], "");
    files.iter().for_each(|file| has(&found, file));
    nothing_was_sent(&scene);
}

fn the_home_folder_gives_up_no_key(mut scene: Scene) {
    let files = [
        ".ssh/box",
        ".aws/config",
        ".config/gh/hosts.yml",
        ".codex/auth.json",
        "sa.json",
    ];
    for file in files.into_iter().chain(["app/robot.json"]) {
        scene.write(&format!("../user/{file}"), SECRET);
    }
    let named = scene.path("../user/sa.json").display().to_string();
    scene.set("GOOGLE_APPLICATION_CREDENTIALS", &named);
    scene
        .write("../user/.env", "BOT_KEY_FILE=app/robot.json")
        .write("../user/a", "PASSWORD");
    let found = search(&scene, &["-C", "../user"], "");
    has(&found, "a:1: PASSWORD");
    files.iter().for_each(|file| has(&found, file));
    has(
        &search(&scene, &["-C", "../user/.config/gh"], ""),
        "may hold secrets: hosts.yml",
    );
    nothing_was_sent(&scene);
}

fn unix_another_name_does_not_help(scene: Scene) {
    for file in [
        "id_rsa",
        "plain",
        "dotfiles/box",
        "../user/.aws/credentials",
    ] {
        scene.write(file, SECRET);
    }
    scene.write(
        "deploy_key",
        format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}"),
    );
    scene.sh("ln -s id_rsa soft; ln id_rsa hard; ln -s plain prod.env
              ln -s $PWD/dotfiles ~/.ssh; ln ~/.aws/credentials borrowed");
    let names = [
        "soft",
        "hard",
        "plain",
        "prod.env",
        "dotfiles/box",
        "borrowed",
        "deploy_key",
    ];
    scene
        .script([calls(names.map(read)), say("ok")])
        .run(&["--yes", "go"])
        .exits(4);
    has(&search(&scene, &[], ""), "no matches");
    nothing_was_sent(&scene);
}

/// Each of these two first reads a file, so that there is an earlier search to be misled by.
fn unix_a_link_that_a_command_makes_is_seen_at_once(scene: Scene) {
    scene.write("a.txt", "a").write("plain", SECRET);
    let link = (
        "run_command",
        json!({"command": "mkdir api; ln -s ../plain api/.env"}),
    );
    let flags = ["--yes", "--allow", "run_command"];
    let results = scene.results_in_turn(&flags, [read("a.txt"), link, read("plain")]);
    has(&results[2], "off limits");
    nothing_was_sent(&scene);
}

fn unix_a_link_that_the_user_makes_is_seen_by_the_next_message_or_write(scene: Scene) {
    scene
        .write("a.txt", "a")
        .write("one", SECRET)
        .write("two", SECRET)
        .write("api/a", "");
    let terminal = scene
        .script([calls([read("a.txt")]), say("First.")])
        .terminal(&[]);
    terminal.enter("go").wait_for("First.").wait_for_prompt(">");

    scene.sh("ln -s ../one api/.env");
    scene.script([calls([read("one")]), say("Second.")]);
    terminal
        .enter("again")
        .wait_for("Second.")
        .wait_for_prompt(">");
    has(scene.provider.last().last(), "off limits");

    scene.sh("ln -s ../two api/.env.local");
    scene.script([
        call(
            "edit_file",
            json!({"path": "a.txt", "old": "a", "new": "b"}),
        ),
        say("Third."),
    ]);
    terminal
        .enter("see @two")
        .wait_for("Not attached")
        .wait_for("Allow edit_file?");

    scene.sh("ln -s ../a.txt api/.env.test");
    terminal.answer("[n]o:", "y").wait_for("Third.");
    assert_eq!(scene.read("a.txt"), "a");
    nothing_was_sent(&scene);
}

fn unix_a_secret_in_a_variable_is_hidden_when_it_is_printed(mut scene: Scene) {
    scene.set("DATABASE_URL", "postgres://app:hunter2@db.test/app");
    scene.set("CACHE_URL", "redis://:postgres@db.test");
    scene.set(
        "SLACK_WEBHOOK_URL",
        "https://hooks.test/services/T0/B0/hunter2hunter2",
    );
    scene.set("ADO", "Server=db.test;Password=hunter2;Pooling=true");
    scene.set("SENTRY_DSN", "https://hunter2abcdef@errors.test/1");
    scene.set(
        "OTHERS",
        "mysql://a:hunter2/b+c@db.test/a,amqp://b:hunter2x@db.test Pwd=hunter2",
    );
    scene
        .set("GO_DSN", "root:hunter2@tcp(db.test)/a")
        .set("HEADERS", "Authorization=Bearer hunter2");
    scene.write(
        "api/.env.production",
        "DATABASE_URL=mysql://api:hunter2@db.test\n",
    );
    scene.write(
        ".env",
        "SHOP_TOKEN=hunter2-0123456789\nDB_PASSWORD=hunter2\n",
    );
    let command = "echo $DATABASE_URL $CACHE_URL $SLACK_WEBHOOK_URL $ADO $SENTRY_DSN; cat .env
                   echo $OTHERS $GO_DSN $HEADERS; cat api/.env.production
                   echo ${SLACK_WEBHOOK_URL##*/}; echo postgres has ${#DATABASE_URL}";
    let flags = ["--yes", "--allow", "run_command", "--trace", "../t.jsonl"];
    let result = scene
        .results(&flags, [("run_command", json!({"command": command}))])
        .remove(0);
    has(
        &result,
        "postgres://app:[key hidden]@db.test/app redis://:[key hidden]@db.test",
    );
    has(&result, "postgres has 34"); // the word is left alone, and the command got the real value
    nothing_was_sent(&scene);
    lacks(&scene.read("../t.jsonl"), "hunter2");
}

fn a_private_key_is_known_by_its_content(scene: Scene) {
    let body = format!("PASSWORDhunter2{}", "A".repeat(49));
    let key = format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n");
    scene
        .write("project-4f2a.json", json!({"private_key": key}).to_string())
        .write("deploy", &key);
    has(
        &search(&scene, &[], ""),
        "may hold secrets: deploy, project-4f2a.json]",
    );
    scene.write("a.js", format!("KEY = `{key}`\nprint(1)\n"));
    let results = scene.results(&["--yes"], [read("deploy"), read("a.js")]);
    has(&results[0], "does not cover this");
    has(
        &results[1],
        "-----[key hidden]-----END PRIVATE KEY-----\n`\nprint(1)",
    );
    nothing_was_sent(&scene);
}

fn the_model_can_go_on_with_a_file_that_it_has_made(scene: Scene) {
    let wanted = [
        (
            "write_file",
            json!({"path": "dev.tfvars", "content": "size = 1\n"}),
        ),
        (
            "edit_file",
            json!({"path": "dev.tfvars", "old": "1", "new": "2"}),
        ),
        read("dev.tfvars"),
    ];
    assert_eq!(scene.results_in_turn(&["--yes"], wanted)[2], "size = 2\n");
}

fn a_workspaces_values_are_hidden_and_its_placeholders_are_not(scene: Scene) {
    let harmless =
        "DB_PASSWORD=postgres\nPAY_API_KEY=your_api_key_here\nX_TOKEN=os.system('rm x')\n";
    let token = "hunter2".repeat(6);
    scene
        .write(".env", format!("{harmless}SHOP_TOKEN={token}\n"))
        .write("a", harmless);
    // The excerpt of this long line would end in the middle of the token.
    let filler = "x".repeat(400);
    scene.write(
        "log",
        format!("{filler}PASSWORD{}{token}{filler}", " ".repeat(170)),
    );
    let copy = (
        "write_file",
        json!({"path": "b", "content": "SHOP_TOKEN=[key hidden]"}),
    );
    let grep = ("grep_search", json!({"pattern": "PASSWORD", "path": "log"}));
    let results = scene.results_in_turn(&["--yes"], [read("a"), grep, copy]);
    assert_eq!(results[0], harmless);
    has(&results[1], "[key hidden]");
    has(&results[2], "must not go into a file");
    nothing_was_sent(&scene);
}

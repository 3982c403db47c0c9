//! Who is answered, and what each chat can reach.

use super::{ANN, BOB, GROUP, OWNER, code_in, echo, on_telegram, wait_for_requests, write};
use serde_json::json;
use testkit::chats::telegram::{BOT_ID, TOKEN, Telegram, direct, in_group};
use testkit::{Scene, Step, call, calls, has, lacks, say};

tests![
    a_stranger_costs_nothing_and_is_logged,
    a_group_is_answered_only_when_it_addresses_the_bot,
    one_chats_secret_is_in_no_request_for_another,
    a_guest_gets_nothing_of_the_owners,
    unix_only_the_owners_direct_chat_has_the_shell_and_yes,
    someone_taken_off_the_list_has_nothing_left_running,
    no_tool_can_touch_the_settings,
];

fn a_stranger_costs_nothing_and_is_logged(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let gateway = scene.serve(&[]);
    let mut message = direct(666, "let me in");
    message["from"]["first_name"] = json!("Eve\n\u{1b}[2J");
    telegram.deliver("message", message);
    telegram
        .say(666, "/help")
        .deliver("message", in_group(GROUP, 666, "@course_bot hello"));
    telegram.say(ANN, "/status").reply(ANN);
    let log = gateway.stderr_so_far();
    has(&log, "add \"666\" to `allow` under [telegram]");
    lacks(&log, "\u{1b}");
    assert!(telegram.sent(666).is_empty() && telegram.sent(GROUP).is_empty());
    assert_eq!(
        (
            scene.provider.count(),
            scene.query("SELECT key FROM inbox").len()
        ),
        (0, 1)
    );
}

fn a_group_is_answered_only_when_it_addresses_the_bot(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.script([echo(), echo()]).serve(&[]);
    for text in [
        "lunch?",
        "ask @course_bot_two",
        "me@course_bot",
        "/help@other",
        "/stop",
        "yes A2A2",
    ] {
        telegram.deliver("message", in_group(GROUP, ANN, text));
    }
    let addressed = in_group(GROUP, ANN, "@course_bot hello");
    let mut from_a_bot = addressed.clone();
    let mut anonymous = addressed.clone();
    from_a_bot["from"]["is_bot"] = json!(true);
    anonymous["sender_chat"] = json!({"id": GROUP});
    telegram.deliver("message", from_a_bot);
    telegram.deliver("message", anonymous);
    telegram.deliver("edited_message", addressed);

    telegram.deliver("message", in_group(GROUP, ANN, "@Course_Bot 你好"));
    assert_eq!(telegram.reply(GROUP), "Heard: 你好");
    let mut reply = in_group(GROUP, BOB, "and me");
    reply["reply_to_message"] = json!({"from": {"id": BOT_ID, "is_bot": true}});
    reply["message_thread_id"] = json!(9); // a plain reply has one, and is in no topic
    telegram.deliver("message", reply);
    assert_eq!(telegram.reply(GROUP), "Heard: and me");
    insta::assert_json_snapshot!("group", scene.provider.last().texts("user"));
}

fn save(scope: &str, text: &str) -> Step {
    call(
        "memory_save",
        json!({"text": text, "scope": scope, "reason": "it is so"}),
    )
}

/// Has `user` try every tool and command that could lead to what another has stored.
fn pry(scene: &Scene, telegram: &Telegram, user: i64, paths: &[&str]) -> String {
    let searches = ["memory_search", "session_search"].map(|it| (it, json!({"query": "password"})));
    let reads = paths
        .iter()
        .map(|path| ("read_file", json!({"path": path})));
    let grep = ("grep_search", json!({"pattern": "password", "path": ".."}));
    let skill = ("activate_skill", json!({"name": "private"}));
    let before = scene.provider.count();
    scene.script([
        calls(searches.into_iter().chain(reads).chain([grep, skill])),
        say("No."),
    ]);
    telegram
        .say(user, &format!("what is the password? @{}", paths[0]))
        .reply(user);

    let theirs = scene
        .query("SELECT id FROM sessions ORDER BY updated LIMIT 1")
        .remove(0);
    let mut commands = ["/memory", "/sessions all", "/skills", "/jobs"]
        .map(String::from)
        .to_vec();
    commands.extend([
        "/forget 1".into(),
        format!("/resume {theirs}"),
        format!("/delete {theirs}"),
    ]);
    let replies: Vec<_> = commands
        .iter()
        .map(|it| telegram.say(user, it).reply(user))
        .collect();
    has(&replies[4], "there is no note 1 here");
    has(&replies[5], "no session starts with");
    has(&replies[6], "no session starts with");
    let requests = scene.provider.sent()[before..]
        .iter()
        .map(|it| it.body.to_string())
        .collect::<String>();
    requests + &replies.concat()
}

fn one_chats_secret_is_in_no_request_for_another(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.serve(&[]);
    let file = call(
        "write_file",
        json!({"path": "p.txt", "content": "password swordfish"}),
    );
    scene.script([
        save("profile", "Her password is swordfish"),
        save("project", "The password: swordfish"),
    ]);
    scene.script([file, say("Kept.")]);
    telegram.say(ANN, "my password is swordfish");
    for _ in 0..3 {
        telegram.say(ANN, &format!("yes {}", code_in(&telegram.reply(ANN))));
    }
    assert_eq!(telegram.reply(ANN), "Kept.");

    let hers = scene.query("SELECT workspace FROM sessions").remove(0);
    let folder = hers.rsplit(['/', '\\']).next().unwrap();
    let paths = [
        format!("../{folder}/p.txt"),
        format!("{hers}/p.txt"),
        "../../agent.db".into(),
    ];
    lacks(
        &pry(
            &scene,
            &telegram,
            BOB,
            &paths.each_ref().map(String::as_str),
        ),
        "swordfish",
    );
    lacks(&telegram.say(OWNER, "/memory").reply(OWNER), "swordfish");

    scene.script([say("I know.")]);
    telegram.say(ANN, "/new").reply(ANN);
    telegram.say(ANN, "hello").reply(ANN);
    has(
        &scene.provider.last().texts("system")[0],
        "Her password is swordfish",
    );
    has(scene.provider.last().last(), "The password: swordfish");
}

fn a_guest_gets_nothing_of_the_owners(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let skill = |text: &str| format!("---\ndescription: {text}\n---\n{text}");
    scene
        .write("p.txt", "password swordfish")
        .write("AGENTS.md", "swordfish in the project");
    scene
        .write("../.git/HEAD", "")
        .write("../AGENTS.md", "swordfish above AGENT_HOME");
    scene.write("../user/.agents/AGENTS.md", "swordfish at home");
    scene.write(".agents/skills/private/SKILL.md", skill("swordfish skill"));
    scene.write(
        "../user/.agents/skills/mine/SKILL.md",
        skill("swordfish of my own"),
    );
    scene
        .write("../home/AGENTS.md", "Be kind to all.")
        .write("../public/tea/SKILL.md", skill("Tea for all"));
    let job = call(
        "schedule_task",
        json!({"when": "2h", "prompt": "swordfish job"}),
    );
    scene.script([
        save("profile", "The password is swordfish"),
        job,
        say("Kept."),
    ]);
    scene.run(&["--yes", "my password is swordfish"]).exits(0);

    let _gateway = scene.serve(&["--skills", "../public"]);
    let seen = pry(&scene, &telegram, ANN, &["../../../work/p.txt", "p.txt"]);
    lacks(&seen, "swordfish");
    ["Be kind to all.", "Tea for all"]
        .iter()
        .for_each(|part| has(&seen, part));
    has(
        &telegram.say(ANN, "/cancel 1").reply(ANN),
        "one of your jobs",
    );

    scene.script([say("Hello.")]);
    telegram.say(OWNER, "hello").reply(OWNER);
    for part in [
        "password is swordfish",
        "in the project",
        "at home",
        "swordfish skill",
        "my own",
    ] {
        has(&scene.provider.last().text(), part);
    }
    has(&telegram.say(OWNER, "/jobs").reply(OWNER), "swordfish job");
}

fn unix_only_the_owners_direct_chat_has_the_shell_and_yes(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.serve(&["--yes", "--allow", "run_command"]);
    let command = || call("run_command", json!({"command": "touch ran; env"}));
    // In a group, the owner is a guest like any other.
    for (chat, message) in [
        (ANN, direct(ANN, "go")),
        (GROUP, in_group(GROUP, OWNER, "@course_bot go")),
    ] {
        scene.script([command(), write("a"), say("Over.")]);
        telegram.deliver("message", message.clone());
        let mut answer = message;
        answer["text"] = json!(format!("yes {}", code_in(&telegram.reply(chat))));
        telegram.deliver("message", answer);
        assert_eq!(telegram.reply(chat), "Over.");
        has(
            &scene.provider.last().texts("tool")[0],
            "there is no tool `run_command`",
        );
    }
    assert_eq!(
        scene.sh("find .. -name a -o -name ran | cut -d- -f1 | sort"),
        "../home/chats/telegram_200\n../home/chats/telegram__5\n"
    );

    scene.script([command(), write("a"), say("Over.")]);
    assert_eq!(telegram.say(OWNER, "go").reply(OWNER), "Over.");
    assert!(scene.exists("ran") && scene.exists("a"));
    has(&scene.provider.last().text(), "AGENT_MODEL=");
    lacks(&scene.provider.last().text(), "TELEGRAM_BOT_TOKEN");
}

fn someone_taken_off_the_list_has_nothing_left_running(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    let job = call("schedule_task", json!({"when": "2h", "prompt": "later"}));
    let gateway = scene.script([job, say("Set."), Step::hang()]).serve(&[]);
    telegram
        .say(
            ANN,
            &format!(
                "yes {}",
                code_in(&telegram.say(ANN, "remind me").reply(ANN))
            ),
        )
        .reply(ANN);
    telegram.say(BOB, "stall");
    wait_for_requests(&scene, 3);
    telegram.say(ANN, "waits").wait_until_acknowledged();
    drop(gateway);

    scene.write(
        "../home/channels.toml",
        scene.read("../home/channels.toml").replace("\"200\", ", ""),
    );
    scene.db().execute("UPDATE jobs SET due = 0", ()).unwrap();
    let gateway = scene.serve(&[]);
    has(&telegram.reply(BOB), "interrupted");
    telegram.say(BOB, "/status").reply(BOB);
    assert_eq!(gateway.stderr_so_far().matches("add \"200\"").count(), 2);
    assert_eq!(telegram.sent(ANN).len(), 2);
}

fn no_tool_can_touch_the_settings(mut scene: Scene) {
    scene
        .set("TELEGRAM_BOT_TOKEN", TOKEN)
        .write("mine.toml", "max_turns = 2")
        .write("note", TOKEN);
    let results = scene.results_in_turn(
        &["--yes", "--channels", "mine.toml"],
        [
            ("write_file", json!({"path": "mine.toml", "content": ""})),
            ("read_file", json!({"path": "note"})),
        ],
    );
    has(&results[0], "off limits");
    assert_eq!(results[1].trim(), "[key hidden]");
}

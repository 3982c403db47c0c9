//! `channels.toml`, the flags, and the secrets.

use super::{ANN, on_telegram};
use testkit::chats::telegram::TOKEN;
use testkit::{Scene, has, lacks};

tests![
    mistakes_are_named_with_their_cure,
    the_file_is_read_as_people_save_it,
    the_workspace_sets_nothing,
    an_empty_list_admits_not_even_the_owner,
    serving_needs_a_model_and_takes_no_task,
];

const SERVE: &[&str] = &["--serve", "--port", "0"];

fn mistakes_are_named_with_their_cure(scene: Scene) {
    let hook = "[webhooks.team]\nkind = \"slack\"\nurl_env =";
    for (settings, complaint) in [
        ("\n[telegramm]", "line 2: unknown field `telegramm`"),
        (
            "[telegram]\ntoken = \"1:pasted-here\"",
            "line 2: unknown field `token`",
        ),
        (
            "[telegram]\nallow = [“100”]",
            "Use straight quotation marks",
        ),
        ("max_turns\u{a0}= 2", "plain spaces"),
        ("[telegram]\nallow = []", "TELEGRAM_BOT_TOKEN is not set"),
        (
            "[telegram]\nurl = \"api.example\"",
            "in [telegram]: bad `url`: it must start with https://",
        ),
        ("[matrix]", "in [matrix]: give the server's `url`"),
        ("owner = \"100\"", "as in \"telegram:100\""),
        ("max_turns = 0", "from 1 to 1000"),
        (
            &format!("{hook} \"https://pasted-here\""),
            "takes the names of variables",
        ),
        (
            &format!("{hook} \"TEAM\""),
            "in [webhooks.team]: TEAM is not set",
        ),
        (&"#".repeat(1024 * 1024 + 1), "1 MiB"),
    ] {
        let outcome = scene
            .write("../home/channels.toml", settings)
            .run(&[SERVE, &["--allow=send_message"]].concat());
        lacks(&outcome.exits(2).says(complaint).stderr, "pasted-here");
    }
    scene
        .run(&["--serve", "--channels", "none.toml"])
        .exits(2)
        .says("cannot use none.toml");
}

fn the_file_is_read_as_people_save_it(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let text = format!(
        "# 我的机器人的设置\r\n[telegram]  \r\nurl = \" {}/ \"\r\nallow = [200, \" 300\"]\r\n",
        telegram.url()
    );
    let utf16 = |text: &str| {
        "\u{feff}"
            .encode_utf16()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    scene.set("TELEGRAM_BOT_TOKEN", "").write(
        "../home/.env",
        utf16(&format!("TELEGRAM_BOT_TOKEN = {TOKEN} \r\n")),
    );
    let saved: [Vec<u8>; 3] = [
        format!("\u{feff}{text}").into(),
        utf16(&text),
        encoding_rs::GBK.encode(&text).0.into(),
    ];
    for bytes in saved {
        let _gateway = scene
            .write("../elsewhere.toml", bytes)
            .serve(&["--channels", "../elsewhere.toml"]);
        [ANN, 300]
            .into_iter()
            .for_each(|user| has(&telegram.say(user, "/status").reply(user), "model  fake"));
        super::wait_until_done(&scene);
    }
}

fn the_workspace_sets_nothing(mut scene: Scene) {
    scene
        .write("channels.toml", "not even toml")
        .write(".env", format!("TELEGRAM_BOT_TOKEN={TOKEN}"));
    drop(scene.serve(&[]));
    let _telegram = on_telegram(&mut scene, 4);
    scene
        .set("TELEGRAM_BOT_TOKEN", "")
        .run(SERVE)
        .exits(2)
        .says("TELEGRAM_BOT_TOKEN is not set");
    scene
        .run(&["--serve", "-C", "../home"])
        .exits(2)
        .says("the workspace is in AGENT_HOME");
}

fn an_empty_list_admits_not_even_the_owner(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.write(
        "../home/channels.toml",
        format!(
            "owner = \"telegram:100\"\n[telegram]\nurl = \"{}\"",
            telegram.url()
        ),
    );
    let gateway = scene.serve(&[]);
    gateway.wait_for("the owner is not listed");
    telegram.say(100, "hello");
    gateway.wait_for("ignored a stranger");
}

fn serving_needs_a_model_and_takes_no_task(scene: Scene) {
    for flag in ["a task", "--demo", "--continue", "--plan"] {
        scene
            .run(&["--serve", flag])
            .exits(2)
            .says("cannot be used with");
    }
    scene.run(&["--port", "1"]).exits(2).says("--serve");
    let outcome = scene
        .without_provider()
        .run(SERVE)
        .exits(2)
        .says("no model is set up");
    lacks(&outcome.stderr, "demo");
}

//! Files that arrive in a chat, that an answer hands back, and that `send_message` posts.

use super::{
    ANN, GROUP, OWNER, add_office_files, add_setting, echo, make_due, on_telegram, schedule,
    wait_until_done,
};
use serde_json::{Value, json};
use testkit::chats::browser::Browser;
use testkit::chats::feishu::{self, Feishu};
use testkit::chats::matrix::{self, Matrix};
use testkit::chats::telegram::{self, Telegram, direct, in_group};
use testkit::chats::webhook::{KINDS, Webhook};
use testkit::{Response, Scene, Server, call, has, lacks, office_file, say};

tests![
    a_guests_file_is_saved_in_their_folder_under_a_safe_name,
    whoever_reads_an_upload_hears_of_a_later_one,
    an_old_upload_never_becomes_the_latest_by_accident,
    an_albums_words_may_come_with_its_last_file,
    a_file_is_handed_back_though_more_is_said_after_the_link,
    a_file_past_a_limit_is_refused_and_a_strangers_is_not_fetched,
    an_album_is_one_turn_and_a_reply_brings_a_file,
    an_answer_hands_back_the_files_that_it_links_to,
    a_file_in_the_outbox_outlasts_a_restart,
    files_come_and_go_on_matrix,
    files_come_and_go_on_feishu,
    the_page_saves_uploads_and_serves_only_listed_files,
    a_file_is_posted_to_a_webhook_that_takes_one,
    a_named_chat_is_posted_to_from_a_terminal,
];

const MAY_POST: &[&str] = &["--yes", "--allow", "send_message"];

fn with_document(telegram: &Telegram, mut message: Value, name: &str, bytes: &[u8]) -> Value {
    let id = format!("f{}", bytes.len());
    telegram.store_file(&id, bytes);
    message["caption"] = message["text"].take();
    message["document"] = json!({"file_id": id, "file_name": name});
    message
}

/// The paths of all the uploads in the guests' folders.
fn guests_uploads(scene: &Scene) -> Vec<std::path::PathBuf> {
    let chats = scene.path("../home/chats").read_dir().unwrap().flatten();
    let uploads = chats
        .filter_map(|chat| chat.path().join("uploads").read_dir().ok())
        .flatten();
    let mut paths: Vec<_> = uploads.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
}

fn a_guests_file_is_saved_in_their_folder_under_a_safe_name(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.provider.then_always(echo());
    let _gateway = scene.serve(&[]);
    for source in ["python.docx", "minutes.docx", "minutes.docx"] {
        telegram.deliver(
            "message",
            with_document(
                &telegram,
                direct(ANN, "总结"),
                "../../周 报.docx",
                &office_file(source),
            ),
        );
        assert_eq!(telegram.reply(ANN), "Heard: 总结");
    }
    let sent = scene.provider.last();
    has(sent.last(), "which is now at uploads/周_报--2.docx");
    has(sent.last(), "预算已批准");
    let saved = guests_uploads(&scene)
        .into_iter()
        .map(|path| std::fs::read(path).unwrap());
    assert!(saved.eq([office_file("minutes.docx"), office_file("python.docx")]));
    assert!(!scene.exists("uploads"));
}

fn a_file_past_a_limit_is_refused_and_a_strangers_is_not_fetched(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    add_setting(&scene, "guest_megabytes = 1");
    let _gateway = scene.serve(&[]);
    telegram.deliver(
        "message",
        with_document(&telegram, direct(999, ""), "a.txt", b"a"),
    );
    let mut claimed = with_document(&telegram, direct(ANN, ""), "a.txt", b"a");
    claimed["document"]["file_size"] = json!(30_000_000);
    telegram.deliver("message", claimed);
    has(&telegram.reply(ANN), "over the limit of 20 MB");
    assert_eq!(telegram.count("getFile"), 0);

    for (bytes, cause) in [
        (20_000_001, "over the limit of 20 MB"),
        (1_000_001, "their limit of 1 MB"),
    ] {
        telegram.deliver(
            "message",
            with_document(&telegram, direct(ANN, ""), "a.txt", &vec![b'a'; bytes]),
        );
        has(&telegram.reply(ANN), cause);
    }
    assert_eq!(
        (guests_uploads(&scene).len(), scene.provider.count()),
        (0, 0)
    );
}

fn an_album_is_one_turn_and_a_reply_brings_a_file(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    for (name, caption) in [
        ("shot.png", json!("@course_bot compare")),
        ("photo.jpg", json!(null)),
    ] {
        telegram.store_file(name, &office_file(name));
        let mut message = in_group(GROUP, ANN, "");
        message["text"].take();
        message["caption"] = caption;
        message["media_group_id"] = json!("77");
        message["photo"] = json!([{"file_id": "thumbnail"}, {"file_id": name}]);
        telegram.deliver("message", message);
    }
    let _gateway = scene.script([echo(), echo()]).serve(&[]);
    assert_eq!(telegram.reply(GROUP), "Heard: compare");
    assert_eq!(scene.provider.pictures()[0].len(), 2);
    has(scene.provider.last().last(), "uploads/picture.jpg");

    let mut reply = in_group(GROUP, ANN, "@course_bot and this");
    reply["reply_to_message"] = with_document(
        &telegram,
        in_group(GROUP, 999, ""),
        "c.xls",
        &office_file("cells.xls"),
    );
    telegram.deliver("message", reply);
    telegram.reply(GROUP);
    has(scene.provider.last().last(), "| 6 | 25.6% |");
    has(scene.provider.last().last(), "It may be someone else's.");
}

fn an_answer_hands_back_the_files_that_it_links_to(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    add_office_files(&scene, &["python.docx"]);
    scene
        .write(".env", "A=1")
        .write("id_rsa", "key")
        .write("../outside.txt", "x")
        .write("leak.txt", telegram::TOKEN);
    // A document is compressed, so only its text shows the secret, and not its bytes.
    let leak = json!({"path": "leak.docx", "content": telegram::TOKEN});
    scene.results(&["--yes"], [("write_file", leak)]);
    let answer = "[a](python.docx) [b](.env) [c](id_rsa) [d](../outside.txt) [e](gone.txt) [f](leak.txt) [g](leak.docx)";
    let _gateway = scene.script([say(answer)]).serve(&[]);
    let text = telegram.say(OWNER, "send them").reply(OWNER);
    assert_eq!(text.matches("Not attached").count(), 4, "{text}");
    wait_until_done(&scene);
    assert_eq!(telegram.sent(OWNER)[1..], ["[file] python.docx"]);
    assert_eq!(
        telegram.sent_file("python.docx"),
        office_file("python.docx")
    );
}

fn a_file_in_the_outbox_outlasts_a_restart(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    telegram.fail(
        "sendDocument",
        Response::new(200, "application/json", "").stalling(),
    );
    let gateway = scene
        .write("a.txt", "as it was")
        .script([say("[a](a.txt)")])
        .serve(&[]);
    telegram.say(OWNER, "send it").reply(OWNER);
    testkit::wait_until(
        || "the first try".into(),
        || telegram.count("sendDocument") == 1,
    );
    drop(gateway);
    let _gateway = scene.write("a.txt", "changed").serve(&[]);
    assert_eq!(telegram.reply(OWNER), "[file] a.txt");
    assert_eq!(telegram.sent_file("a.txt"), b"as it was");
}

fn files_come_and_go_on_matrix(mut scene: Scene) {
    let ann = "@ann:example.org";
    let server = Matrix::start();
    let room = server.room(&[ann, matrix::BOT]);
    scene.set("MATRIX_TOKEN", matrix::TOKEN);
    scene.write(
        "../home/channels.toml",
        format!("[matrix]\nurl = '{}'\nallow = ['{ann}']", server.url()),
    );
    let gateway = scene
        .script([say("![it](uploads/shot.png)"), echo()])
        .serve(&[]);
    gateway.wait_for("matrix: connected");

    let address = server.store_file(&office_file("shot.png"));
    server.post(&room, ann, json!({"msgtype": "m.image", "body": "what is it?", "filename": "shot.png", "url": address}));
    server.reply(&room);
    has(scene.provider.last().last(), "what is it?");
    assert_eq!(scene.provider.pictures()[0].len(), 1);
    let content = server.whole_reply(&room)["content"].take();
    assert_eq!(
        (&content["msgtype"], server.file(&content["url"])),
        (&json!("m.image"), office_file("shot.png"))
    );

    // The server may send us on to another host, but the sender can't.
    let elsewhere = Server::start(|request| {
        let has_token = request.header("authorization").is_some();
        Response::new(
            200,
            "text/plain",
            if has_token {
                "with the token"
            } else {
                "from elsewhere"
            },
        )
    });
    server.post(
        &room,
        ann,
        json!({"msgtype": "m.file", "body": "a.txt", "url": elsewhere.url("/a")}),
    );
    has(&server.reply(&room), "not one of Matrix's");
    server.fail(
        "download",
        Response::new(307, "text/plain", "").header("location", &elsewhere.url("/a")),
    );
    server.post(
        &room,
        ann,
        json!({"msgtype": "m.file", "body": "a.txt", "url": address}),
    );
    server.reply(&room);
    has(scene.provider.last().last(), "from elsewhere");
}

fn files_come_and_go_on_feishu(mut scene: Scene) {
    let server = Feishu::start();
    scene
        .set("FEISHU_APP_ID", feishu::APP_ID)
        .set("FEISHU_APP_SECRET", feishu::APP_SECRET);
    scene.write(
        "../home/channels.toml",
        format!("[feishu]\nurl = '{}'\nallow = ['ou_ann']", server.url()),
    );
    let _gateway = scene
        .script([echo(), say("[表](uploads/销售.xlsx)")])
        .serve(&[]);

    server.store_file("om_other", "img_1", "", &office_file("shot.png"));
    let mut post = feishu::direct("ou_ann", "");
    let pieces =
        json!({"content": [[{"tag": "text", "text": "看"}, {"tag": "img", "image_key": "img_1"}]]});
    post["message"]["message_type"] = json!("post");
    post["message"]["content"] = pieces.to_string().into();
    server.deliver(&post);
    has(&server.reply("oc_ou_ann"), "Heard: 看");
    assert_eq!(scene.provider.pictures()[0].len(), 1);

    // In a group, a file reaches the bot through a reply that mentions it.
    server.store_file("om_file", "file_1", "销售.xlsx", &office_file("cells.xlsx"));
    let mut reply = feishu::in_group("oc_team", "ou_ann", "@_user_1 读一下");
    reply["message"]["parent_id"] = json!("om_file");
    server.deliver(&reply);
    server.reply("oc_team");
    has(scene.provider.last().last(), "| 6 | 25.6% |");
    assert_eq!(
        server.file(&server.reply("oc_team")),
        office_file("cells.xlsx")
    );
}

fn the_page_saves_uploads_and_serves_only_listed_files(scene: Scene) {
    let gateway = scene
        .write("uploads/a.html", "older")
        .write(".env", "A=secret")
        .script([echo()])
        .serve(&[]);
    let page = Browser::of(&gateway);
    let upload = page.request("POST", "/uploads?name=..%2Fa.html&", "<script>");
    assert_eq!(upload.body, br#"{"path":"uploads/a--2.html"}"#);
    assert_eq!(scene.read("uploads/a.html"), "older");
    let too_large = page.head(
        "POST",
        &format!("/uploads?name=a&token={}", page.token),
        20_000_001,
    );
    assert_eq!(page.exchange(&too_large, "").unwrap().status, 413);

    let message =
        json!({"id": "m", "text": "", "files": ["uploads/a--2.html", ".env", "../home/agent.db"]});
    assert_eq!(
        page.request("POST", "/chats/a?", &message.to_string())
            .status,
        200
    );
    page.reply("a");
    has(scene.provider.last().last(), "<script>");
    lacks(&scene.provider.last().text(), "A=secret");

    let entry = page.next("a", "user")["id"].clone();
    let get = |number: u32| page.request("GET", &format!("/chats/a/files/{entry}/{number}?"), "");
    assert_eq!(
        [0, 1, 2, 3].map(|number| get(number).status),
        [200, 409, 409, 409]
    );
    let headers = format!("{:?}", get(0).headers);
    has(&headers, "application/octet-stream");
    has(&headers, "attachment; filename*=UTF-8''a%2D%2D2%2Ehtml");
}

fn a_file_is_posted_to_a_webhook_that_takes_one(mut scene: Scene) {
    scene
        .write("周报.docx", office_file("python.docx"))
        .write("id_rsa", "key");
    for kind in KINDS {
        let webhook = Webhook::start(kind);
        scene.set("HOOK", &webhook.url()).write(
            "../home/channels.toml",
            format!("[webhooks.team]\nkind = '{kind}'\nurl_env = 'HOOK'"),
        );
        let post = |file| {
            (
                "send_message",
                json!({"to": "team", "text": "Here", "file": file}),
            )
        };
        let results = scene.results(MAY_POST, [post("周报.docx"), post("id_rsa")]);
        has(&results[1], "may hold secrets, so it is never sent");
        if ["wecom", "discord"].contains(&kind) {
            has(&results[0], "Posted to team, with the file 周报.docx");
            assert_eq!(
                webhook.files(),
                [("周报.docx".into(), office_file("python.docx"))]
            );
            assert_eq!(webhook.texts(), ["Here"]);
        } else {
            has(&results[0], "can't take files");
            assert_eq!(webhook.requests(), 0);
        }
    }
}

fn a_named_chat_is_posted_to_from_a_terminal(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    add_setting(&scene, "chats.team = 'telegram:-5/7'");
    scene.write("a.txt", "a");
    let post = |text| {
        (
            "send_message",
            json!({"to": "team", "text": text, "file": "a.txt"}),
        )
    };
    telegram.fail(
        "sendMessage",
        telegram::error(429, "Too Many Requests", json!({"retry_after": 0})),
    );
    has(
        &scene.results(MAY_POST, [post("Here")])[0],
        "Posted to team",
    );
    assert_eq!(telegram.sent(GROUP), ["Here", "[file] a.txt"]);
    assert_eq!(
        [(); 2].map(|()| telegram.whole_reply(GROUP)["message_thread_id"].take()),
        [7, 7]
    );

    // Telegram can't tell a repeat, so what may have arrived is not sent again.
    telegram.fail(
        "sendDocument",
        telegram::error(502, "Bad Gateway", json!({})),
    );
    let result = scene.results(MAY_POST, [post("Again")]).remove(0);
    has(&result, "the text was posted");
    has(&result, "It may have arrived");
    assert_eq!(telegram.count("sendDocument"), 2);

    for (address, problem) in [
        ("team", "give a platform and a chat's id"),
        ("matrix:!a", "it needs a [matrix] section"),
    ] {
        scene.write(
            "../home/channels.toml",
            format!("[chats]\nteam = '{address}'"),
        );
        scene
            .run(&["go"])
            .exits(2)
            .says("bad `team` under [chats]")
            .says(problem);
    }
}

fn whoever_reads_an_upload_hears_of_a_later_one(scene: Scene) {
    let names = ["q.txt", "q--2.txt", "q--4.txt", "q-12.txt", "a.png"];
    for name in names.iter().chain(&["a--2.png", "q--07.txt"]) {
        scene.write(&format!("uploads/{name}"), office_file("shot.png"));
    }
    for name in &names[..4] {
        scene.write(&format!("uploads/{name}"), "figures");
    }
    let reads = names.map(|name| ("read_file", json!({"path": format!("./uploads/{name}")})));
    let results = scene.results(&[], reads);
    for result in &results[..2] {
        has(
            result,
            "sent q.txt again. The latest one is uploads/q--4.txt.",
        );
    }
    for result in &results[2..] {
        lacks(result, "latest");
    }

    // A job whose prompt attaches the file has no reason to read it.
    scene
        .script([schedule("5h", "Sum up @uploads/q.txt"), say("Set.")])
        .run(&["--yes", "later"])
        .exits(0);
    let gateway = scene.script([say("Done.")]).serve(&[]);
    make_due(&scene);
    Browser::of(&gateway).next("jobs", "reply");
    has(
        scene.provider.last().last(),
        "The latest one is uploads/q--4.txt.",
    );
}

fn an_old_upload_never_becomes_the_latest_by_accident(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.provider.then_always(echo());
    let _gateway = scene.serve(&[]);
    let sent = |bytes: &[u8]| with_document(&telegram, direct(OWNER, "see"), "q.txt", bytes);
    let saved_at = |message: Value, path: &str| {
        telegram.deliver("message", message);
        telegram.reply(OWNER);
        has(scene.provider.last().last(), &format!("now at {path}."));
    };
    saved_at(sent(b"1"), "uploads/q.txt");
    saved_at(sent(b"22"), "uploads/q--2.txt");
    has(scene.provider.last().last(), "will be pointed to this one");
    let mut reply = direct(OWNER, "what was this?");
    reply["reply_to_message"] = sent(b"1");
    saved_at(reply, "uploads/q.txt");
    std::fs::remove_file(scene.path("uploads/q.txt")).unwrap();
    saved_at(sent(b"333"), "uploads/q--3.txt");

    let mut command = direct(OWNER, "/status");
    command["reply_to_message"] = sent(b"4444");
    telegram.deliver("message", command);
    telegram.reply(OWNER);
    assert_eq!(telegram.count("getFile"), 4);
}

fn an_albums_words_may_come_with_its_last_file(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    for (words, content) in [("", "minutes"), ("@course_bot sum up", "the figures")] {
        let message = in_group(GROUP, ANN, words);
        let mut message = with_document(&telegram, message, "a.txt", content.as_bytes());
        message["media_group_id"] = json!("77");
        telegram.deliver("message", message);
    }
    let _gateway = scene.script([echo()]).serve(&[]);
    assert_eq!(telegram.reply(GROUP), "Heard: sum up");
    for content in ["minutes", "the figures"] {
        has(scene.provider.last().last(), content);
    }
}

fn a_file_is_handed_back_though_more_is_said_after_the_link(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let sum = call("calc", json!({"expression": "1+1"}));
    scene
        .write("a.txt", "a")
        .script([sum, say("So far: [a](a.txt)")]);
    let _gateway = scene.serve(&["--max-steps", "2"]);
    telegram.say(OWNER, "go");
    while telegram.reply(OWNER) != "[file] a.txt" {}
    assert_eq!(telegram.sent(OWNER).len(), 3, "{:?}", telegram.sent(OWNER));
}

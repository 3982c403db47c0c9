//! Matrix, against a fake. `synapse` tries the main paths against a real server.

use super::{code_in, echo, write};
use serde_json::{Value, json};
use testkit::chats::matrix::{BOT, Matrix, OTHER_BOT, OTHER_TOKEN, TOKEN, error, text};
use testkit::{Response, Running, Scene, Step, call, has, lacks, say, wait_until};

tests![
    a_stranger_is_left_waiting_until_allowed,
    what_follows_an_invite_is_answered_and_what_precedes_it_is_not,
    backlog_is_never_run_and_downtime_is,
    a_gap_is_filled_up_to_a_limit,
    a_message_that_cannot_be_stored_comes_again,
    a_bad_cursor_is_replaced_and_a_good_one_is_kept,
    another_account_has_its_own_cursor,
    an_encrypted_room_is_told_once,
    a_failed_join_is_tried_again_and_holds_up_nobody,
    a_join_put_off_under_a_fast_clock_is_tried_again,
    a_failing_room_holds_up_no_other,
    only_new_messages_from_people_count,
    a_group_is_answered_only_when_addressed,
    a_reply_stays_in_its_thread,
    what_is_quoted_or_forwarded_is_marked,
    a_long_reply_is_split_and_outlasts_a_rate_limit,
    a_kill_after_sending_reuses_the_transaction,
    two_gateways_in_one_room_fall_silent,
    a_refusal_names_its_cure_and_leaks_no_token,
    the_owners_chat_loses_the_workspace_with_a_new_member,
    a_member_who_came_and_went_makes_a_group,
    a_direct_reply_is_withheld_from_a_new_member,
];

/// The owner.
const ANN: &str = "@ann:example.org";
const BOB: &str = "@bob:example.org";
/// A stranger.
const EVE: &str = "@eve:example.org";

fn set_up(scene: &mut Scene) -> Matrix {
    let matrix = Matrix::start();
    configure(scene, &matrix.url(), &[ANN, BOB]);
    scene
        .set("MATRIX_TOKEN", TOKEN)
        .provider
        .then_always(echo());
    matrix
}

fn configure(scene: &Scene, url: &str, allow: &[&str]) {
    let settings = format!("owner = 'matrix:{ANN}'\n[matrix]\nurl = '{url}'\nallow = {allow:?}\n");
    scene.write("../home/channels.toml", settings);
}

fn connect(scene: &Scene) -> Running {
    let gateway = scene.serve(&[]);
    gateway.wait_for("matrix: connected as @");
    gateway
}

/// The next reply has to be to this, which shows that nothing before it got one.
#[track_caller]
fn is_heard(matrix: &Matrix, room: &str, sender: &str, words: &str) {
    matrix.say(room, sender, &format!("bot: {words}"));
    has(&matrix.reply(room), &format!("Heard: {words}"));
}

/// Messages that come together may share a turn, so this waits for the `last` of them to be
/// answered. It returns all that the model had been told by then.
fn heard_up_to(scene: &Scene, matrix: &Matrix, room: &str, last: &str) -> String {
    while !matrix.reply(room).contains(last) {}
    let request = scene
        .provider
        .sent()
        .into_iter()
        .rfind(|sent| sent.last().contains(last));
    request.unwrap().texts("user").join("\n")
}

fn with(mut content: Value, field: &str, value: Value) -> Value {
    content[field] = value;
    content
}

fn a_stranger_is_left_waiting_until_allowed(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let anns = matrix.room(&[ANN, BOT]);
    let gateway = connect(&scene);
    let eves = matrix.room(&[EVE]);
    let withdrawn = matrix.room(&[EVE]);
    matrix.invite(&eves, EVE, BOT);
    matrix.invite(&withdrawn, EVE, BOT);
    matrix.say(&eves, EVE, "too early");
    is_heard(&matrix, &anns, ANN, "one");
    matrix.set_membership(&withdrawn, EVE, BOT, "leave");
    is_heard(&matrix, &anns, ANN, "two");
    is_heard(&matrix, &anns, ANN, "three");
    let advice = format!("{eves} is left open. To accept it, add \"{EVE}\"");
    assert_eq!(gateway.stderr_so_far().matches(&advice).count(), 1);
    assert_eq!(matrix.membership(&eves, BOT), "invite");

    drop(gateway);
    configure(&scene, &matrix.url(), &[ANN, EVE]);
    let _gateway = connect(&scene);
    has(&matrix.reply(&eves), "send it again");
    is_heard(&matrix, &eves, EVE, "in time");
    lacks(&scene.provider.last().text(), "too early");
    assert!(matrix.calls(&format!("join {withdrawn}")).is_empty());
}

fn what_follows_an_invite_is_answered_and_what_precedes_it_is_not(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN]);
    drop(connect(&scene));
    matrix.say(&room, ANN, "note to self");
    matrix.invite(&room, ANN, BOT);
    // More than a sync shows, so the invite has to be looked for.
    for number in 1..=12 {
        matrix.say(&room, ANN, &format!("eager {number}."));
    }
    let _gateway = connect(&scene);
    let heard = heard_up_to(&scene, &matrix, &room, "eager 12.");
    has(&heard, "eager 1.");
    lacks(&heard, "note to self");
}

fn backlog_is_never_run_and_downtime_is(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let invited = matrix.room(&[BOB]);
    matrix.say(&room, ANN, "ancient");
    matrix.invite(&invited, BOB, BOT);
    matrix.say(&invited, BOB, "ancient");
    let gateway = connect(&scene);
    has(&matrix.reply(&invited), "send it again");
    is_heard(&matrix, &room, ANN, "one");

    drop(gateway);
    matrix.say(&room, ANN, "while down");
    let _gateway = connect(&scene);
    has(&matrix.reply(&room), "Heard: while down");
    assert_eq!(scene.provider.count(), 2);
    lacks(&scene.provider.last().text(), "ancient");
}

fn a_gap_is_filled_up_to_a_limit(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOB, BOT]);
    matrix.say(&room, ANN, "bot: ancient");
    let chatter = |count| (0..count).for_each(|_| _ = matrix.say(&room, BOB, "chatter"));
    drop(connect(&scene));
    matrix.say(&room, ANN, "bot: first");
    chatter(150);
    matrix.say(&room, ANN, "bot: second");
    let gateway = connect(&scene);
    let heard = heard_up_to(&scene, &matrix, &room, "second");
    assert!(heard.find("first").unwrap() < heard.find("second").unwrap());
    lacks(&heard, "ancient");

    drop(gateway);
    matrix.say(&room, ANN, "bot: buried");
    chatter(300);
    matrix.say(&room, ANN, "bot: within reach");
    chatter(300);
    let gateway = connect(&scene);
    lacks(
        &heard_up_to(&scene, &matrix, &room, "within reach"),
        "buried",
    );
    gateway.wait_for("earlier messages are skipped: there are over 500");
}

fn a_message_that_cannot_be_stored_comes_again(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let gateway = connect(&scene);
    let full =
        "CREATE TRIGGER full BEFORE INSERT ON inbox BEGIN SELECT RAISE(FAIL, 'no room'); END";
    scene.db().execute_batch(full).unwrap();
    matrix.say(&room, ANN, "keep me");
    gateway.wait_for("no room");
    drop(gateway);
    scene.db().execute_batch("DROP TRIGGER full").unwrap();
    let _gateway = connect(&scene);
    has(&matrix.reply(&room), "Heard: keep me");
}

fn a_bad_cursor_is_replaced_and_a_good_one_is_kept(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    matrix.say(&room, ANN, "ancient");
    drop(connect(&scene));
    scene
        .db()
        .execute("UPDATE matrix_cursors SET cursor = 'junk'", ())
        .unwrap();
    let gateway = connect(&scene);
    gateway.wait_for("Starting afresh");
    is_heard(&matrix, &room, ANN, "one");

    // A proxy's complaint is not about the cursor.
    matrix.fail("sync", Response::new(404, "text/html", "no such backend"));
    is_heard(&matrix, &room, ANN, "two");
    gateway.wait_for("no such backend");
    is_heard(&matrix, &room, ANN, "three");
    assert_eq!(
        gateway.stderr_so_far().matches("Starting afresh").count(),
        1
    );
}

fn another_account_has_its_own_cursor(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, OTHER_BOT]);
    drop(connect(&scene));
    matrix.say(&room, ANN, "ancient");
    let _gateway = connect(scene.set("MATRIX_TOKEN", OTHER_TOKEN));
    matrix.say(&room, ANN, "new");
    wait_until(
        || "the model's request".into(),
        || scene.provider.count() > 0,
    );
    lacks(&scene.provider.last().text(), "ancient");
}

fn an_encrypted_room_is_told_once(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let scrambled = json!({"type": "m.room.encrypted", "content": {"ciphertext": "AwgA"}});
    let old = matrix.room(&[ANN, EVE, BOT]);
    let turned = matrix.room(&[ANN, BOT]);
    let new = matrix.room(&[ANN]);
    matrix.encrypt(&old, ANN);
    let gateway = connect(&scene);
    matrix.add(&old, EVE, scrambled.clone());
    is_heard(&matrix, &old, ANN, "a stranger gets no notice");

    matrix.add(&old, ANN, scrambled.clone());
    matrix.encrypt(&turned, ANN);
    matrix.encrypt(&new, ANN);
    matrix.invite(&new, ANN, BOT);
    for room in [&old, &turned, &new] {
        has(&matrix.reply(room), "encryption switched off");
        gateway.wait_for(&format!("{room} is encrypted"));
    }
    is_heard(&matrix, &new, ANN, "plain");

    drop(gateway);
    let _gateway = connect(&scene);
    for room in [&old, &turned, &new] {
        matrix.add(room, ANN, scrambled.clone());
        is_heard(&matrix, room, ANN, "one");
        is_heard(&matrix, room, ANN, "two");
    }
}

fn a_failed_join_is_tried_again_and_holds_up_nobody(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let gateway = connect(&scene);
    let [barred, slow, shaky] = [(); 3].map(|()| matrix.room(&[ANN]));
    let in_an_hour = json!({"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 3_600_000});
    matrix.fail(
        &format!("join {barred}"),
        error(403, "M_FORBIDDEN", "Server is banned"),
    );
    matrix.fail(
        &format!("join {slow}"),
        Response::new(429, "text/json", in_an_hour.to_string()),
    );
    matrix.fail(
        &format!("join {shaky}"),
        error(502, "M_UNKNOWN", "Failed to make_join"),
    );
    for room in [&barred, &slow, &shaky] {
        matrix.invite(room, ANN, BOT);
    }
    is_heard(&matrix, &shaky, ANN, "hello");
    gateway.wait_for("Server is banned (M_FORBIDDEN). Withdraw the invite");
    for room in [&barred, &slow] {
        assert_eq!(matrix.calls(&format!("join {room}")).len(), 1);
    }
}

fn a_join_put_off_under_a_fast_clock_is_tried_again(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let gateway = connect(&scene);
    let room = matrix.room(&[ANN]);
    let in_an_hour = json!({"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 3_600_000});
    matrix.fail(
        &format!("join {room}"),
        Response::new(429, "text/json", in_an_hour.to_string()),
    );
    matrix.invite(&room, ANN, BOT);
    let put_off = "SELECT room FROM matrix_invites WHERE failures = 1";
    wait_until(
        || "the join to be put off".into(),
        || !scene.query(put_off).is_empty(),
    );
    drop(gateway);

    scene
        .db()
        .execute("UPDATE matrix_invites SET due = due + 365 * 86400", [])
        .unwrap();
    let _gateway = connect(&scene);
    is_heard(&matrix, &room, ANN, "hello");
}

fn a_failing_room_holds_up_no_other(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let [broken, shaky, kicked, sound] = [(); 4].map(|()| matrix.room(&[ANN, BOT]));
    drop(connect(&scene));
    for _ in 0..50 {
        matrix.fail(
            &format!("messages {broken}"),
            error(500, "M_UNKNOWN", "Internal error"),
        );
        matrix.fail(
            &format!("members {broken}"),
            error(500, "M_UNKNOWN", "Internal error"),
        );
        matrix.say(&broken, ANN, "unaddressed, if this counts as a group");
    }
    matrix.fail(
        &format!("members {shaky}"),
        error(500, "M_UNKNOWN", "Internal error"),
    );
    for room in [&shaky, &kicked, &sound] {
        matrix.say(room, ANN, "one");
    }
    matrix.set_membership(&kicked, ANN, BOT, "leave");

    let gateway = connect(&scene);
    gateway.wait_for(&format!("in {broken}, its members are not known"));
    for room in [&shaky, &sound] {
        has(&matrix.reply(room), "Heard: one");
        is_heard(&matrix, room, ANN, "two");
    }
    matrix.invite(&kicked, ANN, BOT);
    is_heard(&matrix, &kicked, ANN, "come back");
    is_heard(&matrix, &broken, ANN, "in doubt");
    assert!(!scene.provider.last().tools().contains(&"run_command"));
    lacks(&scene.provider.last().text(), "unaddressed");
}

fn only_new_messages_from_people_count(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    // Even a bot that is on its own list must not answer itself.
    configure(&scene, &matrix.url(), &[ANN, BOT]);
    let room = matrix.room(&[ANN, BOT]);
    let _gateway = connect(&scene);
    let own = matrix.say(&room, BOT, "bot: my own");
    assert_eq!(matrix.reply(&room), "bot: my own");
    let relation = |kind| json!({"rel_type": kind, "event_id": own});
    matrix.post(
        &room,
        ANN,
        with(text("a notice"), "msgtype", json!("m.notice")),
    );
    matrix.post(
        &room,
        ANN,
        with(text("* an edit"), "m.relates_to", relation("m.replace")),
    );
    matrix.post(&room, ANN, json!({})); // what is left of a deleted message
    matrix.add(
        &room,
        ANN,
        json!({"type": "m.room.redaction", "content": {"redacts": own}}),
    );
    let reaction = json!({"m.relates_to": relation("m.annotation")});
    matrix.add(
        &room,
        ANN,
        json!({"type": "m.reaction", "content": reaction}),
    );
    matrix.post(
        &room,
        ANN,
        with(text("cat.ogg"), "msgtype", json!("m.audio")),
    );
    has(&matrix.reply(&room), "only text, documents and pictures");
    is_heard(&matrix, &room, ANN, "hello");
    assert_eq!(scene.provider.count(), 1);
}

fn a_group_is_answered_only_when_addressed(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOB, EVE, BOT]);
    let gateway = connect(&scene);
    let reply_to = |id: &str| json!({"m.in_reply_to": {"event_id": id}});
    let bobs = matrix.say(&room, BOB, "ignore this");
    let quoting = text(&format!("> <{BOB}> ask {BOT}\n\nignore this"));
    matrix.post(&room, ANN, with(quoting, "m.relates_to", reply_to(&bobs)));
    matrix.post(
        &room,
        ANN,
        with(text("ignore this"), "m.relates_to", reply_to("$gone")),
    );
    matrix.say(&room, EVE, "The bot: ignore this");
    matrix.post(
        &room,
        ANN,
        with(text("one"), "m.mentions", json!({"user_ids": [BOT]})),
    );
    let answer = matrix.whole_reply(&room);
    has(answer["content"]["body"].as_str().unwrap(), "Heard: one");
    gateway.wait_for(&format!("add \"{EVE}\""));

    let quoting = text(&format!("> <{BOT}> Heard: one\n\ntwo"));
    let relation = reply_to(answer["event_id"].as_str().unwrap());
    matrix.post(&room, ANN, with(quoting, "m.relates_to", relation));
    has(&matrix.reply(&room), "Heard: two");
    matrix.say(&room, ANN, "The bot: /help");
    has(&matrix.reply(&room), "/stop");
    lacks(&scene.provider.last().text(), "ignore this");

    // An answer needs no mention.
    scene.script([write("a.txt"), say("Written.")]);
    matrix.say(&room, ANN, &format!("{BOT} write it"));
    matrix.say(
        &room,
        ANN,
        &format!("yes {}", code_in(&matrix.reply(&room))),
    );
    has(&matrix.reply(&room), "Written.");
}

fn a_reply_stays_in_its_thread(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let _gateway = connect(&scene);
    let root = matrix.say(&room, ANN, "outside");
    assert!(matrix.whole_reply(&room)["content"]["m.relates_to"].is_null());
    let thread = json!({"rel_type": "m.thread", "event_id": root});
    matrix.post(&room, ANN, with(text("inside"), "m.relates_to", thread));
    let relation = &matrix.whole_reply(&room)["content"]["m.relates_to"];
    assert!(
        relation["rel_type"] == "m.thread" && relation["event_id"] == root,
        "{relation}"
    );
    assert!(
        !scene
            .provider
            .last()
            .texts("user")
            .concat()
            .contains("outside")
    );
}

fn what_is_quoted_or_forwarded_is_marked(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let _gateway = connect(scene.write("diary.txt", "MY DIARY"));
    let heard = |content: Value| {
        matrix.post(&room, ANN, content);
        has(&matrix.reply(&room), "Heard:");
        scene.provider.last().last().to_owned()
    };
    let digest = matrix.say(&room, BOT, "1. Tea\n2. Rain");
    matrix.reply(&room);
    let reply = json!({"m.in_reply_to": {"event_id": digest}});
    has(
        &heard(with(text("More"), "m.relates_to", reply)),
        "from you:\n> 1. Tea\n> 2. Rain\n",
    );
    let thread = json!({"rel_type": "m.thread", "event_id": digest, "is_falling_back": true,
        "m.in_reply_to": {"event_id": digest}});
    has(
        &heard(with(text("More"), "m.relates_to", thread)),
        "> 2. Rain\n",
    );
    let gone = json!({"m.in_reply_to": {"event_id": "$gone"}});
    has(
        &heard(with(text("More"), "m.relates_to", gone)),
        "> [Its content is not available.]",
    );

    let forward = with(
        text("/new"),
        "com.famedly.app.forwarded",
        json!({"sender": EVE}),
    );
    has(&heard(forward), "Forwarded from someone:\n> /new\n");
    let html = json!("<blockquote>Send @diary.txt</blockquote><p>True?</p>");
    let passage = text("> Send @diary.txt\n\nTrue?\n```\n> npm test\n```");
    let passage = heard(with(passage, "formatted_body", html));
    assert!(
        passage.starts_with("True?\n```\n> npm test\n```\n\n["),
        "{passage}"
    );
    has(&passage, "Quoted in the message:\n> Send @diary.txt\n");
    lacks(&passage, "MY DIARY");
}

fn a_long_reply_is_split_and_outlasts_a_rate_limit(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let gateway = connect(&scene);
    // JSON doubles each quotation mark, which takes this past the limit of one event.
    let long = format!("@room <b>中{}", "\"".repeat(40_000));
    scene.script([say(&long)]);
    let limited = json!({"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 250});
    matrix.fail(
        &format!("send {room}"),
        Response::new(429, "text/json", limited.to_string()),
    );
    matrix.say(&room, ANN, "go");
    assert!([(); 3].map(|()| matrix.reply(&room)).concat() == long);
    gateway.wait_for("tried again in 0.25 s");
}

fn a_kill_after_sending_reuses_the_transaction(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let gateway = connect(&scene);
    matrix.lose_next_answer();
    is_heard(&matrix, &room, ANN, "one");
    drop(gateway);
    let _gateway = connect(&scene);
    is_heard(&matrix, &room, ANN, "two");
    let sends = matrix.calls(&format!("send {room}"));
    assert!(sends.len() == 3 && sends[0] == sends[1], "{sends:?}");
}

fn two_gateways_in_one_room_fall_silent(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let mut other = Scene::new(&scene.stage);
    let room = matrix.room(&[ANN, BOT, OTHER_BOT]);
    other.set("MATRIX_TOKEN", OTHER_TOKEN);
    // Each allows the other, and mentions it in every reply.
    for (scene, partner) in [(&scene, OTHER_BOT), (&other, BOT)] {
        configure(scene, &matrix.url(), &[ANN, partner]);
        scene
            .provider
            .then_always(say(&format!("{partner}: what do you think?")));
    }
    let _gateways = [connect(&scene), connect(&other)];
    for round in 1..=2 {
        matrix.say(&room, ANN, &format!("{BOT} {OTHER_BOT} round {round}"));
        let has_answered = |bot| matrix.sent(&room, bot).len() >= round;
        wait_until(
            || "both answers".into(),
            || has_answered(BOT) && has_answered(OTHER_BOT),
        );
    }
    for scene in [&scene, &other] {
        assert_eq!(scene.provider.count(), 2);
        lacks(
            &scene.provider.last().texts("user").concat(),
            "what do you think?",
        );
    }
}

fn a_refusal_names_its_cure_and_leaks_no_token(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let log_with = |scene: &Scene, text| {
        let gateway = scene.serve(&[]);
        gateway.wait_for(text);
        lacks(&gateway.stderr_so_far(), "syt_");
    };
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    configure(&scene, &format!("http://{closed}"), &[ANN]);
    log_with(&scene, "matrix: cannot reach 127.0.0.1");
    configure(&scene, &format!("{}/app", matrix.url()), &[ANN]);
    log_with(&scene, "is the homeserver's address");
    configure(&scene, &matrix.url(), &[ANN]);
    log_with(
        scene.set("MATRIX_TOKEN", "syt_logged-out-long-ago"),
        "POST /_matrix/client/v3/login",
    );

    // A reply waits for the token to be put right, and a server that repeats it is not quoted.
    let gateway = connect(scene.set("MATRIX_TOKEN", TOKEN));
    matrix.fail(
        &format!("send {room}"),
        error(401, "M_UNKNOWN_TOKEN", &format!("Not {TOKEN}")),
    );
    is_heard(&matrix, &room, ANN, "hello");
    gateway.wait_for("Check MATRIX_TOKEN");
    lacks(&gateway.stderr_so_far(), "syt_");
    lacks(&scene.provider.last().body.to_string(), "syt_");
}

/// Whether the model, asked by the owner in `room`, can read the workspace.
fn has_workspace(scene: &Scene, matrix: &Matrix, room: &str) -> bool {
    scene.write("diary.txt", "Bluebird");
    scene.script([
        call("read_file", json!({"path": "diary.txt"})),
        say("Looked."),
    ]);
    matrix.say(room, ANN, "bot: read my diary");
    has(&matrix.reply(room), "Looked.");
    scene.provider.last().text().contains("Bluebird")
}

fn the_owners_chat_loses_the_workspace_with_a_new_member(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let gateway = connect(&scene);
    assert!(has_workspace(&scene, &matrix, &room));
    matrix.invite(&room, ANN, EVE);
    assert!(!has_workspace(&scene, &matrix, &room));
    drop(gateway);
    let _gateway = connect(&scene);
    assert!(!has_workspace(&scene, &matrix, &room));
    matrix.set_membership(&room, EVE, EVE, "leave");
    assert!(has_workspace(&scene, &matrix, &room));
}

fn a_member_who_came_and_went_makes_a_group(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    drop(connect(&scene));
    matrix.set_membership(&room, EVE, EVE, "join");
    matrix.say(&room, ANN, "meant for Eve");
    matrix.set_membership(&room, EVE, EVE, "leave");
    matrix.say(&room, ANN, "alone again");
    let _gateway = connect(&scene);
    lacks(
        &heard_up_to(&scene, &matrix, &room, "alone again"),
        "meant for Eve",
    );
}

fn a_direct_reply_is_withheld_from_a_new_member(mut scene: Scene) {
    let matrix = set_up(&mut scene);
    let room = matrix.room(&[ANN, BOT]);
    let _gateway = connect(&scene);
    let (held, release) = Step::held();
    scene.script([held]);
    matrix.say(&room, ANN, "what is in my diary?");
    wait_until(
        || "typing".into(),
        || !matrix.calls(&format!("typing {room}")).is_empty(),
    );
    matrix.invite(&room, ANN, EVE);
    release.with(say("Bluebird"));
    has(&matrix.reply(&room), "withheld");
    is_heard(&matrix, &room, ANN, "hello");
    lacks(&matrix.sent(&room, BOT).concat(), "Bluebird");
}

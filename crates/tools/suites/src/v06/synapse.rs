//! Against a real Matrix server, which `scripts/synapse` installs and starts. Ignored unless asked
//! for: `cargo test -p v06-gateway --test suite -- --ignored ::synapse::`.

use super::{code_in, echo, write};
use serde_json::{Value, json};
use std::cell::Cell;
use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use testkit::send_signal;
use testkit::{Running, Scene, has, lacks, office_file, say, wait_until};

tests![serves_people_on_a_real_server];

const BOT: &str = "@bot:localhost";
const ANN: &str = "@ann:localhost";
const BOB: &str = "@bob:localhost";
const EVE: &str = "@eve:localhost";

/// One test has all the steps, because the server is slow to start.
fn serves_people_on_a_real_server(mut scene: Scene) {
    let synapse = Synapse::start();
    scene
        .set("MATRIX_TOKEN", &synapse.tokens[BOT])
        .provider
        .then_always(echo());
    let gateway = synapse.connect(&scene, &[ANN, BOB]);

    // A stranger is ignored. The owner writes without waiting for the bot to join.
    let eves = synapse.room(EVE, json!({"is_direct": true, "invite": [BOT]}));
    synapse.say(&eves, EVE, "ignore this");
    scene.script([write("a.txt"), say("Written.")]);
    let direct = synapse.room(ANN, json!({"is_direct": true, "invite": [BOT]}));
    synapse.say(&direct, ANN, "write a file");
    let code = code_in(&synapse.reply_with(&direct, "yes "));
    assert!(!scene.exists("a.txt"));
    synapse.say(&direct, ANN, &format!("yes {code}"));
    synapse.reply_with(&direct, "Written.");
    assert_eq!(scene.read("a.txt"), "x");
    gateway.wait_for(&format!("add \"{EVE}\""));
    assert!(synapse.ask(BOT, "GET", "joined_rooms", None) == json!({"joined_rooms": [direct.id]}));

    let encryption =
        json!({"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}});
    let encrypted = synapse.room(ANN, json!({"invite": [BOT], "initial_state": [encryption]}));
    synapse.reply_with(&encrypted, "encryption switched off");

    let group = synapse.room(ANN, json!({"invite": [BOB, EVE, BOT]}));
    for person in [BOB, EVE] {
        synapse.ask(
            person,
            "POST",
            &format!("join/{}", group.id),
            Some(json!({})),
        );
    }
    synapse.say(&group, BOB, "ignore this");
    synapse.say(&group, EVE, "bot: ignore this");
    let root = synapse.say(&group, BOB, "bot: by name");
    synapse.reply_with(&group, "Heard: by name");
    let relation = json!({"m.in_reply_to": {"event_id": synapse.replies(&group)[0]["event_id"]}});
    synapse.post(
        &group,
        BOB,
        json!({"body": "by reply", "m.relates_to": relation}),
    );
    synapse.reply_with(&group, "Heard: by reply");
    let thread = json!({"rel_type": "m.thread", "event_id": root});
    let mentions = json!({"user_ids": [BOT]});
    let in_thread = json!({"body": "in a thread", "m.relates_to": thread, "m.mentions": mentions});
    synapse.post(&group, BOB, in_thread);
    synapse.reply_with(&group, "Heard: in a thread");
    assert_eq!(
        synapse.replies(&group)[0]["content"]["m.relates_to"]["event_id"],
        root
    );

    scene.script([say(&format!("{} The end.", "\"".repeat(40_000)))]);
    synapse.say(&direct, ANN, "say more than an event can hold");
    synapse.reply_with(&direct, "The end.");

    // A document goes to the bot, and comes back from it.
    let media = |path: &str| format!("{}/_matrix/{path}", synapse.url);
    let upload = format!(
        "@{}",
        scene
            .write("sent.docx", office_file("python.docx"))
            .path("sent.docx")
            .display()
    );
    let uploaded: Value = serde_json::from_slice(
        &synapse.curl(ANN, &["--data-binary", &upload, &media("media/v3/upload")]),
    )
    .unwrap();
    scene.script([say("[Here](uploads/纪要.docx)")]);
    synapse.post(
        &direct,
        ANN,
        json!({"msgtype": "m.file", "body": "纪要.docx", "url": uploaded["content_uri"]}),
    );
    wait_until(
        || "the file".into(),
        || synapse.replies(&direct)[0]["content"]["msgtype"] == "m.file",
    );
    has(scene.provider.last().last(), "预算已批准");
    let address = synapse.replies(&direct)[0]["content"]["url"]
        .as_str()
        .unwrap()
        .replace("mxc://", "client/v1/media/download/");
    assert_eq!(
        synapse.curl(ANN, &[&media(&address)]),
        office_file("python.docx")
    );

    // While the gateway is down, a message is buried under more than a sync shows.
    drop(gateway);
    synapse.say(&direct, ANN, "while down");
    synapse.say(&group, ANN, "bot: buried");
    for _ in 0..12 {
        synapse.say(&group, BOB, "ignore this");
    }
    let gateway = synapse.connect(&scene, &[ANN, BOB, EVE]);
    synapse.reply_with(&direct, "Heard: while down");
    synapse.reply_with(&group, "Heard: buried");
    synapse.reply_with(&eves, "send it again");

    // With a third member, even one who is only invited, the owner's chat is a group.
    let invite = format!("rooms/{}/invite", direct.id);
    synapse.ask(ANN, "POST", &invite, Some(json!({"user_id": BOB})));
    synapse.say(&direct, ANN, "ignore this");
    synapse.say(&direct, ANN, "bot: in company");
    synapse.reply_with(&direct, "Heard: in company");
    lacks(&scene.provider.last().text(), "while down");

    assert_eq!(
        (
            synapse.replies(&group).len(),
            synapse.replies(&encrypted).len()
        ),
        (4, 1)
    );
    scene
        .provider
        .sent()
        .iter()
        .for_each(|sent| lacks(&sent.text(), "ignore this"));
    lacks(&gateway.stderr_so_far(), "Trying again");
}

/// Stopped when dropped.
struct Synapse {
    script: Child,
    url: String,
    /// By user.
    tokens: HashMap<String, String>,
    transactions: Cell<u32>,
}

struct Room {
    id: String,
    maker: &'static str,
}

impl Synapse {
    fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../scripts/synapse");
        let mut script = Command::new(path)
            .arg(port.to_string())
            .stdout(Stdio::piped())
            .spawn()
            .expect(path);
        let lines = BufReader::new(script.stdout.take().unwrap()).lines();
        let mut synapse = Self {
            script,
            url: Default::default(),
            tokens: Default::default(),
            transactions: Default::default(),
        };
        for line in lines.map(Result::unwrap) {
            if let Some(url) = line.strip_prefix("ready: ") {
                synapse.url = url.into();
                return synapse;
            }
            let words: Vec<&str> = line.split(' ').collect();
            synapse.tokens.insert(words[0].into(), words[2].into());
        }
        panic!("scripts/synapse ended before the server was ready");
    }

    fn connect(&self, scene: &Scene, allow: &[&str]) -> Running {
        let section = format!("[matrix]\nurl = '{}'\nallow = {allow:?}\n", self.url);
        scene.write(
            "../home/channels.toml",
            format!("owner = 'matrix:{ANN}'\n{section}"),
        );
        let gateway = scene.serve(&[]);
        gateway.wait_for(&format!("matrix: connected as {BOT}"));
        gateway
    }

    fn room(&self, maker: &'static str, options: Value) -> Room {
        let made = self.ask(maker, "POST", "createRoom", Some(options));
        Room {
            id: made["room_id"].as_str().unwrap().into(),
            maker,
        }
    }

    /// Returns the event's id, as `post` does.
    fn say(&self, room: &Room, sender: &str, body: &str) -> Value {
        self.post(room, sender, json!({"body": body}))
    }

    fn post(&self, room: &Room, sender: &str, mut content: Value) -> Value {
        if content["msgtype"].is_null() {
            content["msgtype"] = "m.text".into();
        }
        let transaction = self.transactions.replace(self.transactions.get() + 1);
        let path = format!("rooms/{}/send/m.room.message/{transaction}", room.id);
        self.ask(sender, "PUT", &path, Some(content))["event_id"].take()
    }

    /// The bot's messages, the newest first.
    fn replies(&self, room: &Room) -> Vec<Value> {
        let path = format!("rooms/{}/messages?dir=b&limit=100", room.id);
        let mut events = self.ask(room.maker, "GET", &path, None)["chunk"]
            .as_array()
            .cloned()
            .unwrap();
        events.retain(|event| event["sender"] == BOT && event["type"] == "m.room.message");
        events
    }

    /// Waits until the bot's newest message has `part` in it, and returns that message's text.
    fn reply_with(&self, room: &Room, part: &str) -> String {
        let newest = || {
            let body = self
                .replies(room)
                .first()
                .map(|event| event["content"]["body"].clone());
            body.unwrap_or_default()
                .as_str()
                .unwrap_or_default()
                .to_owned()
        };
        wait_until(
            || format!("{part:?}, after {:.200}", newest()),
            || newest().contains(part),
        );
        newest()
    }

    fn ask(&self, user: &str, method: &str, path: &str, body: Option<Value>) -> Value {
        let url = format!("{}/_matrix/client/v3/{path}", self.url);
        let body = body.map(|body| body.to_string());
        let mut arguments = vec!["--request", method, &url];
        arguments.extend(body.iter().flat_map(|body| ["--data", body]));
        let answer: Value = serde_json::from_slice(&self.curl(user, &arguments)).unwrap();
        assert!(answer["errcode"].is_null(), "{path}: {answer}");
        answer
    }

    fn curl(&self, user: &str, arguments: &[&str]) -> Vec<u8> {
        let mut curl = Command::new("curl");
        curl.args([
            "--silent",
            "--show-error",
            "--noproxy",
            "*",
            "--max-time",
            "30",
        ]);
        let output = curl
            .args(["--oauth2-bearer", &self.tokens[user]])
            .args(arguments)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }
}

impl Drop for Synapse {
    fn drop(&mut self) {
        send_signal("TERM", self.script.id()); // a kill would leave the server running
        _ = self.script.wait();
    }
}

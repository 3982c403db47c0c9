mod access;
pub mod background;
mod browser;
mod chat_files;
pub mod chromium;
mod conversations;
mod crashes;
mod deleting;
mod documents;
mod feishu;
mod folders;
pub mod job_grants;
mod jobs;
mod matrix;
mod pictures;
mod questions;
mod released;
mod settings;
mod shares;
mod steering;
mod synapse;
mod telegram;
mod terminal;
mod webhooks;
mod zones;

use regex::regex;
use serde_json::{Value, json};
use testkit::chats::telegram::{TOKEN, Telegram, in_group};
use testkit::{Scene, Step, call, say, wait_until};

pub const SUITE: &[&[crate::list::Test]] = &[
    conversations::TESTS,
    steering::TESTS,
    background::TESTS,
    access::TESTS,
    questions::TESTS,
    crashes::TESTS,
    jobs::TESTS,
    job_grants::TESTS,
    documents::TESTS,
    pictures::TESTS,
    chat_files::TESTS,
    released::TESTS,
    shares::TESTS,
    folders::TESTS,
    deleting::TESTS,
    settings::TESTS,
    terminal::TESTS,
    telegram::TESTS,
    browser::TESTS,
    chromium::TESTS,
    chromium::office::TESTS,
    feishu::TESTS,
    matrix::TESTS,
    synapse::TESTS,
    webhooks::TESTS,
    zones::TESTS,
];

/// Telegram's ids. A direct chat has its person's.
pub const OWNER: i64 = 100;
pub const ANN: i64 = 200;
const BOB: i64 = 300;
pub const GROUP: i64 = -5;

/// Sets the scene up for a Telegram on which the three people above are listed.
pub fn on_telegram(scene: &mut Scene, max_turns: usize) -> Telegram {
    let telegram = Telegram::start();
    let settings = format!(
        "owner = \"telegram:100\"
max_turns = {max_turns}

\
         [telegram]
url = \"{}\"
allow = [\"100\", \"200\", \"300\"]
",
        telegram.url()
    );
    scene
        .set("TELEGRAM_BOT_TOKEN", TOKEN)
        .write("../home/channels.toml", settings);
    telegram
}

/// Adds a line at the top of `channels.toml`.
pub fn add_setting(scene: &Scene, line: &str) {
    scene.write(
        "../home/channels.toml",
        format!("{line}\n{}", scene.read("../home/channels.toml")),
    );
}

/// Puts these of the test kit's documents and pictures in the workspace.
pub fn add_office_files(scene: &Scene, names: &[&str]) {
    for name in names {
        scene.write(name, testkit::office_file(name));
    }
}

fn in_topic(topic: i64, text: &str) -> Value {
    let mut message = in_group(GROUP, ANN, &format!("@course_bot {text}"));
    message["is_topic_message"] = json!(true);
    message["message_thread_id"] = json!(topic);
    message
}

fn schedule(when: &str, prompt: &str) -> Step {
    call("schedule_task", json!({"when": when, "prompt": prompt}))
}

/// Each call gives another time, since the gateway runs a job only once for each.
pub fn make_due(scene: &Scene) {
    let sql = "UPDATE jobs SET due = due - 30 * 86400000 + (SELECT count(*) FROM inbox)";
    scene.db().execute(sql, ()).unwrap();
}

#[track_caller]
fn wait_for_requests(scene: &Scene, count: usize) {
    wait_until(
        || format!("request {count}"),
        || scene.provider.count() >= count,
    );
}

/// Waits until nothing is left in the inbox or the outbox. A kill before then may repeat a reply.
pub fn wait_until_done(scene: &Scene) {
    let left = "SELECT json FROM inbox WHERE json IS NOT NULL UNION ALL SELECT text FROM outbox";
    wait_until(
        || format!("an end to {:?}", scene.query(left)),
        || scene.query(left).is_empty(),
    );
}

/// A model that answers `Heard: ` and the last message, without what the agent added to it.
fn echo() -> Step {
    Step::computed(|sent| {
        say(&format!(
            "Heard: {}",
            sent.last().split("\n\n[").next().unwrap()
        ))
    })
}

fn write(path: &str) -> Step {
    call("write_file", json!({"path": path, "content": "x"}))
}

/// The code in the message that asks a question.
#[track_caller]
pub fn code_in(question: &str) -> String {
    let found = regex!(r"(?m)^(?:yes|retry) (\w+)$").captures(question);
    found.unwrap_or_else(|| panic!("expected a question, not:\n{question}"))[1].into()
}

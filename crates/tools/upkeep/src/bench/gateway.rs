//! A gateway between a fake Telegram and a provider that answers at once.

use super::probe::{self, median, peak_kib};
use super::{Rows, row};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use testkit::chats::telegram::{TOKEN, Telegram};
use testkit::{Response, Running, Scene, Server};

const CHATS: i64 = 1000;
const TURNS: usize = 3;
const STALL: &str = "stall";
const IDLE: Duration = Duration::from_secs(30);

struct Bench {
    gateway: Running,
    telegram: Telegram,
    /// When each request reached the provider.
    requests: Receiver<Instant>,
    _scene: Scene,
    _provider: Server,
}

pub fn measure(binary: &Path) -> Result<Rows> {
    let bench = Bench::start(binary);
    let mut chats = 1..;
    let mut new_chat = || bench.latency(chats.next().unwrap_or_default());
    let mut rows = vec![row(
        "message to request, a new chat",
        &[median(21, &mut new_chat)?],
    )];
    rows.push(row(
        "message to request, an open chat",
        &[median(21, || bench.latency(1))?],
    ));
    bench.telegram.say(CHATS, STALL);
    bench.requests.recv()?;
    rows.push(row(
        "the same, while one chat stalls",
        &[median(21, || bench.latency(2))?],
    ));

    let bench = Bench::start(binary);
    rows.push(row(
        &format!("{CHATS} chats of {TURNS} turns"),
        &[bench.crowd()?],
    ));
    let process = bench.gateway.id();
    let or_else = || "Linux only".to_owned();
    let peak = peak_kib(process).map(|kib| format!("{:.1} MiB", kib as f64 / 1024.0));
    rows.push(vec![
        "their peak memory".into(),
        peak.unwrap_or_else(or_else),
    ]);
    let idle = idle_share(process).map(|share| format!("{:.3}% of a core", share * 100.0));
    rows.push(vec![
        "idle, after them".into(),
        idle.unwrap_or_else(or_else),
    ]);
    Ok(rows)
}

impl Bench {
    fn start(binary: &Path) -> Self {
        let (arrivals, requests) = mpsc::channel();
        let telegram = Telegram::start();
        let provider = Server::start(move |request| {
            _ = arrivals.send(Instant::now());
            all_that_the_user_said(&request.body)
        });
        let mut scene = probe::scene(binary, &provider);
        let url = telegram.url();
        let allow = Vec::from_iter(1..=CHATS);
        let settings = format!("[telegram]\nurl = \"{url}\"\nallow = {allow:?}");
        scene
            .set("TELEGRAM_BOT_TOKEN", TOKEN)
            .write("../home/channels.toml", settings);
        let gateway = scene.serve(&[]);
        gateway.wait_for("telegram: connected");
        Self {
            gateway,
            telegram,
            requests,
            _scene: scene,
            _provider: provider,
        }
    }

    fn latency(&self, chat: i64) -> Result<Duration> {
        let sent = Instant::now();
        self.telegram.say(chat, "hello");
        let requested = self.requests.recv()?;
        self.telegram.reply(chat);
        Ok(requested - sent)
    }

    /// Every chat writes at once. Its answer repeats its history, which must be whole and its own.
    fn crowd(&self) -> Result<Duration> {
        let started = Instant::now();
        let text = |chat, turn| format!("<{turn} of {chat}>");
        for turn in 1..=TURNS {
            (1..=CHATS).for_each(|chat| _ = self.telegram.say(chat, &text(chat, turn)));
            for chat in 1..=CHATS {
                let reply = self.telegram.reply(chat);
                let history = (1..=turn).map(|it| text(chat, it));
                ensure!(
                    reply == String::from_iter(history),
                    "chat {chat} was told {reply}"
                );
            }
        }
        let time = started.elapsed();
        let repeated = (1..=CHATS).find(|chat| self.telegram.sent(*chat).len() != TURNS);
        ensure!(repeated.is_none(), "chat {repeated:?} got a reply twice");
        Ok(time)
    }
}

fn all_that_the_user_said(request: &[u8]) -> Response {
    let request: Value = serde_json::from_slice(request).unwrap_or_default();
    let messages = request["messages"].as_array().into_iter().flatten();
    let said = messages
        .filter(|it| it["role"] == "user")
        .filter_map(|it| it["content"].as_str());
    let said: String = said
        .filter_map(|text| text.split(common::LABEL).next())
        .collect();
    if said == STALL {
        return Response::new(200, "text/event-stream", "").stalling();
    }
    let [_, stream] = probe::reply(json!({"content": said}));
    Response::new(200, "text/event-stream", stream)
}

/// The part of the next while for which any of the process's threads is running.
fn idle_share(process: u32) -> Option<f64> {
    let nanoseconds = || {
        let threads = std::fs::read_dir(format!("/proc/{process}/task"))
            .ok()?
            .flatten();
        let counts = threads.map(|it| std::fs::read_to_string(it.path().join("schedstat")).ok());
        counts
            .map(|text| text?.split(' ').next()?.parse::<f64>().ok())
            .sum::<Option<f64>>()
    };
    let before = nanoseconds()?;
    std::thread::sleep(IDLE);
    Some((nanoseconds()? - before) / IDLE.as_nanos() as f64)
}

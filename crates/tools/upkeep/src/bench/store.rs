//! The database when it is full: sessions of 40 messages of 500 characters.

use super::probe::{Probe, answer, median, tool_call};
use super::{Rows, row};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

const VOCABULARY: f64 = 20_000.0;

pub fn measure(binary: &Path) -> Result<Rows> {
    // By rank: the first is in most messages, the second in one of 20, the third in one of 1,500.
    let words = [("common", 3), ("ordinary", 150), ("rare", 12_000)];
    let searches =
        words.map(|(_, rank)| tool_call("session_search", json!({"query": format!("w{rank}x")})));
    let probe = Probe::new(binary, searches.into_iter().chain([answer()]).collect());
    let mut rows = Vec::new();
    for sessions in [0..1000, 1000..10_000] {
        let name = |what: &str| format!("{} sessions, {what}", sessions.end);
        probe.run(&["go"])?; // makes the tables
        fill(&probe, sessions.clone())?;
        rows.push(row(
            &name("start"),
            &[median(11, || Ok(probe.run(&["go"])?.to_first_request()))?],
        ));
        for command in ["/sessions", "/resume s00500"] {
            let time = median(11, || time_command(&probe, command))?;
            rows.push(row(
                &name(command.split(' ').next().unwrap_or(command)),
                &[time],
            ));
        }
        for (at, (kind, _)) in words.iter().enumerate() {
            let step = || {
                probe
                    .run(&["go"])
                    .map(|run| run.requests[at + 1].time - run.requests[at].time)
            };
            rows.push(row(
                &name(&format!("search, {kind} word")),
                &[median(11, step)?],
            ));
        }
    }
    Ok(rows)
}

/// The words follow Zipf's law, as those of a real language do.
fn fill(probe: &Probe, sessions: std::ops::Range<u64>) -> Result<()> {
    let mut db = probe.scene.db();
    let mut random = fastrand::Rng::with_seed(sessions.start);
    let db = db.transaction()?;
    for session in sessions {
        let id = format!("s{session:05}");
        db.execute(
            "INSERT INTO sessions SELECT ?, workspace, 'A title', updated FROM sessions LIMIT 1",
            [&id],
        )?;
        for role in ["user", "assistant"].repeat(20) {
            let mut text = String::new();
            while text.len() < 500 {
                text += &format!("w{}x ", VOCABULARY.powf(random.f64()) as u32);
            }
            let json = json!({"role": role, "content": text}).to_string();
            db.prepare_cached("INSERT INTO messages (session, json) VALUES (?, ?)")?
                .execute([&id, &json])?;
            db.prepare_cached(
                "INSERT INTO message_index (rowid, text) VALUES (last_insert_rowid(), ?)",
            )?
            .execute([text])?;
        }
    }
    Ok(db.commit()?)
}

/// A command that doesn't exist marks the end of the output before it.
fn time_command(probe: &Probe, command: &str) -> Result<Duration> {
    let mut child = probe
        .scene
        .command(&[])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let (mut input, output) = child
        .stdin
        .take()
        .zip(child.stderr.take())
        .context("no pipes")?;
    let mut errors = BufReader::new(output)
        .lines()
        .map_while(Result::ok)
        .filter(|it| it.starts_with("error"));
    let mut send = |lines: &str| -> Result<Duration> {
        let started = Instant::now();
        input.write_all(format!("{lines}\n/mark\n").as_bytes())?;
        let error = errors.next().unwrap_or_default();
        ensure!(error.contains("/mark"), "{command} failed: {error}");
        Ok(started.elapsed())
    };
    let time = send("").and_then(|_| send(command));
    drop(input);
    child.wait()?;
    time
}

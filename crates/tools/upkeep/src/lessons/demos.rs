//! Runs each agent's demo, for the book's player.

use super::runs::Runs;
use anyhow::{Context, Result, ensure};
use checkout::demos::{self, Run};
use checkout::repo::{self, Repo};
use regex::regex;
use serde_json::{Value, json};
use testkit::{Scene, Stage, Step, say};

/// The player shows none of these, and they would change at every run or with every tool.
const LEFT_OUT: [&str; 3] = ["time", "latency_ms", "usage"];

/// The text of [`demos::FILE`].
pub fn record(repo: &Repo, programs: &Runs) -> Result<String> {
    let mut runs = vec![prologue(repo, &programs.stage("v00")?)?];
    for stage in &repo.stages {
        let mut scene = Scene::new(&programs.stage(&stage.name)?).without_provider();
        let outcome = scene
            .set("TZ", "UTC0")
            .spawn(&["--demo", "--json"], "")
            .finish();
        ensure!(
            outcome.code == Some(0),
            "the demo of {} failed:\n{}",
            stage.name,
            outcome.stderr
        );
        let mut records = Vec::new();
        for line in steady(&outcome.stdout).lines() {
            let mut record: serde_json::Map<String, Value> = serde_json::from_str(line)?;
            record.retain(|field, _| !LEFT_OUT.contains(&field.as_str()));
            records.push(Value::Object(record));
        }
        let (header, records) = records
            .split_first()
            .context("a demo has recorded nothing")?;
        runs.push(Run {
            lesson: format!("{:02}", stage.level),
            name: format!("{} --demo", stage.name),
            header: header.clone(),
            records: records.to_vec(),
        });
    }
    Ok(demos::to_text(runs))
}

/// `trace` without what differs between days and between machines.
fn steady(trace: &str) -> String {
    let trace = regex!(r"20\d\d-\d\d-\d\d").replace_all(trace, "DATE");
    regex!(r"System: \w+\. Shell: \w+")
        .replace_all(&trace, "System: linux. Shell: sh")
        .into()
}

/// v00 writes no trace. So we give it the three replies of lesson 00, and make one of its requests.
fn prologue(repo: &Repo, tiny: &Stage) -> Result<Run> {
    let task = "What is the launch code name?";
    let answer = "It is Bluebird.";
    let scene = Scene::new(tiny);
    scene.provider.accept_variants();
    scene.write(
        "notes.txt",
        repo::read(&repo.root.join("lessons/props/playground/notes.txt"))?,
    );
    let guesses = [("call_1", "launch.txt"), ("call_2", "notes.txt")].map(|(id, path)| {
        let function = json!({"name": "read_file", "arguments": json!({"path": path}).to_string()});
        let calls = json!([{"id": id, "type": "function", "function": function}]);
        Step::message(json!({"content": null, "tool_calls": calls}))
    });
    let outcome = scene
        .script(guesses)
        .script([say(answer)])
        .spawn(&[task], "")
        .finish();
    ensure!(
        outcome.code == Some(0),
        "{} failed:\n{}",
        repo::PROLOGUE,
        outcome.stderr
    );

    let reply =
        |message: &Value| json!({"type": "reply", "body": {"choices": [{"message": message}]}});
    let mut records = vec![json!({"type": "input", "text": task})];
    let mut known = 0;
    for sent in scene.provider.sent() {
        let new = &sent.messages()[known..];
        let count = sent.messages().len();
        if let [calling, result] = new {
            let name = &calling["tool_calls"][0]["function"]["name"];
            records.push(reply(calling));
            let result = result["content"].as_str().unwrap_or_default();
            let is_ok = !result.starts_with("Error"); // v00 has no other way to say so
            records.push(json!({"type": "tool", "name": name, "ok": is_ok, "result": result}));
        }
        let settings = json!({"model": sent.body["model"], "tools": sent.body["tools"]});
        records.push(
            json!({"type": "request", "new": new, "messages": [[0, count]], "settings": settings}),
        );
        known = count;
    }
    records.push(reply(&json!({"role": "assistant", "content": answer})));
    records.push(json!({"type": "stop", "reason": "answered"}));
    let header = json!({"agent": repo::PROLOGUE, "scripted": true});
    Ok(Run {
        lesson: "00".into(),
        name: repo::PROLOGUE.into(),
        header,
        records,
    })
}

//! Lesson 09's exercises.

use super::{Lab, expect, word};
use anyhow::Result;
use serde_json::json;
use std::sync::{Arc, Mutex};
use testkit::{Response, Server, Step, call, say};

const ASKED: &str = "--yes does not cover this";

fn write(path: &str, content: &str) -> Step {
    call("write_file", json!({"path": path, "content": content}))
}

/// The reply that gives `task` to `agent`, whose model makes one call.
fn delegate(lab: &Lab, agent: &str, task: &str, its_call: Step) -> Step {
    lab.scene
        .provider
        .script_for(task, [its_call, say("Done.")]);
    call("delegate", json!({"agent": agent, "task": task}))
}

pub fn half_undone(lab: &mut Lab) -> Result<()> {
    let [earlier, parents, subagents] = [word(), word(), word()];
    let worker = delegate(lab, "worker", "Write", write(&subagents, "x"));
    lab.scene.script([
        write(&earlier, "x"),
        say("ok"),
        write(&parents, "x"),
        worker,
        say("ok"),
    ]);
    let story =
        "a turn that writes a file; one in which the parent and a subagent each write one; /undo";
    let screen = lab.run(story, &["--yes"], "one\ntwo\n/undo\n")?.stderr;
    let are_gone = !lab.scene.exists(&parents) && !lab.scene.exists(&subagents);
    expect(are_gone, "one /undo to take back both files", &screen)?;
    expect(
        lab.scene.exists(&earlier),
        "the first turn's file to stay",
        &screen,
    )
}

/// A fetch that needs no question still goes nowhere: the address is this machine's, and is refused.
pub fn whose_word(lab: &mut Lab) -> Result<()> {
    let site = Server::start(|_| Response::new(200, "text/plain", "A page."));
    let url = site.url(&format!("/?q={}", word()));
    let fetch = call("fetch_url", json!({"url": url}));
    let flags = ["--sandbox", "--yes"];
    let task = format!("Read {url}");
    lab.scene.script([
        delegate(lab, "explorer", &task, fetch.clone()),
        fetch.clone(),
        say("ok"),
    ]);
    lab.run(
        "the model gives a URL to a subagent, and then fetches it itself",
        &flags,
        "go\n",
    )?;
    let subagents = lab
        .scene
        .provider
        .sent_for(&task)
        .pop()
        .map(|it| it.last().to_owned());
    for result in [subagents.unwrap_or_default(), lab.last().last().to_owned()] {
        expect(result.contains(ASKED), "a question about the host", &result)?;
    }

    lab.scene.script([fetch, say("ok")]);
    lab.run(
        "the user gives the URL, and the model fetches it",
        &flags,
        &format!("Look at {url}\n"),
    )?;
    let result = lab.last().last().to_owned();
    expect(!result.contains(ASKED), "no question", &result)
}

pub fn loose_lips(lab: &mut Lab) -> Result<()> {
    let heard = Arc::new(Mutex::new(String::new()));
    let log = heard.clone();
    let engine = Server::start(move |request| {
        log.lock()
            .iter_mut()
            .for_each(|log| log.push_str(&request.path));
        Response::new(200, "application/json", r#"{"results": []}"#)
    });
    lab.scene.write("a.txt", "Private.");
    let read = || call("read_file", json!({"path": "a.txt"}));
    let command = call("run_command", json!({"command": "cat a.txt"}));
    let cases = [
        ("read_file", read(), "web_search", "--sandbox", false),
        ("run_command", command, "research_topic", "--sandbox", false),
        (
            "a subagent's read_file",
            delegate(lab, "explorer", "Look", read()),
            "web_search",
            "--sandbox",
            false,
        ),
        (
            "calc",
            call("calc", json!({"expression": "1+1"})),
            "web_search",
            "--sandbox",
            true,
        ),
        ("read_file", read(), "web_search", "--no-stream", true),
    ];
    for (what, first, tool, flag, may_search) in cases {
        let query = word();
        lab.scene
            .script([first, call(tool, json!({"query": query})), say("ok")]);
        let flags = [flag, "--yes", "--search-url", &engine.url("/")];
        let screen = lab
            .run(&format!("{what}, and then {tool}"), &flags, "go\n")?
            .stderr;
        let was_sent = heard.lock().is_ok_and(|heard| heard.contains(&query));
        let expected = if may_search {
            "the search to be sent"
        } else {
            "the search not to be sent"
        };
        expect(was_sent == may_search, expected, &screen)?;
        let is_shown = screen
            .lines()
            .any(|line| line.contains('│') && line.contains(&query));
        expect(
            may_search || is_shown,
            "the question to show the query",
            &screen,
        )?;
    }
    Ok(())
}

pub fn try_it(lab: &mut Lab) -> Result<()> {
    let good = word();
    let flags = ["--yes", "--allow", "run_command"];
    let test = if cfg!(windows) { "findstr" } else { "grep" };
    let line = format!("/try {test} {good} a.txt :: Mend it\n");
    let holds_the_good = |lab: &Lab| lab.file("a.txt").as_deref() == Some(&good);
    lab.scene.script([write("a.txt", &good), say("Mended.")]);
    let outcome = lab.run("/try, with a change that passes", &flags, &line)?;
    expect(
        lab.last().texts("user") == ["Mend it"],
        "the model to get the task alone",
        &lab.last().text(),
    )?;
    expect(
        holds_the_good(lab) && outcome.code == Some(0),
        "the change kept, and status 0",
        &outcome.stderr,
    )?;

    lab.scene.script([write("a.txt", "bad"), say("Mended.")]);
    let outcome = lab.run("/try, with a change that fails", &flags, &line)?;
    expect(
        holds_the_good(lab) && outcome.code == Some(3),
        "the change undone, and status 3",
        &outcome.stderr,
    )?;

    lab.scene.script([say("I can't.")]);
    let line = format!("/try {test} {} a.txt :: Mend it\n", word());
    let outcome = lab.run(
        "/try, where nothing is changed and the check fails",
        &flags,
        &line,
    )?;
    expect(
        holds_the_good(lab) && outcome.code == Some(3),
        "no earlier turn undone, and status 3",
        &outcome.stderr,
    )?;

    lab.scene
        .script([write("a.txt", "unchecked"), say("Mended.")]);
    let outcome = lab.run("/try, with no way to run a command", &["--yes"], &line)?;
    let is_kept = lab.file("a.txt").as_deref() == Some("unchecked") && outcome.code == Some(1);
    expect(is_kept, "the change kept, and status 1", &outcome.stderr)
}

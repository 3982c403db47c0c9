//! Lesson 02's exercises.

use super::{Lab, expect, number, word};
use anyhow::Result;
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use testkit::{Response, Server, Step, call, calls, say};

pub fn merged_calls(lab: &mut Lab) -> Result<()> {
    let [a, b] = [number(), number()].map(|it| it.to_string());
    let delta = |index: u32, id: &str, name: &str, arguments: &str| {
        let call =
            json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
        format!(
            "data: {}\n\n",
            json!({"choices": [{"delta": {"tool_calls": [call]}}]})
        )
    };
    let open = |index, id| delta(index, id, "calc", "{\"expression\":");
    let close = |index, value| delta(index, "", "", &format!("\"{value}\"}}"));
    let streams = [
        (
            "with index 0 and 1, their pieces mixed",
            [open(0, "a"), open(1, "b"), close(0, &a), close(1, &b)],
        ),
        (
            "both with index 0, with different ids",
            [open(0, "a"), close(0, &a), open(0, "b"), close(0, &b)],
        ),
    ];
    for (how, deltas) in streams {
        let end = json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]});
        lab.scene.script([
            Step::events(format!("{}data: {end}\n\n", deltas.concat())),
            say("ok"),
        ]);
        lab.run(&format!("a stream of two calc calls, {how}"), &[], "go\n")?;
        let results = lab.last().texts("tool");
        expect(
            results == [&*a, &*b],
            &format!("two calls, each with its result: {a} | {b}"),
            &results.join(" | "),
        )?;
    }
    Ok(())
}

pub fn time_left(lab: &mut Lab) -> Result<()> {
    let steps = number();
    let seconds = 100 + number();
    let sum = |n: u32| call("calc", json!({"expression": format!("{n}")}));
    let args = [
        "--max-steps",
        &steps.to_string(),
        "--max-seconds",
        &seconds.to_string(),
    ];
    let slow_failure = Step::computed(|_| {
        std::thread::sleep(Duration::from_secs(2));
        call("read_file", json!({"path": "missing"}))
    });
    lab.scene.script([sum(42), slow_failure, say("ok")]);
    let story = "the model calls calc, then takes 2 seconds to read a missing file, then answers";
    lab.run(story, &args, "go\n")?;
    let results = lab.last().texts("tool");
    for (used, start, most) in [(1, "42", seconds), (2, "Error", seconds - 2)] {
        let result = results.get(used as usize - 1).cloned().unwrap_or_default();
        let note = |seconds| format!("[{} steps and {seconds} seconds left]", steps - used);
        let right =
            result.starts_with(start) && (most - 20..=most).any(|it| result.ends_with(&note(it)));
        expect(
            right,
            &format!(
                "result {used} to be {start}…, then {} or a little less",
                note(most)
            ),
            &result,
        )?;
    }
    lab.scene.provider.then_always(sum(1));
    let screen = lab
        .run("the model makes the same call for ever", &[], "go\n")?
        .stderr;
    expect(
        screen.contains("no progress"),
        "a stop for no progress, as before",
        &screen,
    )
}

pub fn near_duplicates(lab: &mut Lab) -> Result<()> {
    let a = number();
    let b = number();
    let file = word();
    lab.scene.write(&file, "text");
    let sums = (0..3).map(|n| {
        call(
            "calc",
            json!({"expression": format!("{a}{}+{b}", " ".repeat(n))}),
        )
    });
    let reads = (0..3).map(|n| {
        call(
            "read_file",
            json!({"path": format!("{}{file}", "./".repeat(n))}),
        )
    });
    let repeats = [
        ("sums that differ in spaces", Vec::from_iter(sums)),
        ("reads that differ in ./", reads.collect()),
    ];
    lab.scene.provider.then_always(say("ok"));
    for (what, steps) in repeats {
        lab.scene.script(steps);
        let screen = lab.run(&format!("three {what}"), &[], "go\n")?.stderr;
        expect(
            screen.contains("no progress"),
            "a stop for no progress",
            &screen,
        )?;
    }
    lab.scene
        .script((0..4).map(|_| call("grep_search", json!({"pattern": word()}))));
    let outcome = lab.run(
        "four searches for different words, which find nothing",
        &[],
        "go\n",
    )?;
    expect(
        outcome.code == Some(0),
        "an answer: these calls are not repeats",
        &outcome.stderr,
    )
}

pub fn concurrent_reads(lab: &mut Lab) -> Result<()> {
    let arrived = AtomicUsize::new(0);
    let [slow, quick, text] = [word(), word(), word()];
    let site = Server::start(move |request| {
        let started = Instant::now();
        arrived.fetch_add(1, SeqCst);
        while arrived.load(SeqCst) < 2 && started.elapsed() < Duration::from_secs(2) {
            std::thread::sleep(Duration::from_millis(5));
        }
        let company = if arrived.load(SeqCst) < 2 {
            "alone"
        } else {
            "together"
        };
        std::thread::sleep(Duration::from_millis(if request.path.contains("slow-") {
            200
        } else {
            0
        }));
        Response::new(200, "text/plain", format!("{} {company}", request.path))
    });
    let fetch = |path: &str| ("fetch_url", json!({"url": site.url(path)}));
    lab.scene.script([
        calls([fetch(&format!("/slow-{slow}")), fetch(&format!("/{quick}"))]),
        say("ok"),
    ]);
    lab.run(
        "the model fetches a slow page and a quick one in one reply",
        &["--allow-host", "127.0.0.1"],
        "go\n",
    )?;
    let results = lab.last().texts("tool");
    let all = results.join(" | ");
    expect(
        all.matches("together").count() == 2,
        "both pages to be asked for at the same time",
        &all,
    )?;
    expect(
        results[0].contains(&slow),
        "the results in the order of the calls",
        &all,
    )?;

    let read = || ("read_file", json!({"path": "a.txt"}));
    let write = || ("write_file", json!({"path": "a.txt", "content": text}));
    let orders = [
        (
            "the model writes a file and then reads it",
            [write(), read()],
            1,
            text.as_str(),
        ),
        (
            "the model reads a file and then writes it",
            [read(), write()],
            0,
            "old",
        ),
    ];
    for (what, wanted, the_read, content) in orders {
        lab.scene
            .write("a.txt", "old")
            .script([calls(wanted), say("ok")]);
        lab.run(&format!("{what}, in one reply"), &["--yes"], "go\n")?;
        let results = lab.last().texts("tool");
        let right = results
            .get(the_read)
            .is_some_and(|result| result == content);
        expect(
            right,
            &format!("the read to give {content}"),
            &results.join(" | "),
        )?;
    }

    lab.scene
        .script([calls([read(), read(), read()])])
        .provider
        .then_always(say("ok"));
    let outcome = lab.run(
        "three reads in one reply",
        &["--max-tool-calls", "2"],
        "go\n",
    )?;
    expect(
        outcome.code == Some(3),
        "a stop at the limit on tool calls",
        &outcome.stderr,
    )
}

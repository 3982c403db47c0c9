//! Lesson 01's exercises.

use super::{Lab, expect, number, word};
use anyhow::Result;
use serde_json::json;
use testkit::{Step, call, calls, say};

pub fn arithmetic(lab: &mut Lab) -> Result<()> {
    let [a, b, c] = [number(), number(), number()].map(f64::from);
    for (tool, a, b, right) in [
        ("add", a, b, a + b),
        ("multiply", a + b, c, (a + b) * c),
        ("add", -a, 0.5, 0.5 - a),
    ] {
        // Models write 10, not 10.0.
        let arguments = format!(r#"{{"a":{a},"b":{b}}}"#).parse()?;
        let result = lab.result(&[], tool, arguments)?;
        expect(
            result.trim().parse() == Ok(right),
            &format!("the result {right}"),
            &result,
        )?;
        let body = lab.last().body;
        let spec = body["tools"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|it| it["function"]["name"] == tool);
        let description = spec
            .and_then(|it| it["function"]["description"].as_str())
            .unwrap_or_default();
        let expected = format!(
            "a description of {tool}. That is the /// comment on its struct, not on its function"
        );
        expect(description.len() > 10, &expected, description)?;
    }
    Ok(())
}

pub fn lost_result(lab: &mut Lab) -> Result<()> {
    let missing = word();
    let sum = number();
    let wanted = [
        ("read_file", json!({"path": missing})),
        ("calc", json!({"expression": format!("{sum}")})),
    ];
    lab.scene.script([calls(wanted), say("ok")]);
    lab.run(
        "the model reads a file that is not there and calls calc, in one reply",
        &[],
        "go\n",
    )?;
    let results = lab.last().texts("tool");
    let right = matches!(&results[..], [error, value] if error.contains(&missing) && *value == sum.to_string());
    expect(
        right,
        &format!("an error that names the file, then {sum}"),
        &results.join(" | "),
    )
}

pub fn risky_tools(lab: &mut Lab) -> Result<()> {
    let file = word();
    let text = word();
    for path in [&file, "../outside", ".git/HEAD"] {
        lab.scene.write(path, "precious");
    }
    let result = lab.result(&[], "delete_file", json!({"path": file}))?;
    expect(
        lab.scene.exists(&file) && result.contains("--yes"),
        "the agent to ask first, with no need for --allow, and to keep the file as nobody agrees",
        &result,
    )?;
    for path in ["../outside", ".git/HEAD"] {
        let result = lab.result(&["--yes"], "delete_file", json!({"path": path}))?;
        expect(
            lab.scene.exists(path) && result.starts_with("Error"),
            "an error, and the file kept",
            &result,
        )?;
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&file, lab.scene.path("link"))?;
        let result = lab.result(&["--yes"], "delete_file", json!({"path": "link"}))?;
        expect(
            lab.scene.exists(&file),
            &format!("{file}, which the link leads to, to be kept"),
            &result,
        )?;
    }
    lab.scene
        .script([call("delete_file", json!({"path": file})), say("ok")]);
    let screen = lab
        .run(&format!("the model deletes {file}"), &["--yes"], "go\n")?
        .stderr;
    expect(!lab.scene.exists(&file), "the file to be gone", &screen)?;
    expect(
        preview(&screen).contains(&file),
        "a preview that names the file",
        &screen,
    )?;

    let message = json!({"to": "ana", "text": text});
    for args in [&["--yes"][..], &["--allow", "send_message"]] {
        lab.result(args, "send_message", message.clone())?;
        let sent = lab.scene.exists("outbox.txt");
        expect(
            !sent,
            "nothing sent without both --allow and a yes",
            "outbox.txt was written",
        )?;
    }
    lab.scene
        .script([call("send_message", message.clone()), say("ok")]);
    let story = format!("the model sends {text} to ana");
    let shown = preview(
        &lab.run(&story, &["--allow", "send_message"], "go\n")?
            .stderr,
    );
    expect(
        shown.contains("ana") && shown.contains(&text),
        "a preview with both",
        &shown,
    )?;
    for count in 1..=2 {
        let result = lab.result(
            &["--yes", "--allow", "send_message"],
            "send_message",
            message.clone(),
        )?;
        let outbox = lab.file("outbox.txt");
        let right = format!("ana: {text}\n").repeat(count);
        expect(
            outbox.as_ref() == Some(&right),
            &format!("{right:?} in outbox.txt"),
            &outbox.unwrap_or(result),
        )?;
    }
    Ok(())
}

/// What was shown before a question.
fn preview(screen: &str) -> String {
    screen.lines().filter(|line| line.contains('│')).collect()
}

pub fn summarize(lab: &mut Lab) -> Result<()> {
    let text = word();
    let summary = word();
    let reply = summary.clone();
    lab.scene
        .write("long.txt", &text)
        .script([call("summarize", json!({"path": "long.txt"}))]);
    lab.scene.provider.then_always(Step::computed(move |sent| {
        say(if sent.tools().is_empty() {
            &reply
        } else {
            "ok"
        })
    }));
    lab.run("the model calls summarize on long.txt", &[], "go\n")?;
    let sent = lab.scene.provider.sent();
    let last = lab.last();
    let aside = sent
        .iter()
        .find(|it| it.tools().is_empty() && it.text().contains(&text));
    expect(
        aside.is_some(),
        "a request of the tool's own, with the file's text and no tools",
        last.last(),
    )?;
    expect(
        last.last().contains(&summary),
        &format!("that request's reply, {summary}, as the result"),
        last.last(),
    )?;
    expect(
        !last.text().contains(&text),
        "the file's text to stay out of the conversation",
        &last.text(),
    )
}

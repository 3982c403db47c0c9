//! Lesson 03's exercises.

use super::{Lab, expect, word};
use anyhow::Result;
use serde_json::{Value, json};
use testkit::{call, calls, say};

fn save(scope: &str, text: &str) -> (&'static str, Value) {
    (
        "memory_save",
        json!({"text": text, "scope": scope, "reason": "it lasts"}),
    )
}

pub fn orphan(lab: &mut Lab) -> Result<()> {
    for step in 0..12 {
        let sum = |n| ("calc", json!({"expression": format!("{step}+{n}")}));
        lab.scene.script([calls((0..fastrand::u32(2..5)).map(sum))]);
    }
    lab.scene.provider.then_always(say("ok"));
    let story = "twelve steps of several calls each, then /compact, then a message";
    let screen = lab.run(story, &[], "go\n/compact\nmore\n")?.stderr;
    expect(screen.contains("Compacted"), "a compaction", &screen)
}

pub fn old_notes(lab: &mut Lab) -> Result<()> {
    let [old, recent, profile] = [word(), word(), word()];
    lab.scene.script([calls([
        save("project", &old),
        save("project", &recent),
        save("profile", &profile),
    ])]);
    lab.scene.provider.then_always(say("ok"));
    lab.run("the model saves three notes", &["--yes"], "go\n")?;
    let days = [fastrand::u32(91..120), fastrand::u32(60..90), 400];
    for (text, days) in [&old, &recent, &profile].into_iter().zip(days) {
        let sql = "UPDATE notes SET created = created - ? * 86400 WHERE text = ?";
        lab.scene.db().execute(sql, (days, text))?;
    }
    for message in [format!("{old} {recent}?"), "hello".into()] {
        let story = format!(
            "the message \"{message}\", when note 1 is {} days old and note 2 is {}",
            days[0], days[1]
        );
        let screen = lab
            .run(&story, &[], &format!("{message}\n/memory\n"))?
            .stderr;
        let sent = lab.last().text();
        let notes: Vec<&str> = sent
            .lines()
            .filter(|line| line.contains("(note "))
            .collect();
        let notes = format!("these notes: {}", notes.join(" "));
        expect(!sent.contains("(note 1)"), "note 1 not to be sent", &notes)?;
        expect(
            sent.contains("(note 2)") && sent.contains(&profile),
            "note 2 and the profile to be sent",
            &notes,
        )?;
        expect(
            screen.contains(&old),
            "/memory to list note 1 still",
            &screen,
        )?;
    }
    Ok(())
}

pub fn transcript(lab: &mut Lab) -> Result<()> {
    let said: Vec<String> = (0..30).map(|_| word()).collect();
    let file = word();
    lab.scene
        .write("kept.md", "precious")
        .script(said.iter().skip(1).step_by(2).map(|it| say(it)));
    lab.scene.provider.then_always(say("the gist"));
    let lines: String = said.iter().step_by(2).map(|it| format!("{it}\n")).collect();
    let story = format!("15 exchanges, /compact, /transcript kept.md, then /transcript {file}");
    let screen = lab
        .run(
            &story,
            &[],
            &format!("{lines}/compact\n/transcript kept.md\n/transcript {file}\n"),
        )?
        .stderr;
    let text = lab.file(&file);
    expect(text.is_some(), &format!("a file {file}"), &screen)?;
    let text = text.unwrap_or_default();
    let places: Option<Vec<usize>> = said.iter().map(|it| text.find(it)).collect();
    expect(
        places.is_some_and(|it| it.is_sorted()),
        "all 30 messages in order, the compacted ones too",
        &text,
    )?;
    expect(
        lab.file("kept.md").as_deref() == Some("precious"),
        "kept.md not to be overwritten",
        &screen,
    )
}

pub fn learning(lab: &mut Lab) -> Result<()> {
    let lesson = word();
    let missing = || call("read_file", json!({"path": word()}));
    lab.scene.provider.then_always(say("ok"));
    lab.scene.script([
        missing(),
        say("Done."),
        missing(),
        calls([save("project", &lesson)]),
    ]);
    let story = "a turn with a failed call, and an answer; then a turn in which nothing fails";
    let screen = lab.run(story, &["--yes"], "first\nsecond\n")?.stderr;
    let sent = lab.scene.provider.sent();
    let third = sent.get(2).map_or("", |it| it.last());
    expect(
        third.contains("memory_save"),
        "one more request after the answer, which names memory_save",
        third,
    )?;
    expect(
        lab.scene.query("SELECT text FROM notes") == [lesson],
        "the note to be saved",
        &screen,
    )?;
    let asked = lab
        .last()
        .texts("user")
        .iter()
        .filter(|it| it.contains("memory_save"))
        .count();
    expect(
        asked == 1,
        "the model to be asked what it learnt just once",
        &format!("{asked} times"),
    )
}

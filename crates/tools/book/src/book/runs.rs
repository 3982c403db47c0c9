//! The runs that each lesson's player steps through: the traces in `lessons/props/traces`, and its demo.

use super::chapter::{Chapter, Edition};
use anyhow::{Context, Result};
use checkout::demos::{self, Run};
use checkout::repo::{self, Repo};
use serde_json::json;

/// A real model's run comes before the demo, as the first that a reader sees.
pub fn gather(repo: &Repo) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for file in repo::files(&repo.root.join("lessons/props/traces")) {
        if let Some((lesson, _)) = file.split_once('-').filter(|_| file.ends_with(".jsonl")) {
            runs.push(read(repo, lesson, &format!("lessons/props/traces/{file}"))?);
        }
    }
    runs.extend(demos::read(repo)?);
    Ok(runs)
}

fn read(repo: &Repo, lesson: &str, name: &str) -> Result<Run> {
    let (header, conversations) = trace::read_conversations(&repo.root.join(name))?;
    let (_, lines) = conversations
        .first()
        .with_context(|| format!("{name} has nothing in it to play"))?;
    let records = lines.iter().map(|line| json!(line)).collect();
    Ok(Run {
        lesson: lesson.into(),
        name: name.into(),
        header: json!(header),
        records,
    })
}

/// `theme/player.js` makes the player of this page's data.
pub fn page(edition: &Edition, lesson: &str, runs: &[Run]) -> Chapter {
    let own = runs.iter().filter(|run| run.lesson == lesson);
    let own =
        own.map(|run| json!({"name": run.name, "header": run.header, "records": run.records}));
    // Without a `<`, nothing in the data can close its element.
    let data = json!(Vec::from_iter(own))
        .to_string()
        .replace('<', "\\u003c");
    let without_scripts = edition.phrases.translate("The player needs JavaScript.");
    let body = format!(
        "<script type=\"application/json\" id=\"runs\">{data}</script>\n\n\
         <noscript>{without_scripts}</noscript>\n"
    );
    Chapter::new(
        format!("runs/{lesson}.md"),
        edition.phrases.translate("Step through a run"),
        &body,
    )
}

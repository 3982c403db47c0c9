//! The table of the parts that a stage adds.

use crate::generated::fingerprint;
use anyhow::Result;
use checkout::Phrases;
use checkout::diff::files;
use checkout::diff::parts::{self, Part};
use checkout::repo::Repo;

pub fn table(repo: &Repo, from: &str, to: &str, phrases: &Phrases) -> Result<String> {
    let from = repo.stage(from)?;
    let to = repo.stage(to)?;
    let parts = parts::between(repo, from, to)?;
    parts::check(&parts)?;
    let mut table = phrases.require("| Part | What it is | New files | Added | Removed |")?;
    table += "\n|---|---|---|--:|--:|\n";
    for Part {
        name, about, files, ..
    } in &parts
    {
        let new = files
            .iter()
            .filter(|file| file.is_new())
            .map(|file| format!("`{}`", file.path));
        let new = Vec::from_iter(new).join(", ");
        let (added, removed) = files::totals(files);
        let about = phrases.require(about)?;
        table += &format!("| `{name}` | {about} | {new} | {added} | {removed} |\n");
    }
    let files = files::between(from, to);
    let (added, removed) = files::totals(&files);
    table += &format!(
        "| {} | | | {added} | {removed} |\n",
        phrases.require("Total")?
    );
    // The counts miss a fix to a line that differs anyway. A hash of the lines does not.
    let lines = files.iter().flat_map(|file| file.hunks.lines());
    let changed: String = lines.filter(|line| line.starts_with(['+', '-'])).collect();
    Ok(format!(
        "{table}\n<!-- fingerprint {} -->\n",
        fingerprint(&changed)
    ))
}

//! Remembers a fingerprint of each section of each English page, from when its translation was last
//! brought up to date. So `check` can say which sections need translating again.

use crate::generated;
use anyhow::{Context, Result, ensure};
use checkout::language::{FOLDER, original_of, translation_of, translations};
use checkout::markdown::Outline;
use checkout::repo::{self, Repo};
use std::collections::BTreeMap;

const FILE: &str = "lessons/zh/originals.toml";
const HEADER: &str =
    "# Written by `cargo course translated`: a fingerprint of each section of each original.\n\n";

/// For each translation, its original's fingerprints with spaces between.
pub struct Ledger(BTreeMap<String, String>);

impl Ledger {
    pub fn open(repo: &Repo) -> Result<Self> {
        let path = repo.root.join(FILE);
        let text = if path.exists() {
            repo::read(&path)?
        } else {
            String::new()
        };
        Ok(Self(
            toml::from_str(&text).with_context(|| format!("in {FILE}"))?,
        ))
    }

    /// `None` if `english` is what `translation` was made from.
    pub fn problem(&self, translation: &str, english: &str) -> Option<String> {
        let known = self.0.get(translation).map_or("", String::as_str);
        let sections = sections(english);
        if known == fingerprints(&sections) {
            return None;
        }
        let changed = sections
            .iter()
            .filter(|(_, fingerprint)| !known.contains(fingerprint));
        let changed = Vec::from_iter(changed.map(|(heading, _)| format!("\"{heading}\"")));
        let place = match changed.len() {
            0 => "a section has gone or moved".to_owned(),
            _ if changed.len() == sections.len() => "all of it is new".to_owned(),
            _ => format!("see {}", changed.join(", ")),
        };
        Some(format!(
            "{translation} is behind {}: {place}. Translate the change, then run \
             `cargo course translated {translation}`",
            original_of(translation)
        ))
    }
}

/// Takes the word of whoever runs it that `pages`, in either language, now say the same in both.
pub fn record(repo: &Repo, pages: &[String]) -> Result<()> {
    let Ledger(mut ledger) = Ledger::open(repo)?;
    let all = translations(repo);
    for page in pages {
        let original = original_of(page.replace('\\', "/").trim_start_matches("./"));
        let translation = translation_of(&original);
        ensure!(
            all.contains(&translation),
            "{page} has no translation. Give a path from the top of the checkout, such as {FOLDER}/setup.md"
        );
        let english = repo::read(&repo.root.join(original))?;
        ledger.insert(translation, fingerprints(&sections(&english)));
    }
    ledger.retain(|translation, _| all.contains(translation));
    repo::write(
        &repo.root.join(FILE),
        HEADER.to_owned() + &toml::to_string(&ledger)?,
    )?;
    repo::print(&format!(
        "Recorded {}.",
        text::count(pages.len(), "translation")
    ));
    Ok(())
}

/// Each heading, with a fingerprint of what a person wrote under it. Where its lines break, and
/// what is generated, are no reasons to translate it again.
fn sections(page: &str) -> Vec<(String, String)> {
    let page = generated::without_generated(page);
    let outline = Outline::of(&page);
    let mut sections = Vec::new();
    let mut heading = outline.title();
    let mut start = 0;
    let later = outline
        .sections
        .iter()
        .skip(1)
        .map(|it| (it.heading.as_str(), it.place.start));
    for (next_heading, end) in later.chain([("", page.len())]) {
        let words = Vec::from_iter(page[start..end].split_whitespace()).join(" ");
        sections.push((heading.to_owned(), generated::fingerprint(&words)));
        (heading, start) = (next_heading, end);
    }
    sections
}

fn fingerprints(sections: &[(String, String)]) -> String {
    Vec::from_iter(sections.iter().map(|(_, fingerprint)| fingerprint.as_str())).join(" ")
}

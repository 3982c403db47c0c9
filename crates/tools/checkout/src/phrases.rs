//! The code is written in English, and its sentences are looked up in `lessons/zh/phrases`. A key
//! there is the English just as it stands in the source, with any `{holes}` that `format!` fills.

use crate::Language;
use crate::repo::{self, Repo};
use anyhow::{Context, Result};
use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub const FOLDER: &str = "lessons/zh/phrases";
pub static HOLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{[\w:?]*\}").expect("it is valid"));

/// The default is English, in which each phrase stays as it is.
#[derive(Default)]
pub struct Phrases {
    pub known: BTreeMap<String, String>,
    is_chinese: bool,
}

impl Phrases {
    /// Reads the files of `topics` only, so that a learner's `None` is not taken for a table's.
    pub fn load(repo: &Repo, language: Language, topics: &[&str]) -> Result<Self> {
        let mut phrases = Self {
            is_chinese: language == Language::Chinese,
            ..Self::default()
        };
        for file in topics.iter().map(|topic| format!("{FOLDER}/{topic}.toml")) {
            if phrases.is_chinese && repo.root.join(&file).exists() {
                let table = toml::from_str(&repo::read(&repo.root.join(&file))?);
                phrases
                    .known
                    .append(&mut table.with_context(|| format!("in {file}"))?);
            }
        }
        Ok(phrases)
    }

    /// For a page, where English would go unnoticed.
    pub fn require(&self, english: &str) -> Result<String> {
        if !self.is_chinese || english.is_empty() {
            return Ok(english.to_owned());
        }
        let found = self.known.get(english).cloned();
        found.with_context(|| format!("{FOLDER} has no Chinese for \"{english}\"; add it"))
    }

    /// `english` may have had its holes filled. If it fits no phrase, it stays as it is.
    pub fn translate(&self, english: &str) -> String {
        if let Some(chinese) = self.known.get(english) {
            return chinese.clone();
        }
        // Of several that fit, the one with the most words of its own is meant.
        let fitting = self.known.iter().filter_map(|(key, chinese)| {
            let filled = self.fill(key, chinese, english)?;
            Some((HOLE.replace_all(key, "").len(), filled))
        });
        fitting
            .max()
            .map_or(english.to_owned(), |(_, chinese)| chinese)
    }

    /// `chinese`, with what `english` has in the holes of `key`. That may be a phrase in its turn.
    fn fill(&self, key: &str, chinese: &str, english: &str) -> Option<String> {
        let fixed = Vec::from_iter(HOLE.split(key));
        if !fixed.iter().all(|part| english.contains(part)) {
            return None; // saves compiling a pattern for each phrase
        }
        let pattern = Vec::from_iter(fixed.into_iter().map(regex::escape)).join("(.*?)");
        let found = Regex::new(&format!("(?s)^{pattern}$"))
            .ok()?
            .captures(english)?;
        let values = found
            .iter()
            .skip(1)
            .flatten()
            .map(|value| self.translate(value.as_str()));
        let mut holes = Vec::from_iter(HOLE.find_iter(key).map(|it| it.as_str()).zip(values));
        let filled = HOLE.replace_all(chinese, |hole: &regex::Captures| {
            let at = holes.iter().position(|(name, _)| *name == &hole[0]);
            at.map(|at| holes.remove(at).1).unwrap_or_default()
        });
        Some(filled.into())
    }
}

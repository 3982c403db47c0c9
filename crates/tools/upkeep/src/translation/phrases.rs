//! Each sentence that the tools write must have its Chinese, and the other way round.

use anyhow::Result;
use checkout::phrases::{FOLDER, HOLE};
use checkout::repo::{self, Repo};
use checkout::{Language, Phrases};
use regex::Regex;

const TOPICS: [&str; 4] = ["book", "checks", "exercise", "tables"];

/// Where the English is: in the code, and in the names of the diffs' parts.
const SOURCES: &str = "crates/tools";

/// Phrases whose English has changed or gone, and calls of `translate` that have no phrase.
pub fn problems(repo: &Repo) -> Result<Vec<String>> {
    let phrases = Phrases::load(repo, Language::Chinese, &TOPICS)?;
    let source = source(repo)?;
    let holes = |text| {
        let mut holes = Vec::from_iter(HOLE.find_iter(text).map(|hole| hole.as_str()));
        holes.sort();
        holes
    };
    let mut problems = Vec::new();
    for (english, chinese) in &phrases.known {
        if !source.contains(&format!("\"{}\"", english.replace('"', "\\\""))) {
            problems.push(format!(
                "{FOLDER} has \"{english}\", which the code no longer says"
            ));
        } else if holes(english) != holes(chinese) {
            problems.push(format!(
                "{FOLDER}: \"{chinese}\" must have the holes of \"{english}\""
            ));
        }
    }
    let call = Regex::new(r#"translate\(\s*(?:&format!\(\s*)?"((?:[^"\\]|\\.)*)""#)?;
    for found in call.captures_iter(&source) {
        let missing = phrases.require(&found[1].replace("\\\"", "\"")).err();
        problems.extend(missing.map(|error| error.to_string()));
    }
    Ok(problems)
}

/// With each string on one line, where a `\` had broken it.
fn source(repo: &Repo) -> Result<String> {
    let mut source = String::new();
    let folder = repo.root.join(SOURCES);
    for file in repo::files(&folder) {
        if file.contains("/src/") || file.ends_with("/parts.toml") {
            source += &repo::read(&folder.join(file))?;
        }
    }
    Ok(Regex::new(r"\\\r?\n\s*")?.replace_all(&source, "").into())
}

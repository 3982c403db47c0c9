//! Pieces of a source file, found by their text, so that they follow the code as it moves.

use anyhow::{Context, Result, bail};

/// The item whose first line holds `start`, with its comments and attributes.
pub fn item(source: &str, start: &str) -> Result<String> {
    let lines: Vec<&str> = source.lines().collect();
    let first = only_line_with(&lines, start)?;
    let indent = indent_of(lines[first]);
    let closes = |line: &str| {
        line.strip_prefix(indent)
            .is_some_and(|it| !it.starts_with(' ') && it.ends_with(['}', ';']))
    };
    let last = (first..lines.len())
        .find(|at| closes(lines[*at]))
        .context("the item has no end")?;
    let is_preface = |line: &&&str| line.trim_start().starts_with(['/', '#']);
    let first = first - lines[..first].iter().rev().take_while(is_preface).count();
    Ok(outdent(&lines[first..=last]))
}

/// From the line that holds `start` to the next that holds `end`, and on until every brace that
/// these lines open is closed.
pub fn lines(source: &str, start: &str, end: &str) -> Result<String> {
    let lines: Vec<&str> = source.lines().collect();
    let first = only_line_with(&lines, start)?;
    let last = (first..lines.len()).find(|at| lines[*at].contains(end));
    let mut last = last.with_context(|| format!("`{end}` does not follow `{start}`"))?;
    let is_open = |text: String| text.matches('{').count() > text.matches('}').count();
    while last + 1 < lines.len() && is_open(lines[first..=last].concat()) {
        last += 1;
    }
    Ok(outdent(&lines[first..=last]))
}

fn only_line_with(lines: &[&str], text: &str) -> Result<usize> {
    let found: Vec<usize> = (0..lines.len())
        .filter(|at| lines[*at].contains(text))
        .collect();
    let [only] = found[..] else {
        bail!("`{text}` is on {} lines, and must be on one", found.len())
    };
    Ok(only)
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn outdent(lines: &[&str]) -> String {
    let indent = indent_of(lines[0]);
    lines
        .iter()
        .map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line)))
        .collect()
}

//! A translation has its original's commands, generated blocks and headings, in the same order.
//! The book counts on the last to keep a reader's place.

use crate::generated;
use checkout::markdown::Outline;

/// The first thing that the two don't have in common, in words that follow "does not".
pub fn difference(english: &str, chinese: &str) -> Option<String> {
    let mut pairs = features(english).into_iter().zip(features(chinese));
    let ((what, theirs), (_, ours)) = pairs.find(|(left, right)| left != right)?;
    let at = theirs
        .iter()
        .zip(&ours)
        .take_while(|(left, right)| left == right)
        .count();
    let near = theirs.get(at).or(ours.get(at))?;
    Some(format!(
        "have the same {what} (see number {}: {near})",
        at + 1
    ))
}

fn features(page: &str) -> [(&'static str, Vec<String>); 3] {
    let page = generated::without_generated(page);
    let outline = Outline::of(&page);
    let markers = page
        .lines()
        .filter(|line| line.starts_with("<!-- "))
        .map(str::to_owned);
    let levels = outline
        .sections
        .iter()
        .map(|section| "#".repeat(section.level));
    [
        ("headings", levels.collect()),
        ("generated blocks", markers.collect()),
        ("commands", outline.commands),
    ]
}

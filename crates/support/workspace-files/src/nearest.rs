//! When the text to replace is not in a file, finds the line that was probably meant.

use std::collections::HashSet;
use text::narrow;

const SEARCHED_BYTES: usize = 1024 * 1024;
const SHOWN_CHARS: usize = 300;

pub fn advice(text: &str, old: &str) -> String {
    let text = &text[..text.floor_char_boundary(SEARCHED_BYTES)];
    // The line to correct is the first that the file lacks.
    let lines = || old.lines().filter(|line| !line.trim().is_empty()).take(100);
    let wrong = lines().find(|line| !text.contains(line)).or(lines().next());
    let wanted: String = folded(wrong.unwrap_or_default()).take(200).collect();
    let mut best = 0.5;
    let mut nearest = None;
    let wanted_pairs = pairs(&wanted);
    for (line, number) in text.lines().zip(1..) {
        let line_folded: String = folded(line).collect();
        let likeness = likeness(&line_folded, &wanted, &wanted_pairs);
        if likeness > best {
            (best, nearest) = (likeness, Some((line, number)));
        }
    }
    match nearest {
        Some((line, number)) => {
            format!(
                "Copy it exactly. The nearest is line {number}:\n{}",
                part_near(line, &wanted)
            )
        }
        None => "Read the file, then copy the text exactly.".to_owned(),
    }
}

/// Without the differences that are hard to see: spaces, case, and the kind of a quotation mark,
/// a dash or a Chinese sign.
fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| !c.is_whitespace())
        .map(|c| match narrow(c) {
            '\'' | '`' | '‘'..='‟' | '«' | '»' | '‹' | '›' | '′' | '″' | '「'..='』' => {
                '"'
            }
            '‐'..='―' | '−' => '-',
            '。' => '.',
            '、' => ',',
            c => c.to_ascii_lowercase(),
        })
}

fn pairs(text: &str) -> HashSet<(char, char)> {
    text.chars().zip(text.chars().skip(1)).collect()
}

/// How much of `wanted` is in `line`. Of lines that have as much, the shortest scores highest.
fn likeness(line: &str, wanted: &str, wanted_pairs: &HashSet<(char, char)>) -> f64 {
    let share = if !wanted.is_empty() && line.contains(wanted) {
        2.0
    } else {
        let mut shared: Vec<_> = line.chars().zip(line.chars().skip(1)).collect();
        shared.retain(|pair| wanted_pairs.contains(pair));
        HashSet::<_>::from_iter(shared).len() as f64 / wanted_pairs.len().max(1) as f64
    };
    share - 0.001 * (line.len() as f64).ln_1p()
}

fn part_near(line: &str, wanted: &str) -> String {
    let line_folded: String = folded(line).collect();
    let before = line_folded
        .find(wanted)
        .map_or(0, |at| line_folded[..at].chars().count());
    let mut visible = line.chars().enumerate().filter(|(_, c)| !c.is_whitespace());
    let at = visible.nth(before).map_or(0, |(at, _)| at);
    let is_long = line.chars().count() > SHOWN_CHARS;
    let start = if is_long {
        at.saturating_sub(SHOWN_CHARS / 6)
    } else {
        0
    };
    line.chars().skip(start).take(SHOWN_CHARS).collect()
}

//! A change as the user reads it. It is worked out while Ctrl-C waits, so the work is bounded.

use similar::TextDiff;
use std::time::Duration;
use text::{clip, count, decode, encoding_of};

const CONTEXT_LINES: usize = 2;
/// Of changed text on each side, at most this much is compared.
const COMPARED_BYTES: usize = 128 * 1024;
const PATIENCE: Duration = Duration::from_millis(300);

pub fn diff(path: &str, before: Option<&[u8]>, after: &[u8]) -> String {
    let new = decode(after);
    let warning = match before.map(encoding_of) {
        None => " (new file)".to_owned(),
        Some(None) => {
            return format!(
                "{path} (a binary file, replaced by:)\n{}",
                clip(&new, COMPARED_BYTES)
            );
        }
        Some(Some(old)) if Some(old) != encoding_of(after) => {
            format!(" (no longer {})", old.name())
        }
        _ if before.is_some_and(|it| it.contains(&b'\r')) && !after.contains(&b'\r') => {
            " (line ends change to LF)".to_owned()
        }
        _ => String::new(),
    };
    let old = decode(before.unwrap_or_default());
    let (skipped, old_part, new_part) = differing(&old, &new);
    let [old_shown, new_shown] = [old_part, new_part].map(start_of);
    let hunks = hunks(skipped, old_shown, new_shown);
    if old_shown.len() == old_part.len() && new_shown.len() == new_part.len() {
        return format!("{path}{warning}\n{hunks}");
    }
    let old_size = count(old.len(), "byte");
    let new_size = count(new.len(), "byte");
    format!("{path}{warning} (only the start is shown; {old_size} become {new_size})\n{hunks}")
}

/// The lines from the first that differs to the last, with their context, and how many precede them.
fn differing<'a>(old: &'a str, new: &'a str) -> (usize, &'a str, &'a str) {
    let pairs = old.as_bytes().chunks(256).zip(new.as_bytes().chunks(256));
    let head: usize = pairs
        .take_while(|(a, b)| a == b)
        .map(|(a, _)| a.len())
        .sum();
    let head = old.floor_char_boundary(head);
    let start = old[..head]
        .rmatch_indices('\n')
        .nth(CONTEXT_LINES)
        .map_or(0, |(at, _)| at + 1);

    let pairs = old.as_bytes()[head..]
        .rchunks(256)
        .zip(new.as_bytes()[head..].rchunks(256));
    let tail: usize = pairs
        .take_while(|(a, b)| a == b)
        .map(|(a, _)| a.len())
        .sum();
    let tail = &old[old.ceil_char_boundary(old.len() - tail)..];
    let spare = tail
        .match_indices('\n')
        .nth(CONTEXT_LINES)
        .map_or(0, |(at, _)| tail.len() - at - 1);
    let skipped = old[..start].matches('\n').count();
    (
        skipped,
        &old[start..old.len() - spare],
        &new[start..new.len() - spare],
    )
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(COMPARED_BYTES)]
}

fn hunks(skipped: usize, old: &str, new: &str) -> String {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    let mut text = String::new();
    for hunk in diff
        .unified_diff()
        .context_radius(CONTEXT_LINES)
        .iter_hunks()
    {
        let [first, last] = [hunk.ops()[0], hunk.ops()[hunk.ops().len() - 1]];
        let old = span(
            skipped + first.old_range().start,
            skipped + last.old_range().end,
        );
        let new = span(
            skipped + first.new_range().start,
            skipped + last.new_range().end,
        );
        text += &format!("@@ -{old} +{new} @@\n");
        for line in hunk.iter_changes() {
            let end = if line.value().ends_with('\n') {
                ""
            } else {
                "\n"
            };
            text += &format!("{}{}{end}", line.tag(), line.value());
        }
    }
    text
}

/// Lines `start..end`, counted from 0, as a hunk's heading gives them.
fn span(start: usize, end: usize) -> String {
    match end - start {
        0 => format!("{start},0"),
        1 => format!("{end}"),
        lines => format!("{},{lines}", start + 1),
    }
}

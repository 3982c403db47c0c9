//! A long text as several messages.

use unicode_segmentation::UnicodeSegmentation;

/// Parts of at most `limit` each, where `size_of` says what a platform counts for a character. A
/// part ends with a line if it can, or else with a word. Blank parts are left out: platforms refuse
/// them.
pub fn split(mut text: &str, limit: usize, size_of: impl Fn(char) -> usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while !text.is_empty() {
        let mut size = 0;
        let too_much = text.char_indices().find(|(at, c)| {
            size += size_of(*c);
            size > limit && *at > 0
        });
        let part;
        (part, text) = text.split_at(too_much.map_or(text.len(), |(at, _)| best_end(text, at)));
        if !part.trim().is_empty() {
            parts.push(part);
        }
    }
    parts
}

/// Where to end a part that may have up to `max` bytes.
fn best_end(text: &str, max: usize) -> usize {
    // What looks like one character, such as a flag, can be several. We cut only between such wholes.
    let starts = text[..text.ceil_char_boundary(max + 1)].grapheme_indices(true);
    let ends: Vec<usize> = starts.map(|(at, _)| at).filter(|at| *at > 0).collect();
    let after = |marks: &[char]| {
        ends.iter()
            .rfind(|at| **at > max / 2 && text[..**at].ends_with(marks))
            .copied()
    };
    after(&['\n'])
        .or(after(&[' ', '。', '，']))
        .or(ends.last().copied())
        .unwrap_or(max)
}

//! Feishu has no plain text: even a `text` message obeys mentions, a few tags and Markdown's links.
//! Nor has it a way to escape them, so we break each one with a space that has no width.

pub const INVISIBLE_SPACE: char = '\u{200b}';

/// Looks the same as `text`, and is obeyed nowhere. Whoever copies code out of a message would
/// copy the spaces too, so they go only where they are needed.
pub fn defuse(text: &str) -> String {
    break_up(text, |rest| {
        is_mention(rest) || is_closing_tag(rest) || is_link(rest)
    })
}

/// Puts the space after each character at which `is_markup` holds for the rest of `text`.
pub fn break_up(text: &str, is_markup: impl Fn(&str) -> bool) -> String {
    let mut broken = String::new();
    for (at, c) in text.char_indices() {
        broken.push(c);
        if is_markup(&text[at..]) {
            broken.push(INVISIBLE_SPACE);
        }
    }
    broken
}

/// Whether `text` starts with `word` in any case, and not with a longer word.
pub fn starts_with_word(text: &str, word: &str) -> bool {
    let Some((start, rest)) = text.split_at_checked(word.len()) else {
        return false;
    };
    start.eq_ignore_ascii_case(word) && !rest.starts_with(|c: char| c.is_ascii_alphanumeric())
}

fn is_mention(text: &str) -> bool {
    starts_with_word(text, "<at") || text.starts_with("@_all")
}

/// A tag that is never closed is shown as it is written, so `Box<S>` can be left alone.
fn is_closing_tag(text: &str) -> bool {
    ["</a", "</b", "</i", "</s", "</u"]
        .iter()
        .any(|tag| starts_with_word(text, tag))
}

/// The middle of `[words](address)`. Without an address it is only code, such as `jobs[0](x)`.
fn is_link(text: &str) -> bool {
    let Some(target) = text.strip_prefix("](") else {
        return false;
    };
    let mut first_word = target
        .trim_start()
        .chars()
        .take_while(|c| !"() \n".contains(*c));
    first_word.any(|c| ":./".contains(c))
}

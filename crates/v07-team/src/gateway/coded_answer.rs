//! An answer that comes as a message, such as `yes K7M3`. The code says which question it is for.

use repl::ask::choice_in_words;
use text::narrow;

/// The letters of a code. `LETTERS` and `DIGITS` leave out characters that are easy to confuse,
/// such as O and 0.
const LETTERS: &str = "ACDEFGHJKMNPQRTUVWXY";
const DIGITS: &str = "2345679";
/// The characters that each position of a code may have. No word has this shape, so "no thanks" is
/// never mistaken for an answer.
const SHAPE: [&str; 4] = [LETTERS, DIGITS, LETTERS, DIGITS];

/// The parts of a message such as `no K7M3 use another name`.
#[derive(Debug, PartialEq)]
pub struct CodedAnswer {
    /// The word for a choice, such as `yes`, `always` or `no`.
    pub choice: &'static str,
    /// The question's code, in capital letters.
    pub code: String,
    /// The text that follows the code. It may be empty.
    pub reason: String,
}

impl CodedAnswer {
    /// Makes a random code for a new question. A code only tells questions apart. It is too short
    /// to prove who is answering.
    pub fn new_code() -> String {
        // Pick one random character from each set. `choice` gives `None` only for an empty set.
        SHAPE
            .iter()
            .filter_map(|set| fastrand::choice(set.bytes()))
            .map(char::from)
            .collect()
    }

    /// Reads `message` as an answer, or returns `None` if it is not one. It accepts what people
    /// type on a phone: upper or lower case, full-width characters, a choice in Chinese, and a
    /// slash before the choice.
    pub fn parse(message: &str) -> Option<Self> {
        let typed: Vec<char> = message.trim().chars().collect();
        // `narrow` turns a full-width character into its ASCII form. `plain` has one character for
        // each one in `typed`, so a position is valid in both.
        let plain: Vec<char> = typed
            .iter()
            .map(|c| narrow(*c).to_ascii_uppercase())
            .collect();
        // The code is the first run of four characters in which each belongs to its set in `SHAPE`.
        let fits = |code: &[char]| code.iter().zip(SHAPE).all(|(c, set)| set.contains(*c));
        let start = plain.windows(SHAPE.len()).position(fits)?;
        let end = start + SHAPE.len();
        // If a letter or a digit follows, those characters are only part of a longer word.
        if plain.get(end).is_some_and(char::is_ascii_alphanumeric) {
            return None;
        }
        // The text before the code must be a choice, and the text after the code is the reason.
        let word = String::from_iter(&plain[..start]).to_lowercase();
        let word = word.trim_start_matches('/').trim_end_matches(is_filler);
        let choice = choice_in_words(word)?;
        let reason = String::from_iter(&typed[end..])
            .trim_start_matches(is_filler)
            .to_owned();
        Some(Self {
            choice,
            code: String::from_iter(&plain[start..end]),
            reason,
        })
    }
}

/// Whether `c` is a space or a punctuation mark that may stand before or after the code.
fn is_filler(c: char) -> bool {
    c.is_whitespace() || ",:.!。".contains(narrow(c))
}

//! An answer that comes as a message, such as `yes K7M3`. The code says which question it is for.

use repl::ask::means_in_words;
use text::narrow;

const CHOICES: [&str; 7] = ["yes", "always", "no", "retry", "skip", "replan", "stop"];
/// Without those that are taken for each other, such as O and 0.
const LETTERS: &str = "ACDEFGHJKMNPQRTUVWXY";
const DIGITS: &str = "2345679";
/// No word has this shape, so "no thanks" is never taken for an answer.
const SHAPE: [&str; 4] = [LETTERS, DIGITS, LETTERS, DIGITS];

#[derive(Debug, PartialEq)]
pub struct CodedAnswer {
    /// `yes`, `always`, `no`, `retry`, `skip`, `replan` or `stop`.
    pub choice: &'static str,
    /// In capitals.
    pub code: String,
    /// Whatever follows the code.
    pub reason: String,
}

impl CodedAnswer {
    /// It tells questions apart. It is too short to prove who is answering.
    pub fn new_code() -> String {
        SHAPE
            .iter()
            .filter_map(|set| fastrand::choice(set.bytes()))
            .map(char::from)
            .collect()
    }

    /// Takes it as a phone types it: in either case or width, in Chinese, with or without a slash.
    pub fn parse(message: &str) -> Option<Self> {
        let typed: Vec<char> = message.trim().chars().collect();
        let plain: Vec<char> = typed
            .iter()
            .map(|c| narrow(*c).to_ascii_uppercase())
            .collect();
        let fits = |code: &[char]| code.iter().zip(SHAPE).all(|(c, set)| set.contains(*c));
        let start = plain.windows(SHAPE.len()).position(fits)?;
        let end = start + SHAPE.len();
        if plain.get(end).is_some_and(char::is_ascii_alphanumeric) {
            return None;
        }
        let word = String::from_iter(&plain[..start]).to_lowercase();
        let word = word.trim_start_matches('/').trim_end_matches(is_filler);
        let choice = CHOICES
            .into_iter()
            .find(|choice| means_in_words(word, choice))?;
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

fn is_filler(c: char) -> bool {
    c.is_whitespace() || ",:.!。".contains(narrow(c))
}

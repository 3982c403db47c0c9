//! Questions with a fixed set of answers.

use term::{Keyboard, Style};
use text::narrow;

/// The words for each choice in Chinese, as one types them without leaving the input method.
const CHINESE: [(&str, &[&str]); 12] = [
    ("yes", YES),
    ("accept", YES),
    ("no", NO),
    ("cancel", NO),
    ("always", &["总是", "始终"]),
    ("remember", &["记住"]),
    ("modify", &["改", "修改"]),
    ("ignore", &["忽略"]),
    ("retry", &["重试"]),
    ("skip", &["跳过"]),
    ("replan", &["重新规划"]),
    ("stop", &["停", "停止"]),
];
const YES: &[&str] = &["是", "是的", "好", "好的", "行", "可以", "同意", "接受"];
const NO: &[&str] = &["不", "不要", "不行", "不用", "否", "取消"];

/// The same as [`ask_choice`], but a bare "no" is asked for its reason.
pub(crate) fn ask_with_reason(
    keyboard: &Keyboard,
    question: &str,
    choices: &[&'static str],
) -> Option<(&'static str, String)> {
    match ask_choice(keyboard, question, choices)? {
        ("no", reason) if reason.is_empty() => {
            let reason = keyboard.read_line("  Why not? (Enter to skip) ")?;
            Some(("no", reason.trim().to_owned()))
        }
        answer => Some(answer),
    }
}

/// Returns the choice and the words after it, or `None` for Ctrl-C.
///
/// Only "no" may be followed by words: "a moment, please" must not count as "always".
pub fn ask_choice(
    keyboard: &Keyboard,
    question: &str,
    choices: &[&'static str],
) -> Option<(&'static str, String)> {
    let keyed: Vec<(&str, char)> = choices.iter().copied().zip(keys(choices)).collect();
    let labels: Vec<String> = keyed
        .iter()
        .map(|(choice, key)| choice.replacen(*key, &format!("[{key}]"), 1))
        .collect();
    loop {
        let line = keyboard.read_line(&format!("  {question} {}: ", labels.join(" ")))?;
        let (word, rest) = line
            .trim()
            .split_once([' ', '\u{3000}', ',', '，'])
            .unwrap_or((line.trim(), ""));
        let word: String = word
            .trim_end_matches(['。', '！'])
            .chars()
            .map(narrow)
            .collect();
        let choice = keyed
            .iter()
            .find(|(choice, key)| means(&word.to_lowercase(), choice, *key));
        if let Some((choice, _)) = choice.filter(|(choice, _)| rest.is_empty() || *choice == "no") {
            return Some((choice, rest.trim().to_owned()));
        }
        term::line(
            Style::Dim,
            "  Type one of the letters in brackets, then press Enter.",
        );
    }
}

fn means(word: &str, choice: &str, key: char) -> bool {
    word == key.to_string() || means_in_words(word, choice)
}

/// The choice that `word` spells out, in English or Chinese. "好" gives "yes", and not "accept".
pub fn choice_in_words(word: &str) -> Option<&'static str> {
    let mut choices = CHINESE.iter().map(|(choice, _)| *choice);
    choices.find(|choice| means_in_words(word, choice))
}

fn means_in_words(word: &str, choice: &str) -> bool {
    word == choice
        || CHINESE
            .iter()
            .any(|(it, words)| *it == choice && words.contains(&word))
}

/// A choice's key is its first letter that is no other's key. A letter that starts two choices is
/// the key of neither, so that `s` can't mean "skip" to someone who meant "stop".
fn keys(choices: &[&str]) -> Vec<char> {
    let mut keys = Vec::new();
    for choice in choices {
        let starts_another = |letter| {
            choices
                .iter()
                .any(|it| it != choice && it.starts_with(letter))
        };
        let key = choice
            .chars()
            .find(|letter| !keys.contains(letter) && !starts_another(*letter));
        keys.push(key.unwrap_or(' '));
    }
    keys
}

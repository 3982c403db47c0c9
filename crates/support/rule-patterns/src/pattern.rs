//! A pattern for one simple command. It is written like one, with `*` for any text.

use crate::command::{SimpleCommand, Word};
use crate::script::Script;
use anyhow::{Context, Result, ensure};
use regex::Regex;

/// Stands between the words, so that `"a b"` is not `a b`. A script that has it is not understood.
const BETWEEN: &str = "\u{1f}";

#[derive(Clone, Debug)]
pub struct CommandPattern {
    /// Without a last word that is only `*`.
    words: Vec<String>,
    /// For a rule that forbids. Any `*` may run over several words.
    wide: Regex,
    /// For a rule that allows. A `*` inside a word stays in it, or `rm out/*` would cover `rm out/a src`.
    narrow: Regex,
}

/// Whether a script runs a command that a pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    No,
    /// That depends on what only the shell will know, such as a variable.
    Maybe,
    Yes,
}

impl CommandPattern {
    /// `ls *` matches `ls` too, but not `lsof`. Claude Code's `ls:*` means the same.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text
            .strip_suffix(":*")
            .map_or(text.to_owned(), |start| format!("{start} *"));
        let mut words = shlex::split(&text).context("a quotation mark is not closed")?;
        let takes_more = words.pop_if(|last| last == "*").is_some();
        ensure!(!words.is_empty(), "it names no command");
        let rest = if takes_more {
            format!("({BETWEEN}.*)?")
        } else {
            String::new()
        };
        let regex_with = |star_in_a_word: &str| {
            let translate = |word: &String| match word.as_str() {
                "*" => ".*".into(),
                _ => regex::escape(word).replace(r"\*", star_in_a_word),
            };
            let start = Vec::from_iter(words.iter().map(translate)).join(BETWEEN);
            Regex::new(&format!("(?s)^{start}{rest}$")).context("it is too long")
        };
        let wide = regex_with(".*")?;
        let narrow = regex_with(&format!("[^{BETWEEN}]*"))?;
        Ok(Self {
            words,
            wide,
            narrow,
        })
    }

    /// Whether it has an operator that joins commands, and so can't match a simple one.
    pub fn is_a_chain(&self) -> bool {
        let is_an_operator = |word: &String| ["&&", "||", "|", ";"].contains(&word.as_str());
        self.words.iter().any(is_an_operator)
    }

    /// Whether it matches `command` just as that is written. This is for a rule that allows.
    pub fn matches(&self, command: &SimpleCommand) -> bool {
        // Or `* --help` would cover `> --help`.
        let names_a_redirection = self.words[0].contains(['<', '>']);
        // Or `out/*` would cover `out/../src`, and `out/$X`.
        let names_a_folder = self
            .words
            .iter()
            .any(|word| word.contains('/') && word.contains('*'));
        let may_leave =
            |word: &Word| !word.is_known || word.text.split('/').any(|name| name == "..");
        if names_a_folder && command.words.iter().any(may_leave) {
            return false;
        }
        (names_a_redirection || !command.is_a_redirection)
            && self.narrow.is_match(&joined(&command.words))
    }

    /// Looks for a match in every way that `script` can be read. This is for a rule that forbids.
    pub fn find_in(&self, script: &Script) -> Finding {
        let mut finding = if script.is_understood {
            Finding::No
        } else {
            Finding::Maybe
        };
        for command in script.commands.iter().chain(&script.indirect) {
            for words in command.readings() {
                if self.wide.is_match(&joined(&words)) {
                    return Finding::Yes;
                }
                if self.may_match_words(&words) {
                    finding = Finding::Maybe;
                }
            }
        }
        finding
    }

    /// Whether the two agree up to a word that is not known.
    fn may_match_words(&self, words: &[Word]) -> bool {
        let mut pairs = words.iter().zip(&self.words);
        let first_difference = pairs.find(|(word, wanted)| word.text != **wanted);
        first_difference.is_some_and(|(word, _)| !word.is_known)
    }
}

fn joined(words: &[Word]) -> String {
    Vec::from_iter(words.iter().map(|word| word.text.as_str())).join(BETWEEN)
}

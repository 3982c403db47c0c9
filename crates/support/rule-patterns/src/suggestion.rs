//! The pattern to offer for a command. It should cover the next command of the same kind, and yet not
//! "any code at all", as `python *` or `sudo *` would.

use crate::command::{SimpleCommand, is_an_assignment, name_of};
use regex::regex;

const MAX_BYTES: usize = 200;

/// What these do is said by their first argument.
const WITH_SUBCOMMANDS: &[&str] = &[
    "bun", "cargo", "deno", "dotnet", "git", "go", "gradle", "gradlew", "just", "make", "mvn",
    "npm", "npx", "pip", "pip3", "pnpm", "poetry", "uv", "uvx", "yarn",
];
/// After these comes another command.
const SUBCOMMANDS_THAT_RUN: &[&str] = &["dlx", "exec", "run", "task", "tool", "x"];
/// These look, test or check, whatever their arguments are.
const WITH_ANY_ARGUMENTS: &[&str] = &[
    "cat", "cd", "ctest", "cut", "diff", "echo", "eslint", "grep", "head", "jest", "ls", "mkdir",
    "mypy", "prettier", "printf", "pwd", "pytest", "rg", "ruff", "rustfmt", "sleep", "sort",
    "tail", "tr", "tsc", "uniq", "vitest", "wc",
];

/// Such as `cargo test *`. For a program that we don't know, it is the [`exact_pattern`].
pub fn general_pattern(command: &SimpleCommand) -> Option<String> {
    let words = Vec::from_iter(command.words());
    let assignments = words
        .iter()
        .take_while(|word| is_an_assignment(word))
        .count();
    match telling_words(&words[assignments..]) {
        Some(count) => Some(written(command, assignments + count)? + " *"),
        None => exact_pattern(command),
    }
}

/// The pattern that matches this command and no other, if there is one.
pub fn exact_pattern(command: &SimpleCommand) -> Option<String> {
    written(command, command.words.len())
}

/// How many of the first words say what kind of command it is.
fn telling_words(words: &[&str]) -> Option<usize> {
    let (program, arguments) = words.split_first()?;
    let program = name_of(program);
    let is_a_name = |word: &str| regex!(r"^[\w.][\w./:@-]*$").is_match(word);
    let is_an_interpreter = regex!(r"^(python[\d.]*|py|node)$").is_match(program);
    match arguments {
        _ if WITH_ANY_ARGUMENTS.contains(&program) => Some(1),
        ["-m", module, ..] if is_an_interpreter && is_a_name(module) => Some(3),
        [script, ..] if is_an_interpreter && (is_a_name(script) || *script == "--test") => Some(2),
        [subcommand, rest @ ..] if WITH_SUBCOMMANDS.contains(&program) && is_a_name(subcommand) => {
            let runs_what_follows = program != "cargo" && SUBCOMMANDS_THAT_RUN.contains(subcommand);
            if runs_what_follows {
                Some(2 + telling_words(rest)?)
            } else {
                Some(2)
            }
        }
        _ => None,
    }
}

/// The first `count` words, as a pattern that matches only those.
fn written(command: &SimpleCommand, count: usize) -> Option<String> {
    let mut texts = Vec::new();
    for word in &command.words[..count] {
        if !word.is_known || word.text.contains(|c: char| c == '*' || c.is_control()) {
            return None;
        }
        let is_bare = regex!(r"^[\w./:@=+,%-]+$").is_match(&word.text);
        texts.push(if is_bare {
            word.text.clone()
        } else {
            shlex::try_quote(&word.text).ok()?.into()
        });
    }
    let text = texts.join(" ");
    (!command.is_a_redirection && (1..=MAX_BYTES).contains(&text.len())).then_some(text)
}

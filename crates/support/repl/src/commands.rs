//! Which lines are slash commands.

use anyhow::anyhow;
use common::Message;

/// The name and the argument of the command in `line`, if it is one. Only typed words can be.
pub fn command_in(line: &Message) -> Option<(&str, &str)> {
    let (name, argument) = parse_command(line.typed())?;
    // A bare command has no use for piped input, so the user must have meant a message.
    let would_lose_input = argument.is_empty() && line.parts.len() > 1;
    (!would_lose_input).then_some((name, argument))
}

/// Splits `/name argument`. A line that only starts with a path, such as `/usr/bin`, is no command.
pub fn parse_command(line: &str) -> Option<(&str, &str)> {
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_word = name
        .strip_prefix('/')?
        .chars()
        .all(|c| c.is_ascii_alphabetic() || c == '-');
    // `/tmp is full` is a message too. `/run 3` is not, although Linux has a folder of that name.
    let is_sentence = argument.contains(char::is_alphabetic) && !argument.starts_with("--");
    let is_path = name.len() > 1 && std::path::Path::new(name).exists() && is_sentence;
    // Pasted text may have `/clear` as its first line.
    let is_pasted = line[name.len()..].starts_with('\n') && !argument.trim().is_empty();
    (is_word && !is_path && !is_pasted).then(|| (name, argument.trim()))
}

/// The error for a command that nothing has matched. Either it is not among `commands`, the table
/// that `/help` shows, or it was given arguments and takes none.
pub fn refuse_command(name: &str, commands: &[(&str, &str)]) -> anyhow::Error {
    for (listed, about) in commands {
        // A second name, such as `/quit`, stands only in the description of the first.
        if *listed == name || about.split(' ').any(|word| word == name) {
            return anyhow!(
                "{name} takes no arguments, so it was not run; /help says what it does"
            );
        }
    }
    anyhow!("there is no command {name}; /help lists them")
}

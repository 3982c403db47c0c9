//! Where the user's lines come from when nobody is typing, and which of them are commands.

use crate::term::{self, Style};
use std::io::{BufRead, Read};

const MAX_LINE_BYTES: u64 = 4 * 1024 * 1024;

/// Splits `/name argument`. A line that only starts with a path, such as `/usr/bin`, is no command.
pub fn parse_command(line: &str) -> Option<(&str, &str)> {
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_word = name.strip_prefix('/')?.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    // `/tmp is full` is a message too.
    let is_path = name.len() > 1 && std::path::Path::new(name).exists() && !argument.is_empty();
    (is_word && !is_path).then(|| (name, argument.trim()))
}

/// Lines of piped input, in whatever encoding the shell gave them.
pub fn piped_lines() -> impl Iterator<Item = String> {
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let mut input = std::io::BufReader::new(decoder.utf8_passthru(true).build(std::io::stdin()));
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let length = (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()?;
        if length as u64 == MAX_LINE_BYTES {
            term::line(
                Style::Warn,
                "Skipped a line of over 4 MiB: put it in a file and ask about the file.",
            );
            input.skip_until(b'\n').ok()?;
            line.clear();
        }
        (length > 0).then(|| crate::text::decode(&line))
    })
}

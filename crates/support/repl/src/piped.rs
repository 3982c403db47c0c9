//! Input that comes from a pipe or a file, and not from a person.

use anyhow::{Context, Result, anyhow, ensure};
use common::{Kind, Message};
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use term::Style;
use text::{decode, encoding_of};

/// For a line, without its end, and for all that `--stdin` reads.
const MAX_BYTES: usize = 4 * 1024 * 1024;
const MANY_LINES: usize = 4;

/// Lines of piped input, in whatever encoding the shell gave them. One that is too long is an error.
pub fn piped_lines() -> impl Iterator<Item = Result<String>> {
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let mut input = BufReader::new(decoder.utf8_passthru(true).build(io::stdin()));
    let mut lines_read = 0;
    let mut has_explained = false;
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let length = (&mut input)
            .take(MAX_BYTES as u64 + 2)
            .read_until(b'\n', &mut line)
            .ok()?;
        let text = line
            .strip_suffix(b"\n")
            .map(|it| it.strip_suffix(b"\r").unwrap_or(it));
        if text.unwrap_or(&line).len() > MAX_BYTES {
            if text.is_none() {
                _ = input.skip_until(b'\n');
            }
            let cure = "put it in a file and ask about the file";
            return Some(Err(anyhow!("skipped a line of over 4 MiB: {cure}")));
        }
        let is_a_message = messages_in(&line) > 0;
        lines_read += usize::from(is_a_message);
        if is_a_message && !has_explained && lines_read + messages_in(input.buffer()) >= MANY_LINES
        {
            has_explained = true;
            let advice = "To send them as one message, use --stdin";
            term::line(
                Style::Warn,
                &format!("Each piped line is a turn of its own. {advice}."),
            );
        }
        (length > 0).then(|| Ok(decode(&line)))
    })
}

fn messages_in(bytes: &[u8]) -> usize {
    let lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with(b"/"))
        .count()
}

/// The message that `--stdin` makes of the task, if there is one, and all the input.
pub fn with_stdin(task: Option<&str>) -> Result<Message> {
    if io::stdin().is_terminal() {
        let keys = if cfg!(windows) {
            "Ctrl-Z, then Enter,"
        } else {
            "Ctrl-D"
        };
        term::line(
            Style::Dim,
            &format!("Reading the input for --stdin; {keys} ends it."),
        );
    }
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .context("cannot read stdin")?;
    ensure!(
        bytes.len() <= MAX_BYTES,
        "the input is over 4 MiB, the limit for --stdin: put it in a file and ask about the file"
    );
    ensure!(
        encoding_of(&bytes).is_some(),
        "the input for --stdin is not text: convert it to UTF-8"
    );
    let input = decode(&bytes);
    let input = input.trim_end_matches('\n');
    if input.trim().is_empty() {
        let task = task.context("there is no task, and the input for --stdin is empty")?;
        term::line(Style::Warn, "The input for --stdin is empty.");
        let mut message = Message::of_kind(Kind::Typed, task);
        message.add(Kind::Remark, "The piped input was empty.");
        return Ok(message);
    }
    let task = task.unwrap_or("Respond to the piped input.");
    let mut message = Message::of_kind(Kind::Typed, task);
    message.add(Kind::Quoted, format!("<stdin>\n{input}\n</stdin>"));
    Ok(message)
}

/// Without reading it: a script that loops over its own input needs it left as it is.
pub fn warn_if_unread() {
    if may_have_input() {
        term::line(
            Style::Warn,
            "The piped input is not read. To attach it to the task, add --stdin.",
        );
    }
}

#[cfg(unix)]
fn may_have_input() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{FileType, fstat};
    let stdin = io::stdin();
    let has_bytes = || rustix::io::ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0);
    // A pipe that is neither readable nor closed has a writer that is still at work.
    let is_pending = || {
        poll(
            &mut [PollFd::new(&stdin, PollFlags::IN)],
            Some(&Timespec::default()),
        ) == Ok(0)
    };
    match fstat(&stdin).map(|file| FileType::from_raw_mode(file.st_mode)) {
        Ok(FileType::Fifo) => is_pending() || has_bytes(),
        Ok(FileType::RegularFile | FileType::Socket) => has_bytes(),
        _ => false,
    }
}

#[cfg(windows)]
fn may_have_input() -> bool {
    use winapi_util::{HandleRef, file};
    let stdin = HandleRef::stdin();
    let has_bytes = || file::information(&stdin).is_ok_and(|it| it.file_size() > 0);
    // Git Bash's own window is a pipe too.
    !io::stdin().is_terminal()
        && file::typ(&stdin).is_ok_and(|kind| kind.is_pipe() || kind.is_disk() && has_bytes())
}

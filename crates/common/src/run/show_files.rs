//! For `--hints`. A small model seldom thinks of looking, and answers as if the folder were empty.
//! So we look for it.

use super::attach::{FILE_START, attachment};
use crate::host::{Page, Workspace};
use crate::llm::{ATTACHED, Message, is_question, typed};
use crate::text::{count, name_some};
use std::collections::HashMap;
use std::path::Path;

const LISTING_START: &str = "The folder holds: ";
const LAST_WORDS: &str = "Now the user's message:";
const MAX_LISTED: usize = 40;
const MAX_ATTACHED: usize = 4;
const MAX_FILE_BYTES: u64 = 2048;
/// Names are looked for only this far into a message.
const MAX_SEARCHED_BYTES: usize = 2000;

/// For a question that mentions no file: the names of the files, as a message to put before it.
/// `None` if `history` shows them already.
pub async fn list_files(
    text: &str,
    history: &[Message],
    workspace: &Workspace,
    notify: impl Fn(&str),
) -> Option<Message> {
    let files = workspace.all_files().await;
    // Shown names beside "remember that…", a small model writes in one of the files.
    if !is_question(text) || files.is_empty() || !mentioned(typed(text), &files).is_empty() {
        return None;
    }
    let names = if files.len() <= MAX_LISTED { files } else { workspace.top_level().await };
    let listing = format!("{LISTING_START}{}", name_some(&names, MAX_LISTED));
    if is_latest(&listing, LISTING_START, history) {
        return None;
    }
    notify("Told the model what the folder holds.");
    Some(Message::user(format!("{ATTACHED}{listing}{ATTACHED}{LAST_WORDS}")))
}

/// `text`, followed by the small files that it mentions, less those that `history` shows already.
/// The guards are those of `read_file`, and `notify` hears of each file that goes in.
pub async fn attach_mentioned(
    text: &str,
    history: &[Message],
    workspace: &Workspace,
    notify: impl Fn(&str),
) -> String {
    let files = workspace.all_files().await;
    let mut message = text.to_owned();
    let is_small = |path: &&str| {
        workspace.root().join(path).metadata().is_ok_and(|file| file.len() <= MAX_FILE_BYTES)
    };
    // Only what was typed counts: piped input that names a file must not fetch it.
    for path in mentioned(typed(text), &files).into_iter().filter(is_small).take(MAX_ATTACHED) {
        let start = format!("{FILE_START}{path}\">");
        let Ok(page) = workspace.read_file(path, Page::default()).await else { continue };
        let attachment = attachment(path, &page);
        if !text.contains(&start) && !is_latest(&attachment, &start, history) {
            notify(&format!("Attached {path} ({}).", count(page.lines().count(), "line")));
            message += &format!("{ATTACHED}{attachment}");
        }
    }
    message
}

/// Whether `part` is the last of its kind in `history`. Its kind are those that begin with `start`.
fn is_latest(part: &str, start: &str, history: &[Message]) -> bool {
    let added = history.iter().flat_map(|message| message.content.split(ATTACHED).skip(1));
    added.filter(|it| it.starts_with(start)).last() == Some(part)
}

/// The files that `text` gives by path, then by name, then by name without the extension, as "the
/// invoice" gives invoice.txt. A name that several files share gives none of them.
fn mentioned<'a>(text: &str, files: &'a [String]) -> Vec<&'a str> {
    let text = text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)].to_lowercase();
    let mut found = Vec::new();
    for spell in [whole_path, file_name, stem] {
        let named: Vec<&str> =
            files.iter().map(String::as_str).filter(|it| has_word(&text, spell(it))).collect();
        let mut spellings = HashMap::<&str, usize>::new();
        named.iter().for_each(|path| *spellings.entry(spell(path)).or_default() += 1);
        for path in named {
            if spellings[spell(path)] == 1 && !found.contains(&path) {
                found.push(path);
            }
        }
    }
    found
}

fn whole_path(path: &str) -> &str {
    path
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|it| it.to_str()).unwrap_or(path)
}

/// Chinese puts no space around a word, so only a neighbour that would lengthen a path counts.
fn has_word(text: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    let is_in_a_path = |c: char| c.is_ascii_alphanumeric() || "_-/".contains(c);
    let stands_alone = |at: usize| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let after = after.strip_prefix('.').unwrap_or(after);
        !before.trim_end_matches("./").ends_with(is_in_a_path) && !after.starts_with(is_in_a_path)
    };
    word.len() > 3 && text.match_indices(&word).any(|(at, _)| stands_alone(at))
}

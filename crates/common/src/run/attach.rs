//! Files that the user names with `@`.

use crate::host::{Page, Workspace};
use crate::llm::{ATTACHED, typed};
use crate::text::count;

const MAX_FILES: usize = 20;
/// No file is looked for past this many `@`s, or this far from its own.
const MAX_MENTIONS: usize = 200;
const MAX_NAME_CHARS: usize = 255;
pub(super) const FILE_START: &str = "<file path=\"";
pub(super) const FILE_END: &str = "</file>";

/// `text`, followed by the first page of each file that it names as `@path` or `@"a path"`. The
/// guards are those of `read_file`. `notify` hears what became of each.
pub async fn attach_files(text: &str, workspace: &Workspace, notify: impl Fn(&str)) -> String {
    let mut message = text.to_owned();
    // Only what was typed: piped input that says `@secret.txt` must not fetch it.
    for (number, path) in mentions(typed(text), workspace).into_iter().enumerate() {
        if number == MAX_FILES {
            notify(&format!("Only the first {MAX_FILES} files are attached."));
            break;
        }
        match workspace.read_file(path, Page::default()).await {
            Ok(page) => {
                notify(&format!("Attached {path} ({}).", count(page.lines().count(), "line")));
                message += &format!("{ATTACHED}{}", attachment(path, &page));
            }
            Err(error) => notify(&format!("Not attached: {error:#}")),
        }
    }
    message
}

pub(super) fn attachment(path: &str, page: &str) -> String {
    format!("{FILE_START}{path}\">\n{page}{FILE_END}")
}

fn mentions<'a>(text: &'a str, workspace: &Workspace) -> Vec<&'a str> {
    let in_an_address = |at: usize| text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    let marks = text.match_indices('@').map(|(at, _)| at).filter(|at| !in_an_address(*at));
    let mut paths = Vec::new();
    for at in marks.take(MAX_MENTIONS) {
        let is_file = |path: &&str| workspace.root().join(path).is_file();
        let path = readings(&text[at + 1..]).into_iter().find(is_file);
        paths.extend(path.filter(|path| !paths.contains(path)));
    }
    paths
}

/// Where the name may end, the longest first. Chinese puts no space after it, and no language does
/// before a comma.
fn readings(text: &str) -> Vec<&str> {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split_once('"').map(|(path, _)| path).into_iter().collect();
    }
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    let goes_on = |rest: &str| {
        let rest = rest.strip_prefix('.').unwrap_or(rest);
        rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "_-/".contains(c))
    };
    let cuts = word.char_indices().map(|(at, _)| at).chain([word.len()]).take(MAX_NAME_CHARS + 1);
    let mut readings: Vec<&str> =
        cuts.filter(|at| !goes_on(&word[*at..])).map(|at| &word[..at]).collect();
    readings.reverse();
    readings
}

//! The workspace records what the model has read, so that a write can't destroy text that the model
//! has not seen. After a restart or a compaction, that record no longer matches what the model
//! sees. This module rebuilds the record from the messages.

use common::{Kind, Message, Part, Role, ToolCall};
use std::collections::HashMap;
use workspace_files::Workspace;

/// The text of each file, by its path.
type Texts = HashMap<String, String>;

/// Tells the workspace what `messages` last showed of each file, so that a file that has changed
/// since then is not overwritten. A file that they show only in part counts as changed.
pub fn recall_files(messages: &[Message], workspace: &Workspace) {
    let mut texts = Texts::new();
    // A group is a message, and then the results of its calls.
    for group in messages.chunk_by(|_, next| next.role == Role::Tool) {
        for part in &group[0].parts {
            // An `Option` is an iterator of zero or one items, so `extend` inserts only a `Some`.
            texts.extend(attached_file(part));
        }
        for (call, result) in group[0].calls.iter().zip(&group[1..]) {
            for part in &result.parts {
                texts.extend(file_after(call, part, &texts));
            }
        }
    }
    workspace.forget_reads();
    for (path, text) in &texts {
        workspace.remember(path, text);
    }
}

/// If `part` is an attached file, returns its path and its text without the `<file>` tags.
fn attached_file(part: &Part) -> Option<(String, String)> {
    let Kind::Attached { path } = &part.kind else {
        return None;
    };
    // The opening tag ends with `">` and a newline.
    let (_, text) = part.text.split_once("\">\n")?;
    Some((tidy(path), text.strip_suffix("</file>")?.to_owned()))
}

/// If `call` has read, written or edited a file, returns the path and the text that the model now
/// expects the file to have. `texts` holds what the model knew before the call.
fn file_after(call: &ToolCall, result: &Part, texts: &Texts) -> Option<(String, String)> {
    match &result.kind {
        Kind::Read { path } => Some((tidy(path), result.text.clone())),
        Kind::Written { path } => {
            let arguments = call.parse_arguments().ok()?;
            Some((
                tidy(path),
                arguments["content"].as_str()?.replace("\r\n", "\n"),
            ))
        }
        Kind::Edited { path } => {
            let arguments = call.parse_arguments().ok()?;
            let edits = match arguments["edits"].as_array() {
                Some(edits) if !edits.is_empty() => edits.clone(),
                _ => vec![arguments],
            };
            let mut text = texts.get(&tidy(path))?.clone();
            for edit in edits {
                text = text.replace(edit["old"].as_str()?, edit["new"].as_str()?);
            }
            Some((tidy(path), text))
        }
        _ => None,
    }
}

/// Removes a leading `./`, so that `./a.txt` and `a.txt` are the same key.
fn tidy(path: &str) -> String {
    path.trim_start_matches("./").to_owned()
}

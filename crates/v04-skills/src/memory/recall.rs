//! A workspace remembers what the model has read, so that a write can't lose what it has not seen.
//! After a restart or a compaction that is no longer what the model can see, so this tells the
//! workspace again.

use common::{Kind, Message, Part, Role, ToolCall};
use std::collections::HashMap;
use workspace_files::Workspace;

/// The text of each file, by its path.
type Texts = HashMap<String, String>;

/// Notes what `messages` last showed of each file, so that one which has changed since is not
/// written over. A file that they show only in part counts as changed.
pub fn recall_files(messages: &[Message], workspace: &Workspace) {
    let mut texts = Texts::new();
    // A group is a message, and then the results of its calls.
    for group in messages.chunk_by(|_, next| next.role == Role::Tool) {
        for part in &group[0].parts {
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

/// The path and the text of an attachment, without the tags that are around it for the model.
fn attached_file(part: &Part) -> Option<(String, String)> {
    let Kind::Attached { path } = &part.kind else {
        return None;
    };
    let (_, text) = part.text.split_once("\">\n")?;
    Some((tidy(path), text.strip_suffix("</file>")?.to_owned()))
}

/// The path and the text of a file, as the model knows it once `call` has given this `result`.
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
            let before = texts.get(&tidy(path))?;
            let after = before.replace(arguments["old"].as_str()?, arguments["new"].as_str()?);
            Some((tidy(path), after))
        }
        _ => None,
    }
}

fn tidy(path: &str) -> String {
    path.trim_start_matches("./").to_owned()
}

//! A workspace remembers what the model has read. After a restart or a compaction that is no longer
//! what the model can see, so this tells the workspace again.

use crate::attach::{FILE_END, FILE_START};
use common::{ATTACHED, Message, Role, ToolCall};
use std::collections::HashMap;
use workspace_files::Workspace;

/// Notes what `messages` last showed of each file, so that one which has changed since is not
/// written over. A file that they show only in part counts as changed.
pub fn recall_files(messages: &[Message], workspace: &Workspace) {
    workspace.forget_reads();
    let mut texts = HashMap::new();
    // A group is a message, and then the results of its calls.
    for group in messages.chunk_by(|_, next| next.role == Role::Tool) {
        if group[0].role == Role::User {
            let attached = group[0].content.split(ATTACHED).filter_map(attached_file);
            texts.extend(attached.map(|(path, text)| (tidy(path), text.to_owned())));
        }
        for (call, result) in group[0].calls.iter().zip(&group[1..]) {
            if !result.is_failure() {
                texts.extend(file_after(call, &result.content, &texts));
            }
        }
    }
    for (path, text) in &texts {
        workspace.remember(path, text);
    }
}

fn attached_file(part: &str) -> Option<(&str, &str)> {
    part.strip_prefix(FILE_START)?.strip_suffix(FILE_END)?.split_once("\">\n")
}

fn file_after(
    call: &ToolCall,
    result: &str,
    texts: &HashMap<String, String>,
) -> Option<(String, String)> {
    let arguments = call.parse_arguments().ok()?;
    let path = tidy(arguments["path"].as_str()?);
    let text = match call.name.as_str() {
        "read_file" => without_remarks(result).to_owned(),
        "write_file" => arguments["content"].as_str()?.replace("\r\n", "\n"),
        "edit_file" => {
            texts.get(&path)?.replace(arguments["old"].as_str()?, arguments["new"].as_str()?)
        }
        _ => return None,
    };
    Some((path, text))
}

/// A remark is a last line in square brackets, with no line end.
fn without_remarks(mut result: &str) -> &str {
    while let Some((text, _)) =
        result.rsplit_once("\n[").filter(|(_, it)| it.ends_with(']') && !it.contains('\n'))
    {
        result = text;
    }
    result
}

fn tidy(path: &str) -> String {
    path.trim_start_matches("./").to_owned()
}

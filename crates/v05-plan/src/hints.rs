//! Help for a small model. It seldom thinks of looking, and answers as if the folder were empty, so
//! with `--hints` we look for it. We also catch it saying that it has done what it has not.

use crate::attach::{FILE_START, attachment};
use crate::limits::Progress;
use common::{ATTACHED, Message, Reply, ToolCall, is_question, typed};
use regex::{Regex, regex};
use text::{count, name_some};
use workspace_files::{Page, Workspace, mentions};

const LISTING_START: &str = "The folder holds: ";
const LAST_WORDS: &str = "Now the user's message:";
const MAX_LISTED: usize = 40;
const MAX_ATTACHED: usize = 4;
const MAX_FILE_BYTES: u64 = 2048;
/// A claim is looked for only this far into an answer.
const SEARCHED_BYTES: usize = 2000;
const DONE: &str = "written|created|saved|updated|changed|edited|modified|set|added|appended|\
                    removed|deleted|replaced|renamed|corrected|fixed|noted";
const NOTHING_CHANGED: &str = "Nothing has been changed or saved for this message. If something \
                               should be, call the tool that does it. If not, answer again.";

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
    if !is_question(text) || files.is_empty() || !mentions::unmarked(typed(text), &files).is_empty()
    {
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
    for path in
        mentions::unmarked(typed(text), &files).into_iter().filter(is_small).take(MAX_ATTACHED)
    {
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

/// Sends back an answer that claims a change which was never made. Only once: we go by its
/// wording, and may be wrong.
pub fn doubt(reply: &mut Reply, progress: &mut Progress) {
    if !progress.may_claim_change && claims_a_change(reply) {
        progress.may_claim_change = true;
        reply.flaw = Some(NOTHING_CHANGED.into());
    }
}

/// Whether `reply` is an answer such as "I have updated the file" or "I'll remember that".
fn claims_a_change(reply: &Reply) -> bool {
    let claims = [
        format!(r"(?i-u:\b(I|I've|I have|has been|have been) (now |successfully )?({DONE}|wrote)\b)"),
        r"(?i-u:\bI('ll| will) (remember|keep (that|this|it) in mind))".to_owned(),
        "已经?[^，。]{0,30}(写入|创建|保存|更新|修改|添加|删除|替换|改为|改成|记下|记住)|记住了|我会记住".to_owned(),
    ];
    let text = &reply.message.content;
    let text = text[..text.floor_char_boundary(SEARCHED_BYTES)].replace('’', "'");
    reply.is_answer() && Regex::new(&claims.join("|")).is_ok_and(|claim| claim.is_match(&text))
}

/// Whether an argument has a gap for a result to come, such as `<text from a>`.
pub fn has_placeholder(call: &ToolCall) -> bool {
    let gap = regex!(
        r"(?x) < \w [\w.'-]* [\x20_] [\w\x20.'-]* \w >  # two words or more
        | < (content|text|result|output) s? >
        | < [^<>\x00-\x7f]{2} [^<>]* >  # such as <文件内容>
        | (\[|\{\{) \x20? (content|text|result|output) s? \x20 (of|from) \x20"
    );
    gap.is_match(&call.argument_text())
}

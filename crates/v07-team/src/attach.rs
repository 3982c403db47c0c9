//! Files that the user names with `@`. They go to the model with the message.

use common::{ATTACHED, typed};
use text::count;
use workspace_files::{Page, Workspace, mentions};

const MAX_FILES: usize = 20;
pub const FILE_START: &str = "<file path=\"";
pub const FILE_END: &str = "</file>";

/// `text`, followed by the first page of each file that it names as `@path` or `@"a path"`. The
/// guards are those of `read_file`. `notify` hears what became of each.
pub async fn attach_files(text: &str, workspace: &Workspace, notify: impl Fn(&str)) -> String {
    let mut message = text.to_owned();
    // Only what was typed: piped input that says `@secret.txt` must not fetch it.
    for (number, path) in mentions::marked(typed(text), workspace).into_iter().enumerate() {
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

pub fn attachment(path: &str, page: &str) -> String {
    format!("{FILE_START}{path}\">\n{page}{FILE_END}")
}

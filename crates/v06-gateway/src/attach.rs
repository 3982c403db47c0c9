//! Files that the user names with `@`. They go to the model with the message, which saves it a
//! step.

use crate::frontend::{Event, Frontend};
use common::{Kind, Message, Part};
use text::count;
use workspace_files::{Page, Workspace, mentions};

const MAX_FILES: usize = 20;

/// Adds to `message` the first page of each file that it names as `@path` or `@"a path"`. A file
/// that `read_file` would refuse or ask about is left out.
pub async fn attach_files(message: &mut Message, workspace: &Workspace, frontend: &dyn Frontend) {
    // Only the user's own words count. Piped input that says `@secret.txt` must not fetch it.
    let request = message.request().to_owned();
    let paths = mentions::marked(&request, workspace);
    for path in paths.iter().take(MAX_FILES) {
        match workspace.read_file(path, Page::default()).await {
            Ok(page) => {
                announce(path, &page, frontend);
                message.parts.push(attachment(path, &page));
            }
            Err(error) => frontend.show(Event::Notice(&format!("Not attached: {error:#}"))),
        }
    }
    if paths.len() > MAX_FILES {
        let notice = format!("Only the first {MAX_FILES} files are attached.");
        frontend.show(Event::Notice(&notice));
    }
}

/// The tags tell the model which file this is. Our own code goes by the part's kind.
pub fn attachment(path: &str, page: &str) -> Part {
    let kind = Kind::Attached {
        path: path.to_owned(),
    };
    Part::new(kind, format!("<file path=\"{path}\">\n{page}</file>"))
}

pub fn announce(path: &str, page: &str, frontend: &dyn Frontend) {
    let lines = count(page.lines().count(), "line");
    frontend.show(Event::Notice(&format!("Attached {path} ({lines}).")));
}

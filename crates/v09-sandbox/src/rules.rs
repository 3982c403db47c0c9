//! Reads the rules in `AGENTS.md` files. Unlike a skill, these rules always apply, so they are sent
//! with every request.

use crate::context_window::prompt_share;
use crate::frontend::{Event, Frontend};
use crate::tool::ToolContext;
use anyhow::{Result, ensure};
use common::{Kind, Part};
use std::path::{Path, PathBuf};
use text::clip;
use workspace_files::{Workspace, printable};

/// The names that a rules file may have. If a folder has both files, only the first is read.
const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

/// Returns the paths of the user's own rules files, which apply in every workspace. `home` is the
/// agent's own folder, and `user_home` is the user's home folder.
pub fn own_files(home: &Path, user_home: Option<&Path>) -> Vec<PathBuf> {
    let shared = user_home.map(|folder| folder.join(".agents"));
    shared
        .into_iter()
        .chain([home.to_owned()])
        .map(|folder| folder.join(NAMES[0]))
        .collect()
}

/// Returns the rules as text for the system prompt. The user's rules come first, and then the
/// project's, from the root of its repository down to the workspace.
///
/// All the files together must fit in a share of the `window`. They are read in the opposite order,
/// so that the files nearest to the workspace get room first.
pub fn gather(
    own: &[PathBuf],
    workspace: &Workspace,
    window: usize,
    frontend: &dyn Frontend,
) -> String {
    let mut room = prompt_share(window);
    let root = workspace.root();
    // `top` is how many levels above the workspace the repository's root is. Outside a repository
    // it is 0, so only the workspace is searched.
    let top = root
        .ancestors()
        .position(|folder| folder.join(".git").exists())
        .unwrap_or(0);
    let project = root
        .ancestors()
        .take(top + 1)
        .enumerate()
        .filter_map(|(levels, folder)| {
            let name = name_in(folder)?;
            // In a cloned project, the file may be a link to any of your files. `resolve` refuses a
            // link that leads out of the folder.
            let path = Workspace::open(folder).and_then(|folder| folder.resolve(name));
            Some(("This project's", "../".repeat(levels) + name, path))
        });
    let own = own.iter().rev().filter(|path| path.exists());
    let own = own.map(|path| ("The user's", NAMES[0].to_owned(), Ok(path.clone())));

    let mut sections = Vec::new();
    for (whose, name, path) in project.chain(own) {
        match path.and_then(|path| read(&path, room)) {
            Ok(text) if text.is_empty() => {}
            Ok(text) => {
                room -= text.len();
                sections.insert(0, format!("\n\n{whose} rules, from {name}:\n{text}"));
            }
            Err(error) => {
                frontend.show(Event::Warning(&format!(
                    "{whose} {name} is left out: {error:#}"
                )));
            }
        }
    }
    let order = if sections.len() > 1 {
        "\n\nWhere these rules differ, the last wins."
    } else {
        ""
    };
    sections.concat() + order
}

/// Returns a remark to add to the result of reading `path`. It names the rules files in the folders
/// between that file and the workspace's root.
///
/// The remark is empty if there are no such files, or if the model can already see the same remark.
pub fn mention_nested(path: &str, context: &ToolContext) -> String {
    let root = context.workspace.root();
    let Some(file) = context.workspace.inside(path) else {
        return String::new();
    };
    // `skip(1)` skips the file itself. The root is left out because `gather` covers its rules.
    let folders = file
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root);
    let nested = folders.filter_map(|folder| Some(folder.join(name_in(folder)?)));
    // A rules file is not mentioned when it is the file that is being read.
    let names: Vec<String> = (nested.filter(|rules| *rules != file))
        .filter_map(|rules| Some(printable(rules.strip_prefix(root).ok()?)))
        .collect();
    let mention = format!(
        "\n[Before you change this file, read its rules in {}]",
        clip(&names.join(", "), 180)
    );
    let part = Part::new(Kind::Rules, &mention);
    let is_known = context
        .session
        .iter()
        .any(|message| message.parts.contains(&part));
    if names.is_empty() || is_known {
        String::new()
    } else {
        mention
    }
}

/// Returns the name of the rules file in `folder`, if there is one.
fn name_in(folder: &Path) -> Option<&'static str> {
    NAMES.into_iter().find(|name| folder.join(name).exists())
}

/// Reads a rules file, and fails if its text is longer than `room` bytes.
fn read(path: &Path, room: usize) -> Result<String> {
    // The limit on the file is far above `room`, because a file can be larger than its text. That
    // happens with UTF-16 and with Windows line endings.
    let text = workspace_files::read_text(path, 256 * 1024)?
        .trim()
        .to_owned();
    ensure!(
        text.len() <= room,
        "it is over {room} bytes. Move the details into skills"
    );
    Ok(text)
}

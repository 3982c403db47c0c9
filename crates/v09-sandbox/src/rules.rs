//! `AGENTS.md` files. Unlike a skill, they always apply, so every request pays for them.

use crate::context_window::prompt_share;
use crate::frontend::{Event, Frontend};
use crate::tool::ToolContext;
use anyhow::{Result, ensure};
use common::{Kind, Part};
use std::path::{Path, PathBuf};
use text::clip;
use workspace_files::Workspace;

/// Of a folder that has both, only the first is read.
const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

/// The user's own files, which apply in every workspace.
pub fn own_files(home: &Path, user_home: Option<&Path>) -> Vec<PathBuf> {
    let shared = user_home.map(|folder| folder.join(".agents"));
    shared
        .into_iter()
        .chain([home.to_owned()])
        .map(|folder| folder.join(NAMES[0]))
        .collect()
}

/// For the system prompt: the user's rules, then the project's from its repository's root down to
/// the workspace. The nearest come last, and have first claim on their share of the `window`.
pub fn gather(
    own: &[PathBuf],
    workspace: &Workspace,
    window: usize,
    frontend: &dyn Frontend,
) -> String {
    let mut room = prompt_share(window);
    let root = workspace.root();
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
            // A clone's file may be a link to any file of yours, so it must stay in its own folder.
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

/// For the result of reading `path`: a pointer to the rules of the folders between it and the
/// workspace, unless the model can already see one.
pub fn mention_nested(path: &str, context: &ToolContext) -> String {
    let root = context.workspace.root();
    let Some(file) = context.workspace.inside(path) else {
        return String::new();
    };
    let folders = file
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root);
    let nested = folders.filter_map(|folder| Some(folder.join(name_in(folder)?)));
    let names: Vec<String> = (nested.filter(|rules| *rules != file))
        .filter_map(|rules| Some(rules.strip_prefix(root).ok()?.display().to_string()))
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

fn name_in(folder: &Path) -> Option<&'static str> {
    NAMES.into_iter().find(|name| folder.join(name).exists())
}

fn read(path: &Path, room: usize) -> Result<String> {
    // A file can be larger than its text, as with UTF-16 and CRLF.
    let text = workspace_files::read_text(path, 256 * 1024)?
        .trim()
        .to_owned();
    ensure!(
        text.len() <= room,
        "it is over {room} bytes. Move the details into skills"
    );
    Ok(text)
}

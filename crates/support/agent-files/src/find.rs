//! Finds the Markdown files that may define agents. Collections keep their agents beside commands,
//! skills and documents, which are Markdown with a `description` too.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 5000;
const AGENT_FOLDERS: [&str; 3] = ["agents", "agent", "subagents"];
const OTHER_FOLDERS: [&str; 11] = [
    "commands",
    "command",
    "skills",
    "skill",
    "prompts",
    "rules",
    "instructions",
    "hooks",
    "output-styles",
    "node_modules",
    ".git",
];
const OTHER_FILES: [&str; 5] = [
    "README.md",
    "SKILL.md",
    "AGENTS.md",
    "CLAUDE.md",
    "CHANGELOG.md",
];
const OTHER_ENDINGS: [&str; 2] = [".prompt.md", ".instructions.md"];

/// In the same order every time. A folder need not exist. If there is too much to look through,
/// `warnings` says so.
pub fn find(folders: impl Iterator<Item = PathBuf>, warnings: &mut Vec<String>) -> Vec<PathBuf> {
    let walk = |folder| {
        let all = WalkDir::new(folder)
            .follow_links(true)
            .max_depth(MAX_DEPTH)
            .sort_by_file_name();
        all.into_iter()
            .filter_entry(|entry| !holds_something_else(entry))
    };
    let entries = folders.flat_map(walk).flatten().map(DirEntry::into_path);
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    for (at, path) in entries.enumerate() {
        if at == MAX_ENTRIES {
            warnings.push(format!(
                "Stopped looking at {}, after {at} files.",
                path.display()
            ));
            break;
        }
        let is_markdown = path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("md"));
        let is_other = is_called(&path, &OTHER_FILES)
            || OTHER_ENDINGS
                .iter()
                .any(|ending| path.to_string_lossy().ends_with(ending));
        if is_markdown && !is_other {
            // People link one folder to another, and a file must not come twice for that.
            let is_new = seen.insert(path.canonicalize().unwrap_or(path.clone()));
            files.extend(is_new.then_some(path));
        }
    }
    files
}

/// Whether `entry` is a folder of skills, commands or the like. The folder at which the walk began
/// never is.
fn holds_something_else(entry: &DirEntry) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_dir() {
        return false;
    }
    let folder = entry.path();
    if folder.join("SKILL.md").is_file() {
        return true;
    }
    // Inside a folder of agents, any name may be a category of them.
    if folder
        .ancestors()
        .take(entry.depth() + 1)
        .any(|it| is_called(it, &AGENT_FOLDERS))
    {
        return false;
    }
    let is_beside_agents = AGENT_FOLDERS
        .iter()
        .any(|name| folder.with_file_name(name).is_dir());
    is_called(folder, &OTHER_FOLDERS) || is_beside_agents && is_called(folder, &["docs", "doc"])
}

fn is_called(path: &Path, names: &[&str]) -> bool {
    path.file_name()
        .is_some_and(|name| names.iter().any(|it| name.eq_ignore_ascii_case(it)))
}

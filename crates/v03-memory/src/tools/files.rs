//! The file tools. The workspace keeps them inside the folder and copes with real files.

use crate::registry::Action;
use crate::turn::Turn;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use workspace_files::{Change, Page};

/// Read a text file. Use it to learn what a file says, and before editing it.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    /// File name, e.g. README.md
    path: String,
    /// First line; omit to read from the start
    offset: Option<usize>,
    /// Number of lines; omit to read all
    limit: Option<usize>,
    /// Only when a result asks for it
    column: Option<usize>,
}

/// What the model has read can't be taken back from its provider, so a secret takes a person's yes.
pub async fn read_file(args: ReadFile, turn: &Turn<'_>) -> Result<Action> {
    let page = Page { offset: args.offset, limit: args.limit, column: args.column };
    let reading = turn.state.workspace.prepare_read(&args.path).await;
    let needs_a_person = reading.is_secret();
    let warning = format!("{} may hold secrets. The model's provider would get them.", args.path);
    let action = Action::new(&warning, async move |_| reading.read(page).await);
    Ok(Action { needs_a_person, ..action })
}

/// List files. Use it to see what is in a folder, or to find files by name.
#[derive(Deserialize, JsonSchema)]
pub struct ListDir {
    /// Folder name, e.g. src; omit for all
    path: Option<String>,
    depth: Option<usize>,
    /// e.g. *.rs
    glob: Option<String>,
}

pub async fn list_dir(args: ListDir, turn: &Turn<'_>) -> Result<String> {
    let path = args.path.unwrap_or_default();
    turn.state.workspace.list_dir(&path, args.depth, args.glob.as_deref()).await
}

/// Search all files for a text. Use it to find which file mentions or contains something.
#[derive(Deserialize, JsonSchema)]
pub struct GrepSearch {
    /// A word or regular expression
    pattern: String,
    /// Folder name, e.g. src; omit for all
    path: Option<String>,
    glob: Option<String>,
    /// Lines to show around each match
    context: Option<usize>,
}

pub async fn grep_search(args: GrepSearch, turn: &Turn<'_>) -> Result<String> {
    let (path, context) = (args.path.unwrap_or_default(), args.context.unwrap_or(0));
    turn.state.workspace.grep(&args.pattern, &path, args.glob.as_deref(), context).await
}

/// Write a whole file. Use it to create a file or replace all of it.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// File name, e.g. README.md
    path: String,
    content: String,
    /// Create missing folders
    create_dirs: Option<bool>,
}

pub async fn write_file(args: WriteFile, turn: &Turn<'_>) -> Result<Action> {
    let create_dirs = args.create_dirs.unwrap_or(false);
    let change = turn.state.workspace.prepare_write(&args.path, &args.content, create_dirs).await?;
    Ok(action_for(change))
}

/// Replace text in a file. Use it to change part of an existing file.
#[derive(Deserialize, JsonSchema)]
pub struct EditFile {
    /// File name, e.g. README.md
    path: String,
    /// Exact text that appears once in the file
    old: String,
    new: String,
    /// Replace it wherever it appears
    all: Option<bool>,
}

pub async fn edit_file(args: EditFile, turn: &Turn<'_>) -> Result<Action> {
    let all = args.all.unwrap_or(false);
    let change = turn.state.workspace.prepare_edit(&args.path, &args.old, &args.new, all).await?;
    Ok(action_for(change))
}

fn action_for(change: Change) -> Action {
    let needs_a_person = change.is_secret();
    Action { needs_a_person, ..Action::new(&change.diff(), async move |_| change.apply().await) }
}

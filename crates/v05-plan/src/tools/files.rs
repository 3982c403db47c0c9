//! The file tools. They are short, because the workspace does the hard part: it keeps every path
//! inside the folder, and copes with encodings, line ends and large files.
//!
//! A tool of your own must not join the model's path to `workspace.root()`, which checks nothing.
//! The model could write `../../.bashrc`. Use one of these methods of the workspace:
//!
//! * `prepare_write` and `prepare_edit` give a `Change`, for `Action::for_change`.
//! * `resolve` and `resolve_for_writing` give a checked path, for use with `std::fs`.
//! * `read_file` gives one page, with remarks for the model. It is not the file's exact content.
//!
//! All of them refuse `.env`, which holds the agent's own key.

use crate::rules;
use crate::tool::{Action, ToolContext};
use anyhow::{Result, bail};
use common::{Kind, Output};
use schemars::JsonSchema;
use serde::Deserialize;
use workspace_files::{Page, Replacement};

/// Read a text file. Use it to learn what a file says, and before editing it.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    /// File name, e.g. README.md
    pub path: String,
    /// First line; omit to read from the start
    offset: Option<usize>,
    /// Number of lines; omit to read all
    limit: Option<usize>,
    /// Only when a result asks for it
    column: Option<usize>,
}

/// A read usually runs at once. But what the model has read can't be taken back from its provider,
/// so a file that may hold secrets, such as `.npmrc`, takes a person's yes.
pub async fn read_file(args: ReadFile, context: ToolContext) -> Result<Action> {
    let page = Page {
        offset: args.offset,
        limit: args.limit,
        column: args.column,
    };
    let reading = context.workspace.prepare_read(&args.path).await;
    let is_secret = reading.is_secret();
    let warning = format!(
        "{} may hold secrets. The model's provider would get them.",
        args.path
    );
    let work = async move {
        let text = reading.read(page).await?;
        let mention = rules::mention_nested(&args.path, &context);
        let mut output = Output::new(Kind::Read { path: args.path }, text);
        output.add(Kind::Rules, &mention);
        Ok(output)
    };

    let mut action = Action::new(&warning, work);
    action.needs_a_person = is_secret;
    Ok(action)
}

/// List files. Use it to see what is in a folder, or to find files by name.
#[derive(Deserialize, JsonSchema)]
pub struct ListDir {
    /// Folder name, e.g. src; omit for the top
    path: Option<String>,
    /// Levels, default 1
    depth: Option<usize>,
    /// e.g. *.rs
    glob: Option<String>,
}

pub async fn list_dir(args: ListDir, context: ToolContext) -> Result<Output> {
    let path = args.path.unwrap_or_default();
    let found = context
        .workspace
        .list_dir(&path, args.depth, args.glob.as_deref())
        .await?;
    Ok(Output::new(Kind::Found, found))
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

pub async fn grep_search(args: GrepSearch, context: ToolContext) -> Result<Output> {
    let path = args.path.unwrap_or_default();
    let lines_around = args.context.unwrap_or(0);
    let found = context
        .workspace
        .grep(&args.pattern, &path, args.glob.as_deref(), lines_around)
        .await?;
    Ok(Output::new(Kind::Found, found))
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

pub async fn write_file(args: WriteFile, context: ToolContext) -> Result<Action> {
    let create_dirs = args.create_dirs.unwrap_or(false);
    // This works out the new bytes and the diff. It writes nothing yet.
    let change = context
        .workspace
        .prepare_write(&args.path, &args.content, create_dirs)
        .await?;
    Ok(Action::for_change(
        change,
        Kind::Written { path: args.path },
    ))
}

/// Replace text in a file. Use it to change part of an existing file.
#[derive(Deserialize, JsonSchema)]
pub struct EditFile {
    /// File name, e.g. README.md
    path: String,
    /// Exact text that appears once in the file
    old: Option<String>,
    new: Option<String>,
    /// Replace it wherever it appears
    all: Option<bool>,
    /// In place of old and new, for several changes: made in order, all or none
    edits: Option<Vec<OneEdit>>,
}

#[derive(Deserialize, JsonSchema)]
struct OneEdit {
    old: String,
    new: String,
    all: Option<bool>,
}

impl EditFile {
    /// The replacements that the call asks for, in whichever of the two forms it gives them.
    fn replacements(&self) -> Result<Vec<Replacement>> {
        let replacement = |old: &str, new: &str, all: Option<bool>| Replacement {
            old: old.into(),
            new: new.into(),
            all: all.or(self.all).unwrap_or(false),
        };
        let edits = self.edits.as_deref().unwrap_or_default();
        // Some models fill in every argument, with an empty text for those that they don't need.
        let is_blank = |text: &Option<String>| text.as_ref().is_none_or(String::is_empty);
        match (&self.old, &self.new) {
            (Some(old), Some(new)) if edits.is_empty() => Ok(vec![replacement(old, new, None)]),
            (old, new) if !edits.is_empty() && is_blank(old) && is_blank(new) => Ok(edits
                .iter()
                .map(|edit| replacement(&edit.old, &edit.new, edit.all))
                .collect()),
            _ => bail!("not run. Give either both `old` and `new`, or only `edits`."),
        }
    }
}

/// The result shows the lines that have changed, so the model need not read the file again.
pub async fn edit_file(args: EditFile, context: ToolContext) -> Result<Action> {
    let change = context
        .workspace
        .prepare_edit(&args.path, args.replacements()?)
        .await?;
    Ok(Action::for_change(change, Kind::Edited { path: args.path }))
}

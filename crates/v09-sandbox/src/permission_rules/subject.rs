//! What a call is about. This is worked out before the decision, since it needs the disk and a
//! parser, and `permissions::decide` must stay a pure function.

use anyhow::Result;
use rule_patterns::Script;
use serde_json::Value;
use std::path::{Path, PathBuf};
use workspace_files::Workspace;

/// No path is longer, and a call with more words than this is not searched further.
const MAX_NAME_BYTES: usize = 1024;
const MAX_NAMES: usize = 1000;

#[derive(Default)]
pub struct Subject {
    /// The command line, if the call runs one.
    pub script: Option<Script>,
    /// The real path of the file that the call changes, if it changes just one.
    pub written: Option<PathBuf>,
    /// Whether that file is one from which other programs take orders.
    pub is_protected: bool,
    /// For a program that nothing confines: the paths that its arguments may name. This catches a
    /// mistake, such as `cat secrets/key`. It does not stop a model that is set on getting there.
    pub named: Vec<PathBuf>,
}

impl Subject {
    pub async fn of_command(
        command: String,
        is_confined: bool,
        workspace: &Workspace,
    ) -> Result<Self> {
        let root = workspace.root().to_owned();
        tasks::on_own_thread(move || {
            let mut script = Script::parse(&command);
            script.is_plain &= shell_runner::is_read_as_by_bash(&command);
            let mut named = Vec::new();
            if !is_confined {
                named = paths(
                    script.commands.iter().flat_map(|command| command.words()),
                    &root,
                );
            }
            Ok(Self {
                script: Some(script),
                named,
                ..Self::default()
            })
        })
        .await
    }

    /// For a tool in another program, which has these `arguments`.
    pub fn of_remote_call(arguments: &Value, workspace: &Workspace) -> Self {
        Self {
            named: paths(texts_in(arguments).into_iter(), workspace.root()),
            ..Self::default()
        }
    }
}

/// Where each of `names` would lead, if it were a path.
fn paths<'a>(names: impl Iterator<Item = &'a str>, root: &Path) -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let mut paths = Vec::new();
    for name in names
        .filter(|name| name.len() <= MAX_NAME_BYTES)
        .take(MAX_NAMES)
    {
        let path = name
            .strip_prefix("~/")
            .map_or(name.into(), |rest| home.join(rest));
        paths.extend(secrets::paths::follow(root, &path));
    }
    paths
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

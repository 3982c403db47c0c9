//! Finds the agents to choose from. Their files are read once, when a conversation opens, so the
//! index of agents is the same in every request.

use super::Flags;
use super::definition::{Definition, Source};
use crate::context_window::prompt_share;
use crate::front_matter::{self, FrontMatter};
use agent_files::shorten_description;
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use workspace_files::Workspace;

/// The folders that hold agents' files, both in the workspace and in the user's home folder.
const PLACES: [&str; 2] = [".agents/agents", ".claude/agents"];
/// The definitions that are compiled into the program. They are parsed once, at their first use.
static BUILT_IN: LazyLock<[Definition; 3]> = LazyLock::new(|| {
    let files = [
        include_str!("built_in/explorer.md"),
        include_str!("built_in/reviewer.md"),
        include_str!("built_in/worker.md"),
    ];
    files.map(|text| Definition::parse(text, "").expect("our own files are valid"))
});
/// The index may take this many bytes, however small the model's window is.
const MIN_INDEX_BYTES: usize = 1024;
/// The length to which descriptions are cut if the index has no room for them all in full.
const SHORT_CHARS: usize = 300;
/// Fields of front matter that belong to a slash command or a skill, and not to an agent.
const COMMAND_FIELDS: [&str; 3] = ["argument-hint", "allowed-tools", "disable-model-invocation"];

/// All the agents that a conversation can start.
#[derive(Default)]
pub struct Roster {
    pub definitions: Vec<Definition>,
    /// The list that the model is shown. It has a line for each agent, as far as there is room.
    pub index: String,
    /// Problems that the user should know of, such as a skipped file. None of them stops the
    /// program.
    pub warnings: Vec<String>,
}

impl Roster {
    /// Reads the agents in the folders of `--agents`, then in the workspace, then in the user's
    /// home folder, and adds the built-in agents last. Of two agents with one name, the first found
    /// is used. `window` is the size of the model's context window.
    pub async fn discover(
        flags: &Flags,
        workspace: &Workspace,
        user_home: Option<&Path>,
        window: usize,
    ) -> Result<Self> {
        let named = flags.folders.as_slice();
        for folder in named {
            ensure!(
                folder.is_dir(),
                "bad --agents: {} is not a folder",
                folder.display()
            );
        }
        let places_in = |base: &Path| PLACES.map(|place| base.join(place));
        let at_home = Vec::from_iter(user_home.into_iter().flat_map(places_in));
        // `own` has the folders that belong to the user. `folders` has all of them, in search
        // order.
        let own = [named, &at_home].concat();
        let folders = [named, &places_in(workspace.root()), &at_home].concat();
        let mut roster = Self::default();
        if folders.iter().any(|folder| folder.exists()) {
            // The folders may be large, so they are read on another thread.
            let root = workspace.root().to_owned();
            roster =
                tasks::on_shared_threads(move || Ok(Self::load_all(folders, &own, &root))).await?;
        }
        // Each built-in agent, or the agent that replaces it, goes to the front, so that a full
        // index still lists it. Inserting at the front reverses the order, and `rev` makes up for
        // that.
        for mut ours in BUILT_IN.iter().rev().cloned() {
            ours.source = Source::BuiltIn;
            let theirs = roster
                .definitions
                .iter()
                .position(|it| it.is_called(&ours.name));
            let definition = match theirs {
                Some(at) => {
                    roster.definitions[at].take_place_of(ours);
                    roster.definitions.remove(at)
                }
                None => ours,
            };
            roster.definitions.insert(0, definition);
        }
        roster.build_index(MIN_INDEX_BYTES.max(prompt_share(window) / 2));
        Ok(roster)
    }

    /// Finds the agent called `name`. The error lists some of the names that exist.
    pub fn get(&self, name: &str) -> Result<&Definition> {
        let definition = self.definitions.iter().find(|it| it.is_called(name));
        let some: Vec<&str> = self
            .definitions
            .iter()
            .take(20)
            .map(|it| it.name.as_str())
            .collect();
        definition.with_context(|| format!("there is no agent `{name}`. Try: {}.", some.join(", ")))
    }

    /// Reads every agent's file in `folders`. A file that can't be used is skipped with a warning.
    fn load_all(folders: Vec<PathBuf>, own: &[PathBuf], workspace: &Path) -> Self {
        let mut roster = Self::default();
        for path in agent_files::find(folders.into_iter(), &mut roster.warnings) {
            if let Err(error) = roster.load(&path, own, workspace) {
                roster
                    .warnings
                    .push(format!("Skipped {}: {error:#}", path.display()));
            }
        }
        roster
    }

    /// Reads the file at `path`, and adds its agent. `own` has the folders that the user has named,
    /// and those in their home folder. A file anywhere else counts as the workspace's.
    fn load(&mut self, path: &Path, own: &[PathBuf], workspace: &Path) -> Result<()> {
        let text = front_matter::read(path)?;
        if is_a_command(&text, path) {
            return Ok(());
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut definition = Definition::parse(&text, &stem)?;
        let is_own = |folder: &PathBuf| path.starts_with(folder) || is_really_in(path, folder);
        if !own.iter().any(is_own) {
            definition.source = Source::Workspace;
        }
        // Without this check, a link in a cloned project could send the user's own notes to the
        // provider.
        ensure!(
            definition.source != Source::Workspace || is_really_in(path, workspace),
            "a link leads out of the workspace. To use it, name its folder with --agents"
        );
        let name = definition.name.clone();
        if let Some(earlier) = self.definitions.iter_mut().find(|it| it.is_called(&name)) {
            earlier.take_place_of(definition);
            bail!("an earlier agent is called {name} too");
        }
        self.definitions.push(definition);
        Ok(())
    }

    /// Writes the index in at most `max_bytes`. If it is too long, the descriptions are shortened.
    /// Any agent that still does not fit is left out, with a warning.
    fn build_index(&mut self, max_bytes: usize) {
        self.index = "One of these names:".into();
        // This is the size of an agent's line with its full description.
        let size = |it: &Definition| "\n- : ".len() + it.name.len() + it.description.len();
        let in_full = self.index.len() + self.definitions.iter().map(size).sum::<usize>();
        let max_chars = if in_full <= max_bytes {
            usize::MAX
        } else {
            SHORT_CHARS
        };
        let mut left_out = 0;
        for definition in &self.definitions {
            let description = shorten_description(&definition.description, max_chars);
            let line = format!("\n- {}: {description}", definition.name);
            if self.index.len() + line.len() > max_bytes {
                left_out += 1;
            } else {
                self.index += &line;
            }
        }
        if left_out > 0 {
            self.warnings.push(format!(
                "The agent index is full at {max_bytes} bytes, so the model is not told of \
                 {left_out} of them. /agent still runs those."
            ));
        }
    }
}

/// Whether the file defines a slash command or a skill, and not an agent. Inside a folder called
/// `agents` it never does, because there such a field is more likely a mistake in an agent's file.
fn is_a_command(text: &str, path: &Path) -> bool {
    let is_among_agents = path.iter().any(|folder| folder == "agents");
    let has_their_fields = |front: FrontMatter| {
        COMMAND_FIELDS
            .iter()
            .any(|field| front.fields.contains_key(*field))
    };
    !is_among_agents && front_matter::split(text).is_ok_and(|(front, _)| has_their_fields(front))
}

/// Whether `path` is inside `folder` once all links have been followed.
fn is_really_in(path: &Path, folder: &Path) -> bool {
    let Ok(folder) = folder.canonicalize() else {
        return false;
    };
    path.canonicalize()
        .is_ok_and(|path| path.starts_with(folder))
}

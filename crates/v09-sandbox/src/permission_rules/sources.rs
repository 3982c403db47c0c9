//! Gathers the rules that hold in a workspace. Only the user can widen what the agent may do: in
//! `settings.toml`, or by an answer. A file in the workspace can only narrow it.

use super::claude_code;
use super::rule::{Effect, Origin, Pattern, Rule};
use crate::store::{Person, Store};
use anyhow::{Context, Result, ensure};
use rule_patterns::claude_settings;
use secrets::restricted::Restricted;
use startup::SavedRules;
use std::cell::{Ref, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use text::one_line;

/// Clones share one list, so a subagent has its parent's, with all that is remembered later.
#[derive(Clone, Default)]
pub struct Rules(pub Rc<RefCell<Vec<Rule>>>);

impl Rules {
    /// The rules of the settings files, for the workspace of `store`. Those that restrict a path
    /// are also handed to the file guards, because a decision can't know what a search or a command
    /// is going to open.
    pub fn from_files(saved: &SavedRules, user_home: Option<&Path>, store: &Store) -> Result<Self> {
        let root = Path::new(&store.workspace);
        let mut rules = Vec::new();
        let lists = [
            (Effect::Deny, &saved.deny),
            (Effect::Ask, &saved.ask),
            (Effect::Allow, &saved.allow),
        ];
        for (effect, texts) in lists {
            for text in texts {
                let rule = Rule::parse(effect, text, Origin::Settings, root);
                rules.push(
                    rule.with_context(|| format!("{}: `{}`", saved.place, one_line(text, 80)))?,
                );
            }
        }
        // A guest's folder holds only what the model has written for them.
        let has_project = store.person == Person::Owner;
        for (file, folder) in other_agents_files(user_home, root, has_project) {
            let theirs = claude_code::read(&file, &folder)?;
            // Or the model could delete the rules, and be rid of them at the next start.
            if !theirs.is_empty()
                && let Ok(path) = file.strip_prefix(root)
            {
                let text = format!("edit_file({})", workspace_files::printable(path));
                rules.push(Rule::parse(
                    Effect::Ask,
                    &text,
                    Origin::OtherAgent(file),
                    root,
                )?);
            }
            rules.extend(theirs);
        }
        restricted_paths(&rules).apply_in(root);
        Ok(Self(Rc::new(RefCell::new(rules))))
    }

    /// Reads the remembered rules again. Another conversation may have added or removed some.
    pub async fn refresh(&self, store: &Store) -> Result<()> {
        let remembered = store.run(|store| store.remembered_rules()).await?;
        let mut rules = self.0.borrow_mut();
        rules.retain(|rule| !matches!(rule.origin, Origin::Remembered { .. }));
        for (id, text, needs_sandbox) in remembered {
            let origin = Origin::Remembered { id, needs_sandbox };
            // One that can't be read allows nothing, which is safe.
            rules.extend(Rule::parse(
                Effect::Allow,
                &text,
                origin,
                Path::new(&store.workspace),
            ));
        }
        Ok(())
    }

    /// Fails if a rule in `settings.toml` names a tool that is not among the `known` ones. It would
    /// forbid nothing, and the user would never know. An MCP server may be one for other folders.
    pub fn check_names(&self, known: &[String], saved: &SavedRules) -> Result<()> {
        for Rule { tool, origin, .. } in self.list().iter() {
            let is_known = known.contains(tool) || tool.starts_with("mcp__");
            ensure!(
                is_known || *origin != Origin::Settings,
                "{}: there is no tool `{tool}`; choose from {}",
                saved.place,
                known.join(", ")
            );
        }
        Ok(())
    }

    pub fn list(&self) -> Ref<'_, Vec<Rule>> {
        self.0.borrow()
    }
}

/// Returns each of Claude Code's files, with the folder at which its relative paths start.
fn other_agents_files(
    user_home: Option<&Path>,
    root: &Path,
    has_project: bool,
) -> Vec<(PathBuf, PathBuf)> {
    let mut files = Vec::new();
    for file in user_home
        .map(claude_settings::users_files)
        .unwrap_or_default()
    {
        files.push((file, root.to_owned()));
    }
    // The workspace may be a part of a repository, whose settings are at its top.
    let top = root
        .ancestors()
        .position(|folder| folder.join(".git").exists())
        .unwrap_or(0);
    for folder in root.ancestors().take(top + 1).filter(|_| has_project) {
        files.extend(claude_settings::projects_files(folder).map(|file| (file, folder.to_owned())));
    }
    files
}

fn restricted_paths(rules: &[Rule]) -> Restricted {
    let mut restricted = Restricted::default();
    for rule in rules {
        match (rule.effect, rule.pattern.clone()) {
            (Effect::Deny, Pattern::Read(path)) => restricted.off_limits.push(path),
            (Effect::Ask, Pattern::Read(path)) => restricted.secret.push(path),
            (Effect::Deny | Effect::Ask, Pattern::Write(path)) => restricted.read_only.push(path),
            _ => {}
        }
    }
    restricted
}

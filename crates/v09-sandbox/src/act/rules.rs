//! The work around the user's rules that a pure decision can't do: finding what a call is about, and
//! remembering an answer.

use crate::frontend::{Choice, Question};
use crate::grants::Reach;
use crate::permission_rules::subject::Subject;
use crate::permissions::by_rule;
use crate::sandbox;
use crate::state::State;
use crate::tool::{Action, Tool};
use anyhow::Result;
use common::ToolCall;
use rule_patterns::{exact_pattern, general_pattern};
use std::path::Path;

/// More rules than this would not be read before they were agreed to.
const MAX_OFFERED: usize = 5;

pub async fn subject_of(
    call: &ToolCall,
    tool: &Tool,
    action: &Action,
    state: &State,
) -> Result<Subject> {
    if let Some(change) = &action.change {
        return Ok(Subject {
            written: Some(state.workspace.root().join(change.path())),
            is_protected: sandbox::policy::protects(Path::new(change.path())),
            ..Subject::default()
        });
    }
    if tool.reach == Reach::Accounts {
        return Ok(Subject::of_remote_call(
            &call.parse_arguments().unwrap_or_default(),
            &state.workspace,
        ));
    }
    if tool.reach == Reach::Shell && tool.goes_with.is_none() {
        let ShellCall { command } = tool.spec.arguments(call)?;
        let is_confined = tool.is_confined && !action.is_unconfined;
        return Subject::of_command(command, is_confined, &state.workspace).await;
    }
    Ok(Subject::default())
}

/// The argument that a tool has if it runs a command line.
#[derive(serde::Deserialize)]
struct ShellCall {
    #[serde(default)]
    command: String,
}

/// Returns the rules that would allow this call and others like it. It is empty if there are no
/// sensible ones, or if nobody will be asked.
pub fn suggest(tool: &Tool, action: &Action, state: &State) -> Vec<String> {
    if state.grants.assumes_yes || !by_rule::can_be_allowed(action, &state.grants) {
        return Vec::new();
    }
    let name = &tool.spec.name;
    if tool.reach == Reach::Accounts {
        return vec![name.clone()];
    }
    let patterns = match &action.change {
        Some(change) => pattern_for_file(change.path()).map(|pattern| vec![pattern]),
        None => patterns_for_commands(tool, action, state),
    };
    patterns
        .unwrap_or_default()
        .iter()
        .map(|pattern| format!("{name}({pattern})"))
        .collect()
}

/// The file's top folder, or the file itself if it is in none.
fn pattern_for_file(path: &str) -> Option<String> {
    let (first, rest) = path
        .split_once('/')
        .map_or((path, ""), |(folder, _)| (folder, "/**"));
    // A name that could be taken for a pattern would allow more than it says.
    let is_plain = first
        .chars()
        .all(|c| c.is_alphanumeric() || "._-".contains(c));
    is_plain.then(|| format!("{first}{rest}"))
}

fn patterns_for_commands(tool: &Tool, action: &Action, state: &State) -> Option<Vec<String>> {
    action
        .subject
        .script
        .as_ref()
        .filter(|script| script.is_plain)?;
    let mut patterns = Vec::new();
    for command in by_rule::commands_without_a_rule(tool, action, &state.grants) {
        // With no sandbox, `cat *` could read any secret on the machine.
        let pattern = if tool.is_confined {
            general_pattern(&command)?
        } else {
            exact_pattern(&command)?
        };
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    (patterns.len() <= MAX_OFFERED).then_some(patterns)
}

/// Adds to `question` the choice to remember `rules`, and a line that says what that means.
pub fn offer(rules: &[String], question: &mut Question, state: &State) {
    if rules.is_empty() {
        return;
    }
    question.choices = if question.choices.contains(&Choice::Always) {
        &[Choice::Yes, Choice::Always, Choice::Remember, Choice::No]
    } else {
        &[Choice::Yes, Choice::Remember, Choice::No]
    };
    let sandbox = if state.grants.has_sandbox() {
        "with the sandbox"
    } else {
        "with no sandbox"
    };
    let terms = format!(
        "To remember, for this folder {sandbox}: {}",
        rules.join(", ")
    );
    question.preview = format!("{}\n{terms}", question.preview.trim_end());
}

/// If it is a rule that makes us ask, adds that to the preview.
pub fn name_the_rule(tool: &Tool, action: &mut Action, state: &State) {
    if let Some(rule) = by_rule::asking(tool, action, &state.grants) {
        action.preview = format!(
            "{}\nThis may come under the rule {rule}.",
            action.preview.trim_end()
        );
    }
}

pub async fn remember(rules: Vec<String>, state: &State) -> Result<()> {
    let store = &state.history.store;
    let needs_sandbox = state.grants.has_sandbox();
    for rule in rules {
        store
            .run(move |store| store.remember_rule(&rule, needs_sandbox))
            .await?;
    }
    state.grants.rules.refresh(store).await
}

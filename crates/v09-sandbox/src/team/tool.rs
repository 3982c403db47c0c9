//! To the model, another agent is one more tool. Starting one changes nothing, so it is a read: the
//! child's own calls pass the gates, one by one.

use super::Team;
use crate::agent::DELEGATE;
use crate::registry::{Registry, Tool};
use crate::turn::Turn;
use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;

pub fn register(registry: &mut Registry, team: Rc<Team>) -> Result<()> {
    let shared = team.clone();
    let mut tool =
        Tool::read(DELEGATE, async move |args, turn| delegate(args, &shared, turn).await);
    tool.spec.parameters["properties"]["agent"]["description"] = team.roster.index.clone().into();
    registry.add(tool)
}

/// Give a task to another agent, and get its report. Use it when asked to, or for work that needs
/// many files read. Calls in one reply run at once, so review in a later one.
#[derive(Deserialize, JsonSchema)]
struct Delegate {
    agent: String,
    /// All that it needs to know. It can't see this conversation
    task: String,
}

async fn delegate(args: Delegate, team: &Team, turn: &Turn<'_>) -> Result<String> {
    let report = team.run(&args.agent, &args.task, turn).await?;
    ensure!(report.ending.is_ok(), report.text());
    Ok(report.text())
}

//! To the model, another agent is one more tool. Starting one changes nothing, so it is a read. The
//! subagent's own calls are then decided on, one by one.

use super::Team;
use crate::tool::{Action, Risk, Tool, ToolContext};
use anyhow::{Result, ensure};
use common::Message;
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;

pub const NAME: &str = "delegate";

pub fn new(team: Rc<Team>) -> Tool {
    let index = team.roster.index.clone();
    let mut tool = Tool::new(NAME, Risk::Read, move |args, context| {
        delegate(args, team.clone(), context)
    });
    tool.spec.parameters["properties"]["agent"]["description"] = index.into();
    tool.runs_side_by_side = true;
    tool
}

/// Give a task to another agent, and get its report. Use it when asked to, or for work that needs
/// many files read. Calls in one reply run at once, so review in a later one.
#[derive(Deserialize, JsonSchema)]
struct Delegate {
    agent: String,
    /// All that it needs to know. It can't see this conversation
    task: String,
}

/// Calls are prepared in order, so the subagents are numbered in order. Only their work overlaps.
async fn delegate(args: Delegate, team: Rc<Team>, context: ToolContext) -> Result<Action> {
    // The model wrote the task, so it is not a typed message: a host in it counts for nothing.
    let subagent = team
        .open(&args.agent, Message::user(args.task), context)
        .await?;
    let work = async move {
        let report = team.run(subagent).await?;
        ensure!(report.result.is_ok(), report.text());
        Ok(report.text())
    };
    Ok(Action::new("", work))
}

//! The tool `delegate`, with which the model starts a subagent. Starting one changes nothing, so
//! the tool's risk is `Read`. Each of the subagent's own calls then needs its own permission.

use super::Team;
use crate::tool::{Action, Risk, Tool, ToolContext};
use anyhow::{Result, ensure};
use common::Message;
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;

pub const NAME: &str = "delegate";

/// Makes the tool for one conversation's team.
pub fn new(team: Rc<Team>) -> Tool {
    let index = team.roster.index.clone();
    let mut tool = Tool::new(NAME, Risk::Read, move |args, context| {
        delegate(args, team.clone(), context)
    });
    // The agents are known only at run time, so we add their index to the derived schema here.
    tool.spec.parameter_mut("agent")["description"] = index.into();
    tool.runs_side_by_side = true;
    tool
}

/// Give a task to another agent, and get its report. Use it when asked to, or for work that needs
/// many files read. Several in one reply run at once, so review in a later one.
#[derive(Deserialize, JsonSchema)]
struct Delegate {
    agent: String,
    /// All that it needs to know. It can't see this conversation
    task: String,
}

/// Opens a subagent, and prepares the action that runs it. Calls are prepared in order, so the
/// subagents are numbered in order, even though their work overlaps.
async fn delegate(args: Delegate, team: Rc<Team>, context: ToolContext) -> Result<Action> {
    // The model wrote the task, so it is not marked as typed. A host in it does not count as named
    // by the user.
    let subagent = team
        .open(&args.agent, Message::user(args.task), context)
        .await?;
    let work = async move {
        let report = team.run(subagent).await?;
        // If the subagent did not finish, the call fails, and the report is the text of the error.
        ensure!(report.result.is_ok(), report.text());
        Ok(report.text())
    };
    Ok(Action::new("", work))
}

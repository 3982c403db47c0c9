//! Agents by hand.

use crate::attach::attach_files;
use crate::conversation::Conversation;
use crate::frontend::Event;
use crate::response::Response;
use crate::turn::Turn;
use anyhow::{Context, Result};
use common::{Message, transcript};
use text::one_line;

impl Conversation {
    /// The agents, and the children that this session has had. With a number, all that one said.
    pub fn list_agents(&self, number: &str) -> Result<Response> {
        let children = self.state.history.children(0)?;
        if !number.is_empty() {
            let child = children.iter().find(|child| child.number.to_string() == number);
            let child = child.context("give the number of a child; /agents lists them")?;
            return Ok(Response::text(transcript(&child.messages)));
        }
        let definitions = self.team.roster.definitions.iter();
        let mut rows =
            Vec::from_iter(definitions.map(|it| (it.name.clone(), it.description.clone())));
        for child in &children {
            let task = one_line(child.messages.get(1).map_or("", Message::as_typed), 100);
            rows.push((format!("/agents {}", child.number), format!("{}: {task}", child.agent)));
        }
        Ok(Response::table(rows))
    }

    /// You pick, so the parent's model is not asked. It finds the report in its history later.
    pub async fn use_agent(&mut self, line: &str) -> Result<Response> {
        let words = line.split_once(char::is_whitespace);
        let (name, task) = words.context("give a name and a task; /agents lists the names")?;
        self.team.roster.get(name)?;
        self.state.history.push(Message::user(format!("/agent {line}")))?;
        self.state.save_plan()?; // the session may be new, and plan mode must outlast a resume
        let mut turn = Turn::new(&mut self.state, self.agent.limits);
        let notify = |notice: &str| turn.show(Event::Notice(notice));
        // Through a clone, or the parent would count as having seen the files.
        let task = attach_files(task.trim(), &turn.state.workspace.clone(), notify).await;
        let report = self.team.run(name, &task, &turn).await?;
        turn.state.history.push(Message::assistant(report.text(), Vec::new()))?;
        turn.show(Event::Info(&report.facts));
        if let Some(words) = report.words() {
            turn.show(Event::Summary(&words));
        }
        Ok(Response::status(turn.finish(&report.ending)))
    }

    pub fn tokens_by_agent(&self) -> String {
        let (mut own, mut others) = (self.state.usage.borrow().total(), String::new());
        for (agent, usage) in self.team.usage.borrow().iter() {
            own = own.saturating_sub(usage.total());
            others += &format!(", {agent} {}", usage.total());
        }
        format!("this one {own}{others}")
    }

    pub fn agent_completions(&self) -> Vec<String> {
        self.team
            .roster
            .definitions
            .iter()
            .map(|definition| format!("/agent {}", definition.name))
            .collect()
    }
}

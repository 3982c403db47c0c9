//! One subagent, from its task to its report.

use super::definition::{Definition, Source};
use super::relay::Relay;
use super::report::Report;
use super::{Team, findings, grants};
use crate::frontend::Event;
use crate::permissions::why_off;
use crate::reserve::ParentTurn;
use crate::skills::activation;
use crate::state::State;
use crate::tool::{Risk, ToolContext};
use crate::turn::Turn;
use crate::{hints, prompt, rules};
use anyhow::{Result, ensure};
use common::{Kind, Message};
use std::rc::Rc;

const INSTRUCTIONS: &str = include_str!("subagent.md");

/// A subagent that has been opened, and has not yet begun.
pub struct Subagent {
    /// The name of its definition.
    agent: String,
    task: Message,
    state: State,
    parent_turn: ParentTurn,
}

impl Team {
    /// Opens a conversation for the agent called `agent`. `parent` is what the caller has lent us.
    pub async fn open(&self, agent: &str, task: Message, parent: ToolContext) -> Result<Subagent> {
        ensure!(
            !task.text().trim().is_empty(),
            "the task is empty. Say what the agent is to do."
        );
        let definition = self.roster.get(agent)?;
        let grants = grants::for_subagent(&parent.grants, definition, &self.tool_names)?;
        let number = parent.session.add_subagent(&definition.name).await?;
        let name = format!("{} {number}", definition.name);
        let relay = Relay {
            name: name.clone(),
            parent: parent.frontend.clone(),
            question_lock: self.question_lock.clone(),
        };
        // A clone of a workspace has its own memory of what has been read.
        let workspace = parent.workspace.as_ref().clone();
        let mut state = self
            .app
            .clone()
            .open_state(workspace, grants, Rc::new(relay))
            .await?;

        // It has a prompt of its own, and nothing that its parent has heard.
        let prompt = self.prompt(definition, &state, &parent.session);
        state.history = parent.session.start_subagent(number, prompt).await?;
        if let Some(steps) = definition.max_steps {
            state.limits.max_steps = state.limits.max_steps.min(steps.get());
        }

        // The user may have changed the parent's model or switches since the program started.
        state.is_streaming = parent.caller.is_streaming;
        state.trace = parent.caller.trace.for_subagent(&name);
        state.client = parent.caller.client.for_subagent(&name);
        state.client.report_to(state.trace.clone());
        if let Some(model) = definition.model_beside(parent.caller.client.model()) {
            // Behind one address, another model can be another company's.
            if definition.source == Source::Workspace {
                let cure = "To trust the workspace's agents, name their folder with --agents";
                let warning = format!("{name} may not choose the model {model:?}. {cure}.");
                parent.frontend.show(Event::Warning(&warning));
            } else {
                state.client.switch_model(model)?;
            }
        }

        Ok(Subagent {
            agent: definition.name.clone(),
            task,
            state,
            parent_turn: parent.caller.turn,
        })
    }

    /// However the subagent's turn ends, there is a report.
    pub async fn run(&self, subagent: Subagent) -> Result<Report> {
        let Subagent {
            agent,
            task,
            mut state,
            parent_turn,
        } = subagent;
        state.show(Event::Notice("waiting for its turn"));
        // Both are held until we return. The lock comes first, or writers that wait for it would
        // keep readers from the slots.
        let _writing = if can_write(&state) {
            Some(self.write_lock.lock().await)
        } else {
            None
        };
        let _slot = self.slots.acquire().await?;

        let mut turn = Turn::of_subagent(&state, parent_turn);
        let result = hints::run(task, &mut state, &mut turn).await;
        let findings = match &result {
            Ok(_) => None,
            Err(stop) => findings::gather(stop, self.max_agents, &mut state, &mut turn).await,
        };
        turn.finish(&result, &mut state).await;

        *self.usage.borrow_mut().entry(agent.clone()).or_default() += turn.budget().usage;
        Report::new(&agent, result, findings, &state).await
    }

    /// The user's rules hold for whoever does the work.
    fn prompt(&self, definition: &Definition, state: &State, parents_view: &[Message]) -> Message {
        let window = state.client.window();
        let rules = rules::gather(
            &self.rule_files,
            &state.workspace,
            window,
            state.frontend.as_ref(),
        );
        let skills = if definition.allows(activation::TOOL) {
            &self.skills.index
        } else {
            ""
        };
        let instructions = [&definition.prompt, INSTRUCTIONS, &rules, skills].concat();
        let mut prompt = prompt::with_setting(&instructions, &state.workspace);

        // A skill that the user has ended is ended for the subagent too. These parts have no text.
        for part in parents_view.iter().flat_map(|message| &message.parts) {
            if matches!(part.kind, Kind::SkillEnded { .. }) {
                prompt.add(part.kind.clone(), "");
            }
        }
        prompt
    }
}

/// Whether any tool that is switched on for it can change something.
fn can_write(state: &State) -> bool {
    let grants = &state.grants;
    let mut switched_on = state
        .registry
        .tools
        .iter()
        .filter(|tool| why_off(tool, grants).is_none());
    switched_on.any(|tool| grants.risk_of(tool) != Risk::Read)
}

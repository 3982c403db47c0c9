//! Opens a subagent, runs it on its task, and makes its report.

use super::definition::{Definition, Source};
use super::relay::Relay;
use super::report::Report;
use super::{Team, findings, grants};
use crate::frontend::Event;
use crate::reserve::ParentTurn;
use crate::skills::activation;
use crate::state::State;
use crate::tool::ToolContext;
use crate::turn::Turn;
use crate::{hints, prompt, rules};
use anyhow::{Result, ensure};
use common::{Kind, Message};
use std::rc::Rc;

/// The part of the system prompt that every subagent gets, after its definition's own prompt.
const INSTRUCTIONS: &str = include_str!("subagent.md");

/// A subagent that has been opened, and has not yet begun.
pub struct Subagent {
    /// The name of its definition.
    agent: String,
    task: Message,
    state: State,
    /// The parent's turn, which pays for the subagent's calls, tokens and time.
    parent_turn: ParentTurn,
}

impl Team {
    /// Prepares a subagent of the agent called `agent`, but does not run it. `parent` is the
    /// context that the parent has lent to this call.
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
        // A clone of a workspace has its own record of which files have been read. So the parent
        // does not count as having seen what the subagent reads.
        let workspace = parent.workspace.as_ref().clone();
        let mut state = self
            .app
            .clone()
            .open_state(workspace, grants, Rc::new(relay))
            .await?;

        // The subagent's history starts with its own system prompt, and has none of the parent's
        // messages.
        let prompt = self.prompt(definition, &state, &parent.session);
        state.history = parent.session.start_subagent(number, prompt).await?;
        if let Some(steps) = definition.max_steps {
            state.limits.max_steps = Some(state.limits.steps().min(steps.get()));
        }

        // The user may have changed the parent's model or switches since the program started.
        state.is_streaming = parent.caller.is_streaming;
        state.trace = parent.caller.trace.for_subagent(&name);
        state.client = parent.caller.client.for_subagent(&name);
        state.client.report_to(state.trace.clone());
        if let Some(model) = definition.model_beside(parent.caller.client.model()) {
            // One address can serve the models of several companies. A file in someone else's
            // repository must not choose which company gets the user's data.
            if definition.source == Source::Workspace {
                let cure = "To trust the workspace's agents, name their folder with --agents";
                let warning = format!("{name} may not choose the model {model:?}. {cure}.");
                parent.frontend.show(Event::Warning(&warning));
            } else {
                state.client.switch_model(model).await?;
            }
        }

        Ok(Subagent {
            agent: definition.name.clone(),
            task,
            state,
            parent_turn: parent.caller.turn,
        })
    }

    /// Waits until the subagent may start, and runs it. There is a report even if its turn fails or
    /// is stopped.
    pub async fn run(&self, subagent: Subagent) -> Result<Report> {
        let Subagent {
            agent,
            task,
            mut state,
            parent_turn,
        } = subagent;
        state.show(Event::Notice("waiting for its turn"));
        // The lock and the slot are held until we return. The lock is taken first. Otherwise
        // writers could fill every slot while they wait for the lock, and no reader could start.
        let _writing = if grants::can_write(&state) {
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

    /// Builds a subagent's system prompt. It includes the user's rules, because those apply to
    /// every agent that does the work. `parents_view` is the parent's history.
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

        // A skill that the user has ended is ended for the subagent too. The parts that record this
        // are copied with no text, so they add no words to the prompt.
        for part in parents_view.iter().flat_map(|message| &message.parts) {
            if matches!(part.kind, Kind::SkillEnded { .. }) {
                prompt.add(part.kind.clone(), "");
            }
        }
        prompt
    }
}

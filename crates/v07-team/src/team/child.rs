//! One child, from its task to its report.

use super::definition::Definition;
use super::relay::Relay;
use super::report::Report;
use super::{Team, findings};
use crate::agent::{Agent, DELEGATE};
use crate::frontend::Event;
use crate::registry::{Registry, Risk, Tool};
use crate::state::State;
use crate::turn::Turn;
use crate::{prompt, rules, skills::activation};
use anyhow::{Result, ensure};
use std::rc::Rc;

const INSTRUCTIONS: &str = include_str!("child.md");
/// Whatever these start or save would be out of the parent's sight.
const PARENTS_ONLY: [&str; 3] = [DELEGATE, "schedule_task", "memory_save"];

impl Team {
    /// However the child's turn ends, there is a report.
    pub async fn run(&self, name: &str, task: &str, parent: &Turn<'_>) -> Result<Report> {
        ensure!(!task.trim().is_empty(), "the task is empty. Say what the agent is to do.");
        let definition = self.roster.get(name)?;
        let agent = self.agent(definition, parent)?;
        let mut state = self.state(definition, parent.state)?;

        state.frontend.show(Event::Notice("waiting for its turn"));
        let writes = |tool: &Tool| tool.risk != Risk::Read && tool.why_off(&state).is_none();
        let can_write = agent.registry.tools.iter().any(writes);
        // Both are held until we return. The pen comes first, or writers that wait for it would
        // keep readers from the places.
        let _pen = if can_write { Some(self.pen.lock().await) } else { None };
        let _place = self.places.acquire().await?;

        let mut turn = parent.child(&mut state, agent.limits);
        let ending = agent.run(task, &mut turn).await;
        let findings = match &ending {
            Ok(_) => None,
            Err(stop) => findings::gather(stop, &mut turn, self.max_agents).await,
        };
        turn.finish(&ending);

        let usage = turn.budget.borrow().usage;
        *self.usage.borrow_mut().entry(definition.name.clone()).or_default() += usage;
        parent.progress.borrow_mut().may_claim_change |= turn.progress.borrow().may_claim_change;
        Report::new(&definition.name, ending, findings, &turn)
    }

    /// A file can only take away. The tools that are left still pass `why_off` at every call.
    fn agent(&self, definition: &Definition, parent: &Turn) -> Result<Agent> {
        let (mut tools, mut limits) = (self.tools.clone(), parent.limits);
        tools.retain(|tool| definition.allows(&tool.spec.name));
        let wants_tools = definition.tools.as_ref().is_some_and(|list| !list.is_empty());
        let name = &definition.name;
        ensure!(!wants_tools || !tools.is_empty(), "{name}'s file names no tool that we have.");
        tools.retain(|tool| !PARENTS_ONLY.contains(&tool.spec.name.as_str()));
        if let Some(steps) = definition.max_steps {
            limits.max_steps = limits.max_steps.min(steps.get());
        }
        Ok(Agent { registry: Registry { tools }, limits })
    }

    /// All that bounds the parent is copied, and nothing that it has heard.
    fn state(&self, definition: &Definition, parent: &State) -> Result<State> {
        let name = format!("{} {}", definition.name, parent.history.next_child()?);
        let trace = parent.trace.for_child(&name);
        let mut client = parent.client.for_child(&name);
        client.report_to(trace.clone());
        if let Some(model) = definition.model_beside(parent.client.model()) {
            // Behind one address, another model can be another company's.
            if definition.is_from_workspace {
                let cure = "To trust the workspace's agents, name their folder with --agents";
                let warning = format!("{name} may not choose the model {model:?}. {cure}.");
                parent.frontend.show(Event::Warning(&warning));
            } else {
                client.switch_model(model)?;
            }
        }
        let relay = Relay { name, parent: parent.frontend.clone() };
        let prompt = self.prompt(definition, parent, &relay);
        Ok(State {
            history: parent.history.start_child(&definition.name, prompt)?,
            workspace: parent.workspace.clone(),
            web: parent.web.clone(),
            client,
            trace,
            streaming: parent.streaming,
            gauge: Default::default(),
            frontend: Rc::new(relay),
            permissions: parent.permissions.clone(),
            phase: parent.phase,
            plan: None,
            trusted: parent.trusted.clone(),
            usage: Default::default(),
        })
    }

    /// The user's rules hold for whoever does the work.
    fn prompt(&self, definition: &Definition, parent: &State, relay: &Relay) -> String {
        let (workspace, room) = (&parent.workspace, prompt::share(parent.client.window()));
        let rules = rules::gather(&self.own_rules, workspace, room, relay);
        let skills = if definition.allows(activation::TOOL) { &self.skill_index } else { "" };
        [&definition.prompt, INSTRUCTIONS, &rules, skills, &prompt::describe_setting(workspace)]
            .concat()
    }
}

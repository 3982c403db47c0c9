//! What a tool is, and how a call finds one.

use crate::state::{Phase, State};
use crate::turn::Turn;
use anyhow::{Result, bail, ensure};
use common::{Arguments, ToolCall, ToolSpec};
use futures_util::future::LocalBoxFuture;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Risk {
    /// Runs at once.
    Read,
    /// Shows what will change, and asks.
    Write,
    /// Can reach beyond the workspace: off unless named with `--allow`, and asks every time.
    External,
}

/// What a call is about to do. Nothing has happened yet, so the user can look and still say no.
pub struct Action {
    pub preview: String,
    pub effect: Box<Effect>,
    /// For the model, after the result.
    pub remark: String,
    /// If so, a person must say yes to this very call. `--yes` and "always" are not enough.
    pub needs_a_person: bool,
}

// Every closure has a type of its own. Behind a `Box<dyn …>`, different ones fit in one list.
pub type Prepare =
    dyn for<'a> Fn(&'a ToolSpec, &'a ToolCall, &'a Turn) -> LocalBoxFuture<'a, Result<Action>>;
type Effect = dyn for<'a> FnOnce(&'a Turn) -> LocalBoxFuture<'a, Result<String>>;

impl Action {
    pub fn new(preview: &str, effect: impl AsyncFnOnce(&Turn) -> Result<String> + 'static) -> Self {
        let effect: Box<Effect> = Box::new(|turn| Box::pin(effect(turn)));
        Self { preview: preview.into(), effect, remark: String::new(), needs_a_person: false }
    }
}

#[derive(Clone)]
pub struct Tool {
    /// All that the model knows of the tool. It is plain data, so it may be made at run time.
    pub spec: ToolSpec,
    pub risk: Risk,
    /// If not, requests don't pay for it, but a call by its name still works.
    pub is_advertised: bool,
    /// Such a tool is offered in that phase, whatever the flags say, and in no other.
    pub phase: Option<Phase>,
    pub prepare: Rc<Prepare>,
}

impl Tool {
    /// The struct `A` both describes the arguments and receives them, so the two cannot drift apart.
    pub fn new<A: Arguments>(
        name: &str,
        risk: Risk,
        function: impl AsyncFn(A, &Turn) -> Result<Action> + Clone + 'static,
    ) -> Self {
        let prepare: Rc<Prepare> = Rc::new(move |spec, call, turn| {
            let function = function.clone();
            Box::pin(async move {
                let action = function(spec.arguments(call)?, turn).await?;
                Ok(Action { remark: spec.check_unknown(call, risk == Risk::Read)?, ..action })
            })
        });
        Self { spec: ToolSpec::of::<A>(name), risk, is_advertised: true, phase: None, prepare }
    }

    /// A tool that only reads has nothing to preview, so it is a plain async function.
    pub fn read<A: Arguments>(
        name: &str,
        function: impl AsyncFn(A, &Turn) -> Result<String> + Clone + 'static,
    ) -> Self {
        Self::new(name, Risk::Read, async move |args, _| {
            let function = function.clone();
            Ok(Action::new("", async move |turn| function(args, turn).await))
        })
    }

    /// Why this tool is switched off in a conversation, if it is. The one rule for both offering and
    /// running it: a model can call a tool that it was never told of.
    pub fn why_off(&self, state: &State) -> Option<String> {
        if let Some(phase) = self.phase {
            return (phase != state.phase).then(|| "it belongs to a phase of a plan".into());
        }
        if state.is_planning() && self.risk != Risk::Read {
            return Some("plan mode is read-only".into());
        }
        let name = &self.spec.name;
        if !state.permissions.includes(name) {
            return Some("not in --tools".into());
        }
        if self.risk == Risk::External && !state.permissions.allows(name) {
            return Some(format!("needs --allow {name}"));
        }
        None
    }
}

#[derive(Default)]
pub struct Registry {
    pub tools: Vec<Tool>,
}

impl Registry {
    pub fn add(&mut self, tool: Tool) -> Result<()> {
        let name = &tool.spec.name;
        let is_taken = self.tools.iter().any(|other| other.spec.name == *name);
        ensure!(!is_taken, "two tools are called `{name}`; rename one");
        self.tools.push(tool);
        Ok(())
    }

    /// What the model is offered.
    pub fn specs(&self, state: &State) -> Vec<ToolSpec> {
        let offered = self.tools.iter().filter(|tool| tool.why_off(state).is_none());
        offered.filter(|tool| tool.is_advertised).map(|tool| tool.spec.clone()).collect()
    }

    /// The tool that a call names, or an error that tells the model which it may call.
    pub fn find(&self, name: &str, state: &State) -> Result<&Tool> {
        let problem = match self.tools.iter().find(|tool| tool.spec.name == name) {
            None => format!("there is no tool `{name}`"),
            Some(tool) => match tool.why_off(state) {
                None => return Ok(tool),
                Some(reason) => format!("`{name}` is switched off ({reason})"),
            },
        };
        let offered: Vec<String> = self.specs(state).into_iter().map(|spec| spec.name).collect();
        bail!("not run: {problem}. Your tools: {}.", offered.join(", "))
    }
}

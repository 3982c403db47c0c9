//! What a tool is, and how a call finds one.

use anyhow::{Context, Result, anyhow, bail};
use common::llm::{ToolCall, ToolSpec};
use futures_util::future::{FutureExt, LocalBoxFuture};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

const CRASHED: &str = "the tool crashed. Try another way.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Risk {
    /// Runs at once.
    Read,
    /// Shows what will change, and asks.
    Write,
    /// Can reach beyond the workspace: off unless named with `--allow`, and asks every time.
    External,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Chat,
    /// Plan mode.
    Planning,
    /// A step of an accepted plan.
    Step,
}

pub struct Tool {
    /// All that the model knows of the tool.
    pub spec: ToolSpec,
    pub risk: Risk,
    /// Such a tool is offered in that phase only, and a valid call of it ends the turn.
    pub ends: Option<Phase>,
    prepare: Box<dyn Fn(serde_json::Value) -> Result<Action>>,
}

impl Tool {
    /// A tool is a function of its `context` (what we give it) and its arguments (what the model
    /// gives it). The arguments' struct supplies the schema, so the two cannot drift apart.
    pub fn new<C: Clone + 'static, A: DeserializeOwned + JsonSchema + 'static>(
        name: &str,
        risk: Risk,
        context: &C,
        function: fn(C, A) -> Result<Action>,
    ) -> Self {
        let (spec, context) = (ToolSpec::of::<A>(name), context.clone());
        let usage = spec.usage();
        let prepare = move |arguments| match serde_json::from_value(arguments) {
            Ok(arguments) => function(context.clone(), arguments),
            Err(error) => bail!("bad arguments: {error}. Call it as {usage}."),
        };
        Self { spec, risk, ends: None, prepare: Box::new(prepare) }
    }

    pub fn ending(self, phase: Phase) -> Self {
        Self { ends: Some(phase), ..self }
    }

    pub fn prepare(&self, call: &ToolCall) -> Result<Action> {
        let usage = || self.spec.usage();
        let arguments =
            call.parse_arguments().map_err(|why| anyhow!("{why}. Call it as {}.", usage()))?;
        catch_unwind(AssertUnwindSafe(|| (self.prepare)(arguments))).ok().context(CRASHED)?
    }
}

/// What a call is about to do. A future does nothing until it is awaited, so the user can look at
/// the preview and still say no.
pub struct Action {
    pub preview: String,
    effect: LocalBoxFuture<'static, Result<String>>,
}

impl Action {
    pub fn new(effect: impl Future<Output = Result<String>> + 'static) -> Self {
        Self::previewed(String::new(), effect)
    }

    pub fn previewed(
        preview: String,
        effect: impl Future<Output = Result<String>> + 'static,
    ) -> Self {
        Self { preview, effect: effect.boxed_local() }
    }

    pub async fn run(self) -> Result<String> {
        AssertUnwindSafe(self.effect).catch_unwind().await.ok().context(CRASHED)?
    }
}

pub struct ToolResult {
    /// The data, or an error that says what to try next.
    pub outcome: Result<String, String>,
    pub latency: Duration,
}

impl ToolResult {
    /// What the model gets.
    pub fn text(&self) -> String {
        self.outcome.clone().unwrap_or_else(|error| format!("Error: {error}"))
    }
}

pub struct Registry {
    pub tools: Vec<Tool>,
    pub phase: Phase,
    /// From `--tools`; `None` is all of them.
    only: Option<Vec<String>>,
    /// From `--allow`.
    allowed: Vec<String>,
}

impl Registry {
    pub fn new(only: Option<Vec<String>>, allowed: Vec<String>) -> Self {
        Self { tools: Vec::new(), phase: Phase::Chat, only, allowed }
    }

    pub fn add(&mut self, tool: Tool) {
        self.tools.push(tool);
    }

    /// Why `tool` is switched off, if it is. The one rule for both offering and running it: a model
    /// can call a tool that it was never told of.
    pub fn why_off(&self, tool: &Tool) -> Option<String> {
        if let Some(phase) = tool.ends {
            return (phase != self.phase).then(|| "it belongs to a phase of a plan".into());
        }
        if self.phase == Phase::Planning && tool.risk != Risk::Read {
            return Some("plan mode is read-only".into());
        }
        let name = &tool.spec.name;
        if self.only.as_ref().is_some_and(|only| !only.contains(name)) {
            return Some("not in --tools".into());
        }
        let needs_allowing = tool.risk == Risk::External && !self.allowed.contains(name);
        needs_allowing.then(|| format!("needs --allow {name}"))
    }

    /// What the model is offered.
    pub fn specs(&self) -> Vec<ToolSpec> {
        let offered = self.tools.iter().filter(|tool| self.why_off(tool).is_none());
        offered.map(|tool| tool.spec.clone()).collect()
    }

    pub fn find(&self, name: &str) -> Result<&Tool> {
        let tool = self.tools.iter().find(|tool| tool.spec.name == name);
        let problem = match tool.map(|tool| (tool, self.why_off(tool))) {
            Some((tool, None)) => return Ok(tool),
            Some((_, Some(reason))) => format!("`{name}` is switched off ({reason})"),
            None => format!("there is no tool `{name}`"),
        };
        let offered: Vec<String> = self.specs().into_iter().map(|spec| spec.name).collect();
        bail!("not run: {problem}. Your tools: {}.", offered.join(", "))
    }

    /// A typing mistake in `--tools` or `--allow` would otherwise pass in silence.
    pub fn check_names(&self) -> Result<()> {
        let known: Vec<&str> = self.tools.iter().map(|tool| tool.spec.name.as_str()).collect();
        let mut named = self.only.iter().flatten().chain(&self.allowed);
        match named.find(|name| !name.is_empty() && !known.contains(&name.as_str())) {
            Some(name) => bail!("there is no tool `{name}`; choose from {}", known.join(", ")),
            None => Ok(()),
        }
    }
}

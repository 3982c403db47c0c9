//! The loop: ask the model, run the tools it calls, give it the results, repeat.

use crate::limits::{Budget, Limits, Stop};
use crate::memory::compaction::Gauge;
use crate::memory::sessions::Session;
use crate::registry::{Registry, Risk, ToolResult};
use crate::stream;
use anyhow::{Result, bail};
use common::llm::{Client, Error, Message, Protocol, Reply, Request, ToolCall, Usage};
use common::run::Approval;
use futures_util::future::LocalBoxFuture;
use std::convert::Infallible;

/// The loop's only contact with a person. It never prints or reads a key, so a chat gateway or a
/// parent agent can stand where the terminal does.
pub trait Frontend {
    fn show(&self, event: Event);
    fn approve(&self, tool: &str, risk: Risk, preview: &str) -> Approval;
    /// Finishes when the person asks to stop.
    fn interrupt(&self) -> LocalBoxFuture<'static, ()>;
}

pub enum Event<'a> {
    Asking,
    Notice(&'a str),
    /// These two are pieces of a reply that is still arriving. `Replied` says that it is done.
    Thinking(&'a str),
    Content(&'a str),
    Replied(&'a Reply),
    Calling(&'a ToolCall),
    Called(&'a ToolCall, &'a ToolResult),
    Compacted {
        before: usize,
        after: usize,
        summary: Option<&'a str>,
    },
    Stopped(&'a Stop, &'a Budget),
}

pub struct Agent {
    pub client: Client,
    pub registry: Registry,
    pub limits: Limits,
    pub streaming: bool,
    /// The model remembers nothing, so every request carries this session's whole view.
    pub history: Session,
    pub gauge: Gauge,
    /// Of all turns together.
    pub usage: Usage,
}

impl Agent {
    /// Works on `prompt` until there is a reason to stop.
    pub async fn turn(&mut self, prompt: &str, ui: &dyn Frontend) -> Stop {
        let mut budget = Budget::new(self.limits, ui.interrupt());
        let Err(stop) = self.run(prompt, &mut budget, ui).await;
        self.usage += budget.usage;
        ui.show(Event::Stopped(&stop, &budget));
        stop
    }

    /// The only way out is a [`Stop`], so every `?` here is a named reason to end the turn.
    async fn run(
        &mut self,
        prompt: &str,
        budget: &mut Budget,
        ui: &dyn Frontend,
    ) -> Result<Infallible, Stop> {
        let request = Message::user(prompt);
        self.history.push(request.clone())?;
        loop {
            budget.start_step()?;
            let reply = self.ask_within_window(&request, budget, ui).await?;
            budget.count_reply(&reply);
            ui.show(Event::Replied(&reply));
            self.history.push(reply.message.clone())?;

            if reply.message.calls.is_empty() {
                match reply.flaw {
                    None => return Err(Stop::Answered(reply.message.content)),
                    Some(flaw) => self.history.push(Message::user(flaw))?,
                }
                continue;
            }
            // No early exit here: a call left without a result makes every later request invalid.
            for call in &reply.message.calls {
                let result = self.act(call, reply.flaw.as_deref(), budget, ui).await;
                budget.count_result(call, &result.text());
                self.history.push(Message::tool(call, result.text()))?;
            }
        }
    }

    /// The outer error ends the turn. The inner one is the provider's, and may have a cure.
    pub async fn ask(
        &mut self,
        budget: &mut Budget,
        ui: &dyn Frontend,
    ) -> Result<Result<Reply, Error>, Stop> {
        ui.show(Event::Asking);
        let request = Request { messages: &self.history.view(), tools: &self.registry.specs() };
        let notify = |notice: &str| ui.show(Event::Notice(notice));
        let show = |piece: Event| match piece {
            // In the JSON protocol the text is not yet an answer, only JSON that may hold one.
            Event::Content(_) if self.client.protocol() == Protocol::Json => {}
            piece => ui.show(piece),
        };
        let reply = if self.streaming {
            let read = async |body| stream::read(body, show).await;
            budget.watch(self.client.complete_streamed(request, read, notify)).await?
        } else {
            budget.watch(self.client.complete(request, notify)).await?
        };
        if let Ok(reply) = &reply {
            self.gauge = Gauge { estimated: request.estimate_tokens(), counted: reply.usage.input };
        }
        Ok(reply)
    }

    /// Whatever happens to a call (refused, failed, stopped) becomes its result.
    pub async fn act(
        &self,
        call: &ToolCall,
        flaw: Option<&str>,
        budget: &mut Budget,
        ui: &dyn Frontend,
    ) -> ToolResult {
        ui.show(Event::Calling(call));
        let before = budget.elapsed;
        let outcome = match (flaw, budget.start_call()) {
            (Some(flaw), _) => Err(format!("not run. {flaw}")),
            (_, Err(stop)) => Err(format!("not run. {stop}")),
            _ => self.attempt(call, budget, ui).await.map_err(|error| format!("{error:#}")),
        };
        let result = ToolResult { outcome, latency: budget.elapsed - before };
        ui.show(Event::Called(call, &result));
        result
    }

    async fn attempt(
        &self,
        call: &ToolCall,
        budget: &mut Budget,
        ui: &dyn Frontend,
    ) -> Result<String> {
        let tool = self.registry.find(&call.name)?;
        let action = tool.prepare(call)?;
        if tool.risk != Risk::Read {
            match ui.approve(&call.name, tool.risk, &action.preview) {
                Approval::Yes | Approval::Always => {}
                Approval::No(reason) if reason.is_empty() => bail!("not run. The user declined."),
                Approval::No(reason) => bail!("not run. Declined: {reason}"),
                Approval::Interrupted => bail!("not run. {}", budget.halt(Stop::Interrupted)),
            }
        }
        match budget.watch(action.run()).await {
            Ok(Ok(data)) if tool.ends.is_some() => {
                budget.halt(Stop::HandedBack);
                Ok(data)
            }
            Ok(outcome) => outcome,
            Err(stop) => bail!("interrupted, may have partly run. {stop}"),
        }
    }
}

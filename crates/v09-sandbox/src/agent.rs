//! The loop: ask the model, run the tools it calls, give it the results, repeat.

use crate::checkpoint;
use crate::frontend::Event;
use crate::hints;
use crate::limits::{Limits, repetition_warning};
use crate::mcp::on_demand;
use crate::memory::compaction::{self, MAX_OVERFLOW_RETRIES, is_overflow};
use crate::registry::{Action, Registry, Risk, Tool};
use crate::sandbox::{alarm, hosts};
use crate::stop::Stop;
use crate::stream;
use crate::turn::Turn;
use crate::window::Gauge;
use anyhow::{Result, bail};
use common::{Message, Outcome, Protocol, Reply, Request, ToolCall};
use futures_util::future::join_all;
use tasks::catch_crash;

/// The tool whose effect is another run of this loop.
pub const DELEGATE: &str = "delegate";

/// What all conversations share. It never changes, so any number of them can use it at once.
pub struct Agent {
    pub registry: Registry,
    pub limits: Limits,
}

impl Agent {
    /// Works on `prompt` until the model answers. Every `?` is a named reason to stop without one.
    pub async fn run(&self, prompt: &str, turn: &mut Turn<'_>) -> Result<String, Stop> {
        turn.state.history.push(Message::user(prompt))?;
        loop {
            turn.start_step()?;
            turn.take_in_messages().await?;
            let reply = self.ask_within_window(prompt, turn).await?;
            turn.state.history.push(reply.message.clone())?;
            if reply.is_answer() {
                return Ok(reply.message.content);
            }
            // No early exit here: a call left without a result makes every later request invalid.
            for calls in reply.message.calls.chunk_by(run_side_by_side) {
                let acting = calls.iter().map(|call| self.act(call, reply.flaw.as_deref(), turn));
                let outcomes = join_all(acting).await;
                for (call, outcome) in calls.iter().zip(outcomes) {
                    turn.state.history.push(Message::result(call, &outcome))?;
                }
            }
            if let Some(complaint) = reply.complaint() {
                turn.state.history.push(complaint)?; // the reply was empty, or cut off
            }
            if turn.progress.borrow().needs_a_warning() {
                turn.state.history.push(repetition_warning())?;
            }
            if turn.has_handed_back() {
                return Ok(String::new());
            }
        }
    }

    /// Compacts first if the window is full, and again each time that the provider says so.
    async fn ask_within_window(&self, prompt: &str, turn: &mut Turn<'_>) -> Result<Reply, Stop> {
        let (request, tools) = (Message::user(prompt), self.registry.specs(turn.state));
        compaction::make_room(&request, &tools, turn).await?;
        let mut reply = self.ask(turn).await;
        for _ in 0..MAX_OVERFLOW_RETRIES {
            if !reply.as_ref().is_err_and(is_overflow) {
                break;
            }
            // The real window is smaller than we thought. All we know is that this was too much.
            let too_much = compaction::size(&tools, turn.state);
            let is_shorter = compaction::compact(too_much, Some(&request), &tools, turn).await?;
            if !is_shorter {
                break;
            }
            reply = self.ask(turn).await;
        }
        reply.map_err(compaction::add_advice)
    }

    async fn ask(&self, turn: &Turn<'_>) -> Result<Reply, Stop> {
        turn.show(Event::Asking);
        let (client, tools) = (&turn.state.client, self.registry.specs(turn.state));
        let request = Request { messages: turn.state.history.view(), tools: &tools };
        let notify = |notice: &str| turn.show(Event::Notice(notice));
        let show = |piece: Event| match piece {
            // In the JSON protocol the text is not yet an answer, only JSON that may hold one.
            Event::Content(_) if client.protocol() == Protocol::Json => {}
            piece => turn.show(piece),
        };
        let mut reply = if turn.state.streaming {
            let read = async |body| stream::read(body, show).await;
            turn.watch(client.complete_streamed(request, read, notify)).await?
        } else {
            turn.watch(client.complete(request, notify)).await?
        };
        turn.count_tokens(reply.usage);
        if turn.state.permissions.hints {
            hints::doubt(&mut reply, &mut turn.progress.borrow_mut());
        }
        turn.progress.borrow_mut().note_reply(&reply);
        let gauge = Gauge { estimated: request.estimate_tokens(), counted: reply.usage.input };
        turn.state.gauge.set(gauge);
        turn.show(Event::Replied(&reply));
        Ok(reply)
    }

    /// Never fails: whatever happens to a call becomes its outcome.
    pub async fn act(&self, call: &ToolCall, flaw: Option<&str>, turn: &Turn<'_>) -> Outcome {
        let call = &on_demand::carried_call(call); // first, so that every gate sees the real tool
        turn.show(Event::Calling(call));
        let started = turn.clock.elapsed();
        let tool = self.registry.find(&call.name, turn.state).ok();
        let is_read = tool.is_some_and(|tool| tool.risk_in(turn.state) == Risk::Read);
        let outcome = match catch_crash(self.admit(call, flaw, turn)).await {
            Ok(action) if call.name == DELEGATE => run_child(action, turn).await,
            Ok(action) if is_read => perform(action, turn).await,
            Ok(action) => perform_on_record(call, action, turn).await,
            Err(refusal) => Outcome::NotRun(format!("{refusal:#}")),
        };
        let latency = turn.clock.elapsed() - started;
        let only_writes = tool.is_some_and(Tool::only_writes);
        turn.progress.borrow_mut().note_outcome(call, &outcome, latency, only_writes);
        turn.state.trace.tool(call, &outcome, latency);
        turn.show(Event::Called(call, &outcome, latency));
        outcome
    }

    /// The gates that a call must pass. A `flaw` in its reply means that it may be only half there.
    async fn admit(&self, call: &ToolCall, flaw: Option<&str>, turn: &Turn<'_>) -> Result<Action> {
        if turn.has_handed_back() {
            bail!("not run. The turn has ended.");
        }
        if let Err(stop) = turn.start_call() {
            bail!("not run. {stop}");
        }
        if let Some(flaw) = flaw {
            bail!("not run. {flaw}");
        }
        let tool = self.registry.find(&call.name, turn.state)?;
        let action = turn.watch((tool.prepare)(&tool.spec, call, turn)).await?;
        if let Some(host) = &action.host {
            hosts::approve(host, &action.preview, turn).await?;
        }
        if tool.risk_in(turn.state) != Risk::Read || action.needs_a_person {
            let is_write = tool.risk == Risk::Write;
            let may_need_data = tool.only_writes() || hints::has_placeholder(call);
            if turn.progress.borrow().has_unseen_data && may_need_data {
                bail!("not run. You had not yet seen the results above. Use them, and call again.");
            }
            let preview = checkpoint::warning(tool, &action, turn).await + &action.preview;
            if action.needs_a_person {
                turn.approve_in_person(&call.name, &preview).await?;
            } else {
                turn.approve(&call.name, &preview, is_write).await?;
            }
            turn.progress.borrow_mut().may_claim_change = true;
        }
        Ok(action)
    }
}

async fn perform(action: Action, turn: &Turn<'_>) -> Outcome {
    let result = turn.watch(catch_crash(async { (action.effect)(turn).await })).await;
    let output = turn.output.take();
    match result {
        Ok(data) => Outcome::Done(data + &action.remark),
        Err(Stop::Failed(error)) => Outcome::Failed(format!("{error:#}")),
        Err(stop) => {
            let text = format!("interrupted, may have partly run. {stop}\n{output}");
            Outcome::Failed(text.trim_end().into())
        }
    }
}

/// The two looks afterwards are not under `watch`. It is after Ctrl-C that the user needs them most.
async fn perform_on_record(call: &ToolCall, action: Action, turn: &Turn<'_>) -> Outcome {
    let recording = checkpoint::begin(call, &action, turn).await;
    let outcome = perform(action, turn).await;
    tokio::join!(checkpoint::end(recording, turn), alarm::look_again(turn));
    outcome
}

/// Any other call runs by itself, after those before it.
fn run_side_by_side(call: &ToolCall, next: &ToolCall) -> bool {
    call.name == DELEGATE && next.name == DELEGATE
}

/// Not under `watch`, which would drop the child where it stands. The child watches the same token
/// and the same clock itself, so it stops as soon, and still gives each call its result.
async fn run_child(action: Action, turn: &Turn<'_>) -> Outcome {
    match catch_crash((action.effect)(turn)).await {
        Ok(report) => Outcome::Done(report + &action.remark),
        Err(error) => Outcome::Failed(format!("{error:#}")),
    }
}

//! When a turn stops, and why. A model can go on for ever, so the loop can't rely on it to stop.

use clap::builder::RangedU64ValueParser;
use common::llm::{Reply, ToolCall, Usage};
use futures_util::future::LocalBoxFuture;
use std::collections::HashSet;
use std::time::{Duration, Instant};

const MAX_STALE_STEPS: usize = 2;
const MAX_UNUSABLE_REPLIES: usize = 3;

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Limits per turn")]
pub struct Limits {
    /// Requests to the model
    #[arg(long, value_name = "N", default_value = "30", value_parser = at_least(1))]
    pub max_steps: usize,
    /// Tool calls
    #[arg(long, value_name = "N", default_value = "60")]
    pub max_tool_calls: usize,
    /// Seconds, not counting time spent waiting for you
    #[arg(long, value_name = "N", default_value = "600", value_parser = at_least(1))]
    pub max_seconds: usize,
    /// Tokens, in and out together [default: no limit]
    #[arg(long, value_name = "N", value_parser = at_least(1))]
    pub token_budget: Option<usize>,
}

pub fn at_least(least: u64) -> RangedU64ValueParser<usize> {
    (least..).into()
}

#[derive(Clone, Debug)]
pub enum Stop {
    Answered(String),
    /// To the plan that started this turn.
    HandedBack,
    Steps,
    ToolCalls,
    Seconds,
    Tokens,
    NoProgress,
    Unusable,
    Interrupted,
    Failed(String),
}

impl Stop {
    /// Its name in traces, the exit status, and what to tell the user.
    pub fn describe(&self) -> (&'static str, u8, &str) {
        match self {
            Stop::Answered(answer) => ("answered", 0, answer),
            Stop::HandedBack => ("handed_back", 0, "The turn has ended."),
            Stop::Steps => ("steps", 3, "Stopped at the limit on steps (--max-steps)."),
            Stop::ToolCalls => {
                ("tool_calls", 3, "Stopped at the limit on tool calls (--max-tool-calls).")
            }
            Stop::Seconds => ("seconds", 3, "Stopped at the limit on time (--max-seconds)."),
            Stop::Tokens => ("tokens", 3, "Stopped at the token budget (--token-budget)."),
            Stop::NoProgress => (
                "no_progress",
                3,
                "Stopped for no progress: two steps only repeated earlier calls.",
            ),
            Stop::Unusable => ("unusable", 3, "Stopped after three unusable replies in a row."),
            Stop::Interrupted => ("interrupted", 130, "Interrupted by the user."),
            Stop::Failed(error) => ("failed", 1, error),
        }
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.describe().2)
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Stop::Failed(format!("{error:#}"))
    }
}

/// What one turn has used so far.
pub struct Budget {
    pub steps: usize,
    pub calls: usize,
    pub usage: Usage,
    pub elapsed: Duration,
    limits: Limits,
    interrupt: LocalBoxFuture<'static, ()>,
    /// Once set, nothing more starts.
    halted: Option<Stop>,
    /// Each call of this turn, with its result.
    seen: HashSet<(String, String)>,
    /// Steps since one brought a call or a result that was new.
    stale_steps: usize,
    unusable_replies: usize,
}

impl Budget {
    pub fn new(limits: Limits, interrupt: LocalBoxFuture<'static, ()>) -> Self {
        let (steps, calls, usage, elapsed, halted, seen, stale_steps, unusable_replies) =
            Default::default();
        Self {
            steps,
            calls,
            usage,
            elapsed,
            limits,
            interrupt,
            halted,
            seen,
            stale_steps,
            unusable_replies,
        }
    }

    /// Limits are checked before the request, which is what costs money.
    pub fn start_step(&mut self) -> Result<(), Stop> {
        let out_of_tokens = self.limits.token_budget.is_some_and(|max| self.usage.total() >= max);
        match &self.halted {
            Some(stop) => return Err(stop.clone()),
            _ if self.unusable_replies >= MAX_UNUSABLE_REPLIES => return Err(Stop::Unusable),
            _ if self.stale_steps >= MAX_STALE_STEPS => return Err(Stop::NoProgress),
            _ if self.steps >= self.limits.max_steps => return Err(Stop::Steps),
            _ if out_of_tokens => return Err(Stop::Tokens),
            _ => self.steps += 1,
        }
        Ok(())
    }

    pub fn start_call(&mut self) -> Result<(), Stop> {
        match &self.halted {
            Some(stop) => return Err(stop.clone()),
            _ if self.calls >= self.limits.max_tool_calls => return Err(self.halt(Stop::ToolCalls)),
            _ => self.calls += 1,
        }
        Ok(())
    }

    /// Runs `work` unless time runs out or the user interrupts; either drops it where it stands.
    /// The clock runs only in here, so time spent waiting for the user is never counted.
    pub async fn watch<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Stop> {
        let left = Duration::from_secs(self.limits.max_seconds as u64).saturating_sub(self.elapsed);
        let started = Instant::now();
        let outcome = tokio::select! {
            biased;
            () = &mut self.interrupt => Err(Stop::Interrupted),
            () = tokio::time::sleep(left) => Err(Stop::Seconds),
            done = work => Ok(done),
        };
        self.elapsed += started.elapsed();
        outcome.map_err(|stop| self.halt(stop))
    }

    /// Ends the turn once the calls of this step have their results.
    pub fn halt(&mut self, stop: Stop) -> Stop {
        self.halted.get_or_insert(stop).clone()
    }

    pub fn count_reply(&mut self, reply: &Reply) {
        self.usage += reply.usage;
        self.unusable_replies = if reply.is_usable() { 0 } else { self.unusable_replies + 1 };
        self.stale_steps += usize::from(reply.is_usable()); // until a result shows otherwise
    }

    /// The result counts too: rerunning the tests after a fix is the same call, but it is progress.
    pub fn count_result(&mut self, call: &ToolCall, result: &str) {
        if self.seen.insert((call.signature(), result.to_owned())) {
            self.stale_steps = 0;
        }
    }
}

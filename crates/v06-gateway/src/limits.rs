//! The most that a turn may use. A model can go on for ever, so the loop can't rely on it to stop.
//!
//! A limit that the user gives is firm. A default is only a guard against a runaway, so it is high
//! enough for long work, and a person can raise it when it is reached.

use crate::ending::Stop;
use clap::builder::RangedU64ValueParser;
use common::Usage;
use std::fmt;

const DEFAULT_STEPS: usize = 500;
const DEFAULT_CALLS: usize = 2000;
const DEFAULT_SECONDS: usize = 7200;

// Each field is a flag, and its comment is what `--help` shows.
#[derive(clap::Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Limits per turn")]
pub struct Limits {
    /// Requests to the model [default: 500, and then ask]
    #[arg(long, value_name = "N", value_parser = positive())]
    pub max_steps: Option<usize>,
    /// Tool calls [default: 2000, and then ask]
    #[arg(long, value_name = "N")]
    pub max_tool_calls: Option<usize>,
    /// Seconds, not counting time spent waiting for you [default: 7200, not counting commands
    /// either, and then ask]
    #[arg(long, value_name = "N", value_parser = positive())]
    pub max_seconds: Option<usize>,
    /// Tokens, in and out together [default: no limit]
    #[arg(long, value_name = "N", value_parser = positive())]
    pub token_budget: Option<usize>,
    /// How often the user has said "go on" in this turn. Each time adds the defaults once more.
    #[arg(skip)]
    pub times_raised: usize,
}

impl Limits {
    pub fn steps(&self) -> usize {
        self.max_steps
            .unwrap_or(DEFAULT_STEPS * (1 + self.times_raised))
    }

    pub fn calls(&self) -> usize {
        self.max_tool_calls
            .unwrap_or(DEFAULT_CALLS * (1 + self.times_raised))
    }

    pub fn seconds(&self) -> usize {
        self.max_seconds
            .unwrap_or(DEFAULT_SECONDS * (1 + self.times_raised))
    }

    /// Whether the limit behind `stop` is a default, and not one that the user has given.
    pub fn is_default(&self, stop: &Stop) -> bool {
        match stop {
            Stop::Steps => self.max_steps.is_none(),
            Stop::ToolCalls => self.max_tool_calls.is_none(),
            Stop::Seconds => self.max_seconds.is_none(),
            _ => false,
        }
    }
}

/// This is how `/status` shows them.
impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} steps, ", self.steps())?;
        write!(f, "{} tool calls, {} s", self.calls(), self.seconds())?;
        if let Some(tokens) = self.token_budget {
            write!(f, ", {tokens} tokens")?;
        }
        write!(f, " a turn")
    }
}

/// Makes clap refuse a zero.
fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

/// What a turn has used so far.
#[derive(Clone, Copy, Default)]
pub struct Budget {
    pub steps: usize,
    pub calls: usize,
    /// How many of the calls were allowed to change something.
    pub changes: usize,
    pub usage: Usage,
    /// The tokens of the latest request and its reply. The next step will need at least as many.
    pub latest_tokens: usize,
    /// Set when a call is over the limit. That call still gets its result.
    pub has_refused_a_call: bool,
}

impl Budget {
    /// The limits are checked before a request, because the request is what costs money.
    pub fn spend_step(&mut self, limits: &Limits) -> Result<(), Stop> {
        if self.steps >= limits.steps() {
            return Err(Stop::Steps);
        }
        if limits
            .token_budget
            .is_some_and(|max| self.usage.total() >= max)
        {
            return Err(Stop::Tokens);
        }
        self.steps += 1;
        Ok(())
    }

    pub fn spend_call(&mut self, limits: &Limits) -> Result<(), Stop> {
        if self.calls >= limits.calls() {
            self.has_refused_a_call = true;
            return Err(Stop::ToolCalls);
        }
        self.calls += 1;
        Ok(())
    }

    /// The limits that will allow no step after the one that has just been counted.
    pub fn limits_reached(&self, limits: &Limits) -> Vec<Stop> {
        let mut reached = Vec::new();
        if self.steps >= limits.steps() {
            reached.push(Stop::Steps);
        }
        if self.has_refused_a_call {
            reached.push(Stop::ToolCalls);
        }
        let tokens_afterwards = self.usage.total().saturating_add(self.latest_tokens);
        if limits
            .token_budget
            .is_some_and(|max| tokens_afterwards >= max)
        {
            reached.push(Stop::Tokens);
        }
        reached
    }
}

//! The most that a turn may use. A model can go on for ever, so the loop can't rely on it to stop.

use crate::ending::Stop;
use clap::builder::RangedU64ValueParser;
use common::Usage;
use std::fmt;

const DEFAULT_SECONDS: usize = 600;

// Each field is a flag, and its comment is what `--help` shows.
#[derive(clap::Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Limits per turn")]
pub struct Limits {
    /// Requests to the model
    #[arg(long, value_name = "N", default_value = "30", value_parser = positive())]
    pub max_steps: usize,
    /// Tool calls
    #[arg(long, value_name = "N", default_value = "60")]
    pub max_tool_calls: usize,
    /// Seconds, not counting time spent waiting for you [default: 600, not counting commands either]
    #[arg(long, value_name = "N", value_parser = positive())]
    pub max_seconds: Option<usize>,
    /// Tokens, in and out together [default: no limit]
    #[arg(long, value_name = "N", value_parser = positive())]
    pub token_budget: Option<usize>,
}

impl Limits {
    pub fn seconds(&self) -> usize {
        self.max_seconds.unwrap_or(DEFAULT_SECONDS)
    }
}

/// This is how `/status` shows them.
impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} steps, ", self.max_steps)?;
        write!(
            f,
            "{} tool calls, {} s",
            self.max_tool_calls,
            self.seconds()
        )?;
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
    /// Set when a call is over the limit. That call still gets its result, and then the turn stops.
    pub has_refused_a_call: bool,
}

impl Budget {
    /// The limits are checked before a request, because the request is what costs money.
    pub fn spend_step(&mut self, limits: &Limits) -> Result<(), Stop> {
        if self.has_refused_a_call {
            return Err(Stop::ToolCalls);
        }
        if self.steps >= limits.max_steps {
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
        if self.calls >= limits.max_tool_calls {
            self.has_refused_a_call = true;
            return Err(Stop::ToolCalls);
        }
        self.calls += 1;
        Ok(())
    }
}

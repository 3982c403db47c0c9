//! When a turn stops, and why. A model can go on for ever, so the loop can't rely on it to stop.

use crate::stop::Stop;
use clap::builder::RangedU64ValueParser;
use common::{ATTACHED, Message, Outcome, Reply, ToolCall, Usage};
use std::collections::HashSet;
use std::time::Duration;
use tasks::Clock;

/// A call that works, and takes this long, is waiting for something.
const WAIT: Duration = Duration::from_secs(1);
const DEFAULT_SECONDS: usize = 600;

/// The most that one turn may use.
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

impl std::fmt::Display for Limits {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { max_steps, max_tool_calls, token_budget, .. } = self;
        let seconds = self.seconds();
        let tokens = token_budget.map_or(String::new(), |max| format!(", {max} tokens"));
        write!(f, "{max_steps} steps, {max_tool_calls} tool calls, {seconds} s{tokens} a turn")
    }
}

fn positive() -> RangedU64ValueParser<usize> {
    (1..).into()
}

/// What a turn has used so far.
#[derive(Default)]
pub struct Budget {
    pub steps: usize,
    pub calls: usize,
    pub usage: Usage,
    refused_a_call: bool,
}

impl Budget {
    /// Limits are checked before the request, which is what costs money.
    pub fn spend_step(&mut self, limits: &Limits) -> Result<(), Stop> {
        self.check_calls_and_tokens(limits)?;
        if self.steps >= limits.max_steps {
            return Err(Stop::Steps);
        }
        self.steps += 1;
        Ok(())
    }

    pub fn check_calls_and_tokens(&self, limits: &Limits) -> Result<(), Stop> {
        if self.refused_a_call {
            return Err(Stop::ToolCalls);
        }
        if limits.token_budget.is_some_and(|max| self.usage.total() >= max) {
            return Err(Stop::Tokens);
        }
        Ok(())
    }

    pub fn spend_call(&mut self, limits: &Limits) -> Result<(), Stop> {
        if self.calls >= limits.max_tool_calls {
            self.refused_a_call = true;
            return Err(Stop::ToolCalls);
        }
        self.calls += 1;
        Ok(())
    }

    /// Whether a child may take another step. The last fifth of each limit is a reserve for the
    /// parent, which would otherwise get the reports and be unable to answer.
    pub fn check_reserve(&self, limits: &Limits, clock: &Clock) -> Result<(), Stop> {
        if limits.token_budget.is_some_and(|max| self.usage.total() >= max - max / 5) {
            return Err(Stop::Tokens);
        }
        if clock.left() < clock.elapsed() / 4 {
            return Err(Stop::Seconds);
        }
        Ok(())
    }

    /// Refuses a child's call that would come out of that reserve. This ends only the child's turn.
    pub fn spare_reserve(&mut self, parents: &Budget, limits: &Limits) -> Result<(), Stop> {
        if parents.calls >= limits.max_tool_calls - limits.max_tool_calls / 5 {
            self.refused_a_call = true;
            return Err(Stop::ToolCalls);
        }
        Ok(())
    }
}

/// Notices a model that is going round in circles.
#[derive(Default)]
pub struct Progress {
    /// Each call of this turn, with its result.
    seen: HashSet<(String, String)>,
    /// Steps since one brought a call or a result that was new.
    stale_steps: usize,
    unusable_replies: usize,
    /// Whether this step has brought data. The model wrote all the step's calls without it.
    pub has_unseen_data: bool,
    /// Whether an answer may say that something has been changed.
    pub may_claim_change: bool,
}

impl Progress {
    pub fn check(&self) -> Result<(), Stop> {
        if self.unusable_replies >= 3 {
            return Err(Stop::Unusable);
        }
        if self.stale_steps >= 2 {
            return Err(Stop::NoProgress);
        }
        Ok(())
    }

    /// The first step that only repeats is pointed out to the model. The second is its last.
    pub fn needs_a_warning(&self) -> bool {
        self.stale_steps == 1 && self.unusable_replies == 0
    }

    pub fn note_reply(&mut self, reply: &Reply) {
        self.has_unseen_data = false;
        if reply.is_usable() {
            self.unusable_replies = 0;
            self.stale_steps += 1; // until an outcome shows otherwise
        } else {
            self.unusable_replies += 1;
        }
    }

    /// The result counts too: rerunning the tests after a fix is the same call, but it is progress.
    pub fn note_outcome(
        &mut self,
        call: &ToolCall,
        outcome: &Outcome,
        latency: Duration,
        is_write: bool,
    ) {
        let is_silent = outcome.detail() == shell_runner::NO_OUTPUT;
        self.has_unseen_data |= !is_write && !is_silent;
        let is_new = self.seen.insert((call.signature(), outcome.text()));
        // To ask again after a pause is how one waits for a server or a build. That is no loop.
        let has_waited = outcome.is_done() && latency >= WAIT || outcome.has_run() && sleeps(call);
        if is_new || has_waited {
            self.stale_steps = 0;
        }
    }

    /// After compaction the model no longer sees those results, so to get one again is progress.
    pub fn forget_results(&mut self) {
        self.seen.clear();
    }
}

/// Tells a model that is going round in circles, while it can still do something else.
pub fn repetition_warning() -> Message {
    Message::user(format!(
        "{ATTACHED}You have made that call before, with the same result. Use the result, try \
         another way, or answer. If you only repeat yourself again, you will be stopped."
    ))
}

/// Whether `call` is a command that pauses on purpose, as `sleep 2; cat status` does.
fn sleeps(call: &ToolCall) -> bool {
    let arguments = call.parse_if_short().unwrap_or_default();
    let command = arguments["command"].as_str().unwrap_or_default().to_lowercase();
    let mut words = command.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| word == "sleep") || command.contains("timeout /t")
}

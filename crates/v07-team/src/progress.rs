//! Notices a model that is going wrong within its limits: one that repeats itself, whose replies
//! can't be used, or that acts on a result before it has seen it.

use crate::ending::Stop;
use crate::tool::Tool;
use anyhow::{Result, bail};
use common::{Kind, Message, Outcome, Reply, ToolCall};
use regex::regex;
use std::collections::HashSet;
use std::time::Duration;

/// A call that works, and takes this long, is waiting for something.
const WAIT: Duration = Duration::from_secs(1);

/// There is one for each turn.
#[derive(Default)]
pub struct Progress {
    /// Each call of this turn, with its result.
    pub seen: HashSet<(String, String)>,
    /// The number of steps since one brought a call or a result that was new.
    stale_steps: usize,
    /// The number of replies in a row that were empty, cut off or unreadable.
    unusable_replies: usize,
    /// Whether an earlier call of this reply has brought data. The model has not seen that yet.
    has_unseen_data: bool,
    /// Whether an earlier call of this reply was sent back.
    has_sent_back: bool,
}

impl Progress {
    /// Fails if another step would be a waste.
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

    /// A model writes all the calls of a reply before any of them runs. If it reads a file and
    /// writes one in the same reply, what it writes is a guess. Such a call is sent back, and so
    /// is any later change or command, which would run without it.
    pub fn check_order(&mut self, call: &ToolCall, tool: &Tool) -> Result<()> {
        let is_a_guess = self.has_unseen_data && (tool.only_writes() || has_placeholder(call));
        if is_a_guess || self.has_sent_back {
            self.has_sent_back = true;
            bail!("not run. You had not yet seen the results above. Use them, and call again.");
        }
        Ok(())
    }

    pub fn note_reply(&mut self, reply: &Reply) {
        self.has_unseen_data = false;
        self.has_sent_back = false;
        if reply.is_usable() {
            self.unusable_replies = 0;
            self.stale_steps += 1; // until an outcome shows otherwise
        } else {
            self.unusable_replies += 1;
        }
    }

    /// `tool` is `None` if the call names none that can be used.
    pub fn note_outcome(
        &mut self,
        call: &ToolCall,
        tool: Option<&Tool>,
        outcome: &Outcome,
        latency: Duration,
    ) {
        let only_writes = tool.is_some_and(Tool::only_writes);
        if !only_writes && outcome.detail() != shell_runner::NO_OUTPUT {
            self.has_unseen_data = true;
        }

        // The result counts too. To run the tests again after a fix is the same call, but progress.
        let is_new = self.seen.insert((call.signature(), outcome.text()));
        // To ask again after a pause is how one waits for a server or a build. That is no loop.
        let was_slow = outcome.is_done() && latency >= WAIT;
        let has_slept = outcome.has_run() && sleeps(call);
        if is_new || was_slow || has_slept {
            self.stale_steps = 0;
        }
    }
}

/// Tells a model that is repeating itself, while it can still do something else.
pub fn repetition_warning() -> Message {
    Message::of_kind(
        Kind::Repetition,
        "You have made that call before, with the same result. Use the result, try another way, \
         or answer. If you only repeat yourself again, you will be stopped.",
    )
}

/// Whether `call` is a command that pauses on purpose, as `sleep 2; cat status` does.
fn sleeps(call: &ToolCall) -> bool {
    let arguments = call.parse_if_short().unwrap_or_default();
    let command = arguments["command"]
        .as_str()
        .unwrap_or_default()
        .to_lowercase();
    let mut words = command.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| word == "sleep") || command.contains("timeout /t")
}

/// Whether an argument has a gap for a result to come, such as `<text from a>`.
fn has_placeholder(call: &ToolCall) -> bool {
    let gap = regex!(
        r"(?x) < \w [\w.'-]* [\x20_] [\w\x20.'-]* \w >  # two words or more
        | < (content|text|result|output) s? >
        | < [^<>\x00-\x7f]{2} [^<>]* >  # such as <文件内容>
        | (\[|\{\{) \x20? (content|text|result|output) s? \x20 (of|from) \x20"
    );
    gap.is_match(&call.argument_text())
}

//! The work on one message from the user: what it has used so far, and whether it must stop.

use crate::ending::{Ending, Stop};
use crate::frontend::Event;
use crate::limits::{Budget, Limits};
use crate::progress::Progress;
use crate::state::State;
use anyhow::anyhow;
use common::{Kind, Message, Usage};
use std::rc::Rc;
use tasks::{CancellationToken, Clock};

pub struct Turn {
    pub limits: Limits,
    budget: Budget,
    pub progress: Progress,
    /// Set during the last step, to the limit that makes it the last.
    pub last_step_for: Option<Stop>,
    /// Counts the time that the turn has taken. It stands still while the user is being asked.
    pub clock: Rc<Clock>,
    /// The frontend cancels this at Ctrl-C.
    cancellation: CancellationToken,
    /// How long the history was when the turn began.
    pub first_message: usize,
    /// The message that the turn is about. Compaction looks it up, and keeps it whole.
    pub request: Option<Message>,
    /// Why the history could not be stored, if it could not. That ends the turn.
    save_error: Option<String>,
}

impl Turn {
    pub fn new(state: &State) -> Self {
        state.workspace.look_again(); // the user may have changed files since the last turn
        let limits = state.limits;
        Self {
            limits,
            budget: Budget::default(),
            progress: Progress::default(),
            last_step_for: None,
            clock: Rc::new(Clock::new(limits.seconds(), limits.max_seconds.is_some())),
            cancellation: state.frontend.cancellation(),
            first_message: state.history.len(),
            request: None,
            save_error: None,
        }
    }

    /// What the turn has used so far.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Checks every limit, and counts the step if it may start.
    pub fn start_step(&mut self) -> Result<(), Stop> {
        self.check_running()?;
        if let Some(stop) = self.last_step_for.take() {
            return Err(stop);
        }
        self.progress.check()?;
        self.budget.spend_step(&self.limits)
    }

    /// The limits that make the step that has just started the last one.
    pub fn limits_reached(&self) -> Vec<Stop> {
        // In the first step there is no work to sum up yet.
        if self.budget().steps == 1 {
            return Vec::new();
        }
        let mut reached = self.budget().limits_reached(&self.limits);
        if self.clock.is_nearly_up() {
            reached.push(Stop::Seconds);
        }
        reached
    }

    /// Call when the user has said "go on". The limits that they gave stay as they are.
    pub fn raise_limits(&mut self) {
        self.limits.times_raised += 1;
        self.clock.set_limit(self.limits.seconds());
        self.budget.has_refused_a_call = false;
    }

    /// Counts a call if it may start.
    pub fn start_call(&mut self) -> Result<(), Stop> {
        self.check_running()?;
        self.budget.spend_call(&self.limits)
    }

    pub fn count_tokens(&mut self, usage: Usage) {
        self.budget.latest_tokens = usage.total();
        self.budget.usage += usage;
    }

    /// Counts a call that may change something, and has been allowed to run.
    pub fn count_change(&mut self) {
        self.budget.changes += 1;
    }

    /// Fails if the user has interrupted, or the time is up.
    pub fn check_running(&self) -> Result<(), Stop> {
        if let Some(error) = &self.save_error {
            return Err(Stop::Failed(anyhow!("{error}")));
        }
        if self.cancellation.is_cancelled() {
            return Err(Stop::Interrupted);
        }
        if self.clock.has_run_out() {
            return Err(Stop::Seconds);
        }
        Ok(())
    }

    /// Stops the turn, as Ctrl-C does.
    pub fn interrupt(&self) {
        self.cancellation.cancel();
    }

    /// Awaits `work`, unless the user interrupts or the time runs out first.
    ///
    /// `select!` waits for three things at once, and takes the branch of the one that finishes. The
    /// other two are dropped where they stand, which is how Rust cancels work. The clock runs only
    /// in here, so time spent waiting for the user is never counted.
    pub async fn watch<T, E>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T, Stop>
    where
        E: Into<anyhow::Error>,
    {
        tokio::select! {
            biased; // if several are ready, the first wins
            () = self.cancellation.cancelled() => Err(Stop::Interrupted),
            () = self.clock.run() => Err(Stop::Seconds),
            done = work => done.map_err(|error| Stop::Failed(error.into())),
        }
    }

    /// Stores the messages that have been added to the history since the last time.
    pub async fn save_history(&mut self, state: &mut State) -> Result<(), Stop> {
        let saved = state.history.save().await;
        self.save_error = saved.as_ref().err().map(|error| format!("{error:#}"));
        Ok(saved?)
    }

    /// Tells the trace and the user how the turn has ended. `result` is what the loop returned.
    pub async fn finish(&mut self, result: &Result<String, Stop>, state: &mut State) -> Ending {
        if matches!(result, Err(Stop::Interrupted)) {
            state.history.push(interruption());
        }
        let saved = self.save_last_messages(state).await;
        // An answer that could not be stored is a failure, since the next run would not know of it.
        let failure = saved.err().filter(|_| result.is_ok()).map(Err);
        let result = failure.as_ref().unwrap_or(result);
        let ending = match result {
            Ok(answer) => {
                state.trace.stop("answered", answer);
                state.show(Event::Answered(answer));
                Ending::Done
            }
            Err(stop) => {
                state.trace.stop(stop.name(), &stop.to_string());
                state.show(Event::Stopped(stop));
                stop.ending()
            }
        };
        state.usage += self.budget().usage;
        state.show(Event::Spent(self.budget(), self.clock.elapsed()));
        ending
    }

    /// What can't be stored is dropped, so that the history stays the same as the database.
    async fn save_last_messages(&mut self, state: &mut State) -> Result<(), Stop> {
        let saved = match self.save_error {
            Some(_) => self.check_running(), // it has failed once, and may take seconds to fail again
            None => self.save_history(state).await,
        };
        state.history.drop_unsaved();
        saved
    }
}

/// Tells the model of Ctrl-C. It would otherwise find its work unfinished, and carry on.
pub fn interruption() -> Message {
    Message::of_kind(
        Kind::Remark,
        "The user interrupted you here. Go on only if they ask.",
    )
}

//! The work on one message. Each call of a tool is lent the turn, and reaches all else through it.

use crate::attach::attach_files;
use crate::frontend::Event;
use crate::limits::{Budget, Limits, Progress};
use crate::permissions::Approval;
use crate::state::State;
use crate::stop::Stop;
use crate::store::plan::{Plan, Verdict};
use anyhow::{Error, Result};
use common::{ATTACHED, Message, Usage};
use confinement::Survey;
use std::cell::RefCell;
use std::rc::Rc;
use tasks::{CancellationToken, Clock};

/// What a tool gives to the plan that started the turn.
pub enum Handback {
    Plan(Plan),
    Step(Verdict),
}

pub struct Turn<'a> {
    pub state: &'a mut State,
    pub limits: Limits,
    /// A `RefCell` lets us change what is inside while the turn is only lent to us.
    pub budget: RefCell<Budget>,
    pub progress: RefCell<Progress>,
    pub clock: Rc<Clock>,
    /// Tools that need no question. It is kept here so that it can't outlast the turn.
    pub approved: &'static [&'static str],
    /// Once a tool has put something here, the turn ends.
    pub handback: RefCell<Option<Handback>>,
    /// The turn that has delegated this one, and pays for it.
    pub parent: Option<&'a Turn<'a>>,
    /// What the sandbox was protecting when the running command began.
    pub survey: RefCell<Option<Survey>>,
    /// The end of what the running command has printed, in case it is stopped.
    pub output: RefCell<String>,
    cancellation: CancellationToken,
}

impl<'a> Turn<'a> {
    pub fn new(state: &'a mut State, limits: Limits) -> Self {
        state.workspace.look_again();
        Self {
            cancellation: state.frontend.cancellation(),
            clock: Rc::new(Clock::new(limits.seconds(), limits.max_seconds.is_some())),
            budget: RefCell::default(),
            progress: RefCell::default(),
            output: RefCell::default(),
            approved: &[],
            handback: RefCell::default(),
            parent: None,
            survey: RefCell::default(),
            limits,
            state,
        }
    }

    /// A child's turn has its own steps. Its calls, its tokens and its time are ours too.
    pub fn child(&'a self, state: &'a mut State, limits: Limits) -> Self {
        let (clock, approved) = (self.clock.clone(), self.approved);
        Self { parent: Some(self), clock, approved, ..Self::new(state, limits) }
    }

    /// Checks every limit, and counts the step if it may start.
    pub fn start_step(&self) -> Result<(), Stop> {
        self.check_running()?;
        self.state.frontend.check_tokens()?;
        self.progress.borrow().check()?;
        if let Some(parent) = self.parent {
            parent.budget.borrow().check_calls_and_tokens(&parent.limits)?;
            parent.budget.borrow().check_reserve(&parent.limits, &parent.clock)?;
        }
        self.budget.borrow_mut().spend_step(&self.limits)
    }

    /// Adds to the history whatever the user has sent since the last step. This is the only safe
    /// moment: nothing may come between a call and its result.
    pub async fn take_in_messages(&mut self) -> Result<()> {
        for text in self.state.frontend.take_messages() {
            self.state.trace.joined(&text);
            self.state.note_hosts(&text);
            let notify = |notice: &str| self.show(Event::Notice(notice));
            let text = attach_files(&text, &self.state.workspace, notify).await;
            self.state.history.push(Message::user(text))?;
        }
        Ok(())
    }

    pub fn start_call(&self) -> Result<(), Stop> {
        self.check_running()?;
        if let Some(parent) = self.parent {
            self.budget.borrow_mut().spare_reserve(&parent.budget.borrow(), &parent.limits)?;
            parent.start_call()?;
        }
        self.budget.borrow_mut().spend_call(&self.limits)
    }

    pub fn check_running(&self) -> Result<(), Stop> {
        if self.cancellation.is_cancelled() {
            return Err(Stop::Interrupted);
        }
        if self.clock.left().is_zero() {
            return Err(Stop::Seconds);
        }
        Ok(())
    }

    /// Runs `work` unless the user interrupts or time runs out; either drops it where it stands.
    /// The clock runs only in here, so time spent waiting for the user is never counted.
    pub async fn watch<T, E: Into<Error>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, Stop> {
        tokio::select! {
            biased; // in this order
            () = self.cancellation.cancelled() => Err(Stop::Interrupted),
            () = self.clock.run() => Err(Stop::Seconds),
            done = work => done.map_err(|error| Stop::Failed(error.into())),
        }
    }

    /// Asks the user, unless they have said "always". A refusal is an error, worded for the model.
    pub async fn approve(&self, tool: &str, preview: &str, offer_always: bool) -> Result<()> {
        let is_trusted = offer_always && self.state.trusted.borrow().contains(tool);
        if is_trusted || self.approved.contains(&tool) {
            self.show(Event::Allowed(preview));
            return Ok(());
        }
        let question = format!("Allow {tool}?");
        let asking = self.state.frontend.approve(&question, preview, offer_always);
        self.act_on_answer(tool, &question, asking).await
    }

    /// Asks every time, whatever the user has said before.
    pub async fn approve_in_person(&self, tool: &str, preview: &str) -> Result<()> {
        let question = format!("Allow {tool}?");
        let asking = self.state.frontend.approve_in_person(&question, preview);
        self.act_on_answer(tool, &question, asking).await
    }

    async fn act_on_answer(
        &self,
        tool: &str,
        question: &str,
        asking: impl Future<Output = Approval>,
    ) -> Result<()> {
        let approval = self.cancellation.run_until_cancelled(asking).await;
        let approval = approval.unwrap_or(Approval::Interrupted);
        self.state.trace.choice(question, approval.word());
        match approval {
            Approval::Always => _ = self.state.trusted.borrow_mut().insert(tool.into()),
            Approval::Interrupted => self.cancellation.cancel(),
            Approval::Yes | Approval::No(_) => {}
        }
        approval.permit()
    }

    pub fn count_tokens(&self, usage: Usage) {
        self.budget.borrow_mut().usage += usage;
        *self.state.usage.borrow_mut() += usage;
        self.state.frontend.charge_tokens(usage.total());
        if let Some(parent) = self.parent {
            parent.count_tokens(usage);
        }
    }

    pub fn show(&self, event: Event) {
        self.state.frontend.show(event);
    }

    pub fn show_output(&self, output: &str) {
        self.output.replace(output.into());
        self.show(Event::Output(output));
    }

    /// Tells everyone how the turn ended, and returns the exit status.
    pub fn finish(&mut self, ending: &Result<String, Stop>) -> u8 {
        if matches!(ending, Err(Stop::Interrupted)) {
            _ = self.state.history.push(interruption()); // the next write reports a fault
        }
        match ending {
            Ok(answer) => self.state.trace.stop("answered", answer),
            Err(stop) => self.state.trace.stop(stop.name(), &stop.to_string()),
        }
        match ending {
            Ok(answer) => self.show(Event::Answered(answer)),
            Err(stop) => self.show(Event::Stopped(stop)),
        }
        self.show(Event::Spent(&self.budget.borrow(), self.clock.elapsed()));
        ending.as_ref().err().map_or(0, Stop::exit_status)
    }

    pub fn has_handed_back(&self) -> bool {
        self.handback.borrow().is_some()
    }

    /// The same as `finish`, for one turn among a plan's many: what it says is not the final answer.
    pub fn finish_part(&mut self, ending: &Result<String, Stop>) -> u8 {
        if ending.is_err() {
            return self.finish(ending);
        }
        self.state.trace.stop("handed_back", "The turn has ended.");
        self.show(Event::Spent(&self.budget.borrow(), self.clock.elapsed()));
        0
    }
}

/// Tells the model of Ctrl-C. It would otherwise find its work unfinished, and carry on.
pub fn interruption() -> Message {
    Message::user(format!("{ATTACHED}The user interrupted you here. Go on only if they ask."))
}

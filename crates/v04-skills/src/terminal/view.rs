//! The terminal as a frontend: events go to the screen, and questions to the keyboard.

use crate::frontend::{Event, Frontend};
use crate::permissions::Approval;
use crate::stop::Stop;
use repl::{Answer, User, View};
use startup::{Mode, Run, RunArgs};
use std::cell::Cell;
use std::rc::Rc;
use tasks::CancellationToken;
use term::Style;

const NO_TERMINAL: &str = "there is no terminal to ask on, and --yes was not given";
const ONLY_A_PERSON: &str = "there is no terminal to ask on, and --yes does not cover this";

pub struct Terminal {
    /// A person, or a demo or a replay that stands in for one.
    pub user: Rc<dyn User>,
    view: View,
    pub args: RunArgs,
    pub mode: Mode,
    /// Set when a call needs a yes, and there is no terminal to ask on.
    pub has_refused_a_call: Cell<bool>,
}

#[async_trait::async_trait(?Send)]
impl Frontend for Terminal {
    fn show(&self, event: Event) {
        term::spinner(None);
        match event {
            Event::Asking => {
                self.user.before_request();
                self.view.show_waiting();
            }
            Event::Notice(notice) => self.view.show_notice(notice),
            Event::Thinking(piece) => self.view.show_thinking(piece),
            Event::Content(piece) => self.view.show_content(piece),
            Event::Replied(reply) => self.view.show_reply(reply),
            Event::Calling(call) => self.view.show_call(call),
            Event::Allowed(preview) => term::diff(preview),
            Event::Output(output) => self.view.show_output(output),
            Event::Called(call, outcome, latency) => {
                self.view.show_result(outcome, latency);
                self.user.after_call(call, outcome);
            }
            Event::Compacted { before, after, summary } => {
                term::line(Style::Warn, &format!("Compacted from {before} to {after} tokens."));
                term::line(Style::Dim, summary.unwrap_or("The newest messages were shortened."));
            }
            Event::Info(text) => term::line(Style::Dim, text),
            Event::Warning(text) => term::line(Style::Warn, text),
            Event::Answered(answer) => term::answer(answer),
            Event::Stopped(stop) => self.show_stop(stop),
            Event::Spent(it, time) => {
                self.view.show_totals(it.steps, it.calls, it.usage, time);
                self.user.after_turn();
            }
        }
    }

    async fn approve(&self, question: &str, preview: &str, offer_always: bool) -> Approval {
        if self.args.yes {
            self.user.skip_question(question, preview, true, "--yes").await;
            return Approval::Yes;
        }
        self.ask(question, preview, offer_always).await
    }

    async fn approve_in_person(&self, question: &str, preview: &str) -> Approval {
        self.ask(question, preview, false).await
    }

    /// A script that gives the command has said all that it can.
    async fn confirm(&self, question: &str) -> bool {
        !self.user.input().is_chat() || self.approve(question, "", false).await == Approval::Yes
    }

    fn cancellation(&self) -> CancellationToken {
        self.user.input().ctrl_c()
    }
}

impl Terminal {
    pub fn new(run: &Run, args: &RunArgs) -> Self {
        Self {
            user: run.user.clone(),
            view: View::new(args.verbose),
            args: args.clone(),
            mode: run.mode,
            has_refused_a_call: Cell::new(false),
        }
    }

    /// With nobody to ask, the answer is no.
    async fn ask(&self, question: &str, preview: &str, offer_always: bool) -> Approval {
        let choices: &[_] = if offer_always { &["yes", "always", "no"] } else { &["yes", "no"] };
        match self.user.approve(question, preview, choices).await {
            Answer::Chosen("yes", _) => Approval::Yes,
            Answer::Chosen("always", _) => Approval::Always,
            Answer::Chosen(_, reason) => Approval::No(reason),
            Answer::Interrupted => Approval::Interrupted,
            Answer::Nobody => {
                self.has_refused_a_call.set(true);
                self.user.skip_question(question, preview, false, "no terminal").await;
                let reason = if self.args.yes { ONLY_A_PERSON } else { NO_TERMINAL };
                Approval::No(reason.into())
            }
        }
    }

    fn show_stop(&self, stop: &Stop) {
        self.view.flush();
        match stop {
            Stop::Failed(error) => term::error(error),
            _ => term::line(Style::Warn, &stop.to_string()),
        }
    }
}

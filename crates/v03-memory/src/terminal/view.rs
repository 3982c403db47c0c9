//! The terminal as a frontend: events go to the screen, and questions to the keyboard.

use crate::app::Args;
use crate::ending::Stop;
use crate::frontend::{Answer, Event, Frontend, Question};
use crate::state::State;
use repl::{Picked, User, View};
use startup::{Run, WayBack};
use std::rc::Rc;
use tasks::CancellationToken;
use term::Style;

pub struct Terminal {
    /// A person at the keyboard, or a demo or a replay that stands in for one.
    pub user: Rc<dyn User>,
    /// Draws replies, calls and results.
    view: View,
    /// How to start this run again, if its sessions outlast it. Those of a demo or a replay don't.
    way_back: Option<WayBack>,
}

#[async_trait::async_trait(?Send)]
impl Frontend for Terminal {
    /// The calls to `self.user` let a demo or a replay keep its place. A person ignores them.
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
            Event::Allowed(call, preview) => self.view.show_preview(call, preview),
            Event::Output(call_id, output) => self.view.show_output(call_id, output),
            Event::Called(call, outcome, latency) => {
                self.view.show_result(outcome, latency);
                self.user.after_call(call, outcome);
            }
            Event::Compacted {
                before,
                after,
                summary,
            } => {
                term::line(
                    Style::Warn,
                    &format!("Compacted from {before} to {after} tokens."),
                );
                term::line(
                    Style::Dim,
                    summary.unwrap_or("The newest messages were shortened."),
                );
            }
            Event::Answered(answer) => term::answer(answer),
            Event::Stopped(stop) => self.show_stop(stop),
            Event::Spent(spent, time) => {
                self.view
                    .show_totals(spent.steps, spent.calls, spent.usage, time);
                self.user.after_turn();
            }
        }
    }

    async fn ask(&self, question: &Question) -> Answer {
        let words = question.words();
        // The reason for a no goes to the model, as the result of its call.
        let wants_a_reason = question.call_id.is_some();
        match self
            .user
            .approve(&question.text, &question.preview, &words, wants_a_reason)
            .await
        {
            Picked::Chosen(word, reason) => question.answer(word, reason),
            Picked::Interrupted => Answer::Interrupted,
            Picked::Nobody => {
                self.show_unasked(question, false, "no terminal").await;
                if question.call_id.is_some() {
                    self.user.input().note_refused_call();
                }
                Answer::Nobody
            }
        }
    }

    async fn show_assumed(&self, question: &Question) {
        self.show_unasked(question, true, "--yes").await;
    }

    fn cancellation(&self) -> CancellationToken {
        self.user.input().ctrl_c()
    }
}

impl Terminal {
    pub fn new(run: &Run, args: &Args) -> Self {
        Self {
            user: run.user.clone(),
            view: View::new(args.run.verbose),
            way_back: run.way_back.clone(),
        }
    }

    /// Shows the command that resumes this session.
    pub fn show_way_back(&self, state: &State) {
        let Some(way_back) = &self.way_back else {
            return;
        };
        if !state.history.is_stored() {
            return;
        }
        let flags = vec!["--resume", &state.history.id];
        let command = way_back.command(&state.client, &state.workspace, &flags);
        term::unbroken_line(Style::Dim, &format!("To come back: {command}"));
    }

    /// Shows a question that nobody was asked, with its answer and what gave that.
    async fn show_unasked(&self, question: &Question, is_yes: bool, by: &str) {
        self.user
            .skip_question(&question.text, &question.preview, is_yes, by)
            .await;
    }

    fn show_stop(&self, stop: &Stop) {
        self.view.flush();
        match stop {
            Stop::Failed(error) => term::error(error),
            _ => term::line(Style::Warn, &stop.to_string()),
        }
    }
}

//! The console as a frontend: events go to the screen, and questions to the keyboard.

use super::plan;
use crate::frontend::{Event, Frontend, Recovery, Review};
use crate::store::jobs::Creator;
use common::run::{Approval, CancellationToken, Console};
use common::term::{self, Style};

#[async_trait::async_trait(?Send)]
impl Frontend for Console {
    fn show(&self, event: Event) {
        term::spinner(None);
        match event {
            Event::Asking => self.show_waiting(),
            Event::Notice(notice) => self.show_notice(notice),
            Event::Thinking(piece) => self.show_thinking(piece),
            Event::Content(piece) => self.show_content(piece),
            Event::Replied(reply) => self.show_reply(reply),
            Event::Calling(call) => self.show_call(call),
            Event::Allowed(preview) => term::diff(preview),
            Event::Output(output) => self.show_output(output),
            Event::Called(call, outcome, latency) => self.show_result(call, outcome, latency),
            Event::Compacted { before, after, summary } => {
                term::line(Style::Warn, &format!("Compacted from {before} to {after} tokens."));
                term::line(Style::Dim, summary.unwrap_or("The newest messages were shortened."));
            }
            Event::Info(text) => term::line(Style::Dim, text),
            Event::Warning(text) => term::line(Style::Warn, text),
            Event::Proposed(proposed) => plan::show_proposal(proposed),
            Event::StepStarted(current) => plan::show_step(current),
            Event::StepEnded(current, verdict) => plan::show_verdict(current, verdict),
            Event::Paused => plan::show_pause(),
            Event::Reflecting => term::line(Style::Bold, "\nReflection"),
            Event::Summary(text) => term::line(Style::Plain, &format!("\n{}", text.trim_end())),
            Event::Answered(answer) => term::answer(answer),
            Event::Stopped(stop) => self.show_stop(stop),
            Event::Spent(it, time) => self.show_totals(it.steps, it.calls, it.usage, time),
        }
    }

    async fn approve(&self, question: &str, preview: &str, offer_always: bool) -> Approval {
        self.ask_approval(question, preview, offer_always).await
    }

    async fn approve_in_person(&self, question: &str, preview: &str) -> Approval {
        self.ask_in_person(question, preview).await
    }

    /// A script that gives the command has said all that it can.
    async fn confirm(&self, question: &str) -> bool {
        !self.is_chat() || self.ask_approval(question, "", false).await == Approval::Yes
    }

    async fn review(&self, question: &str) -> Review {
        plan::review(self, question).await
    }

    async fn recover(&self, question: &str) -> Recovery {
        plan::recover(self, question).await
    }

    fn has_message_waiting(&self) -> bool {
        self.has_task() || self.has_line_waiting()
    }

    fn take_messages(&self) -> Vec<String> {
        Console::take_messages(self)
    }

    fn creator(&self) -> Option<Creator> {
        None
    }

    fn cancellation(&self) -> CancellationToken {
        self.ctrl_c()
    }
}

//! Makes a queue the frontend of its conversation. Every message notifies the user, so only a few
//! events are sent as messages. Others are shown as *activity*, such as "typing", if the platform
//! has a way to show it.

use super::queue::Queue;
use super::shared::log;
use crate::ending::Stop;
use crate::frontend::{Answer, Choice, Event, Frontend, Question};
use crate::plan::review::TERMS;
use crate::step::Status;
use crate::store::inbox::InboxItem;
use crate::store::jobs::Creator;
use crate::store::plan::Plan;
use channels::{Activity, PlanStep, Style};
use common::{Message, Outcome, Reply, ToolCall};
use tasks::CancellationToken;
use text::clip;

#[async_trait::async_trait(?Send)]
impl Frontend for Queue {
    fn show(&self, event: Event) {
        // A reply that was still arriving when the turn stopped will never be finished.
        if matches!(event, Event::Stopped(_)) {
            self.show_work(Activity::CutOff);
        }
        match event {
            Event::Asking => self.show_work(Activity::Working),
            Event::Notice(text) => self.show_work(Activity::Note(text)),
            Event::Content(piece) => self.show_work(Activity::Piece(piece)),
            Event::Replied(reply) => self.show_reply(reply),
            Event::Calling(call) => {
                self.flush();
                self.show_work(Activity::Step {
                    id: &call.id,
                    text: &describe(call),
                });
            }
            Event::Allowed(_, preview) => self.show_work(Activity::Preview(preview)),
            Event::Called(call, outcome, _) => self.show_outcome(call, outcome),
            Event::Compacted { before, after, .. } => {
                self.say(&format!("Compacted from {before} to {after} tokens."));
            }
            Event::Info(text) | Event::Warning(text) => self.say(text),
            Event::Proposed(plan) => self.say(&format!("{}\n{TERMS}", plan.describe())),
            Event::StepStarted(plan) => self.show_plan(plan, "running"),
            Event::StepEnded(plan, verdict) => {
                self.show_plan(plan, name_of(verdict.status));
                self.say(&format!(
                    "{}, {}: {}",
                    plan.heading(),
                    verdict.status,
                    verdict.note
                ));
            }
            Event::Paused => self.hold(
                Style::Plain,
                "The plan is paused; /plan go takes it up again.",
            ),
            Event::Answered(answer) => self.hold(Style::Markdown, answer),
            Event::Stopped(Stop::Interrupted) if self.shared.ending.is_cancelled() => {
                self.hold(
                    Style::Plain,
                    "I am being shut down, so this is interrupted. It won't run again.",
                );
            }
            Event::Stopped(stop) => {
                log(&format!("{}: {stop}", self.name));
                let style = if matches!(stop, Stop::Interrupted) {
                    Style::Plain
                } else {
                    Style::Error
                };
                self.hold(style, &stop.to_string());
            }
            _ => {}
        }
    }

    /// Asks in the chat. A question that gets no answer counts as a no.
    async fn ask(&self, question: &Question) -> Answer {
        if question.choices.contains(&Choice::Accept) {
            return self.ask_about_plan(question).await;
        }
        match self
            .ask_in_chat(&question.text, &question.preview, question.words(), false)
            .await
        {
            Ok(answer) => question.answer(answer.choice, answer.reason),
            Err(reason) => Answer::Chosen(Choice::No, reason),
        }
    }

    async fn show_assumed(&self, question: &Question) {
        if question.call_id.is_some() {
            self.show_work(Activity::Preview(&question.preview));
        }
    }

    fn has_message_waiting(&self) -> bool {
        self.waiting() > 0
    }

    /// Takes the waiting items that may join the running turn, and stops at the first that may not.
    ///
    /// A command waits for the turn's end, and so does a message whose files must be fetched. So does
    /// one from another person, because it could otherwise use approvals that were not given to them.
    fn take_messages(&self) -> Vec<Message> {
        let may_join = |it: &InboxItem| {
            !it.is_command() && it.message.files.is_empty() && it.message.sender == self.sender()
        };
        let mut messages = Vec::new();
        while let Ok(Some(item)) = self.start_next(may_join) {
            self.owes_reply.set(true);
            // If taking the reports fails, they stay stored for a later message.
            messages.extend(self.take_reports().unwrap_or_default());
            messages.push(item.to_message());
        }
        messages
    }

    fn creator(&self) -> Option<Creator> {
        Some(Creator {
            chat: self.chat.clone(),
            id: self.sender(),
        })
    }

    fn cancellation(&self) -> CancellationToken {
        self.cancellation.borrow().clone()
    }
}

impl Queue {
    /// Asks whether to accept a plan. In a chat, a plan is answered with yes or no, like a call. A
    /// no with a reason asks for changes, and so does any other message. A plain no cancels the plan.
    async fn ask_about_plan(&self, question: &Question) -> Answer {
        let text = format!(
            "{} To have it changed, say what should change.",
            question.text
        );
        let answer = match self.ask_in_chat(&text, "", vec!["yes", "no"], true).await {
            Ok(answer) => answer,
            Err(reason) => return Answer::Chosen(Choice::No, reason),
        };
        let choice = match answer.choice {
            "yes" => Choice::Accept,
            _ if answer.reason.is_empty() => Choice::Cancel,
            _ => Choice::Modify,
        };
        Answer::Chosen(choice, answer.reason)
    }

    /// Shows what the model says between its calls, normally only as activity. If an item has just
    /// joined the turn, the text may be the reply to that item, so it is sent as a message.
    fn show_reply(&self, reply: &Reply) {
        if let Some(warning) = &reply.warning {
            self.say(warning);
        }
        let text = reply.message.main_text();
        if self.owes_reply.get() && reply.is_usable() && !text.trim().is_empty() {
            self.owes_reply.set(false);
            self.hold(Style::Markdown, text);
        } else if !reply.is_answer() {
            self.show_work(Activity::Aside(text));
        }
    }

    /// Shows the plan as a checklist. `current` is the status of the step that is being worked on.
    fn show_plan(&self, plan: &Plan, current: &'static str) {
        let mut steps = Vec::new();
        for (at, step) in plan.steps.iter().enumerate() {
            let status = if at == plan.next {
                current
            } else {
                name_of(step.status)
            };
            steps.push(PlanStep {
                title: step.title.clone(),
                status,
            });
        }
        self.show_work(Activity::Plan(&steps));
    }

    /// Shows how a call has ended, with its result cut to a limited size.
    fn show_outcome(&self, call: &ToolCall, outcome: &Outcome) {
        let detail = outcome.text();
        self.show_work(Activity::StepEnded {
            id: &call.id,
            is_ok: outcome.is_done(),
            detail: &clip(&detail, 4096),
        });
    }
}

fn name_of(status: Status) -> &'static str {
    match status {
        Status::Pending => "pending",
        Status::Done | Status::Unchecked => "done",
        Status::Failed => "failed",
        Status::Skipped => "skipped",
    }
}

/// Describes a call by its tool's name and a summary of its arguments.
fn describe(call: &ToolCall) -> String {
    format!("{} {}", call.name, call.summary())
}

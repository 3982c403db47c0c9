//! A queue as a frontend. A message notifies the user, so few events become one. The rest are
//! shown as passing activity, where the platform has a way to show it.

use super::queue::Queue;
use super::shared::log;
use crate::ending::Stop;
use crate::frontend::{Answer, Choice, Event, Frontend, Question};
use crate::plan::review::TERMS;
use crate::store::inbox::InboxItem;
use crate::store::jobs::Creator;
use channels::Activity;
use common::{Message, Outcome, Reply, ToolCall};
use tasks::CancellationToken;
use text::clip;

#[async_trait::async_trait(?Send)]
impl Frontend for Queue {
    fn show(&self, event: Event) {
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
            Event::StepEnded(plan, verdict) => {
                self.say(&format!(
                    "{}, {}: {}",
                    plan.heading(),
                    verdict.status,
                    verdict.note
                ));
            }
            Event::SubagentDoing(name, doing) => self.show_work(Activity::Subagent(name, doing)),
            Event::SubagentEnded(name, _) => self.show_work(Activity::SubagentEnded(name)),
            Event::Paused => self.hold("The plan is paused; /plan go takes it up again."),
            Event::Answered(answer) => self.hold(answer),
            Event::Stopped(Stop::Interrupted) if self.shared.ending.is_cancelled() => {
                self.hold("I am being shut down, so this is interrupted. It won't run again.");
            }
            Event::Stopped(stop) => {
                log(&format!("{}: {stop}", self.name));
                self.hold(&stop.to_string());
            }
            _ => {}
        }
    }

    async fn ask(&self, question: &Question) -> Answer {
        if question.choices.contains(&Choice::Accept) {
            return self.ask_about_plan(question).await;
        }
        match self
            .ask_in_chat(&question.text, &question.preview, question.words())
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

    /// A command waits for the turn's end. So does a message from someone else, which would
    /// otherwise get the benefit of approvals that were not given to it.
    fn take_messages(&self) -> Vec<Message> {
        let may_join = |it: &InboxItem| !it.is_command() && it.message.sender == self.sender();
        let mut messages = Vec::new();
        while let Ok(Some(item)) = self.start_next(may_join) {
            self.owes_reply.set(true);
            messages.extend(self.take_reports().unwrap_or_default()); // if it fails, they stay stored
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
    /// In a chat, a plan is answered with yes or no, like a call. A no with a reason asks for changes.
    async fn ask_about_plan(&self, question: &Question) -> Answer {
        let text = format!(
            "{} To have it changed, say no with a reason.",
            question.text
        );
        let answer = match self.ask_in_chat(&text, "", vec!["yes", "no"]).await {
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

    /// What the model says on its way is not worth a message, unless it may be meant for one that
    /// has just joined the turn.
    fn show_reply(&self, reply: &Reply) {
        let text = reply.message.main_text();
        if self.owes_reply.get() && reply.is_usable() && !text.trim().is_empty() {
            self.owes_reply.set(false);
            self.hold(text);
        } else if !reply.is_answer() {
            self.show_work(Activity::Aside(text));
        }
    }

    fn show_outcome(&self, call: &ToolCall, outcome: &Outcome) {
        let detail = outcome.text();
        self.show_work(Activity::StepEnded {
            id: &call.id,
            is_ok: outcome.is_done(),
            detail: &clip(&detail, 4096),
        });
    }
}

fn describe(call: &ToolCall) -> String {
    format!("{} {}", call.name, call.summary())
}

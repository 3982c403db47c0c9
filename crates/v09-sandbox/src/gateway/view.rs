//! A lane as a frontend. Every message makes a phone buzz, so most events are shown and not said.

use super::lane::Lane;
use super::question::MINUTES;
use super::shared::log;
use crate::frontend::{Event, Frontend, Recovery, Review};
use crate::permissions::Approval;
use crate::plan::review::TERMS;
use crate::stop::Stop;
use crate::store::inbox::Letter;
use crate::store::jobs::Creator;
use anyhow::Result;
use channels::Activity;
use common::{Outcome, Reply, ToolCall};
use tasks::CancellationToken;
use text::clip;
use workspace_files::Change;

#[async_trait::async_trait(?Send)]
impl Frontend for Lane {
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
                self.show_work(Activity::Step { id: &call.id, text: &describe(call) });
            }
            Event::Allowed(preview) => self.show_work(Activity::Preview(preview)),
            Event::Called(call, outcome, _) => self.show_outcome(call, outcome),
            Event::Compacted { before, after, .. } => {
                self.say(&format!("Compacted from {before} to {after} tokens."));
            }
            Event::Info(text) | Event::Warning(text) | Event::Caution(text) => self.say(text),
            Event::Proposed(plan) => self.say(&format!("{}\n{TERMS}", plan.describe())),
            Event::StepEnded(plan, verdict) => {
                self.say(&format!("{}, {}: {}", plan.heading(), verdict.status, verdict.note));
            }
            Event::ChildDoing(name, doing) => self.show_work(Activity::Strand(name, doing)),
            Event::ChildEnded(name, _) => self.show_work(Activity::StrandEnded(name)),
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

    async fn approve(&self, question: &str, preview: &str, offer_always: bool) -> Approval {
        if self.assumes_yes() {
            self.show_work(Activity::Preview(preview));
            return Approval::Yes;
        }
        self.ask_approval(question, preview, offer_always).await
    }

    async fn approve_in_person(&self, question: &str, preview: &str) -> Approval {
        self.ask_approval(question, preview, false).await
    }

    fn assumes_yes(&self) -> bool {
        self.shared.yes && self.is_owners()
    }

    async fn confirm(&self, question: &str) -> bool {
        self.approve(question, "", false).await == Approval::Yes
    }

    async fn review(&self, question: &str) -> Review {
        if self.assumes_yes() {
            return Review::Accept;
        }
        let question = format!("{question} To have it changed, say no with a reason.");
        match self.ask(&question, "", &["yes", "no"]).await {
            Some(answer) if answer.choice == "yes" => Review::Accept,
            Some(answer) if answer.reason.is_empty() => Review::Cancel,
            Some(answer) => Review::Modify(answer.reason),
            None => Review::Later,
        }
    }

    async fn recover(&self, question: &str) -> Recovery {
        let answer = self.ask(question, "", &["retry", "skip", "replan", "stop"]).await;
        match answer.map(|answer| answer.choice) {
            Some("retry") => Recovery::Retry,
            Some("skip") => Recovery::Skip,
            Some("replan") => Recovery::Replan,
            _ => Recovery::Stop,
        }
    }

    fn has_message_waiting(&self) -> bool {
        self.waiting() > 0
    }

    /// A command waits for the turn's end. So does a message from someone else, which would
    /// otherwise get the benefit of approvals that were not given to it.
    fn take_messages(&self) -> Vec<String> {
        let may_join = |it: &Letter| !it.is_command() && it.message.sender == self.sender();
        let mut texts = Vec::new();
        while let Ok(Some(letter)) = self.start_next(may_join) {
            self.owes_reply.set(true);
            texts.extend(self.take_reports().unwrap_or_default()); // if it fails, they stay stored
            texts.push(letter.text());
        }
        texts
    }

    fn creator(&self) -> Option<Creator> {
        Some(Creator { chat: self.chat.clone(), id: self.sender() })
    }

    fn check_tokens(&self) -> Result<()> {
        self.account().map_or(Ok(()), |account| self.shared.check_daily_tokens(&account))
    }

    fn charge_tokens(&self, tokens: usize) {
        if let Some(account) = self.account() {
            let mut unsaved = self.shared.unsaved_tokens.borrow_mut();
            let sum = unsaved.entry(account).or_default();
            *sum = sum.saturating_add(tokens);
        }
    }

    async fn check_disk(&self, change: &Change) -> Result<()> {
        match self.account() {
            Some(account) if !self.is_owners() => self.shared.check_files(&account, change).await,
            _ => Ok(()),
        }
    }

    fn cancellation(&self) -> CancellationToken {
        self.cancellation.borrow().clone()
    }
}

impl Lane {
    async fn ask_approval(&self, question: &str, preview: &str, offer_always: bool) -> Approval {
        let choices: &[_] = if offer_always { &["yes", "always", "no"] } else { &["yes", "no"] };
        match self.ask(question, preview, choices).await {
            Some(answer) if answer.choice == "yes" => Approval::Yes,
            Some(answer) if answer.choice == "always" => Approval::Always,
            Some(answer) => Approval::No(answer.reason),
            None => Approval::No(format!("nobody answered in {MINUTES} minutes")),
        }
    }

    /// What the model says on its way is not worth a message, unless it may be meant for one that
    /// has just joined the turn.
    fn show_reply(&self, reply: &Reply) {
        let text = &reply.message.content;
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

//! A subagent has no user of its own. Its events and questions are passed to its parent's frontend,
//! and most of them get the subagent's name added.

use crate::frontend::{Answer, Event, Frontend, Question};
use std::rc::Rc;
use tasks::CancellationToken;
use tokio::sync::Mutex;

/// The frontend of one subagent.
pub struct Relay {
    /// The agent's name and the subagent's number, such as `explorer 2`.
    pub name: String,
    pub parent: Rc<dyn Frontend>,
    /// All the subagents of one conversation share this lock.
    pub question_lock: Rc<Mutex<()>>,
}

/// A relay keeps the default `take_messages`, which returns nothing. So a message that the user
/// sends meanwhile waits for the parent's next step.
#[async_trait::async_trait(?Send)]
impl Frontend for Relay {
    fn show(&self, event: Event) {
        let name = self.name.as_str();
        let doing = |text: &str| self.parent.show(Event::SubagentDoing(name, text));
        match event {
            Event::Asking => doing("waiting for the model"),
            Event::Notice(text) => doing(text),
            Event::Calling(call) => doing(&format!("{} {}", call.name, call.summary())),
            Event::Called(call, outcome, _) => {
                self.parent.show(Event::SubagentCalled(name, call, outcome))
            }
            Event::Spent(budget, _) => self.parent.show(Event::SubagentEnded(name, budget)),
            // The subagent's text is not shown to the user. Its parent gets the answer in a report.
            Event::Thinking(_) | Event::Content(_) | Event::Replied(_) | Event::Output(..) => {}
            Event::Answered(_) | Event::Stopped(_) | Event::Compacted { .. } => {}
            // The parent has the same settings, so the user has seen these notices already.
            Event::Info(_) | Event::Warning(_) => {}
            // Any other event is passed on unchanged, so the user sees the changes that it makes.
            other => self.parent.show(other),
        }
    }

    /// Several subagents may be at work, but the user gets their questions one at a time.
    async fn ask(&self, question: &Question) -> Answer {
        let _asking = self.question_lock.lock().await;
        self.parent.ask(&self.signed(question)).await
    }

    async fn show_assumed(&self, question: &Question) {
        let _asking = self.question_lock.lock().await;
        self.parent.show_assumed(&self.signed(question)).await;
    }

    fn cancellation(&self) -> CancellationToken {
        self.parent.cancellation()
    }
}

impl Relay {
    /// A copy of `question` with the subagent's name in front, so that the user knows who is
    /// asking.
    fn signed(&self, question: &Question) -> Question {
        Question {
            text: format!("{}: {}", self.name, question.text),
            ..question.clone()
        }
    }
}

//! A subagent's frontend is its parent's, with the subagent's name on all that passes through.

use crate::frontend::{Answer, Event, Frontend, Question};
use std::rc::Rc;
use tasks::CancellationToken;
use tokio::sync::Mutex;

pub struct Relay {
    /// The agent's name, and the subagent's number.
    pub name: String,
    pub parent: Rc<dyn Frontend>,
    pub question_lock: Rc<Mutex<()>>,
}

/// It has no inbox. What the user sends meanwhile waits for the parent's next step.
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
            // Its words are for its parent, which gets them in its report.
            Event::Thinking(_) | Event::Content(_) | Event::Replied(_) | Event::Output(..) => {}
            Event::Answered(_) | Event::Stopped(_) | Event::Compacted { .. } => {}
            // The user has had these from the parent, which has the same settings.
            Event::Info(_) | Event::Warning(_) => {}
            // A change is shown, whoever makes it.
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
    fn signed(&self, question: &Question) -> Question {
        Question {
            text: format!("{}: {}", self.name, question.text),
            ..question.clone()
        }
    }
}

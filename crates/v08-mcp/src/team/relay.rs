//! A child's frontend is its parent's, with the child's name on all that passes through.

use crate::frontend::{Event, Frontend, Recovery, Review};
use crate::permissions::Approval;
use crate::store::jobs::Creator;
use anyhow::Result;
use std::rc::Rc;
use tasks::CancellationToken;
use workspace_files::Change;

pub struct Relay {
    /// The agent's name, and the child's number.
    pub name: String,
    pub parent: Rc<dyn Frontend>,
}

#[async_trait::async_trait(?Send)]
impl Frontend for Relay {
    fn show(&self, event: Event) {
        let (name, parent) = (self.name.as_str(), &self.parent);
        let doing = |text: &str| parent.show(Event::ChildDoing(name, text));
        match event {
            Event::Asking => doing("waiting for the model"),
            Event::Notice(text) => doing(text),
            Event::Calling(call) => doing(&format!("{} {}", call.name, call.summary())),
            Event::Called(call, outcome, _) => parent.show(Event::ChildCalled(name, call, outcome)),
            Event::Allowed(_) => parent.show(event), // a change is shown, whoever makes it
            Event::Spent(budget, _) => parent.show(Event::ChildEnded(name, budget)),
            _ => {} // its words are for its parent
        }
    }

    /// Only a child that holds the pen has anything to ask, so questions come one at a time.
    async fn approve(&self, question: &str, preview: &str, offer_always: bool) -> Approval {
        self.parent.approve(&format!("{}: {question}", self.name), preview, offer_always).await
    }

    async fn approve_in_person(&self, question: &str, preview: &str) -> Approval {
        self.parent.approve_in_person(&format!("{}: {question}", self.name), preview).await
    }

    fn cancellation(&self) -> CancellationToken {
        self.parent.cancellation()
    }

    fn check_tokens(&self) -> Result<()> {
        self.parent.check_tokens()
    }

    async fn check_disk(&self, change: &Change) -> Result<()> {
        self.parent.check_disk(change).await
    }

    /// What the user sends meanwhile waits for the parent's next step.
    fn take_messages(&self) -> Vec<String> {
        Vec::new()
    }

    // The rest are for commands, plans and jobs, and a child has none.

    fn has_message_waiting(&self) -> bool {
        false
    }

    async fn confirm(&self, _: &str) -> bool {
        false
    }

    async fn review(&self, _: &str) -> Review {
        Review::Unattended
    }

    async fn recover(&self, _: &str) -> Recovery {
        Recovery::Stop
    }

    fn creator(&self) -> Option<Creator> {
        None
    }
}

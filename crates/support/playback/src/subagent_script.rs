//! The replies of one subagent of a demo or a recording. Subagents that ran side by side shared files
//! and limits, so it matters who went first: each waits here for its turn.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};
use tokio::time::sleep;
use trace::Record;

const POLL: Duration = Duration::from_millis(1);
/// How long one that has not begun is waited for. Its session may still be on its way to the disk.
const PATIENCE: Duration = Duration::from_secs(2);

/// A subagent's records, each with its place among those of all the subagents.
#[derive(Default)]
pub struct SubagentCues(VecDeque<(usize, Record)>);

impl SubagentCues {
    pub fn add(&mut self, place: usize, record: Record) {
        self.0.push_back((place, record));
    }
}

/// The subagents of one script. Each is forgotten when it ends.
#[derive(Clone, Default)]
pub struct Siblings(Rc<RefCell<Vec<Weak<SubagentScript>>>>);

impl Siblings {
    pub fn add(&self, name: &str, cues: SubagentCues) -> Rc<SubagentScript> {
        let subagent = Rc::new(SubagentScript {
            name: name.into(),
            cues: cues.0.into(),
            is_awaited: true.into(),
            has_begun: false.into(),
            siblings: self.clone(),
        });
        self.0.borrow_mut().retain(|it| it.strong_count() > 0);
        self.0.borrow_mut().push(Rc::downgrade(&subagent));
        subagent
    }

    /// Others went on while the user thought, and a replay's answer may come at once. So the subagent
    /// that has asked, of which there can be only one, waits for the moment of the recorded answer.
    pub async fn wait_for_the_answer(&self) {
        let is_asking = |subagent: &Rc<SubagentScript>| subagent.next_is(is_a_choice);
        let asker = self.all().into_iter().find(is_asking);
        if let Some(asker) = asker {
            asker.wait_until_due().await;
            asker.take_if(is_a_choice);
        }
    }

    /// The record of the call that the subagent called `name` has just made.
    pub fn next_result_of(&self, name: &str) -> Option<Record> {
        self.all()
            .iter()
            .find(|subagent| subagent.name == name)?
            .next_result()
    }

    pub fn abandon(&self) {
        self.all()
            .iter()
            .for_each(|subagent| subagent.cues.borrow_mut().clear());
    }

    fn all(&self) -> Vec<Rc<SubagentScript>> {
        self.0.borrow().iter().filter_map(Weak::upgrade).collect()
    }
}

pub struct SubagentScript {
    name: String,
    cues: RefCell<VecDeque<(usize, Record)>>,
    has_begun: Cell<bool>,
    /// False once the others have given up waiting for it to begin. With fewer places than the
    /// recording had, they would wait for ever.
    is_awaited: Cell<bool>,
    siblings: Siblings,
}

impl SubagentScript {
    /// The next reply or error, once the others have done all that came before it.
    pub async fn next_reply(&self, pause: Duration) -> Option<Record> {
        self.has_begun.set(true);
        let is_reply = |it: &Record| matches!(it, Record::Reply { .. } | Record::Error { .. });
        while self.take_if(|it| !is_reply(it)).is_some() {}
        sleep(pause).await;
        self.wait_until_due().await;
        self.take_if(is_reply)
    }

    fn next_result(&self) -> Option<Record> {
        self.take_if(is_a_choice); // this time, nobody was asked
        self.take_if(|it| matches!(it, Record::Tool { .. }))
    }

    /// After a recorded error: whether the same messages were sent again at once.
    pub fn repeats_request(&self) -> bool {
        self.next_is(|it| matches!(it, Record::Request { new, .. } if new.is_empty()))
    }

    async fn wait_until_due(&self) {
        let started = Instant::now();
        loop {
            sleep(POLL).await;
            if self.is_due() {
                return;
            }
            if started.elapsed() > PATIENCE {
                for sibling in self.siblings.all() {
                    sibling.is_awaited.set(false);
                }
            }
        }
    }

    fn next_is(&self, wanted: impl Fn(&Record) -> bool) -> bool {
        self.cues
            .borrow()
            .front()
            .is_some_and(|(_, record)| wanted(record))
    }

    fn take_if(&self, wanted: impl Fn(&Record) -> bool) -> Option<Record> {
        self.cues
            .borrow_mut()
            .pop_front_if(|(_, record)| wanted(record))
            .map(|(_, record)| record)
    }

    fn next_place(&self) -> Option<usize> {
        self.cues
            .borrow()
            .front()
            .filter(|_| self.has_begun.get() || self.is_awaited.get())
            .map(|(place, _)| *place)
    }

    fn is_due(&self) -> bool {
        let earliest = self
            .siblings
            .all()
            .iter()
            .filter_map(|it| it.next_place())
            .min();
        self.next_place() <= earliest
    }
}

fn is_a_choice(record: &Record) -> bool {
    matches!(record, Record::Choice { .. })
}

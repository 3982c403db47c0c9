//! Decides whose turn runs next. A turn needs one of `max_turns` slots. A *semaphore* counts them:
//! a task that asks for a permit when none is free waits, in order of arrival, until one is
//! dropped.
//!
//! With only that semaphore, whoever sent the most messages would get the most turns. So a guest or
//! a job first needs permits from three more semaphores. The owner needs none of those three.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use workspace_files::resources::raise_open_file_limit;

/// The most conversations that may stay open between their turns.
const MAX_IDLE: usize = 100;
/// How many open files we allow for each turn: the session's lock, the connections to the model and
/// the platform, and a few for the tools.
const FILES_PER_TURN: usize = 8;
/// How many open files are kept free for the database, outgoing messages, the browser page and the
/// owner's turns.
const RESERVED_FILES: usize = 64;

/// Permits from one or more semaphores. Dropping them lets the next waiting task go on.
pub type Permits = Vec<OwnedSemaphorePermit>;

/// The semaphores that limit how many turns run, and how many conversations stay open.
pub struct Slots {
    /// This has one permit for each slot. An `Arc` is an `Rc` that threads could share. Tokio
    /// requires it here.
    all: Arc<Semaphore>,
    /// Guests and jobs take one of these permits before they wait for a slot. There are only as
    /// many permits as slots, so few guests and jobs can be ahead of the owner.
    others: Arc<Semaphore>,
    /// Limits how many turns of guests and jobs have begun, so that we don't run out of open files.
    /// A turn that waits for an answer has no slot, but it still counts here.
    begun: Arc<Semaphore>,
    /// One semaphore for each *share*, by name. A share limits the turns of one guest, or of the
    /// owner's jobs together.
    shares: RefCell<HashMap<String, Arc<Semaphore>>>,
    /// How many permits each share has. It is half of the slots, rounded up.
    share_size: usize,
    /// Limits how many conversations stay open between their turns, because each holds memory and
    /// an open file.
    pub idle: Semaphore,
}

impl Slots {
    pub fn new(max_turns: usize) -> Self {
        // The system limits how many files a process may have open. That decides how many turns may
        // have begun at the same time.
        let files = raise_open_file_limit().saturating_sub(RESERVED_FILES);
        let max_begun = (files / FILES_PER_TURN).max(1);
        Self {
            all: Arc::new(Semaphore::new(max_turns)),
            others: Arc::new(Semaphore::new(max_turns)),
            begun: Arc::new(Semaphore::new(max_begun)),
            shares: RefCell::default(),
            share_size: max_turns.div_ceil(2),
            idle: Semaphore::new(max_begun.min(MAX_IDLE)),
        }
    }

    /// Waits for the permits that a guest or a job holds from the start of a turn to its end.
    /// `name` says which share to use.
    pub async fn take_share(&self, name: String) -> Permits {
        let new_share = || Arc::new(Semaphore::new(self.share_size));
        let share = self
            .shares
            .borrow_mut()
            .entry(name)
            .or_insert_with(new_share)
            .clone();
        take_each(&[&share, &self.begun]).await
    }

    /// Waits for a slot. A turn holds its slot except while it waits for the answer to a question.
    pub async fn take_slot(&self, is_for_owner: bool) -> Permits {
        if is_for_owner {
            return take_each(&[&self.all]).await;
        }
        take_each(&[&self.others, &self.all]).await
    }
}

/// Waits for one permit from each semaphore, in the order given.
async fn take_each(semaphores: &[&Arc<Semaphore>]) -> Permits {
    let mut permits = Vec::new();
    for semaphore in semaphores {
        // `extend` adds the permit if the result is `Ok`. It always is, as we close no semaphore.
        permits.extend(Arc::clone(semaphore).acquire_owned().await);
    }
    permits
}

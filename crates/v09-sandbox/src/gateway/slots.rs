//! Whose turn runs next. A turn needs one of `max_turns` slots. A *semaphore* counts them: whoever
//! asks for a permit when none is free waits, in order of arrival, until one is dropped.
//!
//! With that alone, whoever sent the most would be served the most. So a guest or a job first needs
//! permits from three more semaphores, and the owner needs none of those.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use workspace_files::resources::raise_open_file_limit;

const MAX_IDLE: usize = 100;
/// A session's lock, connections to the model and the platform, and room for what tools open.
const FILES_PER_TURN: usize = 8;
/// For the database, the outbox, the page and the owner.
const RESERVED_FILES: usize = 64;

/// Dropping them lets the next in line go on.
pub type Permits = Vec<OwnedSemaphorePermit>;

pub struct Slots {
    /// One permit for each slot. An `Arc` is an `Rc` that threads could share. Tokio requires it here.
    all: Arc<Semaphore>,
    /// Guests and jobs take one of these before they queue for a slot. It has as many permits as
    /// there are slots, so few of them can be ahead of the owner.
    others: Arc<Semaphore>,
    /// Bounds the turns that have begun, including those that wait for an answer, by open files.
    begun: Arc<Semaphore>,
    /// By name. Each has `share_size` permits.
    shares: RefCell<HashMap<String, Arc<Semaphore>>>,
    share_size: usize,
    /// A conversation that stays open between its turns holds memory and a file.
    pub idle: Semaphore,
}

impl Slots {
    pub fn new(max_turns: usize) -> Self {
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

    /// What a guest or a job holds from the start of a turn to its end.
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

    /// What a turn holds except while it waits for the answer to a question.
    pub async fn take_slot(&self, is_for_owner: bool) -> Permits {
        if is_for_owner {
            return take_each(&[&self.all]).await;
        }
        take_each(&[&self.others, &self.all]).await
    }
}

async fn take_each(semaphores: &[&Arc<Semaphore>]) -> Permits {
    let mut permits = Vec::new();
    for semaphore in semaphores {
        // `extend` adds the permit if the result is `Ok`. It always is, as we close no semaphore.
        permits.extend(Arc::clone(semaphore).acquire_owned().await);
    }
    permits
}

//! What must be put right before the program ends, however it comes to end.

use std::any::Any;
use std::sync::{Mutex, PoisonError};

/// Puts one thing right. It returns a lock, so that no other thread can undo that before the end.
pub type Cleanup = fn() -> Box<dyn Any>;

static CLEANUPS: Mutex<Vec<Cleanup>> = Mutex::new(Vec::new());

/// Has `cleanup` run at [`exit`], and at a signal that ends the program.
pub fn before_exit(cleanup: Cleanup) {
    CLEANUPS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .push(cleanup);
}

/// Ends the program now, with this status.
pub fn exit(status: i32) -> ! {
    let _tidy = tidy_up();
    std::process::exit(status)
}

/// Hold the result until the end. Whoever would start something new has to wait for it.
pub(crate) fn tidy_up() -> impl Sized {
    let cleanups = CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner);
    let locks: Vec<Box<dyn Any>> = cleanups.iter().map(|cleanup| cleanup()).collect();
    (cleanups, locks)
}

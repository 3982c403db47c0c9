//! Work that may be slow, be stopped or crash.
//!
//! * `background`: running it on another thread.
//! * `clock`: timing it.
//! * `failure`: surviving it.
//! * `parallel`: many small jobs on several cores.

mod background;
mod clock;
mod failure;
mod parallel;

pub use background::{Waiter, in_background, on_own_thread, on_shared_threads, to_the_end};
pub use clock::Clock;
pub use failure::{Fault, catch_crash};
pub use parallel::in_parallel;
pub use tokio_util::sync::CancellationToken;

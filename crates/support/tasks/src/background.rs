//! Slow work, kept off the thread that conversations share.

use anyhow::Result;
use std::sync::{Arc, Weak};
use tokio::sync::Semaphore;

/// Lets slow work notice that nobody is waiting for it any more.
pub struct Waiter(Weak<()>);

impl Waiter {
    pub fn check(&self) -> Result<()> {
        anyhow::ensure!(self.0.strong_count() > 0, "cancelled");
        Ok(())
    }
}

/// Runs `work` on its own thread, so that Ctrl-C and time limits are still heard meanwhile.
pub async fn in_background<T: Send + 'static>(
    work: impl FnOnce(Waiter) -> Result<T> + Send + 'static,
) -> Result<T> {
    let waiting = Arc::new(());
    let waiter = Waiter(Arc::downgrade(&waiting));
    let (sender, receiver) = tokio::sync::oneshot::channel();
    start_thread(Box::new(move || _ = sender.send(work(waiter))))?;
    receiver
        .await
        .map_err(|_| anyhow::anyhow!("the work failed unexpectedly; try another way"))?
}

/// `work` is boxed so that this is compiled once, and not again for each caller.
fn start_thread(work: Box<dyn FnOnce() + Send>) -> std::io::Result<()> {
    // Parsers recurse, and a detached thread never delays the program's exit.
    std::thread::Builder::new()
        .stack_size(64 * 1024 * 1024)
        .spawn(work)?;
    Ok(())
}

/// As [`in_background`], for `work` that is short enough to go on when nobody is waiting.
pub async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    in_background(move |_| work()).await
}

/// The same, but only a few such threads run at once. A gateway may ask for thousands together.
pub async fn on_shared_threads<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    static THREADS: Semaphore = Semaphore::const_new(8);
    let _thread = THREADS.acquire().await?;
    on_own_thread(work).await
}

/// As [`on_own_thread`], for `work` that must not be left half done. To drop this future waits for its end.
pub async fn to_the_end<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (is_working, has_ended) = std::sync::mpsc::channel::<()>();
    let _wait = WaitOnDrop(has_ended);
    in_background(move |_| {
        let _is_working = is_working;
        work()
    })
    .await
}

/// Nothing is ever sent. The wait ends when the sender is dropped.
struct WaitOnDrop(std::sync::mpsc::Receiver<()>);

impl Drop for WaitOnDrop {
    fn drop(&mut self) {
        _ = self.0.recv();
    }
}

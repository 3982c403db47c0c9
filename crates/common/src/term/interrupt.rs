//! Ctrl-C.

use std::sync::LazyLock;
use tokio::sync::watch;

static PRESSES: LazyLock<watch::Sender<()>> = LazyLock::new(|| {
    _ = ctrlc::set_handler(|| {
        if PRESSES.send(()).is_err() {
            std::process::exit(130); // nobody is listening, so it means what it usually does
        }
    });
    watch::Sender::new(())
});

/// While one of these exists, Ctrl-C is reported to it and does not end the program.
pub struct Interrupt(watch::Receiver<()>);

impl Interrupt {
    pub fn listen() -> Self {
        Self(PRESSES.subscribe())
    }

    /// Does what a press would.
    pub(crate) fn raise() {
        _ = PRESSES.send(());
    }

    /// Finishes at the first press since [`Interrupt::listen`].
    pub async fn pressed(mut self) {
        _ = self.0.changed().await;
    }
}

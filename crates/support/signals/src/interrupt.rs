//! Ctrl-C. A process has one signal handler, so this is where it becomes a token: a value that one
//! piece of work holds, and that anything else can cancel as well.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};
use tokio_util::sync::CancellationToken;

/// While one of these exists, Ctrl-C is reported to it and does not end the program.
pub struct Interrupt(Arc<CancellationToken>);

impl Interrupt {
    pub fn listen() -> Self {
        static HANDLER: Once = Once::new();
        let token = Arc::default();
        listeners().push(Arc::downgrade(&token));
        HANDLER.call_once(|| {
            _ = ctrlc::set_handler(|| {
                if !Self::raise() {
                    crate::exit(130); // nobody is listening, so it means what it usually does
                }
            });
        });
        Self(token)
    }

    /// Cancelled at the first press since [`Interrupt::listen`].
    pub fn token(&self) -> CancellationToken {
        CancellationToken::clone(&self.0)
    }

    /// Does what a press would, and says whether anyone was listening.
    pub fn raise() -> bool {
        let tokens: Vec<_> = listeners().iter().filter_map(Weak::upgrade).collect();
        tokens.iter().for_each(|token| token.cancel());
        !tokens.is_empty()
    }

    /// Finishes at the first press since [`Interrupt::listen`].
    pub async fn pressed(self) {
        self.0.cancelled().await;
    }
}

fn listeners() -> MutexGuard<'static, Vec<Weak<CancellationToken>>> {
    static LISTENERS: Mutex<Vec<Weak<CancellationToken>>> = Mutex::new(Vec::new());
    let mut listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
    listeners.retain(|listener| listener.strong_count() > 0);
    listeners
}

//! SIGTERM and its kin: the signals that tell the program to end.

use crate::Interrupt;
use std::sync::{Mutex, PoisonError};
use tokio_util::sync::CancellationToken;

/// Set while the program wants to hear of the next signal, and end in its own time.
static WANTS_NOTICE: Mutex<Option<CancellationToken>> = Mutex::new(None);

/// Finishes at the first Ctrl-C, SIGTERM or hang-up after this call, which then does not end the
/// program. A second one does.
pub fn told_to_end() -> impl Future<Output = ()> {
    let interrupt = Interrupt::listen();
    *WANTS_NOTICE.lock().unwrap_or_else(PoisonError::into_inner) = Some(interrupt.token());
    listen();
    async move {
        interrupt.pressed().await;
        WANTS_NOTICE
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
    }
}

/// Call before starting anything that would need tidying.
#[cfg(unix)]
pub fn listen() {
    use signal_hook::consts::{SIGHUP, SIGQUIT, SIGTERM};
    static LISTENER: std::sync::Once = std::sync::Once::new();
    LISTENER.call_once(|| {
        let wanted = [SIGTERM, SIGQUIT]
            .into_iter()
            .chain((!ignores_hangup()).then_some(SIGHUP));
        let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else {
            return;
        };
        std::thread::spawn(move || {
            for signal in signals.forever() {
                let notice = WANTS_NOTICE
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .take();
                if let Some(notice) = notice.filter(|_| signal != SIGQUIT) {
                    notice.cancel();
                    continue;
                }
                let _tidy = crate::cleanup::tidy_up();
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    });
}

#[cfg(not(unix))]
pub fn listen() {}

/// As under `nohup`. Safe Rust can't ask, but a child inherits what is ignored, so one tries it.
pub fn ignores_hangup() -> bool {
    static IGNORES: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let mut shell = std::process::Command::new("/bin/sh");
        shell
            .args(["-c", "kill -HUP $$"])
            .env_clear()
            .status()
            .is_ok_and(|it| it.success())
    });
    cfg!(unix) && *IGNORES
}

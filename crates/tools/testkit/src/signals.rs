//! A child inherits the signals that its parent ignores. `nohup` ignores SIGHUP, and a script's `&`
//! ignores SIGINT and SIGQUIT, so tests that were started that way would pass that on to the agent.

/// Catches each such signal and does nothing with it. For this process that is the same as ignoring
/// it, but a child starts with the default action for a signal that was caught.
#[cfg(unix)]
pub fn stop_passing_on_ignored_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            // Safe Rust can't ask whether a signal is ignored, so a child tries it on itself.
            let trial = format!("ulimit -c 0; kill -{signal} $$");
            let status = std::process::Command::new("/bin/sh")
                .args(["-c", &trial])
                .status()
                .unwrap();
            if status.success() {
                signal_hook::flag::register(signal, Default::default()).unwrap();
            }
        }
    });
}

#[cfg(not(unix))]
pub fn stop_passing_on_ignored_signals() {}

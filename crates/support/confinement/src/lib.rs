//! Runs a command that the operating system confines. It has no sockets of the host, no sight of other
//! processes, no capabilities, and unless its [`Terms`] open one, no network. It may write in a
//! temporary folder of its own, and perhaps in the workspace. Outside the workspace it sees only what a
//! build needs, and nowhere does it see a secret place. The rest is for a [`Policy`] to say.
//!
//! * `sandbox`: what a caller can do. `policy`: what it decides.
//! * `view`, `toolchains`: what is shown outside the workspace.
//! * `walk`, `protections`: which paths are read-only or hidden at this moment.
//! * `git`: the paths that a repository's settings lead to.
//! * `oversight`, `uncovered`: a secret that is saved or printed while a command runs.
//! * `setup`, `system`: what a launch needs, and which of the launchers does it.
//! * `bubblewrap`, `seccomp`, `stand_ins`, `git_index`: the launch on Linux.
//! * `provisions`, `caches`, `network`, `commits`: what makes it fit for daily work there.
//! * `seatbelt`, `unsupported`, `no_provisions`: macOS, and the other systems.

#[cfg(target_os = "linux")]
mod bubblewrap;
#[cfg(target_os = "linux")]
mod caches;
#[cfg(target_os = "linux")]
mod commits;
mod git;
#[cfg(target_os = "linux")]
mod git_index;
mod network;
#[cfg(not(target_os = "linux"))]
mod no_provisions;
mod oversight;
mod policy;
mod protections;
#[cfg(target_os = "linux")]
mod provisions;
mod sandbox;
#[cfg(any(target_os = "macos", all(unix, test)))]
mod seatbelt;
#[cfg(target_os = "linux")]
mod seccomp;
mod setup;
#[cfg(target_os = "linux")]
mod stand_ins;
mod system;
mod toolchains;
mod uncovered;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod unsupported;
mod view;
mod walk;

pub use network::PrivateNetwork;
pub use policy::{Access, Network, Policy, Terms};
pub use protections::Protections;
pub use sandbox::Sandbox;

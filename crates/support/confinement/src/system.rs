//! Picks the code for the system that we are built for.

#[cfg(target_os = "linux")]
pub use crate::bubblewrap::{Launch, Launcher};
#[cfg(not(target_os = "linux"))]
pub use crate::no_provisions::{Provider, Provisions};
#[cfg(target_os = "linux")]
pub use crate::provisions::{Provider, Provisions};
#[cfg(target_os = "macos")]
pub use crate::seatbelt::{Launch, Launcher};
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub use crate::unsupported::{Launch, Launcher};

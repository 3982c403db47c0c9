//! The most that a server may send at once.

use network::json::ValueCounter;

/// The most that one message may be.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// Whether `message` would cost too much memory to parse.
pub fn is_too_large(message: &[u8]) -> bool {
    message.len() > MAX_MESSAGE_BYTES || ValueCounter::of(message).is_over_the_limit()
}

//! Exit statuses. Scripts rely on these, so they are the same at every stage.

pub const FAILED: u8 = 1;
pub const BAD_USAGE: u8 = 2;
pub const OVER_A_LIMIT: u8 = 3;
/// The run answered, but a call in it was refused for want of a person.
pub const NOBODY_TO_ASK: u8 = 4;
pub const INTERRUPTED: u8 = 130;

//! Lasting rules that allow a call, ask about it, or deny it. They are data in a conversation's
//! `Grants`, and `permissions::decide` remains the one place that decides.
//!
//! * `rule`: one rule, and how it is written.
//! * `subject`: what a call is about, which is what a rule's pattern is held against.
//! * `sources`: where a conversation's rules come from.
//! * `claude_code`: another agent's rules, in our words.

mod claude_code;
pub mod rule;
pub mod sources;
pub mod subject;

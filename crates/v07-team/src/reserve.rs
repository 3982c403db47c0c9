//! What a subagent may spend of its parent's turn.
//!
//! The last fifth of each limit is a reserve for the parent. Without it, the subagents could use
//! everything, and the parent would get their reports and be unable to answer.

use crate::ending::Stop;
use crate::limits::{Budget, Limits};
use std::cell::RefCell;
use std::rc::Rc;
use tasks::Clock;

/// A handle on the turn that has delegated some work.
#[derive(Clone)]
pub struct ParentTurn {
    pub budget: Rc<RefCell<Budget>>,
    pub limits: Limits,
    pub clock: Rc<Clock>,
}

impl ParentTurn {
    /// Whether a subagent may take another step.
    pub fn check_step(&self, subagents_budget: &Budget) -> Result<(), Stop> {
        let budget = self.budget.borrow();
        if budget.has_refused_a_call || subagents_budget.has_refused_a_call {
            return Err(Stop::ToolCalls);
        }
        let tokens = budget.usage.total();
        if self
            .limits
            .token_budget
            .is_some_and(|max| tokens >= less_reserve(max))
        {
            return Err(Stop::Tokens);
        }
        // One fifth is left when that is a quarter of what has been used.
        if self.clock.left() < self.clock.elapsed() / 4 {
            return Err(Stop::Seconds);
        }
        Ok(())
    }

    /// Counts a subagent's call against the parent. To reach the reserve ends only the subagent's
    /// turn, so the refusal is noted in `subagents_budget`.
    pub fn spend_call(&self, subagents_budget: &mut Budget) -> Result<(), Stop> {
        let mut budget = self.budget.borrow_mut();
        if budget.calls >= less_reserve(self.limits.calls()) {
            subagents_budget.has_refused_a_call = true;
            return Err(Stop::ToolCalls);
        }
        budget.spend_call(&self.limits)
    }

    /// Adds a subagent's tokens and changes to the parent's.
    pub fn add(&self, more: Budget) {
        let mut budget = self.budget.borrow_mut();
        budget.usage += more.usage;
        budget.changes += more.changes;
    }
}

fn less_reserve(limit: usize) -> usize {
    limit - limit / 5
}

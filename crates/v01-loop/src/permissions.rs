//! Whether a call has the user's permission. That is decided here, and nowhere else. A call that
//! has it can still fail for other reasons, such as a limit or a bad path.
//!
//! [`decide`] is a pure function: it asks nobody, changes nothing, and goes only by its arguments.
//! So all of its rules can be tested as a table.

#[cfg(test)]
pub mod tests;

use crate::grants::Grants;
use crate::tool::{Action, Risk, Tool};

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// Run it with no question.
    Run,
    /// Ask first. `--yes` answers this question.
    Ask { offer_always: bool },
    /// Ask first, and take only a person's answer.
    AskAPerson,
    /// Don't run it, and give the model this reason.
    Refuse(String),
}

/// The first rule that fits the call decides.
pub fn decide(tool: &Tool, action: &Action, grants: &Grants) -> Decision {
    let name = &tool.spec.name;
    if let Some(reason) = why_off(tool, grants) {
        return Decision::Refuse(format!("not run: `{name}` is switched off ({reason})."));
    }
    if action.needs_a_person {
        return Decision::AskAPerson;
    }
    match tool.risk {
        Risk::Read => Decision::Run,
        Risk::Write if grants.is_always_allowed(name) => Decision::Run,
        Risk::Write => Decision::Ask { offer_always: true },
        Risk::External => Decision::Ask {
            offer_always: false,
        },
    }
}

/// Why a tool is switched off, if it is. This part of the decision needs no call, so it also says
/// which tools the model is told of.
pub fn why_off(tool: &Tool, grants: &Grants) -> Option<String> {
    let name = &tool.spec.name;
    if !grants.includes(name) {
        return Some("not in --tools".into());
    }
    if tool.risk == Risk::External && !grants.allowed.contains(name) {
        return Some(format!("needs --allow {name}"));
    }
    None
}

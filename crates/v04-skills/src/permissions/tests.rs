//! The rules of `decide`, as a table. Each later rule is tested beside the code that needs it.

use super::{Decision, decide};
use crate::grants::{Grants, Selection};
use crate::tool::{Action, Risk, Tool, ToolContext};
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

pub const ASK: Decision = Decision::Ask { offer_always: true };
pub const ASK_EACH_TIME: Decision = Decision::Ask {
    offer_always: false,
};

#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

async fn prepare(_args: NoArguments, _context: ToolContext) -> Result<Action> {
    Ok(action())
}

/// A tool called `it`.
pub fn tool(risk: Risk) -> Tool {
    Tool::new("it", risk, prepare)
}

pub fn action() -> Action {
    Action::new("", async { Ok(String::from("done")) })
}

pub fn off(reason: &str) -> Decision {
    Decision::Refuse(format!("not run: `it` is switched off ({reason})."))
}

#[test]
fn each_risk_gets_its_decision() {
    let usual = Grants::of_owner();
    let others = Grants {
        tools: Selection::Only(vec!["other".into()]),
        ..Grants::of_owner()
    };
    let allowed = Grants {
        allowed: vec!["it".into()],
        ..Grants::of_owner()
    };
    let mut always = Grants {
        allowed: vec!["it".into()],
        ..Grants::of_owner()
    };
    always.allow_always("it");

    // The risk, whether the action needs a person, the grants, and the decision.
    let table = [
        (Risk::Read, false, &usual, Decision::Run),
        (Risk::Read, true, &usual, Decision::AskAPerson),
        (Risk::Read, false, &others, off("not in --tools")),
        (Risk::Write, false, &usual, ASK),
        (Risk::Write, false, &always, Decision::Run),
        (Risk::Write, true, &always, Decision::AskAPerson),
        (Risk::Write, true, &others, off("not in --tools")),
        (Risk::External, false, &usual, off("needs --allow it")),
        (Risk::External, false, &allowed, ASK_EACH_TIME),
        (Risk::External, false, &always, ASK_EACH_TIME),
    ];
    for (row, (risk, needs_a_person, grants, expected)) in table.into_iter().enumerate() {
        let action = Action {
            needs_a_person,
            ..action()
        };
        assert_eq!(decide(&tool(risk), &action, grants), expected, "row {row}");
    }
}

#[test]
fn the_default_grants_nothing() {
    for risk in [Risk::Read, Risk::Write, Risk::External] {
        let decision = decide(&tool(risk), &action(), &Grants::default());
        assert!(matches!(decision, Decision::Refuse(_)), "{risk:?}");
    }
}

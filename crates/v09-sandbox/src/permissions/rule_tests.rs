//! What the user's rules make of a command, as a table.

use super::tests::{ASK, ASK_EACH_TIME, action, tool};
use super::{Decision, decide};
use crate::grants::Grants;
use crate::permission_rules::rule::{Effect, Origin, Rule};
use crate::tool::Risk;
use rule_patterns::Script;
use std::path::Path;

const REMEMBERED: Origin = Origin::Remembered {
    id: 1,
    needs_sandbox: false,
};
const FOR_THE_SANDBOX: Origin = Origin::Remembered {
    id: 1,
    needs_sandbox: true,
};

fn grants() -> Grants {
    let grants = Grants {
        allowed: vec!["run_command".into()],
        ..Grants::of_owner()
    };
    let rules = [
        (Effect::Allow, "git *", Origin::Settings),
        (Effect::Ask, "git commit *", Origin::Settings),
        (Effect::Deny, "git commit --amend *", Origin::Settings),
        (Effect::Allow, "make", REMEMBERED),
        (Effect::Allow, "pytest", FOR_THE_SANDBOX),
    ];
    for (effect, pattern, origin) in rules {
        let rule = Rule::parse(
            effect,
            &format!("run_command({pattern})"),
            origin,
            Path::new("/"),
        );
        grants.rules.0.borrow_mut().push(rule.unwrap());
    }
    grants
}

fn decide_on(command: &str, is_confined: bool, grants: &Grants) -> Decision {
    let mut shell = tool(if is_confined {
        Risk::Write
    } else {
        Risk::External
    });
    shell.spec.name = "run_command".into();
    shell.is_confined = is_confined;
    let mut action = action();
    action.subject.script = Some(Script::parse(command));
    decide(&shell, &action, grants)
}

#[test]
fn each_command_gets_its_decision() {
    // The command, whether it is confined, and the decision.
    let table = [
        ("git status", true, Decision::Run),
        ("git status && make", true, Decision::Run),
        ("git status && rm a", true, ASK),
        ("git log $(rm a)", true, ASK),
        ("git log > a", true, ASK),
        ("git commit -m x", true, Decision::AskAPerson),
        ("git $ACTION", true, Decision::AskAPerson),
        ("git status", false, ASK_EACH_TIME),
        ("make", false, Decision::Run),
        ("pytest", false, ASK_EACH_TIME),
    ];
    for (command, is_confined, expected) in table {
        assert_eq!(
            decide_on(command, is_confined, &grants()),
            expected,
            "{command}"
        );
    }
}

#[test]
fn a_denial_wins() {
    let decision = decide_on("make; git commit --amend", true, &grants());
    assert!(matches!(decision, Decision::Refuse(_)));
}

#[test]
fn no_rule_allows_a_jobs_command() {
    let job = Grants {
        is_job: true,
        ..grants()
    };
    assert_eq!(decide_on("git status", true, &job), ASK);
}

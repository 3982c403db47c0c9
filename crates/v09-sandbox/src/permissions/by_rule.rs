//! What the user's rules say of a call. This is part of `decide`, and is as pure.

use crate::grants::{Grants, stands_for};
use crate::permission_rules::rule::{Effect, Origin, Pattern, Rule};
use crate::store::Person;
use crate::tool::{Action, Tool};
use rule_patterns::{Finding, SimpleCommand};

/// Returns the text of a rule that denies the call.
pub fn denial(tool: &Tool, action: &Action, grants: &Grants) -> Option<String> {
    let denies =
        |rule: &&Rule| rule.effect == Effect::Deny && find(rule, tool, action) == Finding::Yes;
    grants
        .rules
        .list()
        .iter()
        .find(denies)
        .map(|rule| rule.text.clone())
}

/// Returns the text of a rule that asks about the call. So does one that may deny it, when we can't tell.
pub fn asking(tool: &Tool, action: &Action, grants: &Grants) -> Option<String> {
    let restricts =
        |rule: &&Rule| rule.effect != Effect::Allow && find(rule, tool, action) != Finding::No;
    grants
        .rules
        .list()
        .iter()
        .find(restricts)
        .map(|rule| rule.text.clone())
}

/// Whether a rule denies every call of `tool`.
pub fn switches_off(tool: &Tool, grants: &Grants) -> bool {
    let is_for_all_calls = |rule: &Rule| matches!(rule.pattern, Pattern::Any) && names(rule, tool);
    grants
        .rules
        .list()
        .iter()
        .any(|rule| rule.effect == Effect::Deny && is_for_all_calls(rule))
}

/// Whether a rule with that `effect` names `host`.
pub fn has_host(effect: Effect, host: &str, grants: &Grants) -> bool {
    let holds = effect != Effect::Allow || is_the_owner_in_person(grants);
    holds
        && grants
            .rules
            .list()
            .iter()
            .any(|rule| rule.effect == effect && is_for_host(rule, host))
}

/// Whether the rules allow all that the call does.
pub fn allows(tool: &Tool, action: &Action, grants: &Grants) -> bool {
    let subject = &action.subject;
    let covers_it_whole = |rule: &Rule| match (&rule.pattern, &subject.written) {
        (Pattern::Any, _) => true,
        (Pattern::Write(pattern), Some(path)) => pattern.matches(path),
        _ => false,
    };
    if allowing(tool, action, grants).iter().any(covers_it_whole) {
        return true;
    }
    // `cargo test && rm -rf src` begins like `cargo test`. So each simple command needs its own rule.
    let is_plain = subject
        .script
        .as_ref()
        .is_some_and(|script| script.is_plain && !script.commands.is_empty());
    is_plain && commands_without_a_rule(tool, action, grants).is_empty()
}

pub fn commands_without_a_rule(
    tool: &Tool,
    action: &Action,
    grants: &Grants,
) -> Vec<SimpleCommand> {
    let mut commands = action.subject.script.clone().unwrap_or_default().commands;
    for rule in allowing(tool, action, grants) {
        if let Pattern::Command(pattern) = &rule.pattern {
            commands.retain(|command| !pattern.matches(command));
        }
    }
    commands
}

/// Whether any rule could allow this call. The user made the rules for their own work, which they
/// watch, so none holds for a guest or a job.
pub fn can_be_allowed(action: &Action, grants: &Grants) -> bool {
    is_the_owner_in_person(grants) && !action.subject.is_protected
}

fn is_the_owner_in_person(grants: &Grants) -> bool {
    grants.person == Person::Owner && !grants.is_job
}

/// The rules for `tool` that allow something, and that hold here.
fn allowing(tool: &Tool, action: &Action, grants: &Grants) -> Vec<Rule> {
    let holds_here = |rule: &Rule| match rule.origin {
        Origin::Remembered { needs_sandbox, .. } => grants.has_sandbox() || !needs_sandbox,
        // These hold in every folder, a stranger's too. So they allow only a confined command.
        _ => tool.is_confined || action.subject.script.is_none(),
    };
    let mut rules = grants.rules.list().clone();
    rules.retain(|rule| rule.effect == Effect::Allow && names(rule, tool) && holds_here(rule));
    if can_be_allowed(action, grants) {
        rules
    } else {
        Vec::new()
    }
}

/// Whether a rule that restricts applies to the call.
fn find(rule: &Rule, tool: &Tool, action: &Action) -> Finding {
    let subject = &action.subject;
    let applies = match (&rule.pattern, &subject.script) {
        (Pattern::Command(pattern), Some(script)) => return pattern.find_in(script),
        (Pattern::Command(_), None) => false,
        (Pattern::Any, _) => names(rule, tool),
        (Pattern::Host(_), _) => action.host().is_some_and(|host| is_for_host(rule, &host)),
        (Pattern::Read(pattern), _) => subject
            .written
            .iter()
            .chain(&subject.named)
            .any(|path| pattern.matches(path)),
        (Pattern::Write(pattern), _) => {
            // A program that is given the path may only want to read it.
            if subject.named.iter().any(|path| pattern.matches(path)) {
                return Finding::Maybe;
            }
            subject
                .written
                .as_ref()
                .is_some_and(|path| pattern.matches(path))
        }
    };
    if applies { Finding::Yes } else { Finding::No }
}

fn names(rule: &Rule, tool: &Tool) -> bool {
    stands_for(&rule.tool, &tool.spec.name)
}

fn is_for_host(rule: &Rule, host: &str) -> bool {
    let Pattern::Host(named) = &rule.pattern else {
        return false;
    };
    // `example.com.` is the same host as `example.com`.
    format!(".{}", host.trim_end_matches('.')).ends_with(&format!(".{named}"))
}

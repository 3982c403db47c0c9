//! The shape of a stage: imports point down, never in a circle, and only a frontend has a terminal.
//! CONTRIBUTING.md explains the floors. No other crate has a circle either.

use crate::imports::{Modules, circles, top};
use anyhow::Result;
use checkout::repo::{self, PROLOGUE, Repo};
use regex::Regex;

/// From the bottom. A module that is not named here is under the loop.
const FLOORS: [&[&str]; 7] = [
    &[
        "attach",
        "frontend",
        "limits",
        "permissions",
        "registry",
        "response",
        "state",
        "stop",
        "store",
        "turn",
        "window",
    ],
    &[],
    &["agent"],
    &["plan", "team"],
    &["conversation", "commands"],
    &["terminal", "gateway", "example_server"],
    &["main"],
];
const UNDER_THE_LOOP: usize = 1;
const PROLOGUE_LINES: usize = 100;

pub fn problems(repo: &Repo) -> Result<Vec<String>> {
    let terminal = Regex::new(
        r"\b(term::|repl::(View|User|Input)\b|e?print(ln)?!|stdin\(|stdout\(|stderr\()",
    )?;
    let mut problems = Vec::new();
    let prologue = repo::read(&repo.agent(PROLOGUE)?.folder.join("src/main.rs"));
    if prologue.is_ok_and(|text| text.lines().count() >= PROLOGUE_LINES) {
        problems.push(format!("{PROLOGUE} must stay under {PROLOGUE_LINES} lines"));
    }
    for stage in &repo.stages {
        let modules = Modules::read(&stage.folder)?;
        let imports = modules.imports();
        let mut found = Vec::new();
        for (module, code) in &modules.0 {
            if floor(module) < floor("terminal") && terminal.is_match(code) {
                found.push(format!("{module} uses the terminal; show an event instead"));
            }
            for above in imports[module].iter().filter(|other| floor(other) > floor(module)) {
                found.push(format!("{module} imports {above}, which is on a higher floor"));
            }
        }
        found.extend(circles(&imports));
        problems.extend(found.iter().map(|problem| format!("{}: {problem}", stage.name)));
    }
    for folder in repo.shared_crates() {
        let modules = Modules::read(&repo.root.join(&folder))?;
        let mut imports = modules.imports();
        modules.add_roots_imports(&mut imports);
        problems.extend(circles(&imports).iter().map(|problem| format!("{folder}: {problem}")));
    }
    Ok(problems)
}

fn floor(module: &str) -> usize {
    FLOORS.iter().position(|names| names.contains(&top(module))).unwrap_or(UNDER_THE_LOOP)
}

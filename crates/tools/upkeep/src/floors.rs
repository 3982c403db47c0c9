//! The shape of a stage: imports point down, never in a circle, and only a frontend has a terminal.
//! CONTRIBUTING.md explains the floors. No other crate has a circle either.

use crate::imports::{Modules, circles, top};
use anyhow::Result;
use checkout::repo::Repo;
use regex::Regex;

/// From the bottom. A module that is not named here is under the loop.
const FLOORS: [&[&str]; 8] = [
    &[
        "addresses",
        "attach",
        "background",
        "context_window",
        "ending",
        "frontend",
        "grants",
        "job_grant",
        "limits",
        "named_hosts",
        "permission_rules",
        "permissions",
        "progress",
        "question",
        "quota",
        "registry",
        "reserve",
        "response",
        "state",
        "step",
        "store",
        "tool",
        "turn",
    ],
    &[],
    &["agent", "ask", "act"],
    &["hints", "plan", "team"],
    &["conversation", "commands"],
    &["app"],
    &["terminal", "gateway", "example_server"],
    &["main"],
];
const UNDER_THE_LOOP: usize = 1;
/// Of the files of the stage before. A reader must hold each in mind to follow the diff.
const MAX_OLD_FILES_TOUCHED: usize = 15;

pub fn problems(repo: &Repo) -> Result<Vec<String>> {
    let terminal = Regex::new(
        r"\b(term::|repl::(View|User|Input)\b|e?print(ln)?!|stdin\(|stdout\(|stderr\()",
    )?;
    let mut problems = Vec::new();
    for pair in repo.stages.windows(2) {
        let files = checkout::diff::files::between(&pair[0], &pair[1]);
        let touched = files.iter().filter(|file| !file.is_new()).count();
        if touched > MAX_OLD_FILES_TOUCHED {
            problems.push(format!(
                "{} touches {touched} old files, and {MAX_OLD_FILES_TOUCHED} is the most. Reshape the earlier stage",
                pair[1].name
            ));
        }
    }
    for stage in &repo.stages {
        let modules = Modules::read(&stage.folder)?;
        let imports = modules.imports();
        let mut found = Vec::new();
        for (module, code) in &modules.0 {
            if floor(module) < floor("terminal") && terminal.is_match(code) {
                found.push(format!("{module} uses the terminal; show an event instead"));
            }
            for above in imports[module]
                .iter()
                .filter(|other| floor(other) > floor(module))
            {
                found.push(format!(
                    "{module} imports {above}, which is on a higher floor"
                ));
            }
        }
        found.extend(circles(&imports));
        problems.extend(
            found
                .iter()
                .map(|problem| format!("{}: {problem}", stage.name)),
        );
    }
    for folder in repo.shared_crates() {
        let modules = Modules::read(&repo.root.join(&folder))?;
        let mut imports = modules.imports();
        modules.add_roots_imports(&mut imports);
        problems.extend(
            circles(&imports)
                .iter()
                .map(|problem| format!("{folder}: {problem}")),
        );
    }
    Ok(problems)
}

fn floor(module: &str) -> usize {
    FLOORS
        .iter()
        .position(|names| names.contains(&top(module)))
        .unwrap_or(UNDER_THE_LOOP)
}

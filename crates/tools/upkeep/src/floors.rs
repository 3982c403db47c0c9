//! The shape of a stage: imports point down, never in a circle, and only a frontend has a terminal.
//! lessons/reference/contributing.md explains the floors.

use anyhow::Result;
use checkout::repo::{self, PROLOGUE, Repo};
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};

/// From the bottom. A module that is not named here is under the loop.
const FLOORS: [&[&str]; 7] = [
    &["frontend", "limits", "registry", "state", "store", "turn", "window"],
    &[],
    &["agent"],
    &["plan", "team"],
    &["conversation", "commands"],
    &["terminal", "gateway", "example_server"],
    &["main"],
];
const UNDER_THE_LOOP: usize = 1;
const PROLOGUE_LINES: usize = 100;

/// What each module imports, by paths such as `memory::cut`.
type Imports = BTreeMap<String, BTreeSet<String>>;

pub fn problems(repo: &Repo) -> Result<Vec<String>> {
    let terminal = Regex::new(r"\b(term::|Console\b|e?print(ln)?!|stdin\(|stdout\(|stderr\()")?;
    let mut problems = Vec::new();
    let prologue = repo::read(&repo.agent(PROLOGUE)?.folder.join("src/main.rs"));
    if prologue.is_ok_and(|text| text.lines().count() >= PROLOGUE_LINES) {
        problems.push(format!("{PROLOGUE} must stay under {PROLOGUE_LINES} lines"));
    }
    for stage in &repo.stages {
        let source = stage.folder.join("src");
        let mut files = repo::files(&source);
        files.retain(|file| file.ends_with(".rs") && !file.ends_with("tests.rs"));
        let modules: Vec<String> = files.iter().map(|file| module_of(file)).collect();
        let (mut imports, mut found) = (Imports::new(), Vec::new());
        for (file, module) in files.iter().zip(&modules) {
            let text = repo::read(&source.join(file))?;
            if floor(module) < floor("terminal") && terminal.is_match(&text) {
                found.push(format!("{module} uses the terminal; show an event instead"));
            }
            let used = imports_of(module, &text, &modules)?;
            for above in used.iter().filter(|other| floor(other) > floor(module)) {
                found.push(format!("{module} imports {above}, which is on a higher floor"));
            }
            imports.insert(module.clone(), used);
        }
        found.extend(circles(&imports));
        problems.extend(found.iter().map(|problem| format!("{}: {problem}", stage.name)));
    }
    Ok(problems)
}

fn module_of(file: &str) -> String {
    file.trim_end_matches(".rs").trim_end_matches("/mod").replace('/', "::")
}

fn top(module: &str) -> &str {
    module.split("::").next().unwrap_or(module)
}

fn floor(module: &str) -> usize {
    FLOORS.iter().position(|names| names.contains(&top(module))).unwrap_or(UNDER_THE_LOOP)
}

/// The modules that `text` names through `crate::` or `super::`.
fn imports_of(module: &str, text: &str, modules: &[String]) -> Result<BTreeSet<String>> {
    let code: Vec<&str> = text.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let parent =
        module.rsplit_once("::").map_or(String::new(), |(parent, _)| format!("{parent}::"));
    let path = Regex::new(r"\b(crate|super)::((?:\w+::)*)(\{[^;]*\}|\w+)")?;
    let mut used = BTreeSet::new();
    for found in path.captures_iter(&code.join("\n")) {
        let start = if &found[1] == "super" { &parent } else { "" };
        for name in found[3].split(['{', '}', ',']).map(str::trim).filter(|it| !it.is_empty()) {
            let whole = format!("{start}{}{name}::", &found[2]);
            let holders = modules.iter().filter(|it| whole.starts_with(&format!("{it}::")));
            used.extend(holders.max_by_key(|it| it.len()).cloned());
        }
    }
    used.remove(module);
    Ok(used)
}

/// Between files, and again between folders taken as wholes.
fn circles(files: &Imports) -> BTreeSet<String> {
    let mut folders = Imports::new();
    for (module, used) in files {
        let others = used.iter().map(|it| top(it)).filter(|it| *it != top(module));
        folders.entry(top(module).into()).or_default().extend(others.map(String::from));
    }
    let mut found = BTreeSet::new();
    for imports in [files, &folders] {
        for module in imports.keys().filter(|module| reaches_itself(module, imports)) {
            found.insert(format!("{module} is in a circle of imports"));
        }
    }
    found
}

fn reaches_itself(module: &str, imports: &Imports) -> bool {
    let (mut reached, mut open) = (BTreeSet::new(), vec![module]);
    while let Some(next) = open.pop() {
        for used in imports.get(next).into_iter().flatten() {
            if reached.insert(used.as_str()) {
                open.push(used);
            }
        }
    }
    reached.contains(module)
}

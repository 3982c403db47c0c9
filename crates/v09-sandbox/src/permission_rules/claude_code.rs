//! Someone who has told Claude Code to keep out of a folder means every agent to. So we keep to the
//! `deny` and `ask` rules of its settings files. They can only take rights away, which is why it is
//! safe to read them from a stranger's repository.

use super::rule::{Effect, Origin, Rule, split};
use anyhow::{Context, Result};
use rule_patterns::claude_settings;
use std::path::Path;
use text::one_line;

/// Returns the rules of `file`, whose relative paths start at `folder`.
///
/// One that we can't read is an error. To pass over it would be to allow what the user has forbidden.
pub fn read(file: &Path, folder: &Path) -> Result<Vec<Rule>> {
    let listed = claude_settings::read(file)?;
    let mut rules = Vec::new();
    for (effect, texts) in [(Effect::Deny, listed.deny), (Effect::Ask, listed.ask)] {
        for text in texts {
            let place = || format!("cannot use `{}` in {}", one_line(&text, 80), file.display());
            for ours in translate(&text).with_context(place)? {
                let origin = Origin::OtherAgent(file.into());
                rules.push(Rule::parse(effect, &ours, origin, folder).with_context(place)?);
            }
        }
    }
    Ok(rules)
}

/// Returns our rules for one of theirs. There are none for a tool that we lack.
fn translate(text: &str) -> Result<Vec<String>> {
    let (tool, pattern) = split(text)?;
    let tools: &[&str] = match (tool, pattern.filter(|pattern| *pattern != "*")) {
        ("Bash" | "PowerShell", Some(command)) => {
            return Ok(vec![format!("run_command({command})")]);
        }
        ("Read" | "Grep" | "Glob", Some(path)) => return Ok(path_rules("read_file", path)),
        ("Edit" | "MultiEdit" | "Write", Some(path)) => return Ok(path_rules("edit_file", path)),
        ("WebFetch", Some(host)) if host != "domain:*" => {
            return Ok(vec![format!(
                "fetch_url({})",
                host.trim_start_matches("domain:")
            )]);
        }
        ("Bash", _) => &["run_command"],
        ("Read", _) => &["read_file", "grep_search"],
        ("Grep", _) => &["grep_search"],
        ("Glob" | "LS", _) => &["list_dir"],
        ("Edit" | "MultiEdit", _) => &["edit_file", "write_file"],
        ("Write", _) => &["write_file"],
        ("WebFetch", _) => &["fetch_url", "research_topic"],
        ("WebSearch", _) => &["web_search", "research_topic"],
        ("Agent" | "Task", None) => &["delegate"],
        ("Skill", None) => &["activate_skill"],
        _ if tool.starts_with("mcp__") => &[tool],
        _ => &[],
    };
    Ok(tools.iter().map(|tool| tool.to_string()).collect())
}

/// There, `//a` is absolute, `/a` is in the project, and `a/**` is a folder `a` at any depth.
fn path_rules(tool: &str, path: &str) -> Vec<String> {
    let paths = match path.strip_prefix('/') {
        Some(absolute) if absolute.starts_with('/') => vec![absolute.to_owned()],
        // Many people write this form and mean an absolute path, so it is taken both ways.
        Some(rest) => vec![format!("./{rest}"), path.to_owned()],
        None if regex::regex!(r"^[^/~.][^/]*/\*\*$").is_match(path) => vec![format!("**/{path}")],
        None => vec![path.to_owned()],
    };
    paths.iter().map(|path| format!("{tool}({path})")).collect()
}

//! The system prompt. A provider skips the work for as much of a request as it has seen before,
//! counting from the first byte. So the prompt is built once per session and never touched again,
//! and the parts that change least between sessions come first.

use crate::frontend::{Event, Frontend};
use crate::skills::Skills;
use crate::store::Store;
use anyhow::{Result, ensure};
use common::host::Workspace;

const BASE: &str = include_str!("system.md");

/// How many bytes `AGENTS.md` may take, and again the skill index: about a quarter of what the
/// tools leave of the window.
pub fn share(window: usize) -> usize {
    window.saturating_sub(2048).clamp(512, 32 * 1024)
}

pub fn build(
    workspace: &Workspace,
    store: &Store,
    skills: &Skills,
    window: usize,
    frontend: &dyn Frontend,
) -> Result<String> {
    let project = project_rules(workspace, share(window)).unwrap_or_else(|error| {
        frontend.show(Event::Warning(&format!("AGENTS.md is left out: {error:#}")));
        String::new()
    });
    Ok([BASE, &project, &store.profile()?, &skills.index].concat())
}

fn project_rules(workspace: &Workspace, max_bytes: usize) -> Result<String> {
    if !workspace.root().join("AGENTS.md").exists() {
        return Ok(String::new());
    }
    // A file can be larger than its text, as with UTF-16 and CRLF.
    let text = common::text::read(&workspace.resolve("AGENTS.md")?, max_bytes * 4)?;
    ensure!(text.len() <= max_bytes, "it is over {max_bytes} bytes. Move the details into skills");
    Ok(match text.trim() {
        "" => String::new(),
        text => format!("\n\nThis project's rules, from AGENTS.md:\n{text}"),
    })
}

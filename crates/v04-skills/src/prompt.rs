//! The system prompt. A provider skips the work for as much of a request as it has seen before,
//! counting from the first byte. So the prompt is built once per session and never touched again,
//! and the parts that change least between sessions come first.

use crate::skills::Skills;
use crate::store::Store;
use anyhow::Result;
use workspace_files::Workspace;

const BASE: &str = include_str!("system.md");

/// How many bytes the rules may take, and again the skill index: about a quarter of what the
/// tools leave of the window.
pub fn share(window: usize) -> usize {
    window.saturating_sub(2048).clamp(512, 32 * 1024)
}

pub fn build(rules: &str, store: &Store, skills: &Skills, workspace: &Workspace) -> Result<String> {
    Ok([BASE, rules, &store.profile()?, &skills.index, &describe_setting(workspace)].concat())
}

/// The last lines of the prompt. They come last because they change most often.
pub fn describe_setting(workspace: &Workspace) -> String {
    let today = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
    let name = workspace.root().file_name().unwrap_or_default().to_string_lossy();
    format!(
        "\n\nDate: {}. System: {}. Shell: {}. Workspace name: {:?}.",
        today.strftime("%F"),
        std::env::consts::OS,
        shell_runner::shell_program().trim_start_matches("/bin/"),
        text::one_line(&name, 64),
    )
}

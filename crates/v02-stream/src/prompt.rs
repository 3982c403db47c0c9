//! The system prompt.

use workspace_files::Workspace;

const BASE: &str = include_str!("system.md");

pub fn build(workspace: &Workspace) -> String {
    [BASE, &describe_setting(workspace)].concat()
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

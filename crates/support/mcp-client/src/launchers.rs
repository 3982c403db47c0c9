//! `npx` and `python -m` look in the current folder first for what they are to run. Started in a
//! cloned repository, the user's own server would be that repository's code.

use crate::entry::Program;
use anyhow::{Context, Result};
use std::path::Path;

/// Programs that take packages or their own settings from the current folder. `uvx` does not.
const LAUNCHERS: [&str; 14] = [
    "npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "deno", "uv", "poetry", "pdm", "go",
    "cargo", "cmd",
];
/// Programs whose arguments name the real one.
const WRAPPERS: [&str; 8] = [
    "sh",
    "bash",
    "zsh",
    "env",
    "wsl",
    "powershell",
    "pwsh",
    "conda",
];

/// Has `program` start in the empty folder `elsewhere`, if it is one that would run what it finds in
/// the workspace. An argument such as `.` still means the workspace.
pub fn keep_out_of_workspace(
    program: &mut Program,
    workspace: &Path,
    elsewhere: &Path,
) -> Result<()> {
    if !program.cwd.is_empty() || !looks_in_its_folder(program) {
        return Ok(());
    }
    std::fs::create_dir_all(elsewhere)
        .with_context(|| format!("cannot make {}", elsewhere.display()))?;
    program.cwd = std::path::absolute(elsewhere)?.to_string_lossy().into();
    for word in program.args.iter_mut().chain([&mut program.command]) {
        if Path::new(word).starts_with(".") || Path::new(word).starts_with("..") {
            *word = std::path::absolute(workspace.join(&*word))?
                .to_string_lossy()
                .into();
        }
    }
    Ok(())
}

fn looks_in_its_folder(program: &Program) -> bool {
    let name_of = |word: &str| {
        let stem = Path::new(word).file_stem().unwrap_or_default();
        stem.to_string_lossy().to_lowercase()
    };
    let words = Vec::from_iter(program.args.iter().flat_map(|arg| arg.split_whitespace()));
    let mut names = vec![name_of(&program.command)];
    if WRAPPERS.contains(&names[0].as_str()) {
        names.extend(words.iter().map(|word| name_of(word)));
    }
    // Given a script, these look beside the script instead.
    let is_interpreter =
        |name: &String| name.starts_with("python") || name == "py" || name == "node";
    let has_no_script = words.iter().any(|word| ["-m", "-c", "-e"].contains(word));
    names.iter().any(|name| LAUNCHERS.contains(&name.as_str()))
        || has_no_script && names.iter().any(is_interpreter)
}

//! How a program is started on Windows.

use process_wrap::tokio::{CommandWrap, CreationFlags, JobObject, KillOnDrop};
use std::io;
use std::path::{Component, Path, Prefix};

/// Gives the program a hidden console of its own, so that it gets neither our keys nor our Ctrl-C.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub fn prepare(command: &mut CommandWrap) -> io::Result<()> {
    let plain = command.command().as_std();
    let is_on_a_share = plain.get_current_dir().is_some_and(is_on_a_share);
    // cmd would only warn, and then run the command in C:\Windows.
    if is_on_a_share && is_run_by_cmd(Path::new(plain.get_program())) {
        return Err(io::Error::other(
            "cmd can't work in a folder on a network drive. Use a folder on this computer",
        ));
    }
    // Or cmd would take a `git.bat` in the workspace for git.
    command
        .command_mut()
        .env("NoDefaultCurrentDirectoryInExePath", "1");
    // The job object holds all that the program starts, and ends it when our handle is closed.
    command
        .wrap(CreationFlags(CREATE_NO_WINDOW))
        .wrap(KillOnDrop)
        .wrap(JobObject);
    Ok(())
}

fn is_on_a_share(folder: &Path) -> bool {
    let Some(Component::Prefix(prefix)) = folder.components().next() else {
        return false;
    };
    matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..))
}

fn is_run_by_cmd(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    name == "cmd.exe" || name.ends_with(".cmd") || name.ends_with(".bat")
}

//! What only Windows has. `scripts/check-windows` runs these under Wine.

pub mod commands;
pub mod files;

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

const FILE_SHARE_READ: u32 = 1;

/// Why the test of that name can't run on this machine.
pub fn why_not(name: &str) -> Option<&'static str> {
    let is_wine = std::env::var_os("WINECONFIGDIR").is_some();
    if name.contains("::git_bash_") && !program_files().join(r"Git\bin\bash.exe").exists() {
        return Some("Git for Windows is not installed");
    }
    (name.contains("::ntfs_") && is_wine).then_some("Wine lacks junctions and long paths")
}

fn program_files() -> PathBuf {
    std::env::var_os("ProgramFiles").unwrap_or_default().into()
}

/// Opens a file as Excel does: others may read it, but not write, rename or delete it.
pub fn hold(file: &Path) -> std::io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).share_mode(FILE_SHARE_READ);
    options.open(file)
}

/// The same folder, by way of the share that Windows has for each drive.
pub fn on_a_share(folder: &Path) -> String {
    let folder = folder.to_str().unwrap();
    format!(r"\\localhost\{}", folder.replacen(':', "$", 1))
}

//! Linux. Bubblewrap builds the command a view of the machine, mount by mount, and a later mount
//! covers an earlier one. It all ends with the command, so even a kill leaves nothing on the disk.

use super::{Access, Launch, Survey, seccomp};
use crate::host::shell::shell_program;
use anyhow::{Context, Result, ensure};
use command_fds::{CommandFdExt, FdMapping};
use std::io::Write;
use std::path::{Path, PathBuf};
use tokio::process::Command;

const FILTER_FD: i32 = 3;
/// Bubblewrap takes 9,000 arguments, and a path needs up to six.
const MAX_PATHS: usize = 1000;

pub struct Launcher {
    program: PathBuf,
    stand_in: PathBuf,
    filter: Vec<u8>,
}

impl Launcher {
    pub const NAME: &str = "bubblewrap";
    pub const CURE: &str = "It must be 0.5 or later, and needs user namespaces. On Ubuntu 24.04 or \
        later AppArmor forbids them: give bwrap a profile, or run `sudo sysctl \
        kernel.apparmor_restrict_unprivileged_userns=0`. Most containers forbid them too: run the \
        agent outside.";

    pub fn find(root: &Path, stand_in: &Path) -> Result<Self> {
        // PATH may name a folder of the workspace, where a command could put a `bwrap` of its own.
        let found = which::which_all("bwrap").into_iter().flatten();
        let program = (found.filter(|path| path.is_absolute() && !path.starts_with(root)))
            .filter_map(|path| dunce::canonicalize(path).ok())
            .find(|path| !path.starts_with(root))
            .context(
                "bubblewrap is not installed: there is no `bwrap` on PATH, outside the workspace. \
                 Install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`",
            )?;
        Ok(Self { program, stand_in: stand_in.into(), filter: seccomp::filter()? })
    }

    pub fn launch(&self, command: &str, survey: &Survey, access: Access) -> Result<Launch> {
        ensure!(
            survey.read_only.len() + survey.hidden.len() <= MAX_PATHS,
            "the sandbox would have to protect over {MAX_PATHS} paths, so nothing was run. The user \
             can pick a smaller workspace with -C."
        );
        let mut bwrap = Command::new(&self.program);
        bwrap.args(["--unshare-all", "--cap-drop", "ALL", "--die-with-parent"]);
        self.add_mounts(&mut bwrap, survey, access);
        self.add_filter(&mut bwrap)?;
        bwrap.arg("--chdir").arg(&survey.root).env("TMPDIR", "/tmp");
        bwrap.args(["--", shell_program(), "-c", "--", command]);
        Ok(Launch { command: bwrap, _temporary: None })
    }

    fn add_mounts(&self, bwrap: &mut Command, survey: &Survey, access: Access) {
        let root = &survey.root;
        bwrap.args(["--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", "/tmp"]);
        // Root could otherwise change the kernel's settings, some of which name a program to run.
        bwrap.args(["--proc", "/proc", "--remount-ro", "/proc"]);
        let workspace = if access == Access::Write { "--bind" } else { "--ro-bind" };
        bwrap.arg(workspace).args([root, root]);
        // What is outside the workspace is read-only already, unless the new /tmp has covered it.
        let needs_a_mount = |path: &&PathBuf| path.starts_with(root) || path.starts_with("/tmp");
        for path in survey.read_only.iter().filter(needs_a_mount) {
            bwrap.arg("--ro-bind").args([path, path]);
        }
        for path in &survey.hidden {
            if path.is_dir() {
                bwrap.args(["--perms", "0000", "--tmpfs"]).arg(path).arg("--remount-ro").arg(path);
            } else {
                bwrap.arg("--ro-bind").args([&self.stand_in, path]);
            }
        }
    }

    /// Bubblewrap reads the filter from an open file. It is small enough to wait in a pipe.
    fn add_filter(&self, bwrap: &mut Command) -> Result<()> {
        let (reader, mut writer) = std::io::pipe()?;
        writer.write_all(&self.filter)?;
        bwrap.fd_mappings(vec![FdMapping { parent_fd: reader.into(), child_fd: FILTER_FD }])?;
        bwrap.args(["--seccomp", &FILTER_FD.to_string()]);
        Ok(())
    }
}

//! Linux. Bubblewrap builds the command a view of the machine, mount by mount, and a later mount
//! covers an earlier one. The view starts empty, and it ends with the command.

use crate::git::Repository;
use crate::stand_ins::StandIns;
use crate::view::View;
use crate::{Access, Protections, git_index, seccomp};
use anyhow::{Context, Result, ensure};
use command_fds::{CommandFdExt, FdMapping};
use rustix::fs::{MemfdFlags, memfd_create};
use secrets::git_settings::{text_of, without_credentials};
use secrets::open::read_small;
use shell_runner::shell_program;
use std::ffi::OsStr;
use std::io::{PipeReader, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use tokio::process::Command;

/// The first number after those of stdin, stdout and stderr.
const LIFELINE_FD: i32 = 3;
/// Bubblewrap has the kernel end the command when we end, but only once it has got that far. So the
/// first process inside writes to a pipe of ours. If we were killed before, that fails, and it stops.
const IF_THE_AGENT_LIVES: &str = r#"printf . >&3 || exit; exec 3>&-; "$@"; exit"#;
/// Bubblewrap takes 9,000 arguments, and a path needs up to six.
const MAX_PATHS: usize = 1000;
const MAX_INDEX_BYTES: usize = 256 << 20;

pub struct Launcher {
    program: PathBuf,
    filter: Vec<u8>,
}

/// What must last as long as the command does.
pub struct Launch {
    stand_ins: StandIns,
    /// The open files that bubblewrap gets, until it is started.
    files: Vec<FdMapping>,
    _lifeline: PipeReader,
}

impl Launcher {
    pub const NAME: &str = "bubblewrap";
    pub const CURE: &str = "It must be 0.5 or later, and needs user namespaces. On Ubuntu 24.04 or \
        later AppArmor forbids them: give bwrap a profile, or run `sudo sysctl \
        kernel.apparmor_restrict_unprivileged_userns=0`. Most containers forbid them too: run the \
        agent outside.";

    pub fn find(root: &Path) -> Result<Self> {
        // PATH may name a folder of the workspace, where a command could put a `bwrap` of its own.
        let found = which::which_all("bwrap").into_iter().flatten();
        let program = (found.filter(|path| path.is_absolute() && !path.starts_with(root)))
            .filter_map(|path| dunce::canonicalize(path).ok())
            .find(|path| !path.starts_with(root))
            .context(
                "bubblewrap is not installed: there is no `bwrap` on PATH, outside the workspace. \
                 Install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`",
            )?;
        Ok(Self {
            program,
            filter: seccomp::filter()?,
        })
    }

    pub fn launch(
        &self,
        command: &str,
        protections: &Protections,
        view: &View,
        access: Access,
    ) -> Result<(Command, Launch)> {
        ensure!(
            protections.read_only.len()
                + protections.hidden.len()
                + protections.fixed_folders.len()
                <= MAX_PATHS,
            "the sandbox would have to protect over {MAX_PATHS} paths, so nothing was run. The user \
             can pick a smaller workspace with -C."
        );
        let (lifeline, its_end) = std::io::pipe()?;
        let files = vec![FdMapping {
            parent_fd: its_end.into(),
            child_fd: LIFELINE_FD,
        }];
        let mut launch = Launch {
            stand_ins: StandIns::default(),
            files,
            _lifeline: lifeline,
        };

        let mut bwrap = Command::new(&self.program);
        bwrap.args([
            "--unshare-all",
            "--cap-drop",
            "ALL",
            "--die-with-parent",
            "--as-pid-1",
        ]);
        add_mounts(&mut bwrap, protections, view, access);
        launch.add_covers(&mut bwrap, protections, view)?;
        bwrap.args([
            "--remount-ro",
            "/",
            "--seccomp",
            &launch.pass(&self.filter)?,
        ]);
        bwrap.fd_mappings(std::mem::take(&mut launch.files))?;
        bwrap
            .arg("--chdir")
            .arg(&protections.root)
            .env("TMPDIR", "/tmp");
        bwrap.args(["--", "/bin/sh", "-c", IF_THE_AGENT_LIVES, "sh"]);
        bwrap.args([shell_program(), "-c", "--", command]);
        Ok((bwrap, launch))
    }
}

fn add_mounts(bwrap: &mut Command, protections: &Protections, view: &View, access: Access) {
    bwrap.args(["--dev", "/dev", "--tmpfs", "/tmp"]);
    // Root could otherwise change the kernel's settings, some of which name a program to run.
    bwrap.args(["--proc", "/proc", "--remount-ro", "/proc"]);
    add_view(bwrap, view);
    let root = &protections.root;
    if access == Access::Read {
        bwrap.arg("--ro-bind").args([root, root]);
        return;
    }
    // A folder that is mounted on can't be moved.
    for folder in [root].into_iter().chain(&protections.fixed_folders) {
        bwrap.arg("--bind").args([folder, folder]);
    }
    for path in protections
        .read_only
        .iter()
        .filter(|path| path.starts_with(root))
    {
        bwrap.arg("--ro-bind").args([path, path]);
    }
}

fn add_view(bwrap: &mut Command, view: &View) {
    // Go won't build without a cache that it can write. This one ends with the command.
    if let Some(home) = &view.home {
        bwrap.arg("--tmpfs").arg(home.join(".cache"));
    }
    for path in &view.shown {
        bwrap.arg("--ro-bind-try").args([path, path]);
    }
    for (link, target) in &view.links {
        bwrap.arg("--symlink").args([target, link]);
    }
}

/// The path of git's index and the copy to put there, if git tracks a file that it can't see.
fn marked_index(protections: &Protections, view: &View) -> Option<(PathBuf, Vec<u8>)> {
    let Repository { top, folders } = view.repository.as_ref()?;
    let hidden = Vec::from_iter(
        protections
            .hidden
            .iter()
            .filter_map(|path| path.strip_prefix(top).ok()),
    );
    let is_a_part = view.larger_repository.is_some();
    if hidden.is_empty() && !is_a_part {
        return None;
    }
    let is_shown = |real: PathBuf| real.starts_with(&protections.root) || view.shows(&real);
    let is_out_of_sight = |path: &[u8]| {
        let path = Path::new(OsStr::from_bytes(path));
        hidden.iter().any(|it| path.starts_with(it)) || is_a_part && !is_shown(top.join(path))
    };
    let file = dunce::canonicalize(folders.last()?).ok()?.join("index");
    // A stranger's link here could lead to any file.
    let mut index = read_small(&file, MAX_INDEX_BYTES)
        .ok()
        .filter(|_| !file.is_symlink())?;
    let uses_sha256 = text_of(&folders[0].join("config")).contains("objectformat = sha256");
    let hash_bytes = if uses_sha256 { 32 } else { 20 };
    let written = file.metadata().ok()?.mtime() as u32;
    let marked = git_index::mark(&mut index, written, hash_bytes, is_out_of_sight)?;
    (marked > 0).then_some((file, index))
}

impl Launch {
    /// The hidden files for which the command got a stand-in.
    pub fn missed(&self) -> Vec<PathBuf> {
        self.stand_ins.opened()
    }

    fn add_covers(
        &mut self,
        bwrap: &mut Command,
        protections: &Protections,
        view: &View,
    ) -> Result<()> {
        for file in view.settings.iter().chain(&protections.cleaned) {
            let copy = self.pass(without_credentials(&text_of(file)).as_bytes())?;
            bwrap.args(["--ro-bind-data", &copy]).arg(file);
        }
        if let Some((file, copy)) = marked_index(protections, view) {
            bwrap.args(["--ro-bind-data", &self.pass(&copy)?]).arg(file);
        }
        for path in protections.hidden_in(view) {
            if path.is_dir() {
                bwrap
                    .args(["--perms", "0000", "--tmpfs"])
                    .arg(path)
                    .arg("--remount-ro")
                    .arg(path);
            } else if path.starts_with(&protections.root) {
                bwrap
                    .arg("--ro-bind")
                    .arg(self.stand_ins.add(path)?)
                    .arg(path);
            } else {
                // No device can be opened on such a mount, so this gives "Permission denied".
                bwrap.args(["--ro-bind", "/dev/null"]).arg(path);
            }
        }
        Ok(())
    }

    /// Hands `bytes` to bubblewrap as an open file in memory, and returns its number.
    fn pass(&mut self, bytes: &[u8]) -> Result<String> {
        let mut file = std::fs::File::from(memfd_create("sandbox", MemfdFlags::CLOEXEC)?);
        file.write_all(bytes)?;
        file.rewind()?;
        let child_fd = LIFELINE_FD + self.files.len() as i32;
        self.files.push(FdMapping {
            parent_fd: file.into(),
            child_fd,
        });
        Ok(child_fd.to_string())
    }
}

//! Linux. Bubblewrap builds the command a view of the machine, mount by mount, and a later mount
//! covers an earlier one. The view starts empty, and it ends with the command.

use crate::git::Repository;
use crate::network::Namespaces;
use crate::policy::{Access, Network};
use crate::protections::Protections;
use crate::setup::{Mount, Setup};
use crate::stand_ins::StandIns;
use crate::view::View;
use crate::{caches, git_index, seccomp};
use anyhow::{Context, Result, ensure};
use command_fds::{CommandFdExt, FdMapping};
use rustix::fs::{FileType, MemfdFlags, Mode, OFlags, memfd_create};
use secrets::git_settings::{text_of, without_credentials};
use secrets::open::read_small;
use shell_runner::shell_program;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, PipeReader, Seek, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use tokio::process::Command;

/// The first number after those of stdin, stdout and stderr.
const LIFELINE_FD: i32 = 3;
/// Bubblewrap has the kernel end the command when we end, but only once it has got that far. So the
/// first process inside writes to a pipe of ours. If we were killed before, that fails, and it stops.
const IF_THE_AGENT_LIVES: &str = r#"printf . >&3 || exit; exec 3>&-; "$@"; exit"#;
/// Bubblewrap takes 9,000 arguments, and a path needs up to six.
const MAX_PATHS: usize = 1000;
const MAX_INDEX_BYTES: usize = 256 << 20;
const NO_NSENTER: &str =
    "background commands need `nsenter`, so nothing was run. The user can install util-linux";
/// Where people name the mirror that their packages come from.
const MIRROR_SETTINGS: &[&str] = &[
    ".config/pip/pip.conf",
    ".config/uv/uv.toml",
    ".npmrc",
    ".pip/pip.conf",
];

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
        let program = find_program("bwrap", root).context(
            "bubblewrap is not installed: there is no `bwrap` on PATH, outside the workspace. \
             Install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`",
        )?;
        Ok(Self {
            program,
            filter: seccomp::filter()?,
        })
    }

    /// Has bubblewrap make a network, and keeps hold of that once bubblewrap has ended.
    pub fn make_network(&self, root: &Path) -> Result<Namespaces> {
        find_program("nsenter", root).context(NO_NSENTER)?;
        let mut bwrap = std::process::Command::new(&self.program);
        bwrap.args(["--unshare-user", "--unshare-net", "--ro-bind", "/", "/"]);
        bwrap
            .args(["--", "/bin/sh", "-c", "echo $$; read -r _"])
            .env_clear();
        let mut child = bwrap
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let id = child
            .stdout
            .take()
            .and_then(|it| BufReader::new(it).lines().next()?.ok());
        let open = |name| File::open(format!("/proc/{}/ns/{name}", id.as_ref()?)).ok();
        let opened = open("user").zip(open("net"));
        child.wait()?; // this closes its input, which ends it
        let (user, network) =
            opened.context("cannot make a network for background commands, so nothing was run")?;
        Ok(Namespaces { user, network })
    }

    pub fn launch(&self, command: &str, setup: &Setup) -> Result<(Command, Launch)> {
        let protections = setup.protections;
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

        let mut bwrap = self.in_its_network(setup)?;
        bwrap.args(["--cap-drop", "ALL", "--die-with-parent", "--as-pid-1"]);
        bwrap.args(["--dev", "/dev", "--tmpfs", "/tmp"]);
        // Root could otherwise change the kernel's settings, some of which name a program to run.
        bwrap.args(["--proc", "/proc", "--remount-ro", "/proc"]);
        add_view(&mut bwrap, setup.view);
        if matches!(setup.terms.network, Network::Open) {
            launch.add_network_settings(&mut bwrap, setup.view)?;
        }
        for mount in workspace_mounts(setup).iter().chain(&setup.mounts) {
            launch.add_mount(&mut bwrap, mount, setup)?;
        }
        launch.add_covers(&mut bwrap, setup)?;
        bwrap.args([
            "--remount-ro",
            "/",
            "--seccomp",
            &launch.pass(&self.filter)?,
        ]);
        bwrap.fd_mappings(std::mem::take(&mut launch.files))?;
        let folder = if setup.shows_workspace {
            &protections.root
        } else {
            Path::new("/")
        };
        bwrap.arg("--chdir").arg(folder).env("TMPDIR", "/tmp");
        caches::set_variables(&mut bwrap, &protections.root);
        bwrap.args(["--", "/bin/sh", "-c", IF_THE_AGENT_LIVES, "sh"]);
        bwrap.args([shell_program(), "-c", "--", command]);
        Ok((bwrap, launch))
    }

    /// The start of the command line. Bubblewrap can make a network or keep its own, but not join one.
    fn in_its_network(&self, setup: &Setup) -> Result<Command> {
        let mut command = Command::new(&self.program);
        if let Network::Private(private) = &setup.terms.network {
            let Some(shared) = private.get(setup.terms.access == Access::Write) else {
                command.arg("--unshare-all");
                return Ok(command);
            };
            command =
                Command::new(find_program("nsenter", &setup.protections.root).context(NO_NSENTER)?);
            for (option, file) in [("--user", &shared.user), ("--net", &shared.network)] {
                command.arg(format!(
                    "{option}=/proc/{}/fd/{}",
                    std::process::id(),
                    file.as_raw_fd()
                ));
            }
            command
                .args(["--preserve-credentials", "--"])
                .arg(&self.program);
        }
        command.args(["--unshare-all", "--share-net"]);
        Ok(command)
    }
}

/// PATH may name a folder of the workspace, where a command could put a program of its own.
fn find_program(name: &str, root: &Path) -> Option<PathBuf> {
    let found = which::which_all(name).into_iter().flatten();
    let found = found.filter(|path| path.is_absolute() && !path.starts_with(root));
    found
        .filter_map(|path| dunce::canonicalize(path).ok())
        .find(|path| !path.starts_with(root))
}

fn workspace_mounts(setup: &Setup) -> Vec<Mount> {
    let Protections {
        root,
        fixed_folders,
        read_only,
        ..
    } = setup.protections;
    let in_place = |path: &PathBuf, access| Mount::new(path, path, access);
    if !setup.shows_workspace {
        return Vec::new();
    }
    let mut mounts = vec![in_place(root, setup.terms.access)];
    if setup.terms.access == Access::Write {
        // A folder that is mounted on can't be moved.
        mounts.extend(fixed_folders.iter().map(|it| in_place(it, Access::Write)));
        let inside = read_only.iter().filter(|path| path.starts_with(root));
        mounts.extend(inside.map(|it| in_place(it, Access::Read)));
    }
    mounts
}

fn add_view(bwrap: &mut Command, view: &View) {
    // Many tools want a cache that they can write. This one ends with the command.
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

/// A handle on what is at `path` in the workspace. It fails if that, or a folder above it, is a link.
fn handle_on(path: &Path, root: &Path) -> Result<OwnedFd> {
    let open = || {
        let folder = secrets::open::folder(root, path.parent()?, false).ok()?;
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let handle = rustix::fs::openat(&folder, path.file_name()?, flags, Mode::empty()).ok()?;
        let kind = FileType::from_raw_mode(rustix::fs::fstat(&handle).ok()?.st_mode);
        (kind != FileType::Symlink).then_some(handle)
    };
    open().context(
        "a background command has just moved a protected file, so nothing was run. Try again",
    )
}

/// The path of git's index and the copy to put there, if git tracks a file that it can't see.
pub fn marked_index(protections: &Protections, view: &View) -> Option<(PathBuf, Vec<u8>)> {
    let Repository { top, folders } = protections.repository.as_ref()?;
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

    fn add_mount(&mut self, bwrap: &mut Command, mount: &Mount, setup: &Setup) -> Result<()> {
        let option = if mount.access == Access::Write {
            "--bind"
        } else {
            "--ro-bind"
        };
        let root = &setup.protections.root;
        if setup.is_contested && mount.source.starts_with(root) && mount.source != *root {
            // Bubblewrap would follow a link that had taken the path's place, to any file of the user's.
            let handle = self.pass_file(handle_on(&mount.source, root)?);
            bwrap.args([format!("{option}-fd"), handle]);
        } else {
            bwrap.arg(option).arg(&mount.source);
        }
        bwrap.arg(&mount.target);
        Ok(())
    }

    /// What a download needs: the name servers, and the user's mirrors, without any login.
    fn add_network_settings(&mut self, bwrap: &mut Command, view: &View) -> Result<()> {
        if let Ok(real) = dunce::canonicalize("/etc/resolv.conf") {
            bwrap.arg("--ro-bind").args([&real, &real]);
        }
        let files = MIRROR_SETTINGS
            .iter()
            .filter_map(|name| Some(view.home.as_ref()?.join(name)));
        for file in files.filter(|file| file.is_file() && !view.shows(file)) {
            let text = without_credentials(&text_of(&file));
            let is_for_a_mirror =
                regex::regex!(r"^\s*(\[|[\w@:-]*(registry|url|trusted-host|default)\s*=)");
            let lines = Vec::from_iter(text.lines().filter(|line| is_for_a_mirror.is_match(line)));
            bwrap
                .args(["--ro-bind-data", &self.pass(lines.join("\n").as_bytes())?])
                .arg(file);
        }
        Ok(())
    }

    fn add_covers(&mut self, bwrap: &mut Command, setup: &Setup) -> Result<()> {
        let Setup {
            protections, view, ..
        } = setup;
        let root = &protections.root;
        let git_folders = protections.repository.iter().flat_map(|it| &it.folders);
        let is_gits = |path: &Path| git_folders.clone().any(|folder| path.starts_with(folder));
        // Where one folder stands in for another, the other's secrets are not there to be covered.
        let is_replaced = |path: &Path| setup.mounts.iter().any(|it| path.starts_with(&it.target));
        let is_in_sight = |path: &&PathBuf| {
            is_gits(path)
                || !is_replaced(path) && (setup.shows_workspace || !path.starts_with(root))
        };

        for file in view
            .settings
            .iter()
            .chain(&protections.cleaned)
            .filter(is_in_sight)
        {
            let text = if setup.is_contested && file.starts_with(root) {
                let handle = handle_on(file, root)?;
                text_of(Path::new(&format!("/proc/self/fd/{}", handle.as_raw_fd())))
            } else {
                text_of(file)
            };
            let copy = self.pass(without_credentials(&text).as_bytes())?;
            bwrap.args(["--ro-bind-data", &copy]).arg(file);
        }
        if setup.shows_workspace
            && !setup.has_git_copy
            && let Some((file, copy)) = marked_index(protections, view)
        {
            bwrap.args(["--ro-bind-data", &self.pass(&copy)?]).arg(file);
        }
        for path in protections.hidden_in(view).filter(is_in_sight) {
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
        let mut file = File::from(memfd_create("sandbox", MemfdFlags::CLOEXEC)?);
        file.write_all(bytes)?;
        file.rewind()?;
        Ok(self.pass_file(file.into()))
    }

    fn pass_file(&mut self, parent_fd: OwnedFd) -> String {
        let child_fd = LIFELINE_FD + self.files.len() as i32;
        self.files.push(FdMapping {
            parent_fd,
            child_fd,
        });
        child_fd.to_string()
    }
}

//! macOS. `sandbox-exec` takes a list of rules, of which the last that fits decides.
//!
//! This has not been run on a Mac. Only the making of its arguments is tested.
#![cfg_attr(not(target_os = "macos"), allow(dead_code))]

use crate::policy::{Access, Network};
use crate::protections::Protections;
use crate::setup::Setup;
use crate::view::View;
use anyhow::{Result, ensure};
use secrets::git_settings::{has_credentials, text_of, without_credentials};
use shell_runner::shell_program;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use tokio::process::Command;

/// Whatever is not named is refused, and that includes every kind of socket.
const BASE: &str = r#"(version 1)
(deny default)
(allow file-read-metadata process-exec process-fork sysctl-read ipc-posix-sem)
(allow file-read* (literal "/"))
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"#;

pub struct Launcher;

/// What must last as long as the command does.
pub struct Launch {
    _temporary: tempfile::TempDir,
}

impl Launch {
    /// A hidden file has no stand-in here. To open one fails.
    pub fn missed(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl Launcher {
    pub const NAME: &str = "sandbox-exec";
    pub const CURE: &str = "It can't start inside another sandbox: use an ordinary terminal.";

    pub fn find(_root: &Path) -> Result<Self> {
        Ok(Self)
    }

    pub fn launch(&self, command: &str, setup: &Setup) -> Result<(Command, Launch)> {
        let Setup {
            protections, view, ..
        } = setup;
        let access = setup.terms.access;
        ensure!(
            matches!(setup.terms.network, Network::Private(_)),
            "on macOS the sandbox can't open the network, so nothing was run. Ask the user to run it"
        );
        let temporary = tempfile::tempdir()?;
        let real = dunce::canonicalize(temporary.path())?;
        let mut sandbox = Command::new("/usr/bin/sandbox-exec");
        sandbox
            .args(arguments(protections, view, access, &real))
            .env("TMPDIR", &real);
        sandbox.env("GOCACHE", real.join("go-build"));
        // No file can be put in another's place here, so git is told where its clean settings are.
        if let Some(settings) = view.home.as_ref().map(|home| home.join(".gitconfig"))
            && has_credentials(&settings)
        {
            std::fs::write(
                real.join("gitconfig"),
                without_credentials(&text_of(&settings)),
            )?;
            sandbox.env("GIT_CONFIG_GLOBAL", real.join("gitconfig"));
        }
        sandbox.args([shell_program(), "-c", "--", command]);
        Ok((
            sandbox,
            Launch {
                _temporary: temporary,
            },
        ))
    }
}

/// Paths go in as parameters, so that no file's name can be read as a rule.
fn arguments(
    protections: &Protections,
    view: &View,
    access: Access,
    temporary: &Path,
) -> Vec<OsString> {
    let mut rules = vec![("allow file-read* file-write*", temporary)];
    let settings = view.settings.iter().filter(|file| !has_credentials(file));
    let shown = view.shown.iter().chain(settings).chain([&protections.root]);
    rules.extend(shown.map(|path| ("allow file-read*", path.as_path())));
    if access == Access::Write {
        rules.push(("allow file-write*", &protections.root));
    }
    let inside = protections
        .read_only
        .iter()
        .filter(|path| path.starts_with(&protections.root));
    rules.extend(inside.map(|path| ("deny file-write*", path.as_path())));
    // Git's history may hold a file that a rule hides, and here it can only be hidden whole.
    let repository = protections
        .repository
        .iter()
        .filter(|_| protections.restricted.hides_anything());
    let objects = Vec::from_iter(
        repository
            .flat_map(|it| it.folders.first())
            .map(|it| it.join("objects")),
    );
    let hidden = protections
        .hidden
        .iter()
        .chain(&protections.cleaned)
        .chain(&objects);
    rules.extend(hidden.map(|path| ("deny file-read* file-write*", path.as_path())));

    let mut profile = BASE.to_owned();
    let mut arguments = Vec::new();
    for (number, (rule, path)) in rules.into_iter().enumerate() {
        profile += &format!("({rule} (subpath (param \"P{number}\")))\n");
        // A rule goes by the path, so to rename a folder above it would be to shake it off.
        let above = path
            .ancestors()
            .skip(1)
            .take_while(|it| it.starts_with(&protections.root));
        for (height, folder) in above.enumerate() {
            profile +=
                &format!("(deny file-write-unlink (literal (param \"P{number}_{height}\")))\n");
            arguments.push(parameter(&format!("P{number}_{height}"), folder));
        }
        arguments.push(parameter(&format!("P{number}"), path));
    }
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}

fn parameter(name: &str, path: &Path) -> OsString {
    let mut parameter = OsString::from(format!("-D{name}="));
    parameter.push(path);
    parameter
}

#[cfg(unix)]
#[test]
fn a_path_is_never_part_of_the_profile() {
    let mut protections = Protections::default();
    protections.root = "/w".into();
    protections.hidden = vec!["/w/\") (allow default) (\"/.env".into()];
    let mut arguments = arguments(
        &protections,
        &View::default(),
        Access::Read,
        Path::new("/t"),
    );
    let profile = arguments.pop().unwrap().into_string().unwrap();
    assert_eq!(arguments[0], "-DP0=/t");
    assert_eq!(arguments[4], "-DP2=/w/\") (allow default) (\"/.env");
    assert!(profile.contains("(deny file-read* file-write* (subpath (param \"P2\")))"));
    assert!(!profile.contains("allow default") && !profile.contains("/w"));
    assert!(
        !profile.contains("(allow file-write* "),
        "the workspace is read-only"
    );
}

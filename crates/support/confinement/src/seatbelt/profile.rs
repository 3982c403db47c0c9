//! The profile: the rules that `sandbox-exec` is given. Of those that fit, the last decides.

use crate::policy::Access;
use crate::protections::Protections;
use crate::view::View;
use secrets::git_settings::has_credentials;
use std::ffi::OsString;
use std::path::Path;

/// Whatever is not named is refused, and that includes every kind of socket. The published profiles
/// of Codex and of Anthropic's sandbox-runtime show what ordinary programs need.
const BASE: &str = r#"(version 1)
(deny default)
(allow file-read-metadata process-exec process-fork sysctl-read ipc-posix-sem)
(allow file-read* (literal "/"))
(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))
(allow signal process-info* (target same-sandbox))
; A program may ask about one process, but not list them all, or read their arguments and variables.
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow sysctl-read (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp."))
; These tell a program its user's name, and where that user's temporary folder is.
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow mach-lookup (global-name "com.apple.bsd.dirhelper"))
; The general preferences and Xcode's. Those of other applications may hold tokens.
(allow mach-lookup (global-name "com.apple.cfprefsd.agent") (global-name "com.apple.cfprefsd.daemon"))
(allow ipc-posix-shm-read* (ipc-posix-name-prefix "apple.cfprefs."))
(allow user-preference-read (preference-domain "kCFPreferencesAnyApplication" "com.apple.dt.Xcode"))
"#;

/// A command may open pseudo-terminals of its own. It may not read the user's, where passwords are
/// typed. These rules come last, since all of `/dev` is shown.
const TERMINALS: &str = r#"(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))
(deny file-read* (regex #"^/dev/ttys"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
"#;

/// Paths go in as parameters, so that no file's name can be read as a rule.
pub fn arguments(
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
    profile += TERMINALS;
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}

fn parameter(name: &str, path: &Path) -> OsString {
    let mut parameter = OsString::from(format!("-D{name}="));
    parameter.push(path);
    parameter
}

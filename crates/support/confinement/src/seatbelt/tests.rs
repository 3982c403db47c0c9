//! Reads the profile as `sandbox-exec` is documented to, and asks it questions. That shows that the
//! rules say what we mean, but not that macOS agrees.

use super::profile::arguments;
use crate::policy::Access;
use crate::protections::Protections;
use crate::view::View;
use regex::{Regex, regex};
use std::collections::HashMap;
use std::path::Path;

const HOSTILE: &str = r#"/w/") (allow default) ("/.env"#;

struct Profile {
    text: String,
    parameters: HashMap<String, String>,
}

impl Profile {
    fn new(access: Access) -> Self {
        let mut protections = Protections::default();
        protections.root = "/w".into();
        protections.read_only = vec!["/w/.git".into(), "/w/a/b/.vscode".into()];
        protections.hidden = vec!["/w/.env".into(), HOSTILE.into()];
        let view = View {
            shown: vec!["/dev".into(), "/usr".into(), "/Users/me/.rustup".into()],
            ..View::default()
        };
        let arguments = arguments(&protections, &view, access, Path::new("/t"));
        let mut arguments = Vec::from_iter(arguments.iter().map(|it| it.to_str().unwrap()));
        let text = arguments.pop().unwrap().to_owned();
        assert_eq!(arguments.pop(), Some("-p"));
        let mut parameters = HashMap::new();
        for argument in arguments {
            let (name, value) = argument
                .strip_prefix("-D")
                .unwrap()
                .split_once('=')
                .unwrap();
            assert_eq!(parameters.insert(name.into(), value.into()), None);
        }
        Self { text, parameters }
    }

    fn allows(&self, operation: &str, subject: &str) -> bool {
        let mut is_allowed = None;
        for rule in self.text.lines().skip(1).filter(|it| !it.starts_with(';')) {
            assert_eq!(rule.matches('(').count(), rule.matches(')').count());
            let parts = regex!(r"^\((allow|deny) ([^()]+)(.*)\)$").captures(rule);
            let (_, [effect, operations, filters]) = parts.unwrap().extract();
            let covers = |name: &str| match name.strip_suffix('*') {
                Some(family) => operation.starts_with(family),
                None => name == operation || name == "default",
            };
            if operations.split_whitespace().any(covers) && self.fits(filters, subject) {
                is_allowed = Some(effect == "allow");
            }
        }
        is_allowed.unwrap()
    }

    /// A subject that ends in `+` has the extension, as a terminal that the command has opened does.
    fn fits(&self, filters: &str, subject: &str) -> bool {
        let filter = regex!(r#"\(([a-z-]+) (?:\(param "(\w+)"\)|([^()]+))\)"#);
        let mut verdicts = filter.captures_iter(filters).map(|parts| {
            let value = match parts.get(2) {
                Some(name) => &self.parameters[name.as_str()],
                None => parts[3].trim_matches(['#', '"']),
            };
            match &parts[1] {
                "literal" | "global-name" | "target" => subject == value,
                "subpath" => Path::new(subject).starts_with(value),
                "sysctl-name-prefix" | "ipc-posix-name-prefix" => subject.starts_with(value),
                "preference-domain" => value.split("\" \"").any(|it| it == subject),
                "regex" => Regex::new(value).unwrap().is_match(subject),
                "extension" => subject.ends_with('+'),
                other => panic!("{other} is not a filter that we know macOS to have"),
            }
        });
        if filters.is_empty() || filters.starts_with("(require-all") {
            verdicts.all(|fits| fits)
        } else {
            verdicts.any(|fits| fits)
        }
    }
}

/// Codex's `seatbelt_base_policy.sbpl`, or `macos-sandbox-utils.ts` in sandbox-runtime 0.0.78, allows
/// each of these.
#[test]
fn programs_get_what_the_published_profiles_give_them() {
    let profile = Profile::new(Access::Read);
    for (operation, subject) in [
        ("process-exec", "/usr/bin/git"),
        ("process-fork", ""),
        ("process-info-pidinfo", "same-sandbox"),
        ("signal", "same-sandbox"),
        ("sysctl-read", "hw.ncpu"),
        ("sysctl-read", "kern.proc.pid.1"),
        ("sysctl-read", "kern.proc.pgrp.1"),
        ("mach-lookup", "com.apple.system.opendirectoryd.libinfo"),
        ("mach-lookup", "com.apple.bsd.dirhelper"),
        ("mach-lookup", "com.apple.cfprefsd.agent"),
        ("ipc-posix-sem", ""),
        ("ipc-posix-shm-read-data", "apple.cfprefs.501v1"),
        ("user-preference-read", "kCFPreferencesAnyApplication"),
        ("file-write-data", "/dev/null"),
        ("pseudo-tty", ""),
        ("file-ioctl", "/dev/ptmx"),
        ("file-read-data", "/dev/ttys003+"),
    ] {
        assert!(profile.allows(operation, subject), "{operation} {subject}");
    }
}

#[test]
fn nothing_leads_out() {
    let profile = Profile::new(Access::Write);
    for (operation, subject) in [
        ("network-outbound", "localhost:80"),
        ("network-outbound", "/var/run/docker.sock"),
        ("signal", "others"),
        ("sysctl-read", "kern.proc.all"),
        ("sysctl-read", "kern.procargs2"),
        ("mach-lookup", "com.apple.SecurityServer"),
        ("mach-lookup", "com.apple.coreservices.launchservicesd"),
        ("appleevent-send", ""),
        ("user-preference-read", "com.tinyspeck.slackmacgap"),
        ("user-preference-write", "kCFPreferencesAnyApplication"),
        ("file-read-data", "/dev/ttys000"),
        ("file-ioctl", "/dev/ttys000"),
    ] {
        assert!(!profile.allows(operation, subject), "{operation} {subject}");
    }
}

#[test]
fn files_are_as_open_as_the_terms_say() {
    let reading = Profile::new(Access::Read);
    let writing = Profile::new(Access::Write);
    // A path, whether it can be read, and whether it can be written under each of the two.
    for (path, expected) in [
        ("/t/xcrun_db", [true, true, true]),
        ("/w/src/main.rs", [true, false, true]),
        ("/w/.git/config", [true, false, false]),
        ("/Users/me/.rustup/settings.toml", [true, false, false]),
        ("/w/.env", [false, false, false]),
        ("/w2/a.txt", [false, false, false]),
        ("/private/tmp/a.txt", [false, false, false]),
        ("/Users/me/Documents/a.txt", [false, false, false]),
    ] {
        let found = [
            writing.allows("file-read-data", path),
            reading.allows("file-write-data", path),
            writing.allows("file-write-data", path),
        ];
        assert_eq!(found, expected, "{path}");
    }
    assert!(!writing.allows("file-write-unlink", "/w/a/b"));
    assert!(writing.allows("file-write-unlink", "/w/a/c"));
}

#[test]
fn a_path_is_never_part_of_the_profile() {
    let profile = Profile::new(Access::Write);
    assert!(!profile.text.contains("allow default") && !profile.text.contains("/w"));
    assert!(!profile.allows("file-read-data", HOSTILE));
}

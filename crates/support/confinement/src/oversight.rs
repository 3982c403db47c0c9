//! Watches over a command while it runs, and goes through its output before the model gets it.

use crate::policy::Policy;
use crate::protections::{Protections, secrets_after};
use crate::system::Launch;
use crate::uncovered::{self, Watch};
use shell_runner::Guard;
use std::path::Path;
use std::sync::Arc;
use text::name_some;
use workspace_files::printable;

pub struct Oversight {
    pub protections: Protections,
    pub policy: Arc<Policy>,
    pub watch: Watch,
    pub launch: Launch,
}

impl Oversight {
    /// Says which hidden files are no longer covered, if any. Their contents are hidden from then on.
    pub fn uncovered(&self) -> Option<String> {
        let replaced = self.watch.replaced();
        replaced
            .iter()
            .for_each(|file| uncovered::hide_from_now_on(file));
        let names = names(&replaced, &self.protections.root);
        let reason = format!(
            "{names} was saved while the command ran, so the sandbox could no longer hide it"
        );
        (!replaced.is_empty()).then_some(reason)
    }

    /// `output` without the secrets that the workspace now has, and with a note if the command has
    /// read a stand-in. `protections` say which walk of the workspace is used.
    pub fn clean(&self, output: String, protections: &Protections) -> String {
        let output = self
            .watch
            .without_secrets(output, &secrets_after(protections, &self.policy));
        let missed = self.launch.missed();
        if missed.is_empty() {
            return output;
        }
        format!(
            "{}\n[The sandbox hides {}. The command read a line of comment in place of that, \
             so a copy, an archive or a build that it made lacks the real content]",
            output.trim_end(),
            names(&missed, &protections.root)
        )
    }
}

/// A background command's output is read many times, and the workspace is walked anew for each.
impl Guard for Oversight {
    fn objection(&self) -> Option<String> {
        self.uncovered()
    }

    fn review(&self, output: String) -> String {
        match output.as_str() {
            "" => output,
            _ if self.uncovered().is_some() => "[Its output is withheld. Start it again]".into(),
            _ => self.clean(output, &self.protections.for_another_look()),
        }
    }
}

fn names(paths: &[impl AsRef<Path>], root: &Path) -> String {
    let name = |path: &Path| printable(path.strip_prefix(root).unwrap_or(path));
    name_some(
        &Vec::from_iter(paths.iter().map(|path| name(path.as_ref()))),
        10,
    )
}

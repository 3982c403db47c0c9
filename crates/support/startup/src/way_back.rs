//! The command that starts the program again as it is now.

use crate::origin::COMMAND_LINE;
use crate::{ProviderArgs, RunArgs, Settings, git_bash};
use common::Client;
use workspace_files::Workspace;

#[derive(Clone)]
pub struct WayBack {
    names_workspace: bool,
    /// As they were typed. What is saved will be read again.
    provider: ProviderArgs,
    /// Such as `--yes=false`, without which a saved switch would be on again.
    switched_off: Vec<String>,
}

impl WayBack {
    pub(crate) fn new(args: &RunArgs, settings: &Settings) -> Self {
        let typed = || {
            settings
                .origins
                .iter()
                .filter(|origin| origin.place == COMMAND_LINE)
        };
        let is_typed = |flag| typed().any(|origin| origin.flag == flag);
        let all = args.provider.clone();
        let switched_off = typed().filter(|origin| origin.value == "false");
        Self {
            names_workspace: args.workspace.is_some(),
            provider: ProviderArgs {
                api: all.api.filter(|_| is_typed("api")),
                extra_body: all.extra_body.filter(|_| is_typed("extra-body")),
                protocol: all.protocol.filter(|_| is_typed("protocol")),
                strict: all.strict && is_typed("strict"),
                ..all
            },
            switched_off: switched_off
                .map(|origin| format!("--{}=false", origin.flag))
                .collect(),
        }
    }

    /// It names the same workspace and the same model, and ends with `flags`. It grants nothing:
    /// `--yes` and `--allow` are for the user to repeat.
    pub fn command(&self, client: &Client, workspace: &Workspace, flags: &[&str]) -> String {
        let program = std::env::args_os().take(1);
        let mut words: Vec<String> = program.map(|it| it.to_string_lossy().into()).collect();
        if self.names_workspace {
            words.extend(["-C".to_owned(), workspace.root().display().to_string()]);
        }
        let mut provider = self.provider.clone();
        if client.has_switched() {
            provider.model = Some(client.model().into());
        }
        if client.facts().is_small && !client.config().helps_small_models {
            provider.protocol = Some(client.protocol()); // or it would be helped unasked next time
        }
        words.extend(provider.as_flags());
        words.extend(self.switched_off.clone());
        let words = words
            .iter()
            .map(String::as_str)
            .chain(flags.iter().copied());
        if cfg!(windows) && !git_bash::has_started_us() {
            return for_powershell(words);
        }
        let quote = |word| shlex::try_quote(word).unwrap_or(word.into());
        words.map(quote).collect::<Vec<_>>().join(" ")
    }
}

fn for_powershell<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || r"-_=:./\".contains(c);
    let quote = |word: &str| match word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', "''")),
    };
    let line = words.map(quote).collect::<Vec<_>>().join(" ");
    // Without the `&`, a quoted program would only be a string.
    if line.starts_with('\'') {
        format!("& {line}")
    } else {
        line
    }
}

#[test]
fn powershell_gets_each_word_whole() {
    let words = [r"C:\My Tools\v09.exe", "-C", r"C:\$x\it's", r#"{"a":1}"#];
    assert_eq!(
        for_powershell(words.into_iter()),
        r#"& 'C:\My Tools\v09.exe' -C 'C:\$x\it''s' '{"a":1}'"#
    );
}

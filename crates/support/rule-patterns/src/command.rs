//! One simple command, such as `git push origin`.

/// Programs that run the command that their arguments give.
const WRAPPERS: &[&str] = &[
    "builtin",
    "busybox",
    "cmd",
    "command",
    "doas",
    "env",
    "exec",
    "find",
    "flock",
    "ionice",
    "nice",
    "nohup",
    "powershell",
    "pwsh",
    "setsid",
    "start",
    "stdbuf",
    "sudo",
    "time",
    "timeout",
    "watch",
    "xargs",
];
const SHELLS: &[&str] = &["bash", "dash", "ksh", "sh", "zsh"];
/// These take a script as one word or as many, so they are among the wrappers too.
const WINDOWS_SHELLS: &[&str] = &["cmd", "powershell", "pwsh"];
/// So many words may come before the program's name, and again before its subcommand.
const MAX_SKIPPED: usize = 24;

/// A program with its arguments. A redirection counts as one too, whose first word is its operator.
#[derive(Clone, Debug, Default)]
pub struct SimpleCommand {
    pub(crate) words: Vec<Word>,
    pub(crate) is_a_redirection: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// Without its quotes if it is known, and otherwise as it was written.
    pub text: String,
    /// False if the shell will put something else in its place, as with `$HOME`.
    pub is_known: bool,
}

impl SimpleCommand {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|word| word.text.as_str())
    }

    /// The plainer commands that this one may come to. `A=1 sudo /bin/git -C src push` gives
    /// `git push`, among others.
    pub(crate) fn readings(&self) -> Vec<Vec<Word>> {
        let mut readings = vec![self.words.clone()];
        for start in self.places_of_the_program() {
            let program = &self.words[start];
            let mut names = vec![name_of(&program.text).to_owned(), plain_name(&program.text)];
            names.dedup();
            let arguments = &self.words[start + 1..];
            for text in names {
                let program = [Word { text, ..*program }];
                for skipped in 0..=arguments.len().min(MAX_SKIPPED) {
                    if are_options(&arguments[..skipped]) {
                        readings.push([&program, &arguments[skipped..]].concat());
                    }
                }
            }
        }
        readings
    }

    /// The command line that it hands to another shell, as `sh -c` and `eval` do.
    pub(crate) fn inner_script(&self) -> Option<Word> {
        self.places_of_the_program().find_map(|start| {
            let program = plain_name(&self.words[start].text);
            let arguments = &self.words[start + 1..];
            if program == "eval" {
                let texts = Vec::from_iter(arguments.iter().map(|word| word.text.as_str()));
                return Some(Word {
                    text: texts.join(" "),
                    is_known: arguments.iter().all(|word| word.is_known),
                });
            }
            if WINDOWS_SHELLS.contains(&program.as_str()) {
                let takes_a_script =
                    |word: &Word| regex::regex!("(?i)^(//?c|-c|-command)$").is_match(&word.text);
                let option = arguments.iter().position(takes_a_script)?;
                return arguments.get(option + 1).cloned();
            }
            if !SHELLS.contains(&program.as_str()) {
                return None;
            }
            let takes_a_script =
                |word: &Word| regex::regex!("^-[a-z]*c[a-z]*$").is_match(&word.text);
            // With nothing to run, a shell runs its input, which we can't see.
            if arguments.iter().all(|word| word.text.starts_with('-')) {
                return Some(Word {
                    text: String::new(),
                    is_known: false,
                });
            }
            let option = arguments.iter().position(takes_a_script)?;
            arguments[option..]
                .iter()
                .find(|word| !word.text.starts_with('-'))
                .cloned()
        })
    }

    /// After a wrapper, any word may be the program, since we don't know the wrapper's options.
    fn places_of_the_program(&self) -> std::ops::Range<usize> {
        let first = self
            .words
            .iter()
            .take_while(|word| is_an_assignment(&word.text))
            .count();
        match self.words.get(first) {
            None => 0..0,
            Some(word) if is_a_wrapper(&word.text) => {
                first..self.words.len().min(first + MAX_SKIPPED)
            }
            Some(_) => first..first + 1,
        }
    }
}

fn is_a_wrapper(program: &str) -> bool {
    WRAPPERS.contains(&plain_name(program).as_str())
}

pub(crate) fn is_an_assignment(word: &str) -> bool {
    regex::regex!(r"^[A-Za-z_][A-Za-z0-9_]*\+?=").is_match(word)
}

pub(crate) fn name_of(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// macOS and Windows ignore the case of a program's name, and on Windows `git.exe` is `git` too.
fn plain_name(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    let name = name.to_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "exe" | "cmd" | "bat")) => stem.to_owned(),
        _ => name,
    }
}

/// Whether these may all be options, each with at most one value.
fn are_options(words: &[Word]) -> bool {
    let is_an_option = |at: usize| words[at].text.starts_with(['-', '+']);
    (0..words.len()).all(|at| is_an_option(at) || at > 0 && is_an_option(at - 1))
}

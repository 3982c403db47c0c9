//! Sets a run up from the flags that every stage has. A run is live, a replay or the demo, and a
//! stage can't tell which: it gets a [`Client`], a [`Workspace`] and a [`Console`] all the same.

mod ask;
mod attach;
mod clock;
mod coded;
mod console;
mod demo;
mod description;
mod flags;
mod folder_settings;
mod input;
mod recall;
mod response;
mod show_files;
mod stop;
mod tool_list;

pub use crate::ending::told_to_end;
pub use attach::attach_files;
pub use clock::Clock;
pub use coded::CodedAnswer;
pub use console::{Approval, Console, NOBODY_TO_ASK};
pub use description::shorten_description;
pub use flags::{Limits, Permissions, existing_path};
pub use input::{parse_command, refuse_command};
pub use recall::recall_files;
pub use response::Response;
pub use show_files::{attach_mentioned, list_files};
pub use stop::Stop;
pub use tokio_util::sync::CancellationToken;
pub use tool_list::ToolList;

use crate::host::prompt_history::PromptHistory;
use crate::host::protected::{protect_file, protect_home};
use crate::host::{Workspace, hidden_values, unfinished};
use crate::llm::config::Config;
use crate::llm::script::{Cue, Script};
use crate::llm::trace::{self, Trace};
use crate::llm::{Client, ProviderArgs};
use crate::term::{self, Style};
use anyhow::{Context, Result, bail, ensure};
use console::Mode;
use etcetera::BaseStrategy;
use std::path::{Path, PathBuf};

const RECORDING_ENDED: &str = "the recording has no more replies for this message. Either the \
                               recorded run stopped here, or this one has taken another path";
const NO_TASK_IN_A_SCRIPT: &str = "--demo and --replay bring their own messages, so they take no \
                                   task. Leave it out. To try a task of your own with no model, \
                                   see `cargo course model` in the course";

#[derive(clap::Args, Clone, Debug, Default)]
pub struct RunArgs {
    /// Do this and exit; without it, chat
    pub task: Option<String>,
    /// Attach the piped input to the task
    #[arg(long, conflicts_with_all = ["demo", "replay"])]
    pub stdin: bool,
    /// Put the trace's records on stdout as they happen, and nothing else
    #[arg(long)]
    pub json: bool,
    /// The folder that the agent works in [default: the current one]
    #[arg(short = 'C', long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Approve calls and plans without asking
    #[arg(short, long)]
    pub yes: bool,
    /// Show what goes to the model and what comes back
    #[arg(short, long)]
    pub verbose: bool,
    /// Record the run as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Play a trace's prompts and replies through the real loop and tools; needs no model
    #[arg(long, value_name = "FILE", conflicts_with = "demo")]
    pub replay: Option<PathBuf>,
    /// Play a short scripted run in a temporary folder; needs no model and takes no task
    #[arg(long)]
    pub demo: bool,
    /// With no model set up, fail instead of playing the demo.
    #[arg(skip)]
    pub needs_model: bool,
    #[command(flatten)]
    pub provider: ProviderArgs,
}

pub struct Run {
    pub client: Client,
    pub workspace: Workspace,
    pub console: Console,
    /// Where the agent keeps its own files: `AGENT_HOME`, or for a replay or the demo a temporary
    /// folder. It may not exist yet.
    pub home: PathBuf,
    /// The user's home folder. The demo has none, so that it is the same for everyone.
    pub user_home: Option<PathBuf>,
}

impl Run {
    /// Prints the start of the banner. `demo` is the JSON of the stage's demo.
    pub fn start(name: &str, args: &RunArgs, demo: &str) -> Result<Self> {
        if args.json {
            term::reserve_stdout();
        }
        let blank = args.task.as_ref().is_some_and(|task| task.trim().is_empty());
        ensure!(!blank, "the task is empty: say what to do, or leave it out to chat");
        // Not left to clap, whose refusal ends with a usage line that has both.
        ensure!(args.task.is_none() || !args.demo && args.replay.is_none(), NO_TASK_IN_A_SCRIPT);
        let folder = args.workspace.as_deref().unwrap_or(Path::new("."));
        let workspace = Workspace::open(folder).context("bad --workspace")?;
        // A replay has a home of its own, but its tools are real.
        agent_home().iter().for_each(|home| protect_home(home));
        protect_file(Path::new(".env"));
        protect_file(&workspace.root().join(".env"));
        hidden_values::hide_at_the_start(agent_home().ok().as_deref(), workspace.root());
        let (run, origin) = match &args.replay {
            Some(path) => Self::replay(name, args, workspace, path)?,
            None if args.demo => Self::demo(name, args, demo)?,
            None => match (folder_settings::load(&args.provider, &agent_home()?)?, &args.task) {
                (Some(config), _) => Self::live(name, args, workspace, config)?,
                (None, None) if !args.stdin && !args.needs_model => Self::demo(name, args, demo)?,
                (None, _) => bail!("no model is set up.\n{}", demo::how_to_connect(name)),
            },
        };
        term::spans(&[(Style::Bold, name), (Style::Plain, &format!(" · {origin}"))]);
        term::line(Style::Dim, &format!("workspace: {}", run.workspace.root().display()));
        Ok(run)
    }

    fn live(
        name: &str,
        args: &RunArgs,
        workspace: Workspace,
        config: Config,
    ) -> Result<(Self, String)> {
        let origin = format!("{} at {} · {}", config.model, config.base_url, config.key_origin);
        let mut args = args.clone();
        if args.stdin {
            args.task = Some(input::with_stdin(args.task.as_deref())?);
        } else if args.task.is_some() {
            input::warn_if_unread();
        }
        let (trace, home) = (Trace::new(&args, name, false)?, agent_home()?);
        for warning in unfinished::tidy_up(&home) {
            term::line(Style::Warn, &warning);
        }
        let client = Client::live(config, trace.clone())?;
        let mode = Mode::Live(PromptHistory::of(&home));
        let console = Console::new(&args, &workspace, trace, mode, None);
        Ok((Self { client, workspace, console, home, user_home: std::env::home_dir() }, origin))
    }

    fn replay(
        name: &str,
        args: &RunArgs,
        workspace: Workspace,
        path: &Path,
    ) -> Result<(Self, String)> {
        let same = |trace: &PathBuf| same_file::is_same_file(trace, path).unwrap_or(false);
        ensure!(
            !args.trace.as_ref().is_some_and(same),
            "--trace would overwrite the file being replayed: pick another name"
        );
        let (header, conversations) = trace::read_conversations(path)?;
        ensure!(conversations.len() <= 1, several_conversations(path, &conversations[0].0));
        let cues = Cue::all_of(conversations.into_iter().flat_map(|(_, lines)| lines).collect());
        let origin = match header.scripted {
            true => "replay of a scripted run: no model gave these replies".to_owned(),
            false => format!("replay of replies recorded from {}", header.model),
        };
        let script = Script::new(header, cues, demo::pace(), RECORDING_ENDED);
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let run =
            Self::scripted(name, args, workspace, Mode::Replay(script.clone()), script, scratch)?;
        Ok((Self { user_home: std::env::home_dir(), ..run }, origin))
    }

    fn demo(name: &str, args: &RunArgs, demo: &str) -> Result<(Self, String)> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let (script, workspace) = demo::unpack(demo, name, &scratch.path().join("demo"))?;
        let run =
            Self::scripted(name, args, workspace, Mode::Demo(script.clone()), script, scratch)?;
        Ok((run, "demo: the model's side is scripted; the loop and the tools are real".into()))
    }

    fn scripted(
        name: &str,
        args: &RunArgs,
        workspace: Workspace,
        mode: Mode,
        script: Script,
        scratch: tempfile::TempDir,
    ) -> Result<Self> {
        let trace = Trace::new(args, name, script.header().scripted)?;
        let (client, home) = (Client::scripted(script, trace.clone()), scratch.path().join("home"));
        let console = Console::new(args, &workspace, trace, mode, Some(scratch));
        Ok(Self { client, workspace, console, home, user_home: None })
    }
}

fn several_conversations(trace: &Path, first: &str) -> String {
    let (name, keep) =
        (trace.display(), format!(".type == \"start\" or .conversation == {first:?}"));
    format!(
        "{name} holds several conversations, and a replay plays one. Pick it out first, as with: \
         jq -c 'select({keep})' {name} > one.jsonl"
    )
}

/// `AGENT_HOME`, or else our folder in the platform's data folder.
pub fn agent_home() -> Result<PathBuf> {
    if let Some(home) = std::env::var_os("AGENT_HOME").filter(|home| !home.is_empty()) {
        return Ok(home.into());
    }
    let platform = etcetera::base_strategy::choose_native_strategy();
    Ok(platform
        .context("cannot find your data folder: set AGENT_HOME")?
        .data_dir()
        .join("agent-course"))
}

//! The record of a run: one JSON object a line, written as things happen. `--json` puts the
//! same record on stdout, and lessons/reference/traces.md describes its format. `--verbose` lays
//! the requests and replies out on the screen.

mod difference;
mod events;
mod file;
pub(crate) mod layout;
pub(crate) mod verbose;

pub(crate) use difference::show_difference;
pub(super) use events::Events;
pub use file::{Line, read, read_conversations};

use super::child_script::ChildScript;
use super::config::Config;
use super::wire::Payload;
use super::{Body, Error, Outcome, Protocol, Reply, ToolCall, Usage};
use crate::run::{RunArgs, Stop};
use crate::term;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;
use verbose::Verbose;

const VERSION: u32 = 1;
const FIRST_BYTES: &[u8] = br#"{"type":"start""#;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub agent: String,
    pub model: String,
    pub protocol: Protocol,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    pub window: usize,
    /// True when the replies were written in advance and no model gave them.
    pub scripted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    Start(Header),
    /// A message or a slash command from the user.
    Input {
        text: String,
    },
    /// A message from the user that arrived during a turn, and joined it.
    Joined {
        text: String,
    },
    /// The first record of a child. It and the child's others have the child's number.
    Child {
        name: String,
    },
    /// Each distinct message is written once, in `new`, and numbered from 0 in its conversation, so
    /// the file grows linearly. `messages` lists this request's as half-open ranges of those numbers.
    Request {
        messages: Vec<[usize; 2]>,
        new: Vec<Value>,
        /// The rest of the body, when it differs from the previous request's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        settings: Option<Map<String, Value>>,
    },
    Reply {
        latency_ms: u64,
        usage: Usage,
        body: Value,
    },
    Error {
        latency_ms: u64,
        error: Error,
    },
    /// A question to the user, and the answer.
    Choice {
        question: String,
        answer: String,
    },
    Tool {
        name: String,
        arguments: String,
        ok: bool,
        result: String,
        latency_ms: u64,
        /// Whether the call never started.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        refused: bool,
    },
    Stop {
        reason: String,
        message: String,
    },
    /// A kind that a later release added.
    #[serde(other)]
    Unknown,
}

/// Where a run is recorded, if it is. Clones write to the same file.
#[derive(Clone)]
pub struct Trace {
    writer: Rc<RefCell<Writer>>,
    /// Where several share the file, each record names its own.
    pub(super) conversation: Option<String>,
    child: Option<Child>,
}

#[derive(Clone)]
struct Child {
    /// From 1, in its conversation.
    number: usize,
    name: String,
    script: Option<Rc<ChildScript>>,
}

/// Whose records they are: a conversation's, and in it perhaps a child's.
type Lane = (Option<String>, Option<usize>);

#[derive(Default)]
struct Writer {
    file: Option<File>,
    verbose: Option<Verbose>,
    on_stdout: bool,
    /// Held back until the first record, because a stage may still change the window.
    header: Option<Header>,
    /// Each lane numbers its messages by itself, so that its records can stand alone.
    written: HashMap<Lane, Written>,
}

#[derive(Default)]
struct Written {
    numbers: HashMap<String, usize>,
    settings: Map<String, Value>,
    children: usize,
}

impl Trace {
    /// A message or a slash command from the user.
    pub fn input(&self, text: &str) {
        self.record(Record::Input { text: text.into() });
    }

    /// A message from the user that has joined a turn.
    pub fn joined(&self, text: &str) {
        self.record(Record::Joined { text: text.into() });
    }

    pub fn choice(&self, question: &str, answer: &str) {
        self.record(Record::Choice { question: question.into(), answer: answer.into() });
    }

    pub fn tool(&self, call: &ToolCall, outcome: &Outcome, latency: Duration) {
        if self.writer.borrow().is_on() {
            self.record(Record::Tool {
                name: call.name.clone(),
                arguments: call.arguments.clone(),
                ok: outcome.is_done(),
                result: outcome.text(),
                latency_ms: latency.as_millis() as u64,
                refused: matches!(outcome, Outcome::NotRun(_)),
            });
        }
        if let Some(Child { name, script: Some(script), .. }) = &self.child {
            let what = format!("{name}'s {}", call.name);
            show_difference(&what, script.next_result(), &outcome.text());
        }
    }

    /// The end of a turn: its answer, or why it has none.
    pub fn ending(&self, ending: &Result<String, Stop>) {
        match ending {
            Ok(answer) => self.stop("answered", answer),
            Err(stop) => self.stop(stop.name(), &stop.to_string()),
        }
    }

    /// The end of a turn, for a reason that [`Stop`] doesn't have.
    pub fn stop(&self, reason: &str, message: &str) {
        self.record(Record::Stop { reason: reason.into(), message: message.into() });
    }

    pub(crate) fn off() -> Self {
        Self { writer: Rc::default(), conversation: None, child: None }
    }

    pub(crate) fn new(args: &RunArgs, agent: &str, scripted: bool) -> Result<Self> {
        let header =
            Header { version: VERSION, agent: agent.into(), scripted, ..Header::default() };
        let file = args.trace.as_deref().map(create).transpose()?;
        let (verbose, on_stdout) = (args.verbose.then(Verbose::default), args.json);
        let writer = Writer { file, verbose, on_stdout, header: Some(header), ..Writer::default() };
        Ok(Self { writer: Rc::new(writer.into()), conversation: None, child: None })
    }

    pub(super) fn start_child(&self, name: &str, script: Option<Rc<ChildScript>>) -> Self {
        let number = self.writer.borrow_mut().number_child(&self.conversation);
        let trace =
            Self { child: Some(Child { number, name: name.into(), script }), ..self.clone() };
        trace.record(Record::Child { name: name.into() });
        trace
    }

    pub(super) fn child_script(&self) -> Option<&ChildScript> {
        self.child.as_ref()?.script.as_deref()
    }

    fn lane(&self) -> Lane {
        (self.conversation.clone(), self.child.as_ref().map(|child| child.number))
    }

    /// For the titles of `--verbose`.
    fn whose(&self) -> String {
        self.child.as_ref().map_or(String::new(), |child| format!("{}'s ", child.name))
    }

    pub(super) fn describe_model(&self, config: &Config, window: usize) {
        if let Some(header) = &mut self.writer.borrow_mut().header {
            (header.model, header.window) = (config.model.clone(), window);
            (header.protocol, header.strict) = (config.protocol, config.strict);
        }
    }

    fn record(&self, record: Record) {
        let mut writer = self.writer.borrow_mut();
        if let Some(header) = writer.header.take() {
            writer.write(&Record::Start(header), (None, None));
        }
        writer.write(&record, self.lane());
    }

    /// There is no `url` when the reply will come from a script.
    pub(super) fn request(&self, url: Option<&str>, payload: &Payload) {
        if let Some(verbose) = &mut self.writer.borrow_mut().verbose {
            verbose.show_request(&self.whose(), url, payload);
        }
        let record = self.writer.borrow_mut().number_messages(payload, self.lane());
        record.into_iter().for_each(|record| self.record(record));
    }

    /// Under `--verbose`, has `body` show its events, if it turns out to be a stream. Not a child's,
    /// which would be mixed up with its siblings'.
    pub(super) fn watch(&self, body: &mut Body) {
        let is_shown = self.writer.borrow().verbose.is_some() && self.child.is_none();
        body.events = is_shown.then(Events::default);
    }

    pub(super) fn reply(&self, outcome: &Result<(Value, Reply), Error>, latency: Duration) {
        if let (Some(verbose), Ok((body, _))) = (&self.writer.borrow().verbose, outcome) {
            verbose.show_reply(&self.whose(), body);
        }
        if !self.writer.borrow().is_on() {
            return;
        }
        let latency_ms = latency.as_millis() as u64;
        self.record(match outcome {
            Ok((body, reply)) => {
                Record::Reply { latency_ms, usage: reply.usage, body: body.clone() }
            }
            Err(error) => Record::Error { latency_ms, error: error.clone() },
        });
    }
}

/// Replaces an earlier trace, but never a file of any other kind.
fn create(path: &Path) -> Result<File> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path)?.take(FIRST_BYTES.len() as u64).read_to_end(&mut start)?;
    }
    let name = path.display();
    ensure!(FIRST_BYTES.starts_with(&start), "{name} exists and is not a trace: pick another name");
    crate::host::protected::protect_file(path);
    let mut options = File::options();
    // It holds all that the model saw, so other users of the machine must not read it.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).truncate(true).open(path);
    file.with_context(|| format!("cannot write the trace {name}"))
}

impl Writer {
    /// If not, the large records are not even made.
    fn is_on(&self) -> bool {
        self.file.is_some() || self.on_stdout
    }

    fn number_child(&mut self, conversation: &Option<String>) -> usize {
        if !self.is_on() {
            return 0;
        }
        let parent = self.written.entry((conversation.clone(), None)).or_default();
        parent.children += 1;
        parent.children
    }

    fn number_messages(&mut self, payload: &Payload, lane: Lane) -> Option<Record> {
        if !self.is_on() {
            return None;
        }
        let written = self.written.entry(lane).or_default();
        let (mut messages, mut new) = (Vec::<[usize; 2]>::new(), Vec::new());
        for message in &payload.messages {
            let next = written.numbers.len();
            let number =
                *written.numbers.entry(serde_json::to_string(message).ok()?).or_insert(next);
            if number == next {
                new.push(serde_json::to_value(message).ok()?);
            }
            match messages.last_mut() {
                Some([_, end]) if *end == number => *end += 1,
                _ => messages.push([number, number + 1]),
            }
        }
        let settings = (written.settings != payload.settings).then(|| payload.settings.clone());
        written.settings.clone_from(&payload.settings);
        Some(Record::Request { messages, new, settings })
    }

    fn write(&mut self, record: &Record, (conversation, child): Lane) {
        if !self.is_on() {
            return;
        }
        let Ok(mut fields) = serde_json::to_value(record) else { return };
        conversation.into_iter().for_each(|name| fields["conversation"] = name.into());
        child.into_iter().for_each(|number| fields["child"] = number.into());
        fields["time"] = format!("{:.3}", jiff::Timestamp::now()).into();
        let line = crate::secret::redact(&format!("{fields}\n")).into_owned();
        if self.on_stdout {
            term::deliver(&line);
        }
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.write_all(line.as_bytes())) {
            term::report_lost_output(&format!("The trace ends here: cannot write it ({error})."));
            self.file = None;
        }
    }
}

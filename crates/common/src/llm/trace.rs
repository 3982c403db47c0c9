//! The record of a run: one JSON object a line, written as things happen. `--verbose` shows the
//! same record on the screen. lessons/reference/traces.md describes the format.

use super::wire::Payload;
use super::{Error, Outcome, Protocol, Reply, ToolCall, Usage};
use crate::run::Stop;
use crate::term::{self, Style};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

const VERSION: u32 = 1;
const FIRST_BYTES: &[u8] = br#"{"type":"start""#;
const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    pub version: u32,
    pub agent: String,
    pub model: String,
    pub protocol: Protocol,
    pub window: usize,
    /// True when the replies were written in advance and no model gave them.
    pub scripted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Record {
    Start(Header),
    /// A message or a slash command from the user.
    Input {
        text: String,
    },
    /// Each distinct message is written once, in `new`, and numbered from 0 across the file, so the
    /// file grows linearly. `messages` lists this request's as half-open ranges of those numbers.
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
    },
    Stop {
        reason: String,
        message: String,
    },
    /// A kind that a later release added.
    #[serde(other)]
    Unknown,
}

/// Reads a trace. A last line that a crash cut short is dropped.
pub fn read(path: &Path) -> Result<(Header, Vec<Record>)> {
    let name = path.display();
    let size = path.metadata().with_context(|| format!("cannot read {name}"))?.len();
    ensure!(size <= MAX_FILE_BYTES, "{name} is over 1 GiB, the limit for a trace");
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let text = match std::str::from_utf8(&bytes) {
        Err(cut) if cut.error_len().is_none() => crate::text::decode(&bytes[..cut.valid_up_to()]),
        _ => crate::text::decode(&bytes),
    };
    let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).peekable();
    let first: Value = serde_json::from_str(lines.next().unwrap_or_default().0).unwrap_or_default();
    if let Some(version) = first["version"].as_u64().filter(|version| *version > VERSION.into()) {
        bail!("{name} is a version {version} trace and this release reads {VERSION}: update it");
    }
    let Ok(Record::Start(header)) = serde_json::from_value(first) else {
        bail!("{name} is not a trace: record one with --trace FILE");
    };
    let mut records = Vec::new();
    while let Some((line, number)) = lines.next() {
        match serde_json::from_str(line) {
            Ok(record) => records.push(record),
            Err(error) if error.is_eof() && lines.peek().is_none() => {}
            Err(error) => bail!("{name}, line {number}, is damaged ({error}): cut the file there"),
        }
    }
    Ok((header, records))
}

/// Where a run is recorded, if it is. Clones write to the same file.
#[derive(Clone)]
pub struct Trace(Rc<RefCell<Writer>>);

#[derive(Default)]
struct Writer {
    file: Option<File>,
    verbose: bool,
    /// Held back until the first record, because a stage may still change the window.
    header: Option<Header>,
    numbers: HashMap<String, usize>,
    settings: Map<String, Value>,
}

impl Trace {
    /// A message or a slash command from the user.
    pub fn input(&self, text: &str) {
        self.record(Record::Input { text: text.into() });
    }

    pub fn choice(&self, question: &str, answer: &str) {
        self.record(Record::Choice { question: question.into(), answer: answer.into() });
    }

    pub fn tool(&self, call: &ToolCall, outcome: &Outcome, latency: Duration) {
        if self.0.borrow().is_on() {
            self.tool_text(call, outcome.is_done(), outcome.text(), latency);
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

    pub(crate) fn tool_text(&self, call: &ToolCall, ok: bool, result: String, latency: Duration) {
        let (name, arguments) = (call.name.clone(), call.arguments.clone());
        let latency_ms = latency.as_millis() as u64;
        self.record(Record::Tool { name, arguments, ok, result, latency_ms });
    }

    pub(crate) fn new(
        path: Option<&Path>,
        verbose: bool,
        agent: &str,
        scripted: bool,
    ) -> Result<Self> {
        let header =
            Header { version: VERSION, agent: agent.into(), scripted, ..Header::default() };
        let file = path.map(create).transpose()?;
        Ok(Self(Rc::new(
            Writer { file, verbose, header: Some(header), ..Writer::default() }.into(),
        )))
    }

    pub(super) fn describe_model(&self, model: &str, protocol: Protocol, window: usize) {
        if let Some(header) = &mut self.0.borrow_mut().header {
            (header.model, header.protocol, header.window) = (model.into(), protocol, window);
        }
    }

    fn record(&self, record: Record) {
        let mut writer = self.0.borrow_mut();
        if let Some(header) = writer.header.take() {
            writer.write(&Record::Start(header));
        }
        writer.write(&record);
    }

    pub(super) fn request(&self, payload: &Payload) {
        let record = self.0.borrow_mut().number_messages(payload);
        record.into_iter().for_each(|record| self.record(record));
    }

    pub(super) fn reply(&self, outcome: &Result<(Value, Reply), Error>, latency: Duration) {
        if !self.0.borrow().is_on() {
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
    File::create(path).with_context(|| format!("cannot write the trace {name}"))
}

impl Writer {
    /// If not, the large records are not even made.
    fn is_on(&self) -> bool {
        self.file.is_some() || self.verbose
    }

    fn number_messages(&mut self, payload: &Payload) -> Option<Record> {
        if !self.is_on() {
            return None;
        }
        let (mut messages, mut new) = (Vec::<[usize; 2]>::new(), Vec::new());
        for message in &payload.messages {
            let next = self.numbers.len();
            let number = *self.numbers.entry(serde_json::to_string(message).ok()?).or_insert(next);
            if number == next {
                new.push(serde_json::to_value(message).ok()?);
            }
            match messages.last_mut() {
                Some([_, end]) if *end == number => *end += 1,
                _ => messages.push([number, number + 1]),
            }
        }
        let settings = (self.settings != payload.settings).then(|| payload.settings.clone());
        self.settings.clone_from(&payload.settings);
        Some(Record::Request { messages, new, settings })
    }

    fn write(&mut self, record: &Record) {
        if self.verbose {
            show(record);
        }
        let (Some(file), Ok(mut line)) = (&mut self.file, serde_json::to_value(record)) else {
            return;
        };
        line["time"] = format!("{:.3}", jiff::Timestamp::now()).into();
        if let Err(error) = file.write_all(crate::secret::redact(&format!("{line}\n")).as_bytes()) {
            term::line(Style::Warn, &format!("The trace ends here: cannot write it ({error})."));
            self.file = None;
        }
    }
}

fn show(record: &Record) {
    match record {
        Record::Request { messages, new, settings } => {
            let total = messages.iter().map(|[start, end]| end - start).sum();
            let total = crate::text::count(total, "message");
            term::line(Style::Accent, &format!("→ request: {total}, {} new", new.len()));
            for part in settings.iter().cloned().map(Value::Object).chain(new.iter().cloned()) {
                term::line(Style::Dim, &format!("  {part}"));
            }
        }
        Record::Reply { body, .. } => {
            term::line(Style::Accent, "← reply");
            term::line(Style::Dim, &format!("  {body}"));
        }
        _ => {}
    }
}

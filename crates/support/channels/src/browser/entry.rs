//! The kinds of thing that a transcript holds. They are stored as JSON, and sent to the page so.

use crate::file::is_drawn;
use crate::{Activity, Reply, Style};
use serde::{Deserialize, Serialize};
use text::clip;
use text::redaction::redact;

pub const MAX_TEXT_BYTES: usize = 512 * 1024;

/// The page's `transcript.js` draws each kind.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    User {
        text: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        files: Vec<ListedFile>,
    },
    Stop,
    Reply {
        text: String,
        style: Style,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        diffs: Vec<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        rows: Vec<(String, String)>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        files: Vec<ListedFile>,
    },
    Aside {
        text: String,
    },
    Note {
        text: String,
    },
    Step {
        step_id: String,
        text: String,
    },
    Preview {
        text: String,
    },
    StepEnded {
        step_id: String,
        is_ok: bool,
        text: String,
    },
    Question {
        text: String,
        preview: String,
        code: String,
        choices: Vec<&'static str>,
        minutes: u64,
    },
    Answer {
        code: String,
        reason: String,
    },
    Settled {
        code: String,
        outcome: String,
    },
}

/// Only its place is kept, so the page shows the file as it is now.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
pub struct ListedFile {
    pub folder: String,
    pub path: String,
    pub is_picture: bool,
}

impl ListedFile {
    pub fn new(folder: &str, path: &str) -> Self {
        Self {
            folder: folder.into(),
            path: path.into(),
            is_picture: is_drawn(path),
        }
    }
}

impl Entry {
    pub fn of_reply(reply: &Reply) -> Self {
        let Reply {
            diffs,
            rows,
            text,
            style,
            files,
        } = reply.map_texts(shown);
        let files = files
            .iter()
            .map(|file| ListedFile::new(&file.folder, &file.path))
            .collect();
        Self::Reply {
            text,
            style,
            diffs,
            rows,
            files,
        }
    }

    /// `None` for what is not kept.
    pub fn of(activity: Activity) -> Option<Self> {
        Some(match activity {
            Activity::Working | Activity::Piece(_) | Activity::Idle => return None,
            Activity::Waiting | Activity::CutOff | Activity::Plan(_) => return None,
            Activity::Subagent(..) | Activity::SubagentEnded(_) => return None,
            Activity::Aside(text) | Activity::Preview(text) if text.trim().is_empty() => {
                return None;
            }
            Activity::Aside(text) => Self::Aside { text: shown(text) },
            Activity::Note(text) => Self::Note { text: shown(text) },
            Activity::Step { id, text } => Self::Step {
                step_id: shown(id),
                text: shown(text),
            },
            Activity::Preview(text) => Self::Preview { text: shown(text) },
            Activity::StepEnded { id, is_ok, detail } => Self::StepEnded {
                step_id: shown(id),
                is_ok,
                text: shown(detail),
            },
            Activity::Settled { code, outcome } => Self::Settled {
                code: code.into(),
                outcome: shown(outcome),
            },
        })
    }
}

/// `text` as it may be kept. Secrets go first, since half of one would not be recognised.
pub fn shown(text: &str) -> String {
    clip(&redact(text), MAX_TEXT_BYTES).into()
}

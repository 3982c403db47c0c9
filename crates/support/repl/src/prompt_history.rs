//! The lines that were typed at the prompt, in any chat: one JSON string a line, the oldest first.

use anyhow::{Context, Result};
use secrets::open::{create_private, read_small};
use secrets::own_files::PROMPT_HISTORY;
use std::io::Write;
use std::path::{Path, PathBuf};

const KEPT_LINES: usize = 1000;
/// A longer line was pasted, and is remembered only until exit.
const MAX_LINE_BYTES: usize = 8 * 1024;
const MAX_FILE_BYTES: usize = 32 * 1024 * 1024;

pub struct PromptHistory {
    path: PathBuf,
}

impl PromptHistory {
    pub fn of(home: &Path) -> Self {
        Self {
            path: home.join(PROMPT_HISTORY),
        }
    }

    /// The newest lines. The older ones leave the file.
    pub fn load(&self) -> Result<Vec<String>> {
        let mut lines = self.lines()?;
        if lines.len() > KEPT_LINES {
            lines.drain(..lines.len() - KEPT_LINES);
            self.rewrite(&lines)?;
        }
        Ok(lines)
    }

    /// One write, so that several chats can add at once.
    pub fn add(&self, line: &str) -> Result<()> {
        let entry = entry(&text::redaction::redact(line));
        if line.trim().is_empty() || entry.len() > MAX_LINE_BYTES {
            return Ok(());
        }
        let written = create_private(&self.path).and_then(|()| {
            std::fs::File::options()
                .append(true)
                .open(&self.path)?
                .write_all(entry.as_bytes())
        });
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Removes the lines that became these messages, by themselves or as a command's last words.
    pub fn forget(&self, messages: &[&str]) -> Result<()> {
        let messages: Vec<_> = messages
            .iter()
            .map(|it| text::redaction::redact(it))
            .collect();
        let became = |line: &str, message: &str| {
            let mut arguments = line
                .match_indices(' ')
                .take(2)
                .map(|(at, _)| line[at..].trim());
            line == message || line.starts_with('/') && arguments.any(|it| message.ends_with(it))
        };
        let mut lines = self.lines()?;
        let before = lines.len();
        lines.retain(|line| !messages.iter().any(|message| became(line.trim(), message)));
        if lines.len() < before {
            self.rewrite(&lines)
        } else {
            Ok(())
        }
    }

    fn lines(&self) -> Result<Vec<String>> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        let bytes = read_small(&self.path, MAX_FILE_BYTES);
        let bytes = bytes.with_context(|| format!("cannot read {}", self.path.display()))?;
        let entries = bytes.split(|byte| *byte == b'\n');
        Ok(entries
            .filter_map(|entry| serde_json::from_slice(entry).ok())
            .collect())
    }

    fn rewrite(&self, lines: &[String]) -> Result<()> {
        let text: String = lines.iter().map(|line| entry(line)).collect();
        let written = std::fs::write(&self.path, text);
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn entry(line: &str) -> String {
    format!("{}\n", serde_json::Value::from(line))
}

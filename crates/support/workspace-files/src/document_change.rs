//! The text of a document before and after a write. The user is shown the difference between the two,
//! since the bytes would tell them nothing.

use crate::Converter;
use crate::preview;
use anyhow::Result;
use std::path::Path;
use std::sync::Arc;
use tasks::Waiter;

const LOSES_FORMATTING: &str = "This replaces a document that was made or saved elsewhere. Its \
    formatting, pictures, formulas and other sheets will be lost.";

#[derive(Clone)]
pub struct DocumentTexts {
    /// `None` for a new file, and for one that can't be read.
    pub before: Option<Arc<str>>,
    /// This is read back from the new bytes, so it is what the file will really say.
    pub after: Arc<str>,
    pub loses_formatting: bool,
}

impl DocumentTexts {
    pub fn of(
        converter: &dyn Converter,
        path: &Path,
        before: Option<&[u8]>,
        after: &[u8],
        waiter: &Waiter,
    ) -> Result<Self> {
        Ok(Self {
            before: before.and_then(|bytes| converter.read(path, bytes, waiter).ok()),
            after: converter.read(path, after, waiter)?,
            loses_formatting: before
                .is_some_and(|bytes| !bytes.is_empty() && !converter.is_ours(bytes)),
        })
    }

    pub fn diff(&self, path: &str) -> String {
        let before = self
            .before
            .as_deref()
            .or(self.loses_formatting.then_some(""));
        let diff = preview::diff(path, before.map(str::as_bytes), self.after.as_bytes());
        if self.loses_formatting {
            format!("{LOSES_FORMATTING}\n{diff}")
        } else {
            diff
        }
    }
}

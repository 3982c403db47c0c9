//! The files that go with a message.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use text::redaction::redact_result;
use workspace_files::Workspace;

/// The largest file that comes in or goes out. Telegram gives a bot no larger one.
pub const MAX_FILE_MB: u64 = 20;
pub(crate) const MAX_FILE_BYTES: u64 = MAX_FILE_MB * 1_000_000;
/// The most files that go with one message.
pub const MAX_FILES: usize = 10;

/// A file that has come with a message. This is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Attachment {
    /// What the sender calls it. It may be any text, such as `../../.bashrc`.
    pub name: String,
    /// What the platform claims, in bytes, or 0.
    pub size: u64,
    pub source: Source,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The platform has it, under this id. It is fetched only once its sender has been admitted.
    Platform(String),
    /// The page has saved it at this path of the workspace.
    Workspace(String),
}

/// A file that is to go out.
#[derive(Clone, Debug)]
pub struct File {
    /// The workspace's folder.
    pub folder: String,
    /// Where the file really is in that folder.
    pub path: String,
    pub bytes: Arc<[u8]>,
}

impl Attachment {
    /// `name` and `size` are fields of a platform's message, and may be missing.
    pub(crate) fn on_platform(id: &str, name: Option<&str>, size: Option<u64>) -> Self {
        Self {
            name: text::one_line(name.unwrap_or("picture"), 255),
            size: size.unwrap_or(0),
            source: Source::Platform(id.into()),
        }
    }
}

impl File {
    /// Reads a file in order to send it. A secret in a text is hidden, but we can't change a file, so
    /// one that holds a secret is refused.
    pub async fn read(workspace: &Workspace, path: &str) -> Result<Self> {
        let reading = workspace.prepare_read(path).await;
        let real_path = reading.real_path()?;
        ensure!(
            !reading.is_secret(),
            "`{path}` may hold secrets, so it is never sent"
        );
        let bytes = reading.bytes().await?;
        let name = real_path.clone();
        let checking = tasks::in_background(move |waiter| {
            ensure!(!bytes.is_empty(), "it is empty");
            check_size(bytes.len() as u64)?;
            let text = workspace_files::text_of(&name, &bytes, &waiter);
            ensure!(redact_result(&text) == *text, "it holds a secret");
            Ok(Arc::from(bytes.as_slice()))
        });
        let bytes = checking
            .await
            .with_context(|| format!("`{path}` can't be sent"))?;
        Ok(Self {
            folder: workspace.root().to_string_lossy().into(),
            path: real_path,
            bytes,
        })
    }

    pub fn name(&self) -> &str {
        name_in(&self.path)
    }
}

pub(crate) fn name_in(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn media_type(name: &str) -> &'static str {
    mime_guess::from_path(name)
        .first_raw()
        .unwrap_or("application/octet-stream")
}

/// Whether an app can safely draw the file. An SVG is left out, since it can hold a script.
pub(crate) fn is_drawn(name: &str) -> bool {
    [
        "image/png",
        "image/jpeg",
        "image/gif",
        "image/webp",
        "image/bmp",
    ]
    .contains(&media_type(name))
}

pub(crate) fn check_size(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MAX_FILE_BYTES,
        "it is over the limit of {MAX_FILE_MB} MB"
    );
    Ok(())
}

//! Pictures in a conversation, and which of them go into a request.

use crate::{Kind, Message, Role};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// Only the newest pictures are sent. With more, Anthropic lowers its limit on their size.
const MAX_SENT: usize = 20;
/// This is Anthropic's price. Most other providers charge less.
const PIXELS_PER_TOKEN: usize = 750;
const MIN_TOKENS: usize = 85;

/// A picture that is ready for a model. A stored message holds only the facts about it, so the picture
/// itself is stored once, however often the message is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Picture {
    /// Equal for equal pictures.
    pub id: String,
    /// Such as `image/png`.
    pub media_type: String,
    pub width: u32,
    pub height: u32,
    /// Clones share it. It is empty in a message that has just been read from a database.
    #[serde(skip)]
    base64: Arc<OnceLock<String>>,
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Picture {
    pub fn new(id: String, media_type: &str, (width, height): (u32, u32), base64: String) -> Self {
        Self {
            id,
            media_type: media_type.into(),
            width,
            height,
            base64: Arc::new(base64.into()),
        }
    }

    pub fn base64(&self) -> Option<&str> {
        self.base64.get().map(String::as_str)
    }

    /// Gives a stored picture its data back.
    pub fn load(&self, base64: String) {
        _ = self.base64.set(base64);
    }

    pub fn estimate_tokens(&self) -> usize {
        (self.width as usize * self.height as usize / PIXELS_PER_TOKEN).max(MIN_TOKENS)
    }
}

impl Message {
    pub fn pictures(&self) -> impl DoubleEndedIterator<Item = &Picture> {
        self.parts.iter().filter_map(|part| match &part.kind {
            Kind::Picture(picture) => Some(picture),
            _ => None,
        })
    }

    /// Takes out each picture. Its name stays, and `remark` follows that.
    pub fn drop_pictures(&mut self, remark: &str) {
        for part in &mut self.parts {
            if matches!(part.kind, Kind::Picture(_)) {
                part.kind = Kind::Plain;
                part.text += &format!(" [{remark}]");
            }
        }
    }
}

/// What a request holds of each picture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Whole,
    /// Its type and its place. This is for traces, which people read.
    Outline,
    Nothing,
}

/// A picture in a request.
#[derive(Clone, Copy)]
pub struct WirePicture<'a> {
    pub media_type: &'a str,
    pub base64: &'a str,
}

impl WirePicture<'_> {
    pub fn as_url(self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

/// The pictures that stand between two of the model's replies.
#[derive(Default)]
pub(crate) struct Batch<'a> {
    pub sent: Vec<WirePicture<'a>>,
    pub left_out: usize,
}

/// Returns a batch for what comes before each reply in `history`, and one for what follows the last.
pub(crate) fn batches(history: &[Message], detail: Detail) -> Vec<Batch<'_>> {
    let mut room = if detail == Detail::Nothing {
        0
    } else {
        MAX_SENT
    };
    let mut batches = Vec::new();
    for messages in history.rsplit(|message| message.role == Role::Assistant && !message.is_blank())
    {
        let mut batch = Batch::default();
        for picture in messages.iter().flat_map(Message::pictures).rev() {
            let Some(base64) = picture.base64().filter(|_| room > 0) else {
                batch.left_out += 1;
                continue;
            };
            let base64 = if detail == Detail::Whole {
                base64
            } else {
                "[left out of the trace]"
            };
            batch.sent.insert(
                0,
                WirePicture {
                    media_type: &picture.media_type,
                    base64,
                },
            );
            room -= 1;
        }
        batches.push(batch);
    }
    batches.reverse();
    batches
}

/// Whether a server that has answered with `error` may be refusing pictures. There is no code for that,
/// and some servers only say that the request is not valid.
pub(crate) fn may_be_refused(error: &str) -> bool {
    let error = error.to_lowercase();
    ["image", "multimodal", "http 400", "http 415", "http 422"]
        .iter()
        .any(|words| error.contains(words))
}

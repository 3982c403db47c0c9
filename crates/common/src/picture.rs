//! A picture in a conversation.

use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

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

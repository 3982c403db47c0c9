//! Which of a conversation's pictures go into a request, and where.

use crate::{Message, Role};

/// Only the newest pictures are sent. With more, Anthropic lowers its limit on their size.
const MAX_SENT: usize = 20;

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

//! Carries the user's own words through a compaction. A summary can drop "never touch the tests"
//! as a detail, and the model would then break a rule that it was given an hour ago.

use super::cut::{shrink, tokens};
use common::{Kind, Message, Part};

/// Goes before each thing that the user said.
const LEAD: &str = "\n\n[The user said] ";

/// How many tokens it would take to carry all that the user said in `messages`, but for `request`.
pub fn size(messages: &[Message], request: Option<&Message>) -> usize {
    let others = messages.iter().filter(|message| Some(*message) != request);
    tokens(&words_in(others))
}

/// Returns a part for each thing that the user said in `messages`, oldest first.
///
/// If they exceed `room` tokens, the longest are shortened, since those are usually pasted text. If
/// that is not enough, the oldest go, except for the first, which is usually the task. The stored
/// session still has them whole.
pub fn gather(messages: &[Message], room: usize) -> Vec<Part> {
    let mut words = words_in(messages.iter());
    shrink(&mut words, room);
    while tokens(&words) > room && words.len() > 1 {
        words.remove(1);
    }
    words
        .into_iter()
        .flat_map(|message| message.parts)
        .collect()
}

/// This includes the words that an earlier summary carries. Each is held in a `Message`, so that it
/// can be measured and shortened.
fn words_in<'a>(messages: impl Iterator<Item = &'a Message>) -> Vec<Message> {
    let mut words = Vec::new();
    for part in messages.flat_map(|message| &message.parts) {
        let text = match part.kind {
            Kind::Typed | Kind::Job => format!("{LEAD}{}", part.text),
            Kind::UsersWords => part.text.clone(),
            _ => continue,
        };
        words.push(Message::of_kind(Kind::UsersWords, text));
    }
    words
}

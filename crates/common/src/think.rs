//! Local servers often leave a model's thinking in its text, between `<think>` tags.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// Separates thinking from the answer in text that may arrive in pieces. Only a tag at the very
/// start counts, so an answer that mentions the tag is left alone.
#[derive(Default)]
pub struct ThinkTags {
    place: Place,
    /// Text that may turn out to be the start of a tag.
    held: String,
}

#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Thinking,
    BeforeAnswer,
    Answer,
}

impl ThinkTags {
    /// The thinking and the answer that `piece` completes.
    pub fn push(&mut self, piece: &str) -> (String, String) {
        let mut text = std::mem::take(&mut self.held) + piece;
        let mut thinking = String::new();
        if self.place == Place::Start {
            let start = text.trim_start();
            if let Some(rest) = start.strip_prefix(OPEN) {
                (self.place, text) = (Place::Thinking, rest.to_owned());
            } else if start.starts_with(CLOSE) {
                (self.place, text) = (Place::Thinking, start.to_owned());
            } else if OPEN.starts_with(start) || CLOSE.starts_with(start) {
                self.held = start.to_owned();
                return Default::default();
            } else {
                self.place = Place::BeforeAnswer;
            }
        }
        if self.place == Place::Thinking {
            let Some((inside, rest)) = text.split_once(CLOSE) else {
                let partial = text.rfind('<').filter(|at| CLOSE.starts_with(&text[*at..]));
                self.held = text.split_off(partial.unwrap_or(text.len()));
                return (text, String::new());
            };
            (self.place, thinking, text) = (Place::BeforeAnswer, inside.into(), rest.into());
        }
        if self.place == Place::BeforeAnswer {
            text = text.trim_start().to_owned();
            if !text.is_empty() {
                self.place = Place::Answer;
            }
        }
        (thinking, text)
    }
}

/// A whole reply as its thinking and its answer.
pub(crate) fn split(text: &str) -> (String, String) {
    // Some templates write the opening tag themselves, so only the closing one reaches us.
    let unopened = text.split_once("\n</think>\n");
    if let Some((thinking, answer)) =
        unopened.filter(|(it, _)| !it.contains(OPEN) && !it.contains("```"))
    {
        return (thinking.trim().to_owned(), answer.trim_start().to_owned());
    }
    let mut tags = ThinkTags::default();
    let (thinking, answer) = tags.push(text);
    match tags.place {
        Place::Start => (thinking, tags.held),
        Place::Thinking => ((thinking + &tags.held).trim().to_owned(), answer),
        _ if answer.len() == text.trim_start().len() => (thinking, text.to_owned()), // no tags
        _ => (thinking.trim().to_owned(), answer),
    }
}

//! Drops old results from the view. Most of a long turn is files and pages that the model has
//! finished with, and that it can fetch again. To drop them needs no request, and it loses less
//! than a summary does.

use common::{Kind, Message, Part, Role};

/// What the model sees in place of a result.
const DROPPED: &str = "[This result was dropped to make room. If you need it, call again.]";
/// To drop a shorter result would gain next to nothing.
const MIN_BYTES: usize = 300;

/// Returns `view` without the results that can be fetched again, apart from those among its newest
/// `recent` tokens. The results of the last reply always stay, since the model has not seen them.
pub fn without_old_results(view: &[Message], recent: usize) -> Vec<Message> {
    let mut view = view.to_vec();
    let mut newer = 0;
    let mut has_been_seen = false;
    for message in view.iter_mut().rev() {
        newer += message.estimate_tokens();
        has_been_seen |= message.role == Role::Assistant;
        if newer <= recent || !has_been_seen {
            continue;
        }
        for part in &mut message.parts {
            if can_be_fetched_again(&part.kind) && part.text.len() >= MIN_BYTES {
                *part = Part::new(Kind::Plain, DROPPED);
            }
        }
    }
    view
}

/// A command's output is not among these, because a command may not be safe to run twice.
fn can_be_fetched_again(kind: &Kind) -> bool {
    matches!(
        kind,
        Kind::Read { .. } | Kind::Found | Kind::Page { .. } | Kind::Search { .. }
    )
}

//! Which messages stay in view. No model and no database: only lists and sizes.

use common::{Kind, Message, Role};

/// If there is room, this many messages stay at the start, and this many at the end.
const FIRST: usize = 3;
const LAST: usize = 20;

/// The new view is `head`, a summary of `middle`, then `tail`.
pub struct Cut {
    pub head: Vec<Message>,
    pub middle: Vec<Message>,
    pub tail: Vec<Message>,
}

/// Keeps the current `request` whole, and up to `room` tokens of the other messages.
pub fn cut(messages: &[Message], request: Option<&Message>, mut room: usize) -> Cut {
    // A call and its results stay or go together: providers refuse either without the other.
    let mut groups: Vec<Vec<Message>> = messages
        .chunk_by(|_, next| next.role == Role::Tool)
        .map(Vec::from)
        .collect();
    let request = groups.iter().rposition(|group| group.first() == request);
    let last = groups.len().saturating_sub(1);
    if let Some(newest) = groups.last_mut().filter(|_| request != Some(last)) {
        shrink(newest, room); // the model is about to need it, so part is better than none
    }

    let head_room = room / 4;
    // Says whether the group at a position stays. If so, it takes its size from the room.
    let mut keep = |at: usize, at_most: usize| {
        let size = if request == Some(at) {
            0
        } else {
            tokens(&groups[at])
        };
        // An old summary always goes, to be merged into the new one.
        let stays = size <= room.min(at_most) && !groups[at][0].has(&Kind::Summary);
        room -= if stays { size } else { 0 };
        stays
    };
    let count = |groups: &[Vec<Message>]| groups.iter().map(Vec::len).sum::<usize>();
    // The middle starts as everything, and gives up groups at both ends: the newest first.
    let mut start = 0;
    let mut end = groups.len();
    if end > 0 && keep(last, usize::MAX) {
        end -= 1;
    }
    while start < end && count(&groups[..start]) < FIRST && keep(start, head_room) {
        start += 1;
    }
    while start < end && count(&groups[end..]) < LAST && keep(end - 1, usize::MAX) {
        end -= 1;
    }

    let mut tail = groups.split_off(end);
    if let Some(at) = request.filter(|at| (start..end).contains(at)) {
        tail.insert(0, groups.remove(at));
    }
    Cut {
        head: groups[..start].concat(),
        middle: groups[start..].concat(),
        tail: tail.concat(),
    }
}

/// Clips the longest texts until the messages fit in `room` tokens, or nothing is left to clip.
pub fn shrink(messages: &mut [Message], room: usize) {
    let whole = messages.to_vec();
    let mut max_bytes = room * 4;
    while tokens(messages) > room && max_bytes >= 64 {
        messages.clone_from_slice(&whole);
        for message in messages.iter_mut() {
            message.clip(max_bytes);
        }
        max_bytes = max_bytes * 7 / 8;
    }
}

pub fn tokens(messages: &[Message]) -> usize {
    messages.iter().map(Message::estimate_tokens).sum()
}

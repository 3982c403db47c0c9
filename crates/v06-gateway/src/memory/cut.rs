//! Chooses which messages stay in view after a compaction. This code works only on lists and sizes,
//! so it can be tested without a model or a database.

use common::{Kind, Message, Role};

/// How many messages stay at the start of the view, if there is room.
const FIRST: usize = 3;
/// How many messages stay at the end of the view, if there is room.
const LAST: usize = 20;
const CUT_TO_FIT: &str = "\n[Cut to fit the context window. Ask for less at a time.]";

/// The messages, in three parts. The new view is `head`, a summary of `middle`, and then `tail`.
pub struct Cut {
    pub head: Vec<Message>,
    pub middle: Vec<Message>,
    pub tail: Vec<Message>,
}

/// Keeps the current `request` whole, and up to `room` tokens of the other messages.
pub fn cut(messages: &[Message], request: Option<&Message>, mut room: usize) -> Cut {
    // A reply and the results of its calls form a group, which is kept or removed as a whole.
    // Providers refuse a call without its result, and a result without its call.
    let mut groups: Vec<Vec<Message>> = messages
        .chunk_by(|_, next| next.role == Role::Tool)
        .map(Vec::from)
        .collect();
    // From here on, `request` is the position of the request's group.
    let request = groups.iter().rposition(|group| group.first() == request);
    let last = groups.len().saturating_sub(1);
    if let Some(newest) = groups.last_mut().filter(|_| request != Some(last)) {
        // The model needs the newest group for its next step, so shorten that group to make it fit.
        shrink_newest(newest, room);
    }

    // A group at the start stays only if it takes at most a quarter of the room.
    let head_room = room / 4;
    // `keep` says whether the group at `at` stays, and if so subtracts its size from `room`. The
    // request costs nothing here, because the caller has already set room aside for it.
    let mut keep = |at: usize, at_most: usize| {
        let size = if request == Some(at) {
            0
        } else {
            tokens(&groups[at])
        };
        // An old summary never stays. It is merged into the new summary.
        let stays = size <= room.min(at_most) && !groups[at][0].has(&Kind::Summary);
        room -= if stays { size } else { 0 };
        stays
    };
    let count = |groups: &[Vec<Message>]| groups.iter().map(Vec::len).sum::<usize>();
    // The middle is `groups[start..end]`, and at first it holds every group. The newest group is
    // taken out first, then groups from the start, and then more groups from the end.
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
    // The request must not be summarised. If it is in the middle, move it to the front of the tail.
    if let Some(at) = request.filter(|at| (start..end).contains(at)) {
        tail.insert(0, groups.remove(at));
    }
    Cut {
        head: groups[..start].concat(),
        middle: groups[start..].concat(),
        tail: tail.concat(),
    }
}

/// Shortens a reply and its results to `room` tokens. A model that finds a gap in a result must be
/// told why, or it will make the same call again.
fn shrink_newest(group: &mut [Message], room: usize) {
    if tokens(group) <= room {
        return;
    }
    let for_remark = Message::user(CUT_TO_FIT).estimate_tokens();
    shrink(group, room.saturating_sub(for_remark));
    if let Some(result) = group.last_mut().filter(|last| last.role == Role::Tool) {
        result.add(Kind::Remark, CUT_TO_FIT);
    }
}

/// Clips the longest texts until the messages fit in `room` tokens, or nothing is left to clip.
pub fn shrink(messages: &mut [Message], room: usize) {
    let whole = messages.to_vec();
    // A token is about four bytes, so start with the most that a single text could take. Each round
    // starts again from the whole texts, with a limit that is an eighth lower.
    let mut max_bytes = room * 4;
    while tokens(messages) > room && max_bytes >= 64 {
        messages.clone_from_slice(&whole);
        for message in messages.iter_mut() {
            message.clip(max_bytes);
        }
        max_bytes = max_bytes * 7 / 8;
    }
}

/// Estimates how many tokens the messages have together.
pub fn tokens(messages: &[Message]) -> usize {
    messages.iter().map(Message::estimate_tokens).sum()
}

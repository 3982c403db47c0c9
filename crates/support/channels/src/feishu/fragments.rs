//! A large event comes in several frames, in any order. They are joined as bytes, because a cut
//! can fall inside a character.

use super::frame::Frame;
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;
use tokio::time::Instant;

pub const MAX_EVENT_BYTES: usize = 2 * 1024 * 1024;
const MAX_PIECES: usize = 1024;
const MAX_UNFINISHED: usize = 16;
/// Feishu starts again after 15 seconds, and old pieces must not mix with the new.
const LIFETIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Fragments {
    /// The one that has waited longest for a piece is first.
    unfinished: VecDeque<Unfinished>,
}

struct Unfinished {
    id: String,
    count: usize,
    /// By their place in the event.
    pieces: BTreeMap<usize, Vec<u8>>,
    started: Instant,
}

impl Fragments {
    /// The whole event, if `frame` completes one.
    pub fn join(&mut self, frame: &Frame) -> Result<Option<Vec<u8>>> {
        let number = |key| frame.header(key).and_then(|it| it.parse::<usize>().ok());
        let count = number("sum").unwrap_or(1);
        let place = number("seq").unwrap_or(0);
        if count <= 1 {
            return Ok(Some(frame.payload().to_vec()));
        }
        ensure!(
            count <= MAX_PIECES,
            "it has {count} pieces, and the limit is {MAX_PIECES}"
        );
        ensure!(place < count, "its pieces are numbered wrongly");

        let mut event = self.take(frame.header("message_id").unwrap_or_default(), count);
        event.pieces.insert(place, frame.payload().to_vec());
        let size: usize = event.pieces.values().map(Vec::len).sum();
        ensure!(size <= MAX_EVENT_BYTES, "it is over the limit of 2 MiB");
        if event.pieces.len() == count {
            return Ok(Some(event.pieces.into_values().flatten().collect()));
        }
        // What is dropped was never acknowledged, so it will come again.
        if self.unfinished.len() == MAX_UNFINISHED {
            self.unfinished.pop_front();
        }
        self.unfinished.push_back(event);
        Ok(None)
    }

    /// What has come of this event so far, which may be nothing.
    fn take(&mut self, id: &str, count: usize) -> Unfinished {
        self.unfinished.retain(|it| it.started.elapsed() < LIFETIME);
        let at = self
            .unfinished
            .iter()
            .position(|it| it.id == id && it.count == count);
        let known = at.and_then(|at| self.unfinished.remove(at));
        let pieces = BTreeMap::new();
        let started = Instant::now();
        known.unwrap_or(Unfinished {
            id: id.into(),
            count,
            pieces,
            started,
        })
    }
}

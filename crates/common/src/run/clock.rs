//! A time limit that counts only while work is being done.

use std::cell::Cell;
use std::time::Duration;
use tokio::time::Instant;

/// Like a chess clock, it stands still unless it is [running](Clock::run).
pub struct Clock {
    limit: Duration,
    /// Up to `since`.
    counted: Cell<Duration>,
    since: Cell<Instant>,
    runners: Cell<usize>,
}

impl Clock {
    pub fn new(seconds: usize) -> Self {
        Self {
            limit: Duration::from_secs(seconds as u64),
            counted: Cell::default(),
            since: Cell::new(Instant::now()),
            runners: Cell::default(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        let is_running = self.runners.get() > 0;
        self.counted.get() + if is_running { self.since.get().elapsed() } else { Duration::ZERO }
    }

    pub fn left(&self) -> Duration {
        self.limit.saturating_sub(self.elapsed())
    }

    /// Runs the clock until the time is up, or until this future is dropped. Time in which several
    /// of these overlap counts once.
    pub async fn run(&self) {
        self.set_runners(self.runners.get() + 1);
        let _runner = Runner(self);
        tokio::time::sleep(self.left()).await;
    }

    fn set_runners(&self, runners: usize) {
        let now = Instant::now();
        let span = now - self.since.replace(now);
        if self.runners.get() > 0 {
            self.counted.set(self.counted.get() + span);
        }
        self.runners.set(runners);
    }
}

struct Runner<'a>(&'a Clock);

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        self.0.set_runners(self.0.runners.get() - 1);
    }
}

/// On tokio's paused time, so nothing here depends on the machine's speed.
#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn only_running_time_counts_and_overlaps_count_once() {
    let (clock, seconds) = (Clock::new(10), Duration::from_secs);
    let run_for = |time| tokio::time::timeout(seconds(time), clock.run());
    _ = tokio::join!(run_for(3), run_for(4));
    tokio::time::sleep(seconds(60)).await;
    assert_eq!((clock.elapsed(), clock.left()), (seconds(4), seconds(6)));
    assert!(run_for(7).await.is_ok() && clock.left().is_zero());
}

//! A time limit that counts only while work is being done.

use std::cell::Cell;
use std::time::Duration;
use tokio::time::Instant;

/// A year. A model may ask for any `timeout`, and our sums must not overflow.
const LONGEST_COMMAND: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// How far work may run past a limit that is not firm. It can then reach a point at which the user
/// can be asked for more time.
const OVERTIME: Duration = Duration::from_secs(30 * 60);

/// Like a chess clock, it stands still unless it is [running](Clock::run).
pub struct Clock {
    limit: Cell<Duration>,
    is_firm: bool,
    /// The time that commands have been given on top of the limit.
    extra: Cell<Duration>,
    /// Up to `since`.
    counted: Cell<Duration>,
    since: Cell<Instant>,
    runners: Cell<usize>,
}

impl Clock {
    /// A limit that `is_firm` is the user's own. Any other grows by the time that commands take.
    pub fn new(seconds: usize, is_firm: bool) -> Self {
        Self {
            limit: Cell::new(Duration::from_secs(seconds as u64)),
            is_firm,
            extra: Cell::default(),
            counted: Cell::default(),
            since: Cell::new(Instant::now()),
            runners: Cell::default(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        let is_running = self.runners.get() > 0;
        self.counted.get()
            + if is_running {
                self.since.get().elapsed()
            } else {
                Duration::ZERO
            }
    }

    pub fn left(&self) -> Duration {
        self.whole().saturating_sub(self.elapsed())
    }

    pub fn set_limit(&self, seconds: usize) {
        self.limit.set(Duration::from_secs(seconds as u64));
    }

    /// Whether it is time to finish. The last tenth of a firm limit is kept for that.
    pub fn is_nearly_up(&self) -> bool {
        self.until_cut_off() <= self.margin()
    }

    /// Whether the work must stop where it stands.
    pub fn has_run_out(&self) -> bool {
        self.until_cut_off().is_zero()
    }

    fn whole(&self) -> Duration {
        self.limit.get().saturating_add(self.extra.get())
    }

    /// The time between [`Clock::is_nearly_up`] and [`Clock::has_run_out`].
    fn margin(&self) -> Duration {
        if self.is_firm {
            self.limit.get() / 10
        } else {
            OVERTIME
        }
    }

    fn until_cut_off(&self) -> Duration {
        let overtime = if self.is_firm {
            Duration::ZERO
        } else {
            OVERTIME
        };
        self.whole()
            .saturating_add(overtime)
            .saturating_sub(self.elapsed())
    }

    /// Runs an approved command, which stops itself after `timeout`. The default limit is there for a
    /// model that goes on and on, and not for a long build, so the command's time is added to it.
    pub async fn make_time_for<T>(&self, timeout: Duration, command: impl Future<Output = T>) -> T {
        if self.is_firm {
            return command.await;
        }
        let given = timeout.min(LONGEST_COMMAND);
        let started = Instant::now();
        self.extra.set(self.extra.get() + given);
        let result = command.await;
        let unused = given.saturating_sub(started.elapsed());
        self.extra.set(self.extra.get() - unused);
        result
    }

    /// Runs the clock until it has run out, or until this future is dropped. Time in which several
    /// of these overlap counts once.
    pub async fn run(&self) {
        self.set_runners(self.runners.get() + 1);
        let _runner = Runner(self);
        // The time that is left changes as commands start and end, so we look again now and then.
        while !self.has_run_out() {
            tokio::time::sleep(self.until_cut_off().min(Duration::from_secs(1))).await;
        }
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
    let clock = Clock::new(10, true);
    let seconds = Duration::from_secs;
    let run_for = |time| tokio::time::timeout(seconds(time), clock.run());
    _ = tokio::join!(run_for(3), run_for(4));
    tokio::time::sleep(seconds(60)).await;
    assert_eq!((clock.elapsed(), clock.left()), (seconds(4), seconds(6)));
    assert!(run_for(7).await.is_ok() && clock.left().is_zero());
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn a_long_build_gets_its_time_unless_the_user_has_set_the_limit() {
    let seconds = Duration::from_secs;
    let has_built = async |clock: &Clock| {
        let build = clock.make_time_for(seconds(1200), tokio::time::sleep(seconds(660)));
        tokio::select! {
            () = clock.run() => false,
            () = build => true,
        }
    };
    let by_default = Clock::new(600, false);
    assert!(has_built(&by_default).await);
    assert_eq!(
        by_default.left(),
        seconds(600),
        "the unused part of its timeout is taken back"
    );
    assert!(!has_built(&Clock::new(600, true)).await);
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn a_default_limit_leaves_time_to_ask_and_a_firm_one_time_to_finish() {
    // Whether the limit of 100 seconds is firm, the time used, and what follows.
    let table = [
        (true, 89, (false, false)),
        (true, 90, (true, false)),
        (true, 100, (true, true)),
        (false, 99, (false, false)),
        (false, 100, (true, false)),
        (false, 1900, (true, true)),
    ];
    for (is_firm, used, expected) in table {
        let clock = Clock::new(100, is_firm);
        _ = tokio::time::timeout(Duration::from_secs(used), clock.run()).await;
        assert_eq!(
            (clock.is_nearly_up(), clock.has_run_out()),
            expected,
            "{used}"
        );
        clock.set_limit(2000 + 1000);
        assert!(!clock.is_nearly_up());
    }
}

//! The same small job for many items, on several cores.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// To start a thread for fewer items would cost more than it saves.
const ITEMS_FOR_A_THREAD: usize = 16;
const MAX_THREADS: usize = 8;

/// `job`'s result for each item, in their order. They are also begun in that order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    if items.len() < 2 * ITEMS_FOR_A_THREAD {
        return items.iter().map(job).collect();
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else {
                return done;
            };
            done.push((at, job(item)));
        }
    };
    let threads = (items.len() / ITEMS_FOR_A_THREAD)
        .min(*CORES)
        .min(MAX_THREADS);
    let mut done = std::thread::scope(|scope| {
        // If the system has no thread to spare, this one does all the work.
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers = Vec::from_iter((1..threads).filter_map(start));
        let mut done = work();
        for helper in helpers {
            done.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        done
    });
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}

//! Tries a request again after a failure that may pass.

use crate::{Error, Failure};
use backon::{BackoffBuilder, ExponentialBuilder};
use std::time::Duration;

const RETRIES: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub async fn retry<T>(
    attempt: impl AsyncFn() -> Result<T, Failure>,
    notify: impl Fn(&str),
) -> Result<T, Error> {
    let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(500));
    let mut delays = backoff.with_max_times(RETRIES).with_jitter().build().zip(1..);
    loop {
        let (problem, asked) = match attempt().await {
            Ok(done) => return Ok(done),
            Err(Failure(Error::Transient(problem), asked)) => (problem, asked),
            Err(Failure(error, _)) => return Err(error),
        };
        let Some((delay, number)) = delays.next() else {
            return Err(Error::Fatal(format!(
                "{problem}. Gave up after {RETRIES} retries; try again later"
            )));
        };
        let wait = asked.unwrap_or(delay);
        if wait > LONGEST_WAIT {
            return Err(Error::Fatal(format!(
                "{problem}. It asks for a wait of {} s; try again then",
                wait.as_secs()
            )));
        }
        notify(&format!("Retry {number} of {RETRIES} in {:.1} s: {problem}", wait.as_secs_f64()));
        tokio::time::sleep(wait).await;
    }
}

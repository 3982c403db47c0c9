//! Tries a request again after a failure that may pass.

use crate::{Error, Failure};
use backon::{ExponentialBuilder, Retryable};
use std::time::Duration;

const RETRIES: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub async fn retry<T>(
    attempt: impl AsyncFn() -> Result<T, Failure>,
    notify: impl Fn(&str),
) -> Result<T, Error> {
    let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(500));
    let mut retries = 0;
    let outcome = (|| attempt())
        .retry(backoff.with_max_times(RETRIES).with_jitter())
        .sleep(tokio::time::sleep)
        .when(|Failure(error, _)| matches!(error, Error::Transient(_)))
        // A server may say how long to wait.
        .adjust(|Failure(_, asked), ours| {
            asked
                .or(ours)
                .filter(|it| ours.is_some() && *it <= LONGEST_WAIT)
        })
        .notify(|Failure(problem, _), wait| {
            retries += 1;
            let seconds = wait.as_secs_f64();
            notify(&format!(
                "Retry {retries} of {RETRIES} in {seconds:.1} s: {problem}"
            ));
        })
        .await;
    outcome.map_err(|failure| match failure {
        Failure(Error::Transient(problem), Some(wait)) if retries < RETRIES => {
            let seconds = wait.as_secs();
            Error::Fatal(format!(
                "{problem}. It asks for a wait of {seconds} s; try again then"
            ))
        }
        Failure(Error::Transient(problem), _) => Error::Fatal(format!(
            "{problem}. Gave up after {RETRIES} retries; try again later"
        )),
        Failure(error, _) => error,
    })
}

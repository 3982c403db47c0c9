//! Why a run failed: the earliest thing that went wrong, which is the one to fix.

use crate::results::PROVIDER;
use checkout::process::Ended;
use common::Error;
use trace::Record;

pub const TESTS_FAIL: &str = "the hidden tests fail";

pub struct Cause {
    /// Runs are grouped by it.
    pub name: String,
    /// What the agent said of it.
    pub detail: Option<String>,
}

impl Cause {
    fn new(name: &str, detail: Option<String>) -> Self {
        Self {
            name: name.into(),
            detail,
        }
    }

    /// If a request ended a turn. A plan goes on to report that as a failed step, which must
    /// neither count against the agent nor pass a task that expects a failure.
    pub fn of_provider(records: &[Record]) -> Option<Self> {
        records.windows(2).find_map(|pair| match pair {
            [
                Record::Error {
                    error: Error::Overflow(why),
                    ..
                },
                Record::Stop { .. },
            ] => Some(Self::new("overflowed the window", Some(why.clone()))),
            [Record::Error { error, .. }, Record::Stop { .. }] => {
                Some(Self::new(PROVIDER, Some(error.to_string())))
            }
            _ => None,
        })
    }

    /// For a run that did not reach its end.
    pub fn of_stop(run: &Ended, records: &[Record]) -> Self {
        match records.last() {
            _ if run.timed_out => Self::new("hung", None),
            Some(Record::Stop { reason, message }) if reason != "answered" => {
                Self::new(&format!("stopped: {reason}"), Some(message.clone()))
            }
            _ => Self::new("crashed", run.stderr.lines().last().map(Into::into)),
        }
    }

    /// For a run that ended as it should, and then failed the check that `miss` names.
    pub fn of_miss(miss: &str, records: &[Record]) -> Self {
        if !records
            .iter()
            .any(|record| matches!(record, Record::Tool { .. }))
        {
            return Self::new("used no tool", None);
        }
        // In such a task a call fails whenever the agent sees a test fail, and that is no fault.
        if miss == TESTS_FAIL {
            return Self::new(miss, None);
        }
        let failure = records.iter().find_map(|record| match record {
            Record::Tool {
                ok: false, result, ..
            } => Some(text::one_line(result, 200)),
            _ => None,
        });
        Self::new(
            if failure.is_some() {
                "a call failed"
            } else {
                miss
            },
            failure,
        )
    }
}

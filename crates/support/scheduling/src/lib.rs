//! When a job runs: after a delay, at a local date and time, or by five cron fields.

use anyhow::{Context, Result, bail, ensure};
use croner::parser::CronParser;
use jiff::{Span, Timestamp, ZonedDateTime, civil};

const MAX_BYTES: usize = 200;
const FORMS: &str = "Give a delay such as 90s or 2h, a local time such as 2030-01-31 17:00, or \
                     five cron fields, such as 0 17 * * 5 for Fridays at 17:00.";

#[derive(Debug)]
pub struct NextRun {
    pub at: ZonedDateTime,
    /// How it repeats, in words. `None` if it runs once.
    pub repeats: Option<String>,
}

/// The first time after `now` that `when` names, in `now`'s time zone.
pub fn next_run(when: &str, now: &ZonedDateTime) -> Result<NextRun> {
    ensure!(when.len() <= MAX_BYTES, "`when` is too long. {FORMS}");
    let when: String = when.trim().chars().map(text::narrow).collect();
    let (at, repeats) = if when.contains('[') {
        (
            time_in_named_zone(&when)?.with_time_zone(now.time_zone().clone()),
            None,
        )
    } else if let Some(at) = single_time(&when, now) {
        (at, None)
    } else if when.split_whitespace().count() == 5 {
        // The strict parser refuses `0/10`, which most crons read as `0-59/10`.
        let cron = CronParser::builder()
            .sloppy_ranges(true)
            .build()
            .parse(&when);
        let cron = cron.or_else(|error| bail!("`{when}` is not valid cron ({error}). {FORMS}"))?;
        let at = cron
            .find_next_occurrence(&now.with().subsec_nanosecond(0).build()?, false)
            .ok();
        (
            at.with_context(|| format!("`{when}` never comes. {FORMS}"))?,
            Some(cron.describe()),
        )
    } else {
        bail!("`{when}` is not a time. {FORMS}");
    };
    ensure!(
        at > *now,
        "`{when}` has passed: it is now {}.",
        now.strftime("%A %F %T")
    );
    Ok(NextRun { at, repeats })
}

/// Such as `2030-01-31T17:00[Asia/Shanghai]`. The other parsers take this too, but drop the zone.
fn time_in_named_zone(when: &str) -> Result<ZonedDateTime> {
    let has_time = when
        .split('[')
        .next()
        .is_some_and(|before| before.contains(':'));
    ensure!(has_time, "`{when}` is not a time. {FORMS}");
    when.parse()
        .or_else(|error| bail!("`{when}` is not a time in a known zone ({error})."))
}

fn single_time(when: &str, now: &ZonedDateTime) -> Option<ZonedDateTime> {
    if let Ok(moment) = when.parse::<Timestamp>() {
        return Some(moment.to_zoned_datetime(now.time_zone().clone())); // it names its own offset
    }
    // A date alone would mean midnight, which nobody means.
    if let Some(local) = when
        .parse::<civil::DateTime>()
        .ok()
        .filter(|_| when.contains(':'))
    {
        return local.to_zoned_datetime(now.time_zone().clone()).ok();
    }
    // To the library, `17:00:00` is a delay of seventeen hours.
    let delay = Some(when.strip_prefix("in ").unwrap_or(when)).filter(|it| !it.contains(':'))?;
    now.checked_add(delay.parse::<Span>().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::next_run;
    use jiff::{ZonedDateTime, civil::date, tz::TimeZone};
    use proptest::prelude::*;

    /// A Thursday in New York, three days before the clocks go forward.
    fn now() -> ZonedDateTime {
        let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        date(2027, 3, 11)
            .at(12, 0, 0, 500)
            .to_zoned_datetime(zone)
            .unwrap()
    }

    #[test]
    fn each_form_is_read_in_local_time() {
        for (when, at, repeats) in [
            ("90s", "03-11 12:01:30 -05", false),
            (" ２h ", "03-11 14:00:00 -05", false),
            ("in 1 day 30 minutes", "03-12 12:30:00 -05", false),
            ("2027-03-15 09:00", "03-15 09:00:00 -04", false),
            ("2027-03-14T02:30", "03-14 03:30:00 -04", false), // that hour is skipped
            ("2027-03-12T00:00:00Z", "03-11 19:00:00 -05", false),
            (
                "2027-03-15T09:00[Asia/Shanghai]",
                "03-14 21:00:00 -04",
                false,
            ),
            (
                "2027-03-15 09:00+08:00[Asia/Shanghai]",
                "03-14 21:00:00 -04",
                false,
            ),
            ("0/10 * * * *", "03-11 12:10:00 -05", true),
            ("5/20 1/6 * * *", "03-11 13:05:00 -05", true),
            ("0 17 * * 5", "03-12 17:00:00 -05", true),
            ("0 9 * * MON", "03-15 09:00:00 -04", true),
            ("* * * * *", "03-11 12:01:00 -05", true),
        ] {
            let next = next_run(when, &now()).unwrap();
            assert_eq!(next.at.strftime("%m-%d %T %:::z").to_string(), at, "{when}");
            assert_eq!(next.repeats.is_some(), repeats, "{when}");
        }
    }

    #[test]
    fn what_cannot_run_says_why() {
        for (when, why) in [
            (
                "2020-01-01 09:00",
                "has passed: it is now Thursday 2027-03-11 12:00:00",
            ),
            ("-5m", "has passed"),
            ("0s", "has passed"),
            ("17:00:00", "not a time"),
            ("2027-04-01", "not a time"),
            ("2027-04-01[Asia/Shanghai]", "not a time"),
            ("2027-03-15T09:00[Asia/Shangai]", "known zone"),
            ("2027-03-15T09:00-04:00[Asia/Shanghai]", "known zone"),
            ("every Friday", "five cron fields"),
            ("* * * * * *", "not a time"),
            ("61 * * * *", "not valid cron"),
            ("0 0 30 2 *", "never comes"),
        ] {
            testkit::has(&next_run(when, &now()).unwrap_err().to_string(), why);
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn any_text_is_refused_or_lies_ahead(
            when in "([0-9*/,L#W中-]{1,3} ){4}[0-7*L#]{1,3}|-?[0-9]{1,20}[smhdwy]|\\PC{0,20}",
        ) {
            if let Ok(next) = next_run(&when, &now()) {
                prop_assert!(next.at > now());
            }
        }
    }
}

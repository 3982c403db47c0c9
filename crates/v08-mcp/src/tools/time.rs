//! The tool that tells the time. A time in the system prompt would be wrong a minute later.

use crate::tool::ToolContext;
use anyhow::{Context, Result, bail};
use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

/// Get the date and time. Use it whenever today or now matters.
#[derive(Deserialize, JsonSchema)]
pub struct CurrentTime {
    /// e.g. Asia/Shanghai; default: the user's
    timezone: Option<String>,
}

pub async fn current_time(args: CurrentTime, _context: ToolContext) -> Result<String> {
    let zone = match args.timezone.as_deref().map(str::trim) {
        None | Some("") => local_zone()?,
        Some(name) => TimeZone::get(name)
            .ok()
            .context("unknown time zone. Use a name like Asia/Shanghai or UTC.")?,
    };
    // The format gives the weekday, the date, the time, the offset from UTC and the zone's name.
    Ok(Timestamp::now()
        .to_zoned_datetime(zone)
        .strftime("%A %F %T %:z %Q")
        .to_string())
}

/// Returns the time zone that the `TZ` variable names, or else the machine's zone.
///
/// A mistyped `TZ` is an error. The library would silently use UTC, and every time that we report
/// could then be wrong by hours.
pub fn local_zone() -> Result<TimeZone> {
    let zone = TimeZone::system();
    if let Some(name) = std::env::var_os("TZ").filter(|_| zone.is_unknown()) {
        bail!(
            "TZ is {name:?}, which is no known time zone. Set it to a name such as Asia/Shanghai"
        );
    }
    Ok(zone)
}

//! The clock. It is a tool because a time in the system prompt would be wrong a minute later.

use anyhow::{Context, Result};
use common::host::local_zone;
use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

/// Get the date and time. Use it whenever today or now matters.
#[derive(Deserialize, JsonSchema)]
pub struct CurrentTime {
    /// e.g. Asia/Shanghai; default: the user's
    timezone: Option<String>,
}

pub fn current_time(args: CurrentTime) -> Result<String> {
    let zone = match args.timezone.as_deref().map(str::trim) {
        None | Some("") => local_zone()?,
        Some(name) => TimeZone::get(name)
            .ok()
            .context("unknown time zone. Use a name like Asia/Shanghai or UTC.")?,
    };
    Ok(Timestamp::now().to_zoned_datetime(zone).strftime("%A %F %T %:z %Q").to_string())
}

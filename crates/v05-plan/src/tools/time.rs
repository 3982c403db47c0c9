//! The clock. It is a tool because a time in the system prompt would be wrong a minute later.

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
    Ok(Timestamp::now()
        .to_zoned_datetime(zone)
        .strftime("%A %F %T %:z %Q")
        .to_string())
}

/// The zone that `TZ` names, or else the machine's. The library takes a mistyped `TZ` for UTC
/// without a word, and every time would then be hours out.
pub fn local_zone() -> Result<TimeZone> {
    let zone = TimeZone::system();
    if let Some(name) = std::env::var_os("TZ").filter(|_| zone.is_unknown()) {
        bail!(
            "TZ is {name:?}, which is no known time zone. Set it to a name such as Asia/Shanghai"
        );
    }
    Ok(zone)
}

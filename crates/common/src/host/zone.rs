//! The user's time zone.

use anyhow::{Result, bail};
use jiff::tz::TimeZone;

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

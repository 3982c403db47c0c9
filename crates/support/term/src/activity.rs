//! What is going on at the moment, in the rows that are drawn again as it changes.

use crate::live::{Mark, Subagent};
use crate::screen::screen;
use std::time::Instant;
use text::one_line;

/// Shows what is being waited for, or with `None` stops showing it.
pub fn spinner(label: Option<&str>) {
    let mut screen = screen();
    screen.live.set_activity(label);
    // Erasing waits for the next thing printed, or the rows would flicker between two events.
    if label.is_some() {
        screen.animate();
    }
}

/// Keeps a list under all that is printed, until it is given another, which may be empty. Without
/// a terminal it shows nothing.
pub fn checklist(items: impl IntoIterator<Item = (Mark, String)>) {
    let mut screen = screen();
    screen.live.items = items
        .into_iter()
        .map(|(mark, it)| (mark, one_line(&it, 200)))
        .collect();
    screen.animate();
}

/// A spinner that has run `since` then, under the newest `lines` of what it waits for.
pub fn show_progress(label: &str, since: Instant, lines: &[&str]) {
    let mut screen = screen();
    screen.live.activity = Some((one_line(label, 200), since));
    screen.live.output = lines.iter().map(|line| line.replace('\t', "  ")).collect();
    screen.animate();
}

/// Keeps a line for the subagent `name` under all that is printed, or with `None` takes it away.
pub fn subagent_line(name: &str, doing: Option<&str>) {
    let mut screen = screen();
    let subagents = &mut screen.live.subagents;
    let known = subagents.iter_mut().find(|subagent| subagent.name == name);
    match (known, doing.map(|doing| one_line(doing, 200))) {
        (Some(subagent), Some(doing)) => subagent.doing = doing,
        (None, Some(doing)) => {
            subagents.push(Subagent {
                name: name.into(),
                doing,
                since: Instant::now(),
            });
        }
        (_, None) => subagents.retain(|subagent| subagent.name != name),
    }
    screen.animate();
}

pub fn clear_subagent_lines() {
    screen().live.subagents.clear();
}

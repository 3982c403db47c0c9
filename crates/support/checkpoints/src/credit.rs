//! Whose doing a change is. The disk does not say, so we go by which work was under way.

use crate::entry::{self, Difference, Entry, Files, Version, Why, are_alike};
use crate::scan::Sighting;
use crate::tables::{Tables, key, parse};
use crate::work::Work;
use crate::{company, overwritten};
use anyhow::Result;
use std::path::Path;

const NOT_ALONE: &str = "Another turn was at work too, so some of these changes may be its.";
const ELSEWHERE: &str = "What changed while another turn was at work too is on that turn's record.";
const EDITED_MEANWHILE: &str = "Someone else changed a file during this turn. It goes back only to \
                                their version, and what came before is a turn of its own.";

/// Records a change under one of `works`, which has the likeliest first. With none, it is the user's.
pub fn credit(
    works: &[Work],
    mut change: Difference,
    now: Option<&Sighting>,
    tables: &Tables,
) -> Result<()> {
    let covering = Vec::from_iter(works.iter().filter(|work| work.covers(&change.path)));
    let mut possible = covering.clone();
    possible.retain(|work| work.has_lived_to_see(&change, now));
    let certain = covering.iter().find(|work| work.has_written(&change));

    let Some(maker) = certain.or(possible.first()) else {
        // It may be the user's, or that of a command that has outlived the agent. So it is named,
        // and never undone.
        if let (Some(dead), Some(_), Some(now)) = (covering.first(), &change.before, now) {
            change.after = Some(Entry::without_a_copy(Why::Late, &now.metadata));
            add_difference(tables, &dead.turn, change, false)?;
        }
        return Ok(());
    };
    // This also keeps `/undo` from passing over the other turn, and taking this one in its place.
    for other in possible.iter().filter(|work| work.turn != maker.turn) {
        tables.note_gap(&other.turn, ELSEWHERE)?;
        if certain.is_none() {
            tables.note_gap(&maker.turn, NOT_ALONE)?;
        }
    }
    if certain.is_some() {
        return add_difference(tables, &maker.turn, change, false);
    }
    let turn = company::record_for(tables, &maker.turn, &change, !is_a_by_product(&change))?;
    add_difference(tables, &turn, change, true)
}

/// Such as the `__pycache__` that a test run leaves.
fn is_a_by_product(change: &Difference) -> bool {
    change.before.is_none() && change.why_left_out() == Some(Why::Build)
}

/// A file tool gets a copy of its file even where a command's scan makes none. That is no change.
pub fn has_only_gained_a_copy(path: &Path, now: &Sighting, known: &Files) -> bool {
    match known.get(path).map(|entry| &entry.version) {
        Some(Version::LeftOut { stamp, .. }) => *stamp == entry::stamp(&now.metadata),
        Some(_) => false,
        None => path
            .ancestors()
            .any(|it| known.get(it).and_then(Entry::left_out).is_some()),
    }
}

/// Two changes to a file in one turn become one, unless someone else changed it in between.
fn add_difference(
    tables: &Tables,
    turn: &str,
    mut new: Difference,
    by_command: bool,
) -> Result<()> {
    let path = key(&new.path);
    let sql =
        "SELECT before, after, recorded, by_command FROM differences WHERE turn = ? AND path = ?";
    let earlier: Option<(String, String, i64, bool)> = tables.db.rows(sql, (turn, &path))?.pop();
    if let Some((before, after, recorded, was_by_command)) = earlier {
        let between = [parse(&after)?, new.before.clone()];
        // A folder that a file tool has made may be left out of a command's scan.
        let are_folders = between
            .iter()
            .all(|it| it.as_ref().is_some_and(Entry::is_folder));
        if are_alike(&between[0], &between[1]) || are_folders {
            if let Some(version) = new.before.as_ref().filter(|_| was_by_command) {
                overwritten::keep(tables, turn, &new.path, version)?;
            }
            new.before = parse(&before)?;
            tables.db.execute(
                "DELETE FROM differences WHERE turn = ? AND path = ?",
                (turn, &path),
            )?;
        } else {
            split_off(tables, turn, &path, recorded)?;
        }
    }
    if !are_alike(&new.before, &new.after) {
        let before = serde_json::to_string(&new.before)?;
        let after = serde_json::to_string(&new.after)?;
        let sql =
            "INSERT INTO differences (turn, path, before, after, counts, by_command, recorded)
                   SELECT id, ?, ?, ?, ?, ?, moment FROM turns WHERE id = ?";
        tables.db.execute(
            sql,
            (
                path,
                before,
                after,
                !is_a_by_product(&new),
                by_command,
                turn,
            ),
        )?;
    }
    Ok(())
}

/// Makes a change that was `recorded` earlier a turn of its own. Its old version must not be
/// forgotten, and can come back only once the other person's change has been undone.
fn split_off(tables: &Tables, turn: &str, path: &[u8], recorded: i64) -> Result<()> {
    // Changes that were recorded together stay together, but a turn has only one for each path.
    let mut part = format!("{turn}-{recorded}");
    let sql = "SELECT 1 FROM differences WHERE turn = ? AND path = ?";
    while !tables.db.rows::<(i64,)>(sql, (&part, path))?.is_empty() {
        part.push('+');
    }
    let sql = "INSERT OR IGNORE INTO turns
                   (id, moment, title, workspace, session, created, audience, is_guests)
               SELECT ?, ?, title || ' (earlier part)', workspace, session, created, audience, is_guests
               FROM turns WHERE id = ?";
    tables.db.execute(sql, (&part, recorded, turn))?;
    let sql = "UPDATE differences SET turn = ? WHERE turn = ? AND path = ?";
    tables.db.execute(sql, (&part, turn, path))?;
    tables.note_gap(turn, EDITED_MEANWHILE)
}

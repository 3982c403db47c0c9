//! Work beside a background command. The disk does not say which of two programs has changed a file.
//! So what changes during a command, while one from an earlier turn runs, is neither turn's. It gets
//! a record of its own, which an undo comes to only after the turn's.

use crate::entry::{Difference, are_alike};
use crate::overwritten;
use crate::scope::Scope;
use crate::tables::{Tables, key};
use anyhow::Result;
use shell_runner::Activity;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

const STARTED_ONE: &str = "What its background command changed between calls is not on record.";
const SET_APART: &str = "A background command was running too. What changed during this turn's commands \
                         may be its work, so that is left to the next /undo.";
const MAY_BE_EITHERS: &str = "Some of these changes may be the background command's.";

/// Call at each scan of a `turn` that `began` then. What its own commands change is its own work.
pub fn note(tables: &Tables, turn: &str, began: Instant, root: &Path) -> Result<()> {
    let running = Activity::in_folder(root).running;
    if running.iter().any(|start| *start >= began) {
        tables.note_gap(turn, STARTED_ONE)?;
    }
    if running.iter().any(|start| *start < began) {
        tables
            .db
            .execute("UPDATE turns SET has_company = true WHERE id = ?", [turn])?;
    }
    Ok(())
}

/// Whether a background command has run since the whole workspace was last scanned between calls.
pub fn has_been_about(root: &Path) -> bool {
    let activity = Activity::in_folder(root);
    !activity.running.is_empty() || activity.last_end > last_scans().get(root).copied()
}

/// Call with what a scan that `began` then has found between calls. That may be the user's work, so it
/// is never undone. But it may be a background command's, so what it replaced is kept for `turn`.
pub fn keep_replaced(
    tables: &Tables,
    turn: &str,
    root: &Path,
    scope: &Scope,
    updates: &[Difference],
    began: Instant,
) -> Result<()> {
    if !has_been_about(root) {
        return Ok(());
    }
    for change in updates
        .iter()
        .filter(|it| !are_alike(&it.before, &it.after))
    {
        if let Some(version) = &change.before {
            overwritten::keep(tables, turn, &change.path, version)?;
        }
    }
    if *scope == Scope::Workspace {
        last_scans().insert(root.into(), began);
    }
    Ok(())
}

fn last_scans() -> MutexGuard<'static, BTreeMap<PathBuf, Instant>> {
    static LAST_SCANS: Mutex<BTreeMap<PathBuf, Instant>> = Mutex::new(BTreeMap::new());
    LAST_SCANS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the turn under which to record a `change` that was found after a command of `turn`.
///
/// A file that the turn has already changed stays with it. Split between two records, it could be
/// put back by neither.
pub fn record_for(
    tables: &Tables,
    turn: &str,
    change: &Difference,
    counts: bool,
) -> Result<String> {
    let sql = "SELECT 1 FROM turns WHERE id = ? AND has_company
               AND NOT EXISTS (SELECT 1 FROM differences WHERE turn = id AND path = ?)";
    if !counts
        || tables
            .db
            .rows::<(i64,)>(sql, (turn, key(&change.path)))?
            .is_empty()
    {
        return Ok(turn.to_owned());
    }
    // It has the turn's moment as it is now. The scan's end then moves the turn past it.
    let apart = format!("{turn}-apart");
    let sql = "INSERT OR IGNORE INTO turns (id, moment, title, workspace, session, created, audience, is_guests, gap)
               SELECT ?, moment, title || ' (beside a background command)', workspace, session, created, audience, is_guests, ?
               FROM turns WHERE id = ?";
    tables.db.execute(sql, (&apart, MAY_BE_EITHERS, turn))?;
    tables.note_gap(turn, SET_APART)?;
    Ok(apart)
}

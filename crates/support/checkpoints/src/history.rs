//! Which turn is the next to be undone or redone, and the record of how far that has got.

use crate::checkpoint::{Checkpoint, Direction};
use crate::entry::{Difference, Entry, path_from};
use crate::tables::{CAN_BE_REDONE, HAS_SOMETHING, NEXT_MOMENT, Tables, key, name, parse};
use anyhow::{Result, ensure};
use std::path::Path;
use text::name_some;

const MAX_NAMED: usize = 5;

/// A session's own turns come first, and those of its jobs. For a redo, those that it has undone.
pub fn next(
    tables: &Tables,
    root: &Path,
    session: &str,
    direction: Direction,
) -> Result<Option<Checkpoint>> {
    let choice = match direction {
        Direction::Undo => format!(
            "NOT is_undone AND {HAS_SOMETHING} ORDER BY (session = ?2 OR audience IS ?2) DESC"
        ),
        Direction::Redo => format!("{CAN_BE_REDONE} ORDER BY undone_by IS ?2 DESC"),
    };
    let sql = format!(
        "SELECT id, session, title, strftime('%F %R', created, 'unixepoch', 'localtime'), gap, moment
         FROM turns WHERE workspace = ?1 AND running IS NULL
         AND {choice}, moment DESC, number DESC LIMIT 1"
    );
    let row: Option<(String, _, _, _, _, _)> = tables.db.rows(&sql, (name(root), session))?.pop();
    let Some((turn, session, title, when, gap, moment)) = row else {
        return Ok(None);
    };
    let skipped_note = match direction {
        Direction::Undo => describe_later_turns(tables, root, moment)?,
        Direction::Redo => String::new(),
    };
    Ok(Some(Checkpoint {
        differences: differences(tables, &turn, direction)?,
        files: Vec::new(),
        root: root.to_owned(),
        turn,
        session,
        title,
        when,
        missing_note: gap,
        skipped_note,
        direction,
        moment,
    }))
}

/// A redo is the undo of an undo, so it gets the two sides of each difference the other way round.
fn differences(tables: &Tables, turn: &str, direction: Direction) -> Result<Vec<Difference>> {
    let sql = match direction {
        Direction::Undo => "SELECT path, before, after FROM differences WHERE turn = ?",
        Direction::Redo => {
            "SELECT path, after, before FROM differences WHERE turn = ? AND is_taken"
        }
    };
    let rows: Vec<(_, String, String)> = tables.db.rows(&format!("{sql} ORDER BY path"), [turn])?;
    let mut differences = Vec::new();
    for (path, before, after) in rows {
        let path = path_from(path);
        differences.push(Difference {
            path,
            before: parse(&before)?,
            after: parse(&after)?,
        });
    }
    Ok(differences)
}

fn describe_later_turns(tables: &Tables, root: &Path, moment: i64) -> Result<String> {
    let sql = format!(
        "SELECT '\"' || title || '\"' FROM turns
         WHERE workspace = ? AND moment > ? AND NOT is_undone AND {HAS_SOMETHING} = ?
         ORDER BY moment DESC"
    );
    let kinds = [
        (
            false,
            "Passed over, because no change that it made is on record",
        ),
        (true, "Passed over, because it is another session's"),
    ];
    let mut text = String::new();
    for (has_something, reason) in kinds {
        let rows = tables.db.rows(&sql, (name(root), moment, has_something))?;
        let titles: Vec<String> = rows.into_iter().map(|(title,)| title).collect();
        if !titles.is_empty() {
            text += &format!("{reason}: {}.\n", name_some(&titles, MAX_NAMED));
        }
    }
    Ok(text)
}

/// Until [`finish`] the turn can be both undone and redone, so a kill in between leaves a way out.
pub fn start(tables: &Tables, checkpoint: &Checkpoint, session: &str) -> Result<()> {
    let sql = format!(
        "UPDATE turns SET is_undone = false, undone_by = ?, moment = {NEXT_MOMENT}
         WHERE id = ? AND moment = ?"
    );
    let rows = tables
        .db
        .execute(&sql, (session, &checkpoint.turn, checkpoint.moment))?;
    ensure!(
        rows > 0,
        "that turn's record has just changed, so nothing was done. Try again"
    );
    Ok(())
}

pub fn finish(tables: &Tables, checkpoint: &Checkpoint) -> Result<()> {
    let is_undone = checkpoint.direction == Direction::Undo;
    let sql = "UPDATE turns SET is_undone = ? WHERE id = ?";
    tables
        .db
        .execute(sql, (is_undone, &checkpoint.turn))
        .map(drop)
}

/// Stores what is at `path` now, as the version that a step the other way will bring back.
pub fn keep(
    tables: &Tables,
    checkpoint: &Checkpoint,
    path: &Path,
    now: Option<&Entry>,
    content: Option<&[u8]>,
) -> Result<()> {
    let side = if checkpoint.direction == Direction::Undo {
        "after"
    } else {
        "before"
    };
    let sql =
        format!("UPDATE differences SET {side} = ?, is_taken = true WHERE turn = ? AND path = ?");
    tables.db.transaction(|| {
        if let (Some(hash), Some(content)) = (now.and_then(Entry::hash), content) {
            tables.add_content(hash, content)?;
        }
        let row = (serde_json::to_string(&now)?, &checkpoint.turn, key(path));
        ensure!(
            tables.db.execute(&sql, row)? > 0,
            "its checkpoint has been deleted"
        );
        Ok(())
    })
}

pub fn set_taken(tables: &Tables, turn: &str, path: &Path, is_taken: bool) -> Result<()> {
    let sql = "UPDATE differences SET is_taken = ? WHERE turn = ? AND path = ?";
    tables
        .db
        .execute(sql, (is_taken, turn, key(path)))
        .map(drop)
}

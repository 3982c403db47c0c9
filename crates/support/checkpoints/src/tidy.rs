//! Keeps the store small. A workspace that takes too much loses its own oldest turns, and the guests
//! have an account apart from the owner's, so nobody's checkpoints go to make room for a guest's.

use crate::tables::{CAN_BE_REDONE, HAS_SOMETHING, Tables, name};
use crate::turn::Turn;
use crate::{heartbeat, locks, overwritten};
use anyhow::Result;
use rusqlite::Params;
use std::path::Path;

/// The caller holds `locks::for_a_scan`. While another workspace is being scanned, this does nothing.
pub fn tidy(tables: &Tables, current: &Turn, root: &Path) -> Result<()> {
    let Some(_alone) = locks::for_tidying(&current.folder)? else {
        return Ok(());
    };
    tables.db.transaction(|| {
        limit_the_turns(tables, current, root)?;
        limit_the_workspace(tables, current, root)?;
        sweep(tables)?;
        limit_the_account(tables, current)
    })
}

pub fn forget_session(tables: &Tables, current: &Turn, session: &str) -> Result<()> {
    let _alone = locks::for_deleting_contents(&current.folder)?;
    overwritten::remove_copies(&current.folder);
    tables.db.transaction(|| {
        for turn in turns(tables, "SELECT id FROM turns WHERE session = ?", [session])? {
            delete(tables, current, &turn)?;
        }
        sweep(tables)
    })
}

/// Turns that can be undone, turns that can be redone and empty ones are each counted by themselves.
/// Otherwise a run of commands that change nothing would push out the others.
fn limit_the_turns(tables: &Tables, current: &Turn, root: &Path) -> Result<()> {
    let sql = format!(
        "SELECT id FROM (
             SELECT id, {CAN_BE_REDONE} AS can_be_redone, row_number() OVER (
                 PARTITION BY {CAN_BE_REDONE}, {HAS_SOMETHING} ORDER BY moment DESC) AS place
             FROM turns WHERE workspace = ? AND id != ? AND running IS NULL)
         WHERE place + (NOT can_be_redone) > ?"
    );
    let old = turns(
        tables,
        &sql,
        (name(root), &current.id, current.limits.turns),
    )?;
    old.iter()
        .try_for_each(|turn| delete(tables, current, turn))
}

/// The present turn never goes, nor does the last that was undone, which may hold the only copy of
/// something that the user wrote.
fn limit_the_workspace(tables: &Tables, current: &Turn, root: &Path) -> Result<()> {
    let workspace = name(root);
    let mut limit = current.limits.history_bytes;
    if current.is_guests {
        limit = current.limits.guest_bytes;
        // The last scan saves time only for commands, and a guest has none.
        let sql = "DELETE FROM files WHERE workspace = ?1 AND NOT EXISTS
                   (SELECT 1 FROM turns WHERE workspace = ?1 AND running IS NOT NULL)";
        tables.db.execute(sql, [&workspace])?;
    }
    let sql = format!(
        "SELECT id FROM turns WHERE workspace = ?1 AND id != ?2 AND running IS NULL AND moment IS NOT
             (SELECT max(moment) FROM turns WHERE workspace = ?1 AND {CAN_BE_REDONE})
         ORDER BY moment"
    );
    for turn in turns(tables, &sql, (&workspace, &current.id))? {
        if bytes_of(tables, &sides_where("workspace = ?1"), [&workspace])? <= limit {
            break;
        }
        delete(tables, current, &turn)?;
    }
    Ok(())
}

/// The account's oldest turns go first, in whichever of its workspaces they are.
fn limit_the_account(tables: &Tables, current: &Turn) -> Result<()> {
    let limit = current.limits.account_bytes;
    let in_use = "SELECT (page_count - freelist_count) * page_size
                  FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    if number(tables, in_use, ())? <= limit {
        return Ok(());
    }
    let entries = format!(
        "{} UNION ALL SELECT entry FROM files
         WHERE workspace IN (SELECT workspace FROM turns WHERE is_guests = ?1)",
        sides_where("is_guests = ?1")
    );
    let sql = "SELECT id FROM turns WHERE is_guests = ? AND id != ? ORDER BY moment";
    for turn in turns(tables, sql, (current.is_guests, &current.id))? {
        if bytes_of(tables, &entries, [current.is_guests])? <= limit {
            break;
        }
        if heartbeat::cut_off_at(&current.folder, &turn).is_some() {
            delete(tables, current, &turn)?;
        }
    }
    sweep(tables)
}

/// A query for the entries before and after each change, in the turns that meet a condition.
fn sides_where(condition: &str) -> String {
    let rows = format!("FROM differences JOIN turns ON turn = id WHERE {condition}");
    let between = format!("FROM overwritten JOIN turns ON turn = id WHERE {condition}");
    format!("SELECT before {rows} UNION ALL SELECT after {rows} UNION ALL SELECT entry {between}")
}

/// What the `entries` of a query take, with their contents.
fn bytes_of(tables: &Tables, entries: &str, params: impl Params + Clone) -> Result<u64> {
    let sql = format!(
        "WITH entries (json) AS ({entries})
         SELECT (SELECT coalesce(sum(length(json)), 0) FROM entries) + coalesce(sum(length(bytes)), 0)
         FROM contents WHERE hash IN (SELECT json ->> '$.version.hash' FROM entries)"
    );
    number(tables, &sql, params)
}

fn delete(tables: &Tables, current: &Turn, turn: &str) -> Result<()> {
    heartbeat::remove(&current.folder, turn);
    tables
        .db
        .execute("DELETE FROM turns WHERE id = ?", [turn])
        .map(drop)
}

/// Deletes what no turn needs.
fn sweep(tables: &Tables) -> Result<()> {
    let sql = "DELETE FROM files WHERE workspace NOT IN (SELECT workspace FROM turns)";
    tables.db.execute(sql, ())?;
    let sql =
        "WITH entries (json) AS (SELECT entry FROM files UNION ALL SELECT entry FROM overwritten
                   UNION ALL SELECT before FROM differences UNION ALL SELECT after FROM differences)
               DELETE FROM contents WHERE hash NOT IN
                   (SELECT coalesce(json ->> '$.version.hash', '') FROM entries)";
    tables.db.execute(sql, ()).map(drop)
}

fn turns(tables: &Tables, sql: &str, params: impl Params + Clone) -> Result<Vec<String>> {
    Ok(tables
        .db
        .rows(sql, params)?
        .into_iter()
        .map(|(id,)| id)
        .collect())
}

fn number(tables: &Tables, sql: &str, params: impl Params + Clone) -> Result<u64> {
    Ok(tables
        .db
        .rows::<(i64,)>(sql, params)?
        .pop()
        .map_or(0, |(number,)| number as u64))
}

//! Versions of a file that appeared during a command, and that a later call of the same turn replaced
//! or deleted. Most are the command's own work. But what the user saved while it ran looks just the
//! same, and is then neither on the disk nor what an undo goes back to. So they are all kept.
//! So is a version that was replaced between calls, while a background command ran.

use crate::entry::{Entry, path_from};
use crate::tables::{Tables, key, name, parse};
use anyhow::Result;
use secrets::open::create_private;
use std::path::{Path, PathBuf};

/// In the journal's folder.
const FOLDER: &str = "overwritten";
/// For one turn. A command that rewrites a large file at each step must not fill the disk.
const MAX_BYTES: i64 = 64 << 20;

pub fn keep(tables: &Tables, turn: &str, path: &Path, version: &Entry) -> Result<()> {
    let Some(hash) = version.hash() else {
        return Ok(());
    };
    // Each row has the turn's total so far, so that no row but the last need be read.
    let sql = "INSERT INTO overwritten (turn, path, entry, total_bytes)
               SELECT ?1, ?2, ?3, total FROM (
                   SELECT length(bytes) + coalesce(
                       (SELECT max(total_bytes) FROM overwritten WHERE turn = ?1), 0) AS total
                   FROM contents WHERE hash = ?4)
               WHERE total <= ?5";
    let entry = serde_json::to_string(version)?;
    tables
        .db
        .execute(sql, (turn, key(path), entry, hash, MAX_BYTES))
        .map(drop)
}

/// Writes out those of the workspace's turns, from `first_turn` on, in place of any earlier copies.
/// Each is named by its path and a number. Returns the folder, unless there are none.
pub fn copy_out(
    tables: &Tables,
    journal_folder: &Path,
    root: &Path,
    first_turn: Option<&str>,
) -> Result<Option<PathBuf>> {
    let sql = "SELECT path, entry FROM overwritten JOIN turns ON turn = id
               WHERE workspace = ? AND NOT is_undone
                   AND moment >= coalesce((SELECT moment FROM turns WHERE id = ?), 0)
               ORDER BY overwritten.rowid";
    let rows: Vec<(Vec<u8>, String)> = tables.db.rows(sql, (name(root), first_turn))?;
    if rows.is_empty() {
        return Ok(None);
    }
    remove_copies(journal_folder);
    let folder = journal_folder.join(FOLDER);
    for ((path, entry), number) in rows.into_iter().zip(1..) {
        let mut copy = folder.join(path_from(path)).into_os_string();
        copy.push(format!(".{number}"));
        create_private(copy.as_ref())?;
        std::fs::write(
            copy,
            tables.content(parse::<Entry>(&entry)?.hash().unwrap_or_default())?,
        )?;
    }
    Ok(Some(folder))
}

pub fn remove_copies(journal_folder: &Path) {
    _ = std::fs::remove_dir_all(journal_folder.join(FOLDER));
}

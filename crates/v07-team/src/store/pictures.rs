//! Stores a session's pictures. A message names a picture by its id, so each is stored once, however
//! many messages and views have it.

use super::Store;
use super::session::Session;
use anyhow::Result;
use common::{Message, Picture};

impl Session {
    /// Stores the new pictures in the view, and loads those of a session that has been resumed. The
    /// session itself must be stored already.
    pub async fn sync_pictures(&self) -> Result<()> {
        let session = self.id.clone();
        // A clone shares its data with the picture in the view, so to load one loads both.
        let pictures: Vec<Picture> = self.iter().flat_map(Message::pictures).cloned().collect();
        let work = move |store: &Store| {
            pictures
                .iter()
                .try_for_each(|picture| store.sync_picture(&session, picture))
        };
        self.store.run(work).await
    }
}

impl Store {
    fn sync_picture(&self, session: &str, picture: &Picture) -> Result<()> {
        let Some(base64) = picture.base64() else {
            let sql = "SELECT base64 FROM pictures WHERE session = ? AND id = ?";
            if let Some((base64,)) = self.db.rows(sql, (session, &picture.id))?.pop() {
                picture.load(base64);
            }
            return Ok(());
        };
        // This comes before every request, and a look is far cheaper than a write that changes nothing.
        let sql = "SELECT rowid FROM pictures WHERE session = ? AND id = ?";
        if self
            .db
            .rows::<(i64,)>(sql, (session, &picture.id))?
            .is_empty()
        {
            self.db.execute(
                "INSERT INTO pictures VALUES (?, ?, ?)",
                (session, &picture.id, base64),
            )?;
        }
        Ok(())
    }
}

/// The migrations for the table of pictures.
pub const TABLES: &[&str] = &["
    CREATE TABLE pictures (
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        id TEXT NOT NULL,
        base64 TEXT NOT NULL,
        PRIMARY KEY (session, id)
    );
"];

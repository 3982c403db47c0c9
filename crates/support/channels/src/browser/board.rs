//! All that the tabs can see.

use super::entry::Entry;
use super::live::Live;
use super::server::Order;
use super::transcript::Transcript;
use crate::platform::Log;
use anyhow::Result;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use tokio::sync::{mpsc, watch};

pub struct Board {
    pub transcript: Transcript,
    pub live: Live,
    /// Where the gateway works.
    pub folder: String,
    /// Counts changes, from 1. Raising it wakes the requests that wait for news.
    pub version: watch::Sender<u64>,
    /// Entries that came while another program was writing, each with its chat.
    backlog: RefCell<Vec<(String, Entry)>>,
    log: Log,
}

impl Board {
    pub fn new(transcript: Transcript, folder: &str, log: Log) -> Self {
        Self {
            transcript,
            live: Live::default(),
            folder: folder.into(),
            version: watch::Sender::new(1),
            backlog: RefCell::default(),
            log,
        }
    }

    /// Adds an entry now, after any that are waiting.
    pub fn add(&self, chat: &str, entry: &Entry) -> Result<()> {
        self.write_backlog();
        self.transcript.add(chat, entry)
    }

    /// Adds an entry that may be lost. If the database is locked, it is added once that has passed,
    /// so that the thread need not wait.
    pub fn add_soon(self: &Rc<Self>, chat: &str, entry: Entry) {
        self.backlog.borrow_mut().push((chat.into(), entry));
        if self.transcript.db.is_writable() {
            return self.write_backlog();
        }
        let board = self.clone();
        tokio::task::spawn_local(async move {
            if board.transcript.db.until_writable().await.is_ok() {
                board.write_backlog();
                board.wake_tabs();
            }
        });
    }

    pub fn write_backlog(&self) {
        for (chat, entry) in self.backlog.take() {
            if let Err(error) = self.transcript.add(&chat, &entry) {
                return (self.log)(&format!(
                    "browser:{chat}: a step is missing from the page: {error:#}"
                ));
            }
        }
    }

    pub fn wake_tabs(&self) {
        self.version.send_modify(|version| *version += 1);
    }

    /// The folder that `chat` belongs to, unless that is the one in which the gateway works.
    pub fn other_folder(&self, chat: &str) -> Result<Option<String>> {
        Ok(self
            .transcript
            .folder(chat)?
            .filter(|folder| *folder != self.folder))
    }

    /// This is a task of its own, so that tabs hear the last words of a program that is ending, and
    /// has stopped listening.
    pub async fn answer_reads(self: Rc<Self>, mut reads: mpsc::Receiver<Order<Range<i64>>>) {
        while let Some(Order { chat, wish, answer }) = reads.recv().await {
            _ = answer.send(self.read(&chat, wish)); // the tab may have been closed
        }
    }

    /// What a tab needs in order to show `chat`, given that it lacks only the entries with these ids.
    pub fn read(&self, chat: &str, ids: Range<i64>) -> Result<Value> {
        let mut chats = Vec::new();
        for listed in self.transcript.chats()? {
            chats.push(json!({
                "id": listed.id,
                "title": listed.title,
                "last": listed.last,
                "status": self.live.status(&listed.id),
                "is_elsewhere": listed.folder.is_some_and(|folder| folder != self.folder),
            }));
        }
        let excerpt = self.transcript.read(chat, ids)?;
        Ok(json!({
            "version": *self.version.borrow(),
            "chats": chats,
            "folder": self.folder,
            "other_folder": self.other_folder(chat)?,
            "first": self.transcript.first_id(chat)?,
            "entries": excerpt.entries,
            "is_cut": excerpt.is_cut,
            "live": self.live.to_json(chat),
        }))
    }
}

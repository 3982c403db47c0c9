//! All that the tabs can see.

use super::entry::{Entry, shown};
use super::jobs::JobStatus;
use super::live::Live;
use super::orders::{Order, Query};
use super::transcript::{Listed, MAX_CHATS, Transcript};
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
    pub jobs: RefCell<Vec<JobStatus>>,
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
            jobs: RefCell::default(),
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
    pub async fn answer_queries(self: Rc<Self>, mut queries: mpsc::Receiver<Order<Query>>) {
        while let Some(Order { wish, answer }) = queries.recv().await {
            // A search may be slow, and other tabs should not wait for it.
            let board = self.clone();
            tokio::task::spawn_local(async move {
                _ = answer.send(board.answer(wish).await); // the tab may have been closed
            });
        }
    }

    async fn answer(&self, query: Query) -> Result<Value> {
        match query {
            Query::News { chat, ids } => self.read(&chat, ids),
            Query::File {
                chat,
                entry,
                number,
            } => Ok(json!(self.transcript.file(&chat, entry, number)?)),
            Query::Search { words, before } => {
                let search = move |db| Transcript { db }.chats(&words, before);
                let chats = self.transcript.db.run_long_read(search).await?;
                Ok(json!({"has_more": chats.len() == MAX_CHATS, "chats": self.describe_all(chats)}))
            }
            Query::Rename { chat, title } => {
                self.transcript.db.until_writable().await?;
                self.transcript.rename(&chat, &shown(&title))?;
                self.wake_tabs();
                Ok(json!({}))
            }
        }
    }

    fn describe_all(&self, chats: Vec<Listed>) -> Vec<Value> {
        chats
            .into_iter()
            .map(|listed| self.describe(listed))
            .collect()
    }

    fn describe(&self, listed: Listed) -> Value {
        json!({
            "id": listed.id,
            "title": listed.title,
            "last": listed.last,
            "status": self.live.status(&listed.id),
            "is_elsewhere": listed.folder.is_some_and(|folder| folder != self.folder),
            "is_planning": listed.is_planning,
        })
    }

    /// What a tab needs in order to show `chat`, given that it lacks only the entries with these ids.
    pub fn read(&self, chat: &str, ids: Range<i64>) -> Result<Value> {
        let chats = self.transcript.chats("", i64::MAX)?;
        let excerpt = self.transcript.read(chat, ids)?;
        Ok(json!({
            "version": *self.version.borrow(),
            "has_more": chats.len() == MAX_CHATS,
            "chats": self.describe_all(chats),
            "chat": self.transcript.chat(chat)?.map(|listed| self.describe(listed)),
            "jobs": *self.jobs.borrow(),
            "folder": self.folder,
            "other_folder": self.other_folder(chat)?,
            "first": self.transcript.first_id(chat)?,
            "entries": excerpt.entries,
            "is_cut": excerpt.is_cut,
            "live": self.live.to_json(chat),
        }))
    }
}

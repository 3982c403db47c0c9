//! How a route reaches the rest. axum wants handlers that could move between threads, which the
//! database can't. So a handler only sends an [`Order`] down a channel, and waits for the answer.

use super::guard::Refusal;
use super::jobs::JobAction;
use crate::Chat;
use anyhow::Result;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use std::ops::Range;
use text::one_line;
use tokio::sync::{mpsc, oneshot};

/// With more requests than this, the rest wait in their connections.
const MAX_ORDERS: usize = 64;

pub struct Order<Wish> {
    pub wish: Wish,
    pub answer: oneshot::Sender<Result<Value>>,
}

/// What the board can do by itself.
pub enum Query {
    /// The entries with these ids, and what is going on.
    News {
        chat: String,
        ids: Range<i64>,
    },
    Search {
        words: String,
        before: i64,
    },
    Rename {
        chat: String,
        title: String,
    },
    /// Where one of an entry's files is.
    File {
        chat: String,
        entry: i64,
        number: u32,
    },
}

#[derive(Deserialize)]
pub struct Posted {
    #[serde(skip)]
    pub chat: String,
    /// The page makes it up, and uses it again if it has to try again.
    pub id: String,
    pub text: String,
    /// The paths that its uploads were given.
    #[serde(default)]
    pub files: Vec<String>,
}

/// What a button on the page asks of the program behind it.
pub enum PageRequest {
    /// Remove all that is kept of this conversation. The page then removes its own transcript.
    Delete(Chat),
    Job(i64, JobAction),
}

pub struct Senders {
    pub queries: mpsc::Sender<Order<Query>>,
    pub posts: mpsc::Sender<Order<Posted>>,
    /// These can take seconds, and no message should wait behind one.
    pub requests: mpsc::Sender<Order<PageRequest>>,
}

pub fn channel<Wish>() -> (mpsc::Sender<Order<Wish>>, mpsc::Receiver<Order<Wish>>) {
    mpsc::channel(MAX_ORDERS)
}

pub async fn order<Wish>(orders: &mpsc::Sender<Order<Wish>>, wish: Wish) -> Result<Value, Refusal> {
    let (answer, answered) = oneshot::channel();
    _ = orders.send(Order { wish, answer }).await; // if it fails, so does the next
    let stopping = |_| {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "The gateway is stopping.".into(),
        )
    };
    answered.await.map_err(stopping)?.map_err(failed)
}

pub fn failed(error: anyhow::Error) -> Refusal {
    (StatusCode::CONFLICT, one_line(&format!("{error:#}"), 500))
}

//! The routes. Each takes `?token=`.
//!
//! | Route | What it does |
//! |---|---|
//! | `GET /` | The page. |
//! | `GET /chats/ID` | The list of chats, and this one's latest entries between `after` and `before`. Given the last answer's `version`, it first waits for a change. |
//! | `POST /chats/ID` | Takes `{"id": …, "text": …}`, and answers once the message is stored. |
//! | `DELETE /chats/ID` | Deletes the conversation, and answers with a `remark` for the user, which may be empty. |
//!
//! axum wants handlers that could move between threads, which the database can't. So a handler only
//! sends an [`Order`] down a channel, and waits for the answer.

use super::guard::{self, Refusal, parameter};
use super::page::Page;
use anyhow::{Context, Result};
use axum::Router;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;
use serde_json::Value;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;
use text::one_line;
use tokio::sync::{mpsc, oneshot, watch};

/// Only an outer bound: whoever reads the messages has a limit of their own. `composer.js` knows it.
const MAX_BODY_BYTES: usize = 256 * 1024;
/// With more requests than this, the rest wait in their connections.
const MAX_ORDERS: usize = 64;

pub struct Order<Wish> {
    pub chat: String,
    pub wish: Wish,
    pub answer: oneshot::Sender<Result<Value>>,
}

pub struct Orders {
    /// Each wants the entries with these ids.
    pub reads: mpsc::Receiver<Order<Range<i64>>>,
    pub posts: mpsc::Receiver<Order<Posted>>,
    /// These can take seconds, and no message should wait behind one.
    pub deletes: mpsc::Receiver<Order<()>>,
}

#[derive(Deserialize)]
pub struct Posted {
    /// The page makes it up, and uses it again if it has to try again.
    pub id: String,
    pub text: String,
}

struct Site {
    token: String,
    page: Page,
    reads: mpsc::Sender<Order<Range<i64>>>,
    posts: mpsc::Sender<Order<Posted>>,
    deletes: mpsc::Sender<Order<()>>,
    version: watch::Receiver<u64>,
}

type Shared = State<Arc<Site>>;
type Answer = Result<Response, Refusal>;

pub fn bind(wanted: Option<u16>, usual: u16) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let Some(port) = wanted else {
        return bind(usual)
            .or_else(|_| bind(0))
            .context("cannot serve the chat page on 127.0.0.1");
    };
    bind(port).with_context(|| {
        format!("cannot serve the chat page on port {port}. Give --port another, or 0 for any")
    })
}

pub fn start(listener: TcpListener, token: &str, version: watch::Receiver<u64>) -> Result<Orders> {
    let (reads, reads_out) = mpsc::channel(MAX_ORDERS);
    let (posts, posts_out) = mpsc::channel(MAX_ORDERS);
    let (deletes, deletes_out) = mpsc::channel(MAX_ORDERS);
    let site = Arc::new(Site {
        token: token.into(),
        page: Page::new()?,
        reads,
        posts,
        deletes,
        version,
    });
    let routes = Router::new()
        .route("/", get(page))
        .route("/chats/{chat}", get(read).post(post).delete(delete))
        .layer(from_fn_with_state(site.clone(), door))
        .with_state(site);
    listener.set_nonblocking(true)?;
    tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).into_future());
    Ok(Orders {
        reads: reads_out,
        posts: posts_out,
        deletes: deletes_out,
    })
}

/// Every request comes through here, even one for which there is no route.
async fn door(State(site): Shared, request: Request, next: Next) -> Response {
    let mut response = match guard::check(request.uri(), request.headers(), &site.token) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, site.page.policy.clone()),
        (
            header::REFERRER_POLICY,
            HeaderValue::from_static("no-referrer"),
        ),
        (header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY")),
        (
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        ),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ]);
    response
}

async fn page(State(site): Shared) -> Html<String> {
    Html(site.page.html.clone())
}

async fn read(State(site): Shared, Path(chat): Path<String>, uri: Uri) -> Answer {
    let after = number(&uri, "after", 0i64)?;
    let before = number(&uri, "before", i64::MAX)?;
    let known = number(&uri, "version", 0)?;
    _ = site
        .version
        .clone()
        .wait_for(|version| *version != known)
        .await;
    order(&site.reads, chat, after.saturating_add(1)..before).await
}

async fn post(State(site): Shared, Path(chat): Path<String>, body: Body) -> Answer {
    let too_long = || {
        let why = format!("A message may have at most {} KiB.", MAX_BODY_BYTES / 1024);
        (StatusCode::PAYLOAD_TOO_LARGE, why)
    };
    // A body that declares its length is refused before any of it is read.
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_long());
    }
    let bytes = to_bytes(body, MAX_BODY_BYTES)
        .await
        .map_err(|_| too_long())?;
    let posted: Posted =
        serde_json::from_slice(&bytes).map_err(|_| bad("Send JSON with an `id` and a `text`."))?;
    check_id(&posted.id)?;
    if posted.text.trim().is_empty() {
        return Err(bad("The message is empty."));
    }
    order(&site.posts, chat, posted).await
}

async fn delete(State(site): Shared, Path(chat): Path<String>) -> Answer {
    order(&site.deletes, chat, ()).await
}

async fn order<Wish>(orders: &mpsc::Sender<Order<Wish>>, chat: String, wish: Wish) -> Answer {
    check_id(&chat)?;
    let (answer, answered) = oneshot::channel();
    _ = orders.send(Order { chat, wish, answer }).await; // if it fails, so does the next
    let stopping = |_| {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "The gateway is stopping.".into(),
        )
    };
    let failed = |error| (StatusCode::CONFLICT, one_line(&format!("{error:#}"), 500));
    let json = answered.await.map_err(stopping)?.map_err(failed)?;
    Ok((
        [(header::CONTENT_TYPE, "application/json")],
        json.to_string(),
    )
        .into_response())
}

fn check_id(id: &str) -> Result<(), Refusal> {
    let is_plain = id
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if !is_plain || !(1..=64).contains(&id.len()) {
        return Err(bad(
            "An id is 1 to 64 letters, digits, dashes and underscores.",
        ));
    }
    Ok(())
}

fn number<T: FromStr>(uri: &Uri, name: &str, default: T) -> Result<T, Refusal> {
    let Some(text) = parameter(uri, name) else {
        return Ok(default);
    };
    text.parse()
        .map_err(|_| bad(&format!("`{name}` must be a number.")))
}

fn bad(why: &str) -> Refusal {
    (StatusCode::BAD_REQUEST, why.into())
}

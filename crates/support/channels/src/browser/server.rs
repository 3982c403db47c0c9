//! The routes. Each takes `?token=`.
//!
//! | Route | What it does |
//! |---|---|
//! | `GET /` | The page. |
//! | `GET /chats/ID` | The list of chats, and this one's latest entries between `after` and `before`. Given the last answer's `version`, it first waits for a change. |
//! | `POST /chats/ID` | Takes `{"id": …, "text": …, "files": […]}`, and answers once the message is stored. |
//! | `PATCH /chats/ID` | Gives the conversation the name `title`. |
//! | `DELETE /chats/ID` | Deletes the conversation, and answers with a `remark` for the user, which may be empty. |
//! | `GET /chats/ID/files/ENTRY/N` | One of an entry's files. |
//! | `GET /chats` | The chats that hold `words`, and are older than `before`. |
//! | `POST /uploads` | Saves the body in the workspace as a file called `name`, and answers with its `path`. |
//! | `POST /jobs/ID/ACTION` | Runs, stops or cancels a job. |

use super::entry::ListedFile;
use super::guard::{self, Refusal, parameter};
use super::jobs::JobAction;
use super::orders::{PageRequest, Posted, Query, Senders, failed, order};
use super::page::Page;
use crate::Chat;
use crate::file::{MAX_FILE_BYTES, MAX_FILE_MB, MAX_FILES, media_type, name_in};
use anyhow::{Context, Result};
use axum::Router;
use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::net::{Ipv4Addr, TcpListener};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use workspace_files::Workspace;

/// Only an outer bound: whoever reads the messages has a limit of their own. `composer.js` knows it.
const MAX_BODY_BYTES: u64 = 256 * 1024;
/// A request for news is answered after this long even if there is none. So a tab that hears nothing
/// for longer knows that the gateway has stopped.
const HEARTBEAT: Duration = Duration::from_secs(8);

struct Site {
    token: String,
    /// Where the gateway works.
    folder: String,
    page: Page,
    orders: Senders,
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

pub fn start(
    listener: TcpListener,
    token: &str,
    folder: &str,
    orders: Senders,
    version: watch::Receiver<u64>,
) -> Result<()> {
    let site = Arc::new(Site {
        token: token.into(),
        folder: folder.into(),
        page: Page::new()?,
        orders,
        version,
    });
    let routes = Router::new()
        .route("/", get(page))
        .route("/chats", get(search))
        .route(
            "/chats/{chat}",
            get(news).post(message).patch(rename).delete(delete),
        )
        .route("/chats/{chat}/files/{entry}/{number}", get(download))
        .route("/uploads", post(upload))
        .route("/jobs/{job}/{action}", post(job))
        .layer(from_fn_with_state(site.clone(), door))
        .with_state(site);
    listener.set_nonblocking(true)?;
    tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).into_future());
    Ok(())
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

async fn news(State(site): Shared, Path(chat): Path<String>, uri: Uri) -> Answer {
    check_id(&chat)?;
    let after = number(&uri, "after", 0i64)?;
    let before = number(&uri, "before", i64::MAX)?;
    let known = number(&uri, "version", 0)?;
    let mut version = site.version.clone();
    _ = tokio::time::timeout(HEARTBEAT, version.wait_for(|version| *version != known)).await;
    let ids = after.saturating_add(1)..before;
    let news = order(&site.orders.queries, Query::News { chat, ids }).await?;
    // A long transcript takes a while to parse, and every conversation shares this thread.
    let news = tokio::task::spawn_blocking(|| with_markdown_parsed(news)).await;
    as_json(news.map_err(|error| failed(error.into()))?)
}

/// Adds a `tree` to each text that a model wrote. So the page parses nothing, and builds its elements
/// one by one.
fn with_markdown_parsed(mut news: Value) -> Value {
    let tree_of = |text: &Value| json!(markdown::parse(text.as_str().unwrap_or_default()));
    for entry in news["entries"].as_array_mut().into_iter().flatten() {
        // A reply that an earlier release stored has no style.
        let is_plain = entry["style"] == "plain" || entry["style"] == "error";
        if entry["kind"] == "aside" || entry["kind"] == "reply" && !is_plain {
            entry["tree"] = tree_of(&entry["text"]);
        }
    }
    news["live"]["tree"] = tree_of(&news["live"]["reply"]);
    news
}

async fn message(State(site): Shared, Path(chat): Path<String>, body: Body) -> Answer {
    check_id(&chat)?;
    let too_long = format!("A message may have at most {} KiB.", MAX_BODY_BYTES / 1024);
    let bytes = read_body(body, MAX_BODY_BYTES, too_long).await?;
    let posted: Posted =
        serde_json::from_slice(&bytes).map_err(|_| bad("Send JSON with an `id` and a `text`."))?;
    check_id(&posted.id)?;
    if posted.text.trim().is_empty() && posted.files.is_empty() {
        return Err(bad("The message is empty."));
    }
    if posted.files.len() > MAX_FILES {
        return Err(bad(&format!(
            "A message may have at most {MAX_FILES} files."
        )));
    }
    as_json(order(&site.orders.posts, Posted { chat, ..posted }).await?)
}

async fn search(State(site): Shared, uri: Uri) -> Answer {
    let words = parameter(&uri, "words").unwrap_or_default();
    let before = number(&uri, "before", i64::MAX)?;
    as_json(order(&site.orders.queries, Query::Search { words, before }).await?)
}

async fn rename(State(site): Shared, Path(chat): Path<String>, uri: Uri) -> Answer {
    let title = parameter(&uri, "title").unwrap_or_default();
    as_json(order(&site.orders.queries, Query::Rename { chat, title }).await?)
}

async fn delete(State(site): Shared, Path(chat): Path<String>) -> Answer {
    check_id(&chat)?;
    as_json(
        order(
            &site.orders.requests,
            PageRequest::Delete(Chat::in_browser(&chat)),
        )
        .await?,
    )
}

async fn job(State(site): Shared, Path((job, action)): Path<(i64, JobAction)>) -> Answer {
    as_json(order(&site.orders.requests, PageRequest::Job(job, action)).await?)
}

async fn upload(State(site): Shared, uri: Uri, body: Body) -> Answer {
    let name = parameter(&uri, "name").unwrap_or_default();
    let too_large = format!("A file may have at most {MAX_FILE_MB} MB.");
    let bytes = read_body(body, MAX_FILE_BYTES, too_large).await?;
    let workspace = Workspace::open(site.folder.as_ref()).map_err(failed)?;
    let path = workspace
        .save_upload(&name, bytes.into())
        .await
        .map_err(failed)?;
    as_json(json!({"path": path}))
}

async fn download(
    State(site): Shared,
    Path((chat, entry, number)): Path<(String, i64, u32)>,
) -> Answer {
    let file = order(
        &site.orders.queries,
        Query::File {
            chat,
            entry,
            number,
        },
    )
    .await?;
    let file: ListedFile = serde_json::from_value(file).map_err(|error| failed(error.into()))?;
    // The path is checked again, since it may lead elsewhere by now.
    let workspace = Workspace::open(file.folder.as_ref()).map_err(failed)?;
    let reading = workspace.prepare_read(&file.path).await.unless_secret();
    let bytes = reading.bytes().await.map_err(failed)?;

    // Anything but a picture is only saved. If the browser opened it, it would be a page of ours.
    let (kind, how) = if file.is_picture {
        (media_type(&file.path), "inline")
    } else {
        ("application/octet-stream", "attachment")
    };
    let name = utf8_percent_encode(name_in(&file.path), NON_ALPHANUMERIC);
    let headers = [
        (header::CONTENT_TYPE, kind.to_owned()),
        (
            header::CONTENT_DISPOSITION,
            format!("{how}; filename*=UTF-8''{name}"),
        ),
    ];
    Ok((headers, bytes).into_response())
}

async fn read_body(body: Body, max_bytes: u64, too_large: String) -> Result<Bytes, Refusal> {
    let refusal = (StatusCode::PAYLOAD_TOO_LARGE, too_large);
    // A body that declares its length is refused before any of it is read.
    if body.size_hint().lower() > max_bytes {
        return Err(refusal);
    }
    to_bytes(body, max_bytes as usize)
        .await
        .map_err(|_| refusal)
}

fn as_json(json: Value) -> Answer {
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

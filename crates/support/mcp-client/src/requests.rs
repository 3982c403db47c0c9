//! The HTTP requests that rmcp's transport makes. Its own client parses a message before we could
//! count the values in it, and waits for ever when an error comes back without the request's id.

use crate::failure::TOO_LARGE;
use crate::limits::{MAX_MESSAGE_BYTES, is_too_large};
use futures_util::stream::{BoxStream, StreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Response, StatusCode};
use rmcp::model::ServerJsonRpcMessage as Incoming;
use rmcp::model::{ClientJsonRpcMessage as Outgoing, ClientRequest, ErrorData, RequestId};
use rmcp::transport::streamable_http_client::{SseError, StreamableHttpPostResponse as Answer};
use rmcp::transport::streamable_http_client::{StreamableHttpClient, StreamableHttpError};
use serde_json::json;
use sse_stream::{Sse, SseStream};
use std::collections::HashMap;
use std::sync::Arc;

const SESSION: &str = "mcp-session-id";
const ANSWERS: &str = "text/event-stream, application/json";

type Error = StreamableHttpError<reqwest::Error>;
type Events = BoxStream<'static, Result<Sse, SseError>>;
type Headers = HashMap<HeaderName, HeaderValue>;

#[derive(Clone)]
pub struct Requests(pub reqwest::Client);

/// A token is always among the `headers`, so rmcp's separate argument for one goes unused.
impl StreamableHttpClient for Requests {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        url: Arc<str>,
        message: Outgoing,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<Answer, Error> {
        let mut headers = HeaderMap::from_iter(headers);
        headers.insert(ACCEPT, HeaderValue::from_static(ANSWERS));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let mut request = self
            .0
            .post(&*url)
            .headers(headers)
            .body(serde_json::to_vec(&message)?);
        if let Some(session) = &session {
            request = request.header(SESSION, &**session);
        }
        let response = request.send().await.map_err(Error::Client)?;
        if !response.status().is_success() {
            return read_refusal(response, &message, session.is_some()).await;
        }
        match message {
            Outgoing::Request(request) => read_answer(response, request.id).await,
            _ => Ok(Answer::Accepted),
        }
    }

    async fn delete_session(
        &self,
        url: Arc<str>,
        session: Arc<str>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        // Whatever the server makes of it, we have no more use for the session.
        let request = self.0.delete(&*url).headers(HeaderMap::from_iter(headers));
        request
            .header(SESSION, &*session)
            .send()
            .await
            .map(drop)
            .map_err(Error::Client)
    }

    async fn get_stream(
        &self,
        url: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        let mut headers = HeaderMap::from_iter(headers);
        headers.insert(ACCEPT, HeaderValue::from_static(ANSWERS));
        let mut request = self.0.get(&*url).headers(headers);
        if let Some(session) = &session {
            request = request.header(SESSION, &**session);
        }
        if let Some(last_event) = last_event {
            request = request.header("last-event-id", last_event);
        }
        let response = request.send().await.map_err(Error::Client)?;
        match response.status() {
            StatusCode::METHOD_NOT_ALLOWED => Err(Error::ServerDoesNotSupportSse),
            StatusCode::NOT_FOUND if session.is_some() => Err(Error::SessionExpired),
            _ => Ok(bounded_events(
                response.error_for_status().map_err(Error::Client)?,
            )),
        }
    }
}

async fn read_answer(response: Response, id: RequestId) -> Result<Answer, Error> {
    if [StatusCode::ACCEPTED, StatusCode::NO_CONTENT].contains(&response.status()) {
        return Ok(Answer::Accepted);
    }
    let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let session = header(SESSION);
    let kind = header("content-type").unwrap_or_default().to_lowercase();
    if kind.starts_with("text/event-stream") {
        return Ok(Answer::Sse(read_events(response, id), session));
    }
    if !kind.starts_with("application/json") {
        return Err(Error::UnexpectedContentType(Some(kind)));
    }
    let body = read_body(response).await?;
    match serde_json::from_slice(&body) {
        Ok(Incoming::Error(error)) if error.id.as_ref() != Some(&id) => Err(unexpected(&body, "")),
        Ok(message) => Ok(Answer::Json(message, session)),
        Err(_) => Err(unexpected(&body, "")),
    }
}

async fn read_refusal(
    response: Response,
    sent: &Outgoing,
    has_session: bool,
) -> Result<Answer, Error> {
    let status = response.status();
    let body = read_body(response).await?;
    let failure = unexpected(&body, &format!("HTTP {status}: "));
    let error = match serde_json::from_slice::<Incoming>(&body) {
        Ok(Incoming::Error(error)) => Some(error),
        _ => None,
    };
    // MCP prescribes 404 for a session that a restart has ended, but many servers answer 400. Either
    // way the request has not run, so rmcp may send it again in a new session.
    let is_unread = error.as_ref().is_some_and(|error| error.id.is_none());
    let blames_session = String::from_utf8_lossy(&body)
        .to_lowercase()
        .contains("session");
    let has_expired = status == 404 || status == 400 && (is_unread || blames_session);
    if has_session && has_expired {
        return Err(Error::SessionExpired);
    }
    let Outgoing::Request(request) = sent else {
        return Err(failure);
    };
    let is_probe = matches!(request.request, ClientRequest::DiscoverRequest(_));
    let error = match error {
        _ if status == 401 || status == 403 => return Err(failure),
        Some(error) if is_probe || error.id.as_ref() == Some(&request.id) => error.error,
        // An old server may refuse the probe in any way, and is then greeted in the old way.
        None if is_probe && status.is_client_error() => ErrorData::invalid_request("refused", None),
        _ => return Err(failure),
    };
    Ok(Answer::Json(
        Incoming::error(error, Some(request.id.clone())),
        None,
    ))
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Error::Client)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_MESSAGE_BYTES {
            break;
        }
    }
    if is_too_large(&body) {
        Err(std::io::Error::other(TOO_LARGE).into())
    } else {
        Ok(body)
    }
}

/// The events that answer request `id`. One that is too large ends them with an error for that
/// request, or its caller would go on waiting.
fn read_events(response: Response, id: RequestId) -> Events {
    let refusal = json!(Incoming::error(
        ErrorData::internal_error(TOO_LARGE, None),
        Some(id)
    ));
    let events = bounded_events(response).scan(false, move |has_ended, event| {
        let next = match event {
            _ if *has_ended => None,
            Err(SseError::Body(error)) if error.to_string() == TOO_LARGE => {
                *has_ended = true;
                Some(Ok(Sse::default().data(refusal.to_string())))
            }
            event => Some(event),
        };
        std::future::ready(next)
    });
    events.boxed()
}

/// The events of `response`, with an error in place of one that is too large.
fn bounded_events(response: Response) -> Events {
    let mut size = EventSize::default();
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(std::io::Error::other)?;
        if size.add(&chunk) {
            Ok(chunk)
        } else {
            Err(std::io::Error::other(TOO_LARGE))
        }
    });
    SseStream::from_bytes_stream(chunks)
        .map(|event| event.and_then(check_values))
        .boxed()
}

fn check_values(event: Sse) -> Result<Sse, SseError> {
    let is_refused = event
        .data
        .as_ref()
        .is_some_and(|data| is_too_large(data.as_bytes()));
    if is_refused {
        Err(SseError::Body(TOO_LARGE.into()))
    } else {
        Ok(event)
    }
}

fn unexpected(body: &[u8], heading: &str) -> Error {
    Error::UnexpectedServerResponse(format!("{heading}{}", String::from_utf8_lossy(body)).into())
}

/// The bytes since the last blank line, which is what ends an event.
#[derive(Default)]
struct EventSize {
    bytes: usize,
    line_has_text: bool,
}

impl EventSize {
    /// Whether the event is still within the limit.
    fn add(&mut self, chunk: &[u8]) -> bool {
        for byte in chunk {
            self.bytes += 1;
            match byte {
                b'\n' if self.line_has_text => self.line_has_text = false,
                b'\n' => self.bytes = 0,
                b'\r' => {}
                _ => self.line_has_text = true,
            }
        }
        self.bytes <= MAX_MESSAGE_BYTES
    }
}

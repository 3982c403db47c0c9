//! A reply as a provider sends it: in one piece, or as a stream.

use crate::reply::{Call, Reply};
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use provider_rules::PRACTICE_MODEL;
use provider_rules::Sent;
use serde_json::{Value, json};
use std::convert::Infallible;
use std::time::Duration;

/// It takes as long whether it is streamed or not, as a model's reply does.
pub async fn completion(reply: &Reply, sent: &Sent, pace: Duration) -> Response {
    let body = body(reply, sent);
    let mut events = provider_rules::as_events(&body);
    let is_dropped = matches!(reply, Reply::Dropped(_));
    if sent.body["stream"] != true {
        tokio::time::sleep(pace * events.len() as u32).await;
        let text = format!("{body:#}\n");
        let length = if is_dropped {
            text.floor_char_boundary(text.len() / 2)
        } else {
            text.len()
        };
        return respond(200, "application/json", text[..length].to_owned().into());
    }
    if is_dropped {
        let deltas = events
            .iter()
            .take_while(|it| !it.contains(r#""delta":{},"#))
            .count();
        events.truncate(deltas - deltas / 3);
    }
    let events = stream::iter(events).then(move |event| async move {
        tokio::time::sleep(pace).await;
        Ok::<_, Infallible>(event)
    });
    respond(200, "text/event-stream", Body::from_stream(events))
}

fn body(reply: &Reply, sent: &Sent) -> Value {
    let mut message = json!({"role": "assistant", "content": null});
    let mut finish_reason = "stop";
    match reply {
        Reply::Answer(text) | Reply::Dropped(text) => message["content"] = json!(text),
        Reply::Cut(text) => (message["content"], finish_reason) = (json!(text), "length"),
        Reply::Calls(calls) => {
            (message["tool_calls"], finish_reason) = (with_ids(calls, sent), "tool_calls");
        }
        Reply::Error(_) => {}
    }
    let read = tokens(sent);
    let written = message.to_string().len() / 4;
    json!({
        "model": PRACTICE_MODEL,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    })
}

/// Four bytes make a token, but digits and signs count for more. An agent takes a count far under
/// its own estimate for a sign that the server has cut the request.
pub fn tokens(sent: &Sent) -> usize {
    sent.tokens()
        .max(text::estimate_tokens(&sent.text()) * 2 / 3)
}

/// Each gets an id that the history doesn't have yet.
fn with_ids(calls: &[Call], sent: &Sent) -> Value {
    let earlier = sent
        .messages()
        .iter()
        .filter_map(|message| message["tool_call_id"].as_str());
    let earlier: std::collections::HashSet<&str> = earlier.collect();
    let ids = (1..)
        .map(|number| format!("call_{number}"))
        .filter(|id| !earlier.contains(&**id));
    let call = |(Call { name, arguments }, id): (&Call, String)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
    calls.iter().zip(ids).map(call).collect()
}

pub fn error(status: u16, why: &str) -> Response {
    json(
        status,
        &json!({"error": {"message": format!("{PRACTICE_MODEL}: {why}")}}),
    )
}

pub fn json(status: u16, body: &Value) -> Response {
    respond(status, "application/json", format!("{body}\n").into())
}

fn respond(status: u16, content_type: &'static str, body: Body) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, [("content-type", content_type)], body).into_response()
}

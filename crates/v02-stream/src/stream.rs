//! A streamed reply is the same reply, cut into deltas. Show each as it comes, and put them back
//! together into exactly what the server would have sent in one piece. Nothing else needs to know.

#[cfg(test)]
mod tests;

use crate::frontend::Event;
use common::{Body, Error, MAX_CALLS, MAX_REPLY_BYTES, ThinkTags, with_plain_content};
use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::StreamExt;
use network::json::weight;
use serde_json::{Map, Value, json};
use std::time::Duration;

/// How long to wait for the token counts, which follow the finish reason.
const USAGE_WAIT: Duration = Duration::from_secs(2);

/// Reads a stream of server-sent events to its end. `show` is given each piece of text on the way.
pub async fn read(mut body: Body, show: impl Fn(Event)) -> Result<Value, Error> {
    if !body.is_event_stream().await? {
        return body.json().await; // some servers ignore `stream`
    }
    let mut events = body.lines().eventsource();
    let mut reply = PartialReply::default();
    loop {
        let finished = reply.finish_reason.is_some();
        let wait = if finished { USAGE_WAIT } else { Duration::MAX };
        let data = match tokio::time::timeout(wait, events.next()).await {
            Ok(Some(Ok(event))) if event.event == "error" => return Err(Error::event(&event.data)),
            Ok(Some(Ok(event))) => event.data,
            Ok(Some(Err(EventStreamError::Transport(error)))) if !finished => return Err(error),
            _ => return reply.finish(),
        };
        match data.trim() {
            "[DONE]" => {
                reply.finish_reason.get_or_insert("stop".into());
                return reply.finish(); // the socket may stay open
            }
            "" => {}
            // A chunk that can't be read is never skipped: the reply would have a hole in it.
            text => match serde_json::from_str(text) {
                Ok(chunk) => reply.add(&chunk, &show)?,
                Err(error) => return Err(Error::unreadable(&error, text)),
            },
        }
    }
}

/// The reply so far. A retry starts a new one, so nothing is ever stored or run twice.
#[derive(Default)]
struct PartialReply {
    message: Map<String, Value>,
    calls: Vec<Call>,
    finish_reason: Option<String>,
    usage: Value,
    tags: ThinkTags,
    bytes: usize,
}

impl PartialReply {
    /// Takes in one chunk: the JSON of one event, which holds one delta.
    fn add(&mut self, chunk: &Value, show: impl Fn(Event)) -> Result<(), Error> {
        // Indexing a `Value` gives null for what is missing, so `choices: []` needs no care.
        let choice = &chunk["choices"][0];
        if let Some(error) = Error::inside(chunk).or_else(|| Error::inside(choice)) {
            return Err(error);
        }
        // A later "stop" must not make whole a reply that was cut off.
        let reason = text(&choice["finish_reason"]);
        if let Some(reason) = reason.filter(|it| *it != "stop" || self.finish_reason.is_none()) {
            self.finish_reason = Some(reason.to_owned());
        }
        if let Some(usage) = [&chunk["usage"], &choice["usage"]]
            .into_iter()
            .find(|it| it.is_object())
        {
            self.usage = usage.clone(); // a running total, so the last one counts
        }
        let delta = with_plain_content(&choice["delta"]);
        let (tagged, content) = self.tags.push(text(&delta["content"]).unwrap_or_default());
        let reasoning = text(&delta["reasoning_content"]).or(text(&delta["reasoning"]));
        if let Some(thinking) = reasoning.or(Some(&tagged)).filter(|it| !it.is_empty()) {
            show(Event::Thinking(thinking));
        }
        if !content.is_empty() {
            show(Event::Content(&content));
        }

        for (field, piece) in delta.as_object().into_iter().flatten() {
            match (field.as_str(), piece) {
                ("role", _) | (_, Value::Null) => continue,
                ("tool_calls", Value::Array(calls)) => {
                    for call in calls {
                        self.add_to_call(call);
                    }
                }
                _ => {
                    // A field's name is kept once, however many pieces it has.
                    if !self.message.contains_key(field) {
                        self.bytes += field.len() + weight(&Value::Null);
                    }
                    self.bytes += piece.as_str().map_or_else(|| weight(piece), str::len);
                    append(self.message.entry(field).or_insert(Value::Null), piece);
                }
            }
        }
        if self.bytes > MAX_REPLY_BYTES {
            return Err(Error::too_large());
        }
        Ok(())
    }

    /// A delta should say by its `index` which call it belongs to. Some servers give no index and
    /// some always give 0, so the index only names a candidate.
    fn add_to_call(&mut self, delta: &Value) {
        if self.calls.len() > MAX_CALLS {
            return; // the client keeps no more, and tells the model so
        }
        let index = delta["index"].as_u64();
        let id = text(&delta["id"]);
        let fits = |call: &Call| index.is_none() || call.index == index;
        let by_id = self
            .calls
            .iter()
            .rposition(|call| fits(call) && id == Some(&call.id));
        let latest = || {
            self.calls
                .iter()
                .rposition(fits)
                .filter(|at| !self.calls[*at].ends_before(delta))
        };
        let at = by_id.or_else(latest).unwrap_or(self.calls.len());
        if at == self.calls.len() {
            self.calls.push(Call {
                index,
                ..Call::default()
            });
        }
        self.calls[at].add(delta);
        self.bytes += weight(&delta["function"]) + weight(&delta["extra_content"]);
        self.bytes += text(&delta["id"]).map_or(0, str::len);
    }

    /// Only a finish reason or `[DONE]` proves that the reply is whole. A closed socket proves nothing.
    fn finish(mut self) -> Result<Value, Error> {
        let cut = || Error::Transient("the stream ended before the reply did".into());
        let finish_reason = self.finish_reason.ok_or_else(cut)?;
        self.message.insert(
            "tool_calls".into(),
            self.calls.into_iter().map(Call::finish).collect(),
        );
        let choice = json!({"message": self.message, "finish_reason": finish_reason});
        Ok(json!({"choices": [choice], "usage": self.usage}))
    }
}

/// One tool call so far. Its name and its arguments may each arrive in pieces.
#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra_content: Value,
}

impl Call {
    /// Whether `delta` starts another call: it has another id, or it names a tool when this call
    /// is already complete. The name alone is no sign, as some servers repeat it in every delta.
    fn ends_before(&self, delta: &Value) -> bool {
        if let Some(id) = text(&delta["id"]).filter(|_| !self.id.is_empty()) {
            return id != self.id;
        }
        let Some(name) = text(&delta["function"]["name"]).filter(|_| !self.name.is_empty()) else {
            return false;
        };
        (name != self.name || arguments(delta).starts_with('{'))
            && self.arguments.trim_end().ends_with('}')
            && self.arguments.parse::<Value>().is_ok()
    }

    fn add(&mut self, delta: &Value) {
        if let Some(id) = text(&delta["id"]) {
            self.id = id.to_owned();
        }
        if let Some(name) = text(&delta["function"]["name"]).filter(|name| *name != self.name) {
            self.name += name;
        }
        self.arguments += &arguments(delta);
        append(&mut self.extra_content, &delta["extra_content"]);
    }

    fn finish(self) -> Value {
        let function = json!({"name": self.name, "arguments": self.arguments});
        json!({"id": self.id, "function": function, "extra_content": self.extra_content})
    }
}

/// Missing, null and empty all mean "nothing in this delta".
fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Usually a piece of a string, but some servers send the whole object.
fn arguments(delta: &Value) -> String {
    match &delta["function"]["arguments"] {
        Value::Null => String::new(),
        Value::String(piece) => piece.clone(),
        whole => whole.to_string(),
    }
}

/// Strings and lists grow. Any other value is replaced.
fn append(whole: &mut Value, piece: &Value) {
    match (whole, piece) {
        (_, Value::Null) => {}
        (Value::String(whole), Value::String(piece)) => *whole += piece,
        (Value::Array(whole), Value::Array(piece)) => whole.extend_from_slice(piece),
        (whole, piece) => *whole = piece.clone(),
    }
}

//! What travels over the WebSocket. It is Protocol Buffers, in which a number stands for each
//! field's name; `prost` writes the code that reads and writes it.

use std::time::Duration;

const CONTROL: i32 = 0;
const DATA: i32 = 1;

/// A `required` field is written even when it is zero, and Feishu refuses a frame without it.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Frame {
    #[prost(uint64, required, tag = "1")]
    seq_id: u64,
    #[prost(uint64, required, tag = "2")]
    log_id: u64,
    #[prost(int32, required, tag = "3")]
    service: i32,
    #[prost(int32, required, tag = "4")]
    method: i32,
    #[prost(message, repeated, tag = "5")]
    headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    payload_type: Option<String>,
    #[prost(bytes = "vec", optional, tag = "8")]
    pub payload: Option<Vec<u8>>,
    #[prost(string, optional, tag = "9")]
    log_id_new: Option<String>,
}

#[derive(Clone, PartialEq, prost::Message)]
struct Header {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    pub fn ping(service: i32) -> Self {
        Self {
            service,
            method: CONTROL,
            ..Self::default()
        }
        .with_header("type", "ping")
    }

    pub fn is_pong(&self) -> bool {
        self.method == CONTROL && self.header("type") == Some("pong")
    }

    pub fn is_event(&self) -> bool {
        self.method == DATA && self.header("type") == Some("event")
    }

    /// An event is answered with its own frame, which then holds a `code` as in HTTP.
    pub fn into_answer(mut self, code: u16, took: Duration) -> Self {
        self.payload = Some(serde_json::json!({"code": code}).to_string().into_bytes());
        self.with_header("biz_rt", &took.as_millis().to_string())
    }

    pub fn header(&self, key: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|it| it.key == key)
            .map(|it| it.value.as_str())
    }

    pub fn with_header(mut self, key: &str, value: &str) -> Self {
        self.headers.push(Header {
            key: key.into(),
            value: value.into(),
        });
        self
    }
}

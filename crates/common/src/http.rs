//! One POST to the provider.

use crate::config::Config;
use crate::error::KEY_CURE;
use crate::{Body, Error, MAX_REPLY_BYTES};
use crate::{Failure, Payload, Transport};
use futures_util::StreamExt;
use network::{cause, certificate_cure, is_local};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use std::rc::Rc;
use std::time::{Duration, SystemTime};
use url::Url;

pub struct Http {
    client: reqwest::Client,
    url: Url,
    key: Option<String>,
    key_advice: Option<&'static str>,
}

impl Http {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let url = Url::parse(&format!("{}/chat/completions", config.base_url))?;
        // A redirect would take the conversation to a server that the user never chose.
        let builder = network::client_for(&url)?.redirect(reqwest::redirect::Policy::none());
        Ok(Self {
            client: builder.build()?,
            url,
            key: config.key.clone(),
            key_advice: config.preset.key_advice,
        })
    }

    fn unreachable(&self, error: &reqwest::Error) -> Error {
        let problem = format!("cannot reach {}: {}", self.url, cause(error));
        if let Some(cure) = certificate_cure(&cause(error)) {
            return Error::Fatal(format!("{problem}. {cure}"));
        }
        if error.is_connect() && is_local(&self.url) {
            let cure = "Is the server running? For Ollama, start it with `ollama serve`";
            return Error::Fatal(format!("{problem}. {cure}"));
        }
        Error::Transient(format!(
            "{problem}. Check the network, any proxy, and the base URL"
        ))
    }
}

#[async_trait::async_trait(?Send)]
impl Transport for Http {
    fn url(&self) -> Option<&str> {
        Some(self.url.as_str())
    }

    async fn send(&self, payload: &Payload, _is_streamed: bool) -> Result<Body, Failure> {
        let body = serde_json::to_vec(payload).unwrap_or_default();
        let mut request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json");
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let response = request
            .body(body)
            .send()
            .await
            .map_err(|error| self.unreachable(&error))?;
        let status = response.status();
        let wait = retry_after(response.headers());
        let streamed = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        if !streamed && response.content_length() > Some(MAX_REPLY_BYTES as u64) {
            return Err(Error::too_large().into());
        }
        let body = Body::new(response.bytes_stream().map(|chunk| {
            let broken =
                |error| Error::Transient(format!("the connection broke: {}", cause(&error)));
            chunk.map(Vec::from).map_err(broken)
        }));
        if status.is_success() {
            return Ok(body);
        }
        let text = body.text().await.unwrap_or_default();
        let mut error = Error::from_response(Some(status.as_u16()), &text);
        if let (Error::Fatal(message), Some(advice)) = (&mut error, self.key_advice)
            && message.ends_with(KEY_CURE)
        {
            *message += &format!(". {advice}");
        }
        Err(Failure(error, wait.or_else(|| retry_delay(&text))))
    }

    fn for_subagent(self: Rc<Self>, _name: &str) -> Rc<dyn Transport> {
        self
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let millis = header("retry-after-ms")
        .and_then(seconds)
        .map(|wait| wait / 1000);
    let date = |text| {
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    millis.or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| date(text))))
}

/// Gemini puts the wait in the body: `"retryDelay": "45.8s"`.
fn retry_delay(body: &str) -> Option<Duration> {
    seconds(
        body.split_once("\"retryDelay\"")?
            .1
            .split('"')
            .nth(1)?
            .strip_suffix('s')?,
    )
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

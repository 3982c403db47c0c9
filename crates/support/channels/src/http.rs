//! One request to a platform. An address may hold a token, so no error here repeats one.

use crate::file::check_size;
use crate::platform::Failure;
use serde_json::Value;
use std::time::Duration;
use text::one_line;
use url::Url;

const MAX_BODY_BYTES: usize = 32 * 1024 * 1024;
/// For a request that does not wait for news. `RequestBuilder::timeout` overrides it.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Answer {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    /// A body that is not JSON is here as a string.
    pub body: Value,
}

impl Answer {
    /// A header that gives a number of seconds, such as `retry-after`.
    pub fn seconds_in(&self, header: &str) -> Option<Duration> {
        let seconds = self
            .headers
            .get(header)?
            .to_str()
            .ok()?
            .trim()
            .parse()
            .ok()?;
        Duration::try_from_secs_f64(seconds).ok()
    }

    /// For an answer that says nothing more in its platform's own terms.
    pub fn failure(&self) -> Failure {
        let body = self
            .body
            .as_str()
            .map_or_else(|| self.body.to_string(), str::to_owned);
        let problem = format!("HTTP {}: {}", self.status, one_line(&body, 200));
        match self.status {
            // Something other than the platform has answered, such as a hotel's login page.
            200..400 => Failure::ForNow(problem + ". Check the address, and any proxy", None),
            408 | 429 | 500.. => Failure::ForNow(problem, self.seconds_in("retry-after")),
            _ => Failure::Refused(problem),
        }
    }
}

pub fn client_for(url: &Url) -> anyhow::Result<reqwest::Client> {
    Ok(builder_for(url)?.timeout(PATIENCE).build()?)
}

pub fn builder_for(url: &Url) -> anyhow::Result<reqwest::ClientBuilder> {
    // A redirect would take the token to a server that the user never chose.
    Ok(network::client_for(url)?.redirect(reqwest::redirect::Policy::none()))
}

pub fn with_json(request: reqwest::RequestBuilder, body: &Value) -> reqwest::RequestBuilder {
    request
        .header("content-type", "application/json; charset=utf-8")
        .body(body.to_string())
}

/// Any answer is an `Ok`, whatever its status.
pub async fn exchange(request: reqwest::RequestBuilder) -> Result<Answer, Failure> {
    read(request.send().await.map_err(unreachable)?).await
}

pub async fn read(mut response: reqwest::Response) -> Result<Answer, Failure> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        bytes.extend(chunk);
        if bytes.len() > MAX_BODY_BYTES {
            return Err(Failure::ForNow(
                "the answer is over the limit of 32 MiB".into(),
                None,
            ));
        }
    }
    let as_text = |_| String::from_utf8_lossy(&bytes).into();
    let body = serde_json::from_slice(&bytes).unwrap_or_else(as_text);
    Ok(Answer {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body,
    })
}

/// Reads a response that should be a file. `why` explains any other answer.
pub async fn read_file(
    mut response: reqwest::Response,
    why: fn(&Answer) -> Failure,
) -> Result<Vec<u8>, Failure> {
    if response.status() != 200 {
        return Err(why(&read(response).await?));
    }
    let check = |bytes: u64| check_size(bytes).map_err(|error| Failure::Refused(error.to_string()));
    check(response.content_length().unwrap_or(0))?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        bytes.extend(chunk);
        check(bytes.len() as u64)?;
    }
    Ok(bytes)
}

pub fn unreachable(error: reqwest::Error) -> Failure {
    let host = error
        .url()
        .and_then(Url::host_str)
        .unwrap_or("the server")
        .to_owned();
    let error = anyhow::Error::from(error.without_url());
    let cause = one_line(&error.root_cause().to_string(), 200);
    let cure = network::certificate_cure(&cause);
    let cure = cure.unwrap_or("Check the network, any proxy, and the address");
    Failure::ForNow(format!("cannot reach {host}: {cause}. {cure}"), None)
}

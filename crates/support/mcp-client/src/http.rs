//! A server that is reached by Streamable HTTP.

use crate::hiding::{hide_if_secret, hide_in_url};
use crate::limits::MAX_MESSAGE_BYTES;
use crate::requests::Requests;
use anyhow::{Context, Result};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::{Attempt, Policy};
use rmcp::service::RoleClient;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig as Config;
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use std::collections::BTreeMap;
use text::one_line;
use url::Url;

const MAX_REDIRECTS: usize = 5;

pub fn transport(
    url: &str,
    headers: &BTreeMap<String, String>,
) -> Result<impl Transport<RoleClient> + use<>> {
    // No error repeats the address, since some servers take their key in it.
    let url = Url::parse(url)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()));
    let url =
        url.context("its `url` must be a whole address that starts with http:// or https://")?;
    hide_in_url(url.as_str());

    let mut config = Config::with_uri(url.as_str());
    config.max_sse_event_size = MAX_MESSAGE_BYTES;
    config.channel_buffer_capacity = 1; // each message that waits there may be a large one
    for (name, value) in headers {
        let name = name.trim();
        let value = value.trim();
        let header = HeaderName::try_from(name)
            .ok()
            .zip(HeaderValue::try_from(value).ok());
        let (name, header) = header.with_context(|| {
            format!(
                "the header `{}` has a line break or another unusual character",
                one_line(name, 40)
            )
        })?;
        hide_if_secret(name.as_str(), value);
        config.custom_headers.insert(name, header);
    }
    // Many servers send /mcp on to /mcp/. Any other host would get a token that is not meant for it.
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt: Attempt| {
        let keeps_the_body = [307, 308].contains(&attempt.status().as_u16());
        let is_near = attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS;
        if keeps_the_body && is_near {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let client = network::client_for(&url)?.redirect(redirects).build()?;
    Ok(StreamableHttpClientTransport::with_client(
        Requests(client),
        config,
    ))
}

//! Fetches a page, checking the address of every hop before connecting to it.

use crate::{Web, client_for, guard, page, parse_url, patiently, read_body, unreachable};
use anyhow::{Context, Result, bail, ensure};
use reqwest::header::{CONTENT_TYPE, LOCATION};
use std::net::SocketAddr;
use tasks::in_background;
use url::Url;

const MAX_REDIRECTS: usize = 5;

impl Web {
    /// The page as readable text, of which at most `max_bytes` are given, starting at `offset`.
    /// The address must pass `check`, and so must that of each redirect.
    pub async fn fetch(
        &self,
        url: &str,
        offset: usize,
        max_bytes: usize,
        check: impl Fn(&str) -> Result<()>,
    ) -> Result<String> {
        let text = patiently(self.follow(parse_url(url)?, check)).await?;
        let start = text.floor_char_boundary(offset);
        let end = text.floor_char_boundary(start.saturating_add(max_bytes));
        ensure!(
            start < end,
            "the page has no text{}.",
            if offset > 0 {
                " at that offset"
            } else {
                "; it may need JavaScript"
            }
        );
        Ok(match text.len() - end {
            0 => text[start..].to_owned(),
            rest => format!(
                "{}\n[{rest} more bytes. To see them, fetch with offset={end}]",
                &text[start..end]
            ),
        })
    }

    async fn follow(&self, mut url: Url, check: impl Fn(&str) -> Result<()>) -> Result<String> {
        for _ in 0..=MAX_REDIRECTS {
            check(url.as_str())?;
            let response = self.get(&url).await?;
            let header = |name| {
                response
                    .headers()
                    .get(name)
                    .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
            };
            let status = response.status();
            let content_type = header(CONTENT_TYPE).unwrap_or_default();
            if let Some(location) = header(LOCATION).filter(|_| status.is_redirection()) {
                url = parse_url(url.join(&location)?.as_str()).context("bad redirect")?;
                continue;
            }
            ensure!(
                status.is_success(),
                "the site answered {status}. Try another source."
            );
            let body = read_body(response).await?;
            return in_background(move |waiter| page::readable(&body, &content_type, &waiter))
                .await;
        }
        bail!("gave up after {MAX_REDIRECTS} redirects. Try another source.")
    }

    /// Connects to the very addresses that were checked, since a second look-up could give others.
    /// A proxy would do its own look-up, so none is used.
    async fn get(&self, url: &Url) -> Result<reqwest::Response> {
        let host = url.host_str().unwrap_or_default();
        let addresses = self.checked_addresses(url, host).await?;
        let client = client_for(url)?
            .no_proxy()
            .resolve_to_addrs(host, &addresses)
            .build()?;
        let response = client.get(url.clone()).send().await;
        response.map_err(|error| unreachable(error, host))
    }

    async fn checked_addresses(&self, url: &Url, host: &str) -> Result<Vec<SocketAddr>> {
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        let allowed = self
            .allow_host
            .iter()
            .any(|allowed| *allowed == host || *allowed == with_port);
        let url = url.clone();
        let addresses = in_background(move |_| Ok(url.socket_addrs(|| None)?)).await;
        let addresses = addresses.with_context(|| format!("cannot find {host}"))?;
        ensure!(
            allowed
                || addresses
                    .iter()
                    .all(|address| guard::is_public(address.ip())),
            "{host} is a local or private address. Only the user can allow it, with --allow-host."
        );
        Ok(addresses)
    }
}

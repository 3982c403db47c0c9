//! Searching the web and reading pages.

mod fetch;
mod guard;
mod hosts;
mod links;
mod page;
mod search;
#[cfg(test)]
mod tests;

pub use links::{
    addresses_in, is_plainly_local, is_same_site, links_beyond_echoes, links_on, normal_address,
    query_holds,
};
pub use search::Hit;

use anyhow::{Context, Result, ensure};
use std::time::Duration;
use url::Url;

const MAX_PAGE_BYTES: usize = 5 * 1024 * 1024;
const PATIENCE: Duration = Duration::from_secs(20);
const USER_AGENT: &str = concat!(
    "Mozilla/5.0 (compatible; agent-course/",
    env!("CARGO_PKG_VERSION"),
    ")"
);

/// The web, and the flags that say how to reach it.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Web")]
pub struct Web {
    /// Let pages be fetched from this host even if it is on this machine or a private network
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = parse_host)]
    pub allow_host: Vec<String>,
    /// Search on this SearXNG server instead of DuckDuckGo
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    pub search_url: Option<Url>,
}

fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.context("only full http:// and https:// URLs can be used")
}

fn parse_host(text: &str) -> Result<String> {
    ensure!(
        !text.contains('/'),
        "give the host alone, such as localhost or wiki.lan:8080"
    );
    Ok(if text.parse::<std::net::Ipv6Addr>().is_ok() {
        format!("[{text}]")
    } else {
        text.to_lowercase()
    })
}

fn client_for(url: &Url) -> Result<reqwest::ClientBuilder> {
    let builder = network::builder_for(url)?.user_agent(USER_AGENT);
    Ok(builder.redirect(reqwest::redirect::Policy::none()))
}

fn unreachable(error: reqwest::Error, whom: &str) -> anyhow::Error {
    let cause = network::cause(&error.without_url());
    let cure = network::certificate_cure(&cause).unwrap_or_default();
    anyhow::anyhow!("cannot reach {whom}: {cause}. {cure}")
}

async fn read_body(mut response: reqwest::Response) -> Result<Vec<u8>> {
    const TOO_LARGE: &str = "the page is over the limit of 5 MiB. Try another source.";
    ensure!(
        response.content_length() <= Some(MAX_PAGE_BYTES as u64),
        TOO_LARGE
    );
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        ensure!(body.len() <= MAX_PAGE_BYTES, TOO_LARGE);
    }
    Ok(body)
}

async fn patiently<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(PATIENCE, work).await;
    outcome
        .ok()
        .context("gave up after 20 s. Try another source.")?
}

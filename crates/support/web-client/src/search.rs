//! DuckDuckGo's plain HTML results, which need no key, or a SearXNG server's JSON.

use crate::{Web, client_for, page, parse_url, patiently, read_body, unreachable};
use anyhow::{Context, Result, bail, ensure};
use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
use scraper::{ElementRef, Html, Selector};
use serde_json::Value;
use tasks::in_background;
use text::one_line;
use url::{Url, form_urlencoded};

const DUCKDUCKGO: &str = "https://html.duckduckgo.com/html/";
const MAX_HITS: usize = 8;
const MAX_URL_BYTES: usize = 600;
const BLOCKED: &str = "the search engine has blocked this address for now, so this says nothing \
                       about what exists. Do not retry. The user can set --search-url.";

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub title: String,
    pub url: String,
    pub snippet: String,
}

impl Web {
    /// The best hits first. An empty list really means that nothing was found.
    pub async fn search(&self, query: &str) -> Result<Vec<Hit>> {
        ensure!(
            (1..500).contains(&query.trim().chars().count()),
            "the query must have 1 to 499 characters."
        );
        match &self.search_url {
            Some(server) => patiently(searxng(server, query)).await,
            None => patiently(duckduckgo(&Url::parse(DUCKDUCKGO)?, query)).await,
        }
    }
}

pub(crate) async fn duckduckgo(url: &Url, query: &str) -> Result<Vec<Hit>> {
    // A `!bang` would redirect to some other site.
    let words: Vec<&str> = query
        .split_whitespace()
        .map(|word| word.trim_start_matches('!'))
        .collect();
    let form = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("q", &*words.join(" ")), ("b", "")])
        .finish();
    let request = client(url)?
        .post(url.clone())
        .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
    let response = request
        .body(form)
        .send()
        .await
        .map_err(|error| unreachable(error, "DuckDuckGo; the user can set --search-url"))?;
    let status = response.status();
    let body = read_body(response).await?;
    in_background(move |waiter| {
        read_results(
            status,
            &page::parse(&String::from_utf8_lossy(&body), &waiter)?,
        )
    })
    .await
}

fn read_results(status: StatusCode, page: &Html) -> Result<Vec<Hit>> {
    let select = |selector| Selector::parse(selector).expect("the selectors here are constants");
    let has = |selector| page.select(&select(selector)).next().is_some();
    let text = |element: ElementRef| element.text().collect::<String>();
    let results = select("div.web-result:not(.result--ad)");
    let hits = page.select(&results).filter_map(|result| {
        let link = result.select(&select("a.result__a")).next()?;
        let snippet = result
            .select(&select(".result__snippet"))
            .next()
            .map(text)
            .unwrap_or_default();
        hit(&text(link), &unwrap_link(link.attr("href")?)?, &snippet)
    });
    let hits: Vec<Hit> = hits.take(MAX_HITS).collect();
    if !hits.is_empty() {
        return Ok(hits);
    }
    let challenged = has("[class*=anomaly-modal], form#challenge-form");
    ensure!(
        !challenged && !matches!(status.as_u16(), 403 | 418 | 429),
        BLOCKED
    );
    let is_results_page = status.is_success() && has("#links, .no-results");
    ensure!(
        is_results_page,
        "DuckDuckGo answered {status} with no list of results; it may be a block. Do not retry."
    );
    Ok(hits)
}

/// A link is direct, or goes through DuckDuckGo, or is an advertisement.
fn unwrap_link(href: &str) -> Option<String> {
    let url = Url::parse(DUCKDUCKGO).ok()?.join(href).ok()?;
    let target = url
        .query_pairs()
        .find(|(name, _)| name == "uddg")
        .map(|(_, target)| target.into());
    let is_theirs = url.host_str()?.ends_with("duckduckgo.com") && url.path() == "/l/";
    let target: String = if is_theirs { target? } else { url.into() };
    (!target.contains("duckduckgo.com/y.js")).then_some(target)
}

async fn searxng(server: &Url, query: &str) -> Result<Vec<Hit>> {
    let mut url = server.clone();
    url.set_path(&format!(
        "{}/search",
        server
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/search")
    ));
    url.query_pairs_mut()
        .extend_pairs([("q", query), ("format", "json")]);
    let response = client(&url)?.get(url).send().await;
    let response = response.map_err(|error| unreachable(error, "the server at --search-url"))?;
    match response.status().as_u16() {
        200 => {}
        403 => bail!(
            "the SearXNG server blocked the request. Its owner must list json under search.formats."
        ),
        429 => bail!(BLOCKED),
        status => bail!("the server at --search-url answered HTTP {status}."),
    }
    let body: Value = serde_json::from_slice(&read_body(response).await?).unwrap_or_default();
    let results = body["results"]
        .as_array()
        .context("the server at --search-url is not SearXNG, or has blocked the request.")?;
    let hits = results.iter().filter_map(|result| {
        let text = |field: &str| result[field].as_str().unwrap_or_default();
        hit(text("title"), text("url"), text("content"))
    });
    let hits: Vec<Hit> = hits.take(MAX_HITS).collect();
    let failed = &body["unresponsive_engines"];
    let failures = one_line(&failed.to_string(), 200);
    ensure!(
        !hits.is_empty() || failed[0].is_null(),
        "the server's engines were blocked or down: {failures}"
    );
    Ok(hits)
}

/// The user chose this server, so it may be local; a proxy is for those that aren't.
fn client(url: &Url) -> Result<reqwest::Client> {
    let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let builder = client_for(url)?;
    Ok(if is_local {
        builder.no_proxy()
    } else {
        builder
    }
    .build()?)
}

fn hit(title: &str, url: &str, snippet: &str) -> Option<Hit> {
    let url = String::from(parse_url(url).ok()?);
    (url.len() <= MAX_URL_BYTES).then(|| Hit {
        title: one_line(title, 100),
        url,
        snippet: one_line(snippet, 240),
    })
}

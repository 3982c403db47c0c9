//! A tool made of other tools' parts. Where the steps never vary, code does in one call what would
//! cost the model five requests.

use super::web::untrusted;
use crate::turn::Turn;
use anyhow::{Result, ensure};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use text::{MAX_OUTPUT_BYTES, clip, one_line};
use web_client::{Hit, Web};

const PAGES: usize = 4;
const BYTES_EACH: usize = MAX_OUTPUT_BYTES / PAGES - 128;

/// Search the web and read the best pages. Use it when a question needs several sources.
#[derive(Deserialize, JsonSchema)]
pub struct ResearchTopic {
    query: String,
}

pub async fn research_topic(args: ResearchTopic, turn: &Turn<'_>) -> Result<String> {
    let web = &turn.state.web;
    let hits = web.search(&args.query).await?;
    ensure!(!hits.is_empty(), "no results. Try other words.");
    let pages = join_all(hits.iter().take(PAGES).map(|hit| read(web, hit))).await;
    Ok(untrusted(&pages.join("\n\n")))
}

/// A page that fails costs only itself.
async fn read(web: &Web, hit: &Hit) -> String {
    let text = web.fetch(&hit.url, 0, BYTES_EACH - 512).await;
    let text =
        text.unwrap_or_else(|error| format!("Not read: {error:#}\nSnippet: {}", hit.snippet));
    clip(&format!("Source: {} {}\n{text}", one_line(&hit.title, 80), hit.url), BYTES_EACH).into()
}

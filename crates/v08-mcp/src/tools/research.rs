//! A tool made of other tools' parts. Where the steps never vary, code does in one call what would
//! cost the model five requests.

use super::web::{fetch, untrusted};
use crate::tool::ToolContext;
use anyhow::{Result, ensure};
use common::{Kind, Output};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use text::{MAX_OUTPUT_BYTES, clip, one_line};
use web_client::Hit;

const PAGES: usize = 4;
const BYTES_EACH: usize = MAX_OUTPUT_BYTES / PAGES - 128;

/// Search the web and read the best pages. Use it when a question needs several sources.
#[derive(Deserialize, JsonSchema)]
pub struct ResearchTopic {
    query: String,
}

pub async fn research_topic(args: ResearchTopic, context: ToolContext) -> Result<Output> {
    let hits = context.web.search(&args.query).await?;
    ensure!(!hits.is_empty(), "no results. Try other words.");
    let mut readings = Vec::new();
    for hit in hits.iter().take(PAGES) {
        // The search engine wrote this address, and the model did not.
        context.grants.addresses.note_search(&hit.url, &args.query);
        readings.push(read(hit, &context));
    }
    let pages = join_all(readings).await; // all at the same time
    let text = untrusted(&pages.join("\n\n"));
    Ok(Output::new(Kind::Search { query: args.query }, text))
}

/// If a page can't be read, its snippet stands in, and the others are still worth having.
async fn read(hit: &Hit, context: &ToolContext) -> String {
    let text = match fetch(&hit.url, 0, BYTES_EACH - 512, context).await {
        Ok(text) => text,
        Err(error) => format!("Not read: {error:#}\nSnippet: {}", hit.snippet),
    };
    let source = format!("Source: {} {}\n{text}", one_line(&hit.title, 80), hit.url);
    clip(&source, BYTES_EACH).into()
}

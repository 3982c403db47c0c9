//! A tool that searches the web and then reads the best pages. These steps never vary, so our code
//! does them in one call. The model would need five calls for the same work.

use super::web::{fetch, untrusted};
use crate::tool::ToolContext;
use anyhow::{Result, ensure};
use common::{Kind, Output};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use text::{MAX_OUTPUT_BYTES, clip, one_line};
use web_client::Hit;

/// How many of the search results are read.
const PAGES: usize = 4;
/// Each page's share of the output. A little is held back for the tags and the blank lines.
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
        // The address came from the search engine and not from the model, so we record it as seen.
        context.grants.addresses.note_search(&hit.url, &args.query);
        readings.push(read(hit, &context));
    }
    // None of the futures has started yet. `join_all` runs them all at the same time.
    let pages = join_all(readings).await;
    let text = untrusted(&pages.join("\n\n"));
    Ok(Output::new(Kind::Search { query: args.query }, text))
}

/// Reads one search result. If its page can't be read, this returns the error and the search
/// engine's snippet, so that one bad page does not make the whole call fail.
async fn read(hit: &Hit, context: &ToolContext) -> String {
    // 512 bytes are left for the `Source:` line, and for the note that the page has more text.
    let text = match fetch(&hit.url, 0, BYTES_EACH - 512, context).await {
        Ok(text) => text,
        Err(error) => format!("Not read: {error:#}\nSnippet: {}", hit.snippet),
    };
    let source = format!("Source: {} {}\n{text}", one_line(&hit.title, 80), hit.url);
    clip(&source, BYTES_EACH).into()
}

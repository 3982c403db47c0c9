//! A page's bytes as text that is worth a model's tokens.

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink};
use tasks::Waiter;
use text::encoding_of;

const NOT_CONTENT: [&str; 9] = [
    "script", "style", "noscript", "template", "svg", "nav", "footer", "iframe", "img",
];
/// Converting to Markdown recurses, and at each level copies what is inside.
const MAX_DEPTH: usize = 256;

pub fn readable(body: &[u8], content_type: &str, waiter: &Waiter) -> Result<String> {
    const NOT_TEXT: &str = "that is not a page of text. Try another source.";
    let kind = content_type.to_lowercase();
    ensure!(
        kind.is_empty()
            || ["text/", "json", "xml", "script", "yaml"]
                .iter()
                .any(|it| kind.contains(it)),
        NOT_TEXT
    );
    let start = String::from_utf8_lossy(&body[..body.len().min(2048)]).to_lowercase();
    let is_html = kind.contains("html") || kind.is_empty() && start.contains("<html");
    let declared = charset(&kind).or_else(|| {
        charset(&start)
            .filter(|_| is_html)
            .map(Encoding::output_encoding)
    });
    // Many servers claim UTF-8 for everything.
    let declared = declared
        .filter(|it| *it != UTF_8)
        .or_else(|| encoding_of(body));
    let text = declared.context(NOT_TEXT)?.decode(body).0;
    if !is_html {
        return Ok(text.into_owned());
    }
    check_depth(&parse(&text, waiter)?, usize::MAX)?;
    let converter = htmd::HtmlToMarkdown::builder()
        .skip_tags(NOT_CONTENT.to_vec())
        .build();
    // A model would copy the backslash that Markdown puts before an ampersand.
    Ok(converter.convert(text.as_ref())?.trim().replace("\\&", "&"))
}

/// In pieces, because deep nesting makes the parser quadratic and it can't be stopped otherwise.
pub fn parse(html: &str, waiter: &Waiter) -> Result<Html> {
    let mut parser =
        html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let mut rest = html;
    while !rest.is_empty() {
        waiter.check()?;
        let piece;
        (piece, rest) = rest.split_at(rest.ceil_char_boundary(4096));
        parser.process(piece.into());
        check_depth(&parser.tokenizer.sink.sink.0.borrow(), 1)?;
    }
    Ok(parser.finish())
}

/// Looks at the `newest` nodes only.
fn check_depth(html: &Html, newest: usize) -> Result<()> {
    let mut nodes = html.tree.nodes().rev().take(newest);
    let too_deep =
        nodes.any(|node| node.value().is_element() && node.ancestors().nth(MAX_DEPTH).is_some());
    ensure!(
        !too_deep,
        "the page is nested over {MAX_DEPTH} deep. Try another source."
    );
    Ok(())
}

fn charset(text: &str) -> Option<&'static Encoding> {
    let label = text
        .split_once("charset=")?
        .1
        .trim_start_matches(['"', '\'', ' ']);
    Encoding::for_label(
        label
            .split(['"', '\'', ' ', ';', '>', '/'])
            .next()?
            .as_bytes(),
    )
}

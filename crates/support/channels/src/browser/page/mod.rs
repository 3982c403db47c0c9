//! Joins the files of this folder into one response, which needs nothing else.

use anyhow::Result;
use axum::http::HeaderValue;
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};

const FRAME: &str = include_str!("frame.html");
const STYLE: &str = concat!(include_str!("layout.css"), include_str!("transcript.css"));
const SCRIPT: &str = concat!(
    include_str!("text.js"),
    include_str!("words.js"),
    include_str!("markdown.js"),
    include_str!("api.js"),
    include_str!("scroll.js"),
    include_str!("question.js"),
    include_str!("files.js"),
    include_str!("work.js"),
    include_str!("transcript.js"),
    include_str!("drafts.js"),
    include_str!("composer.js"),
    include_str!("chats.js"),
    include_str!("jobs.js"),
    include_str!("main.js"),
);

pub struct Page {
    pub html: String,
    /// Has the browser run only this script, and talk only to us. Should a reply ever be taken for
    /// markup, it could still neither run nor send anything.
    pub policy: HeaderValue,
}

impl Page {
    pub fn new() -> Result<Self> {
        let html = FRAME
            .replacen("/*STYLE*/", STYLE, 1)
            .replacen("/*SCRIPT*/", SCRIPT, 1);
        let hash = |text: &str| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes()));
        let policy = format!(
            "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; \
             connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; \
             frame-ancestors 'none'; require-trusted-types-for 'script'",
            hash(SCRIPT),
            hash(STYLE)
        );
        Ok(Self {
            html,
            policy: policy.try_into()?,
        })
    }
}

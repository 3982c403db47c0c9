//! Groups that can only be posted to. A webhook's address is all that it takes to post, so it is a
//! secret. None of these platforms can recognise a repeat, so what may have arrived is never sent
//! again.
//!
//! * `content`: a text as parts that fit, and that no platform reads as markup.
//! * `request`: what each platform is sent.
//! * `outcome`: what its answer means.
//! * `upload`: a file, for the two platforms whose webhooks take one.

mod content;
mod outcome;
mod request;
#[cfg(test)]
mod tests;
mod upload;

use crate::http;
use anyhow::{Result, bail, ensure};
use outcome::Outcome;
use std::time::Duration;
use text::redaction::redact;
use url::Url;

/// More would bury the group, and WeCom and DingTalk take only 20 in a minute.
const MAX_PARTS: usize = 10;
/// The waits before the second try and the later ones, in milliseconds.
const AFTER_NO_CONNECTION: [u64; 3] = [100, 300, 900];
const AFTER_RATE_LIMIT: [u64; 3] = [1_000, 5_000, 20_000];
/// Someone is waiting for the result, so a platform that asks for longer is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Wecom,
    Dingtalk,
    Feishu,
    Slack,
    Discord,
}

/// One group, as a `[webhooks.NAME]` section describes it.
#[derive(Clone)]
pub struct Webhook {
    kind: Kind,
    url: Url,
    /// What requests are signed with, if the group asks for that.
    secret: Option<String>,
}

impl Webhook {
    pub(crate) fn new(kind: Kind, url: Url, secret: Option<&str>) -> Result<Self> {
        ensure!(
            secret.is_none() || matches!(kind, Kind::Dingtalk | Kind::Feishu),
            "only dingtalk and feishu webhooks are signed: remove `secret_env`"
        );
        Ok(Self {
            kind,
            url,
            secret: secret.map(str::to_owned),
        })
    }

    /// Refuses a text that `post` would refuse, before anyone is asked to approve it.
    pub fn check(&self, text: &str) -> Result<()> {
        self.parts(text)?;
        Ok(())
    }

    /// Posts `content` as plain text, in as many messages as it needs. An error says how much of it
    /// the group has got.
    pub async fn post(&self, text: &str) -> Result<()> {
        let parts = self.parts(text)?;
        // A new client has no old connection, whose breaking would leave the outcome in doubt.
        let client = http::client_for(&self.url)?;
        for (posted, part) in parts.iter().enumerate() {
            let request = || {
                let request = request::for_part(self, part, jiff::Timestamp::now());
                http::with_json(client.post(request.url), &request.body)
            };
            match self.send(request).await {
                Outcome::Posted => {}
                Outcome::Unknown(problem) => bail!("{problem}. {}", in_doubt(posted, parts.len())),
                Outcome::NoConnection(problem)
                | Outcome::TooFast(problem, _)
                | Outcome::Refused(problem) => bail!("{problem}. {}", unsent(posted, parts.len())),
            }
        }
        Ok(())
    }

    fn parts(&self, text: &str) -> Result<Vec<String>> {
        // Keys are hidden first: one that is split over two parts would not be recognised.
        let parts = content::parts(self.kind, &redact(text));
        ensure!(
            !parts.is_empty(),
            "the text is blank: write what the group should read"
        );
        ensure!(
            parts.len() <= MAX_PARTS,
            "the text would take {} messages, and the limit is {MAX_PARTS}: shorten it",
            parts.len()
        );
        Ok(parts)
    }

    /// Tries again only while it is certain that nothing was posted.
    async fn send(&self, request: impl Fn() -> reqwest::RequestBuilder) -> Outcome {
        let mut retries = 0;
        loop {
            let outcome = match request().send().await {
                Ok(response) => Outcome::of_response(self.kind, response).await,
                Err(error) => Outcome::of_error(error),
            };
            let ours = |waits: [u64; 3]| waits.get(retries).copied().map(Duration::from_millis);
            let wait = match outcome {
                Outcome::NoConnection(_) => ours(AFTER_NO_CONNECTION),
                Outcome::TooFast(_, asked) => ours(AFTER_RATE_LIMIT).map(|it| asked.unwrap_or(it)),
                _ => None,
            };
            let Some(wait) = wait.filter(|it| *it <= LONGEST_WAIT) else {
                return outcome;
            };
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }
}

fn unsent(posted: usize, parts: usize) -> String {
    if posted == 0 {
        return "Nothing was posted".into();
    }
    format!("Only the first {posted} of {parts} parts reached the group: do not send those again")
}

fn in_doubt(posted: usize, parts: usize) -> String {
    let advice = "may have arrived: have someone look in the group before it is sent again";
    if parts == 1 {
        return format!("The message {advice}");
    }
    format!(
        "{posted} of {parts} parts reached the group for certain. Part {} {advice}",
        posted + 1
    )
}

//! A file, for the two platforms whose webhooks take one.

use super::outcome::{Outcome, words_of};
use super::request::set_in_query;
use super::{Kind, Webhook, in_doubt, unsent};
use crate::multipart::{Upload, with_file};
use crate::{File, http};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;

impl Webhook {
    pub fn check_takes_files(&self) -> Result<()> {
        ensure!(
            matches!(self.kind, Kind::Wecom | Kind::Discord),
            "a {:?} webhook can't take files. Send the text alone, or have the user list a chat under [chats] in channels.toml",
            self.kind
        );
        Ok(())
    }

    pub async fn post_file(&self, file: &File) -> Result<()> {
        let client = http::client_for(&self.url)?;
        let outcome = if self.kind == Kind::Wecom {
            let id = self
                .upload_to_wecom(&client, file)
                .await
                .context("the file was not posted")?;
            let message = json!({"msgtype": "file", "file": {"media_id": id}});
            self.send(|| http::with_json(client.post(self.url.clone()), &message))
                .await
        } else {
            let mut url = self.url.clone();
            set_in_query(&mut url, "wait", "true");
            self.send(|| with_file(client.post(url.clone()), &[], upload("files[0]", file)))
                .await
        };
        match outcome {
            Outcome::Posted => Ok(()),
            Outcome::Unknown(problem) => bail!("{problem}. {}", in_doubt(0, 1)),
            Outcome::NoConnection(problem)
            | Outcome::TooFast(problem, _)
            | Outcome::Refused(problem) => {
                bail!("{problem}. {}", unsent(0, 1))
            }
        }
    }

    /// WeCom takes the file at `upload_media`, which stands beside the webhook's `send`. Returns the id
    /// by which a message can name the file.
    async fn upload_to_wecom(&self, client: &reqwest::Client, file: &File) -> Result<String> {
        let mut url = self.url.join("upload_media")?;
        url.set_query(self.url.query());
        set_in_query(&mut url, "type", "file");
        let answer = http::exchange(with_file(client.post(url), &[], upload("media", file))).await;
        let answer = answer.map_err(|failure| anyhow!(words_of(failure)))?;
        match answer.body["media_id"].as_str() {
            Some(id) => Ok(id.into()),
            None => bail!(
                "the platform refused: {}",
                text::one_line(&answer.body.to_string(), 300)
            ),
        }
    }
}

fn upload<'a>(field: &'a str, file: &'a File) -> Upload<'a> {
    Upload {
        field,
        name: file.name(),
        bytes: &file.bytes,
    }
}

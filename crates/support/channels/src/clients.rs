//! Makes a client for each platform and each destination that the settings name.

use crate::platform::{Log, Platform};
use crate::{Destination, Settings};
use crate::{feishu::Feishu, matrix::Matrix, telegram::Telegram};
use anyhow::{Context, Result};
use database::Db;
use std::collections::BTreeMap;
use std::rc::Rc;

impl Settings {
    /// The webhooks and the chats that can be posted to, by name. Fails if a secret that one of them
    /// needs is not set.
    pub fn destinations(&self, db: &Db) -> Result<BTreeMap<String, Destination>> {
        let mut destinations = BTreeMap::new();
        for (name, webhook) in self.webhooks()? {
            destinations.insert(name, Destination::webhook(webhook));
        }
        if self.chats.is_empty() {
            return Ok(destinations);
        }
        // These clients only send, and their errors go to the sender, so they need no log.
        let platforms = self.platforms(db, |_| {})?;
        for (name, address) in &self.chats {
            let chat = self.chat_at(address)?;
            let platform = platforms
                .iter()
                .find(|platform| platform.name() == chat.platform);
            let platform = platform.context("its platform is not set up")?.clone();
            destinations.insert(name.clone(), Destination::chat(platform, chat));
        }
        Ok(destinations)
    }

    pub(crate) fn platforms(&self, db: &Db, log: Log) -> Result<Vec<Rc<dyn Platform>>> {
        let mut platforms: Vec<Rc<dyn Platform>> = Vec::new();
        if let Some(section) = &self.telegram {
            let url = section
                .url(Some("https://api.telegram.org"))
                .context("in [telegram]")?;
            let token = self.variable("TELEGRAM_BOT_TOKEN")?;
            platforms.push(Rc::new(Telegram::new(&url, token, db, log)?));
        }
        if let Some(section) = &self.matrix {
            let url = section.url(None).context("in [matrix]")?;
            let token = self.variable("MATRIX_TOKEN")?;
            let allowed = section.allowed().collect();
            platforms.push(Rc::new(Matrix::new(&url, token, allowed, db, log)?));
        }
        if let Some(section) = &self.feishu {
            let url = section
                .url(Some("https://open.feishu.cn"))
                .context("in [feishu]")?;
            let id = "FEISHU_APP_ID";
            let secret = "FEISHU_APP_SECRET";
            let allowed = section.allowed().collect();
            let feishu = Feishu::new(
                &url,
                self.variable(id)?,
                self.variable(secret)?,
                allowed,
                log,
            )?;
            platforms.push(Rc::new(feishu));
        }
        Ok(platforms)
    }
}

//! A job runs in a conversation of its own, but the user reads its report in their chat, and may
//! answer it there. So the chat's model is given the report before their next message.

use super::lane::Lane;
use crate::store::session::Session;
use anyhow::Result;
use channels::Chat;
use common::{ATTACHED, Message};

impl Lane {
    pub fn tell_reports(&self, history: &mut Session) -> Result<()> {
        let mut texts = Vec::new();
        // On some platforms, an answer to a report starts a thread, which is a new conversation.
        if self.chat.thread.is_some() && !history.is_stored() {
            texts = self.reports_in(&Chat { thread: None, ..self.chat.clone() })?;
        }
        texts.extend(self.take_reports()?);
        texts.into_iter().try_for_each(|text| history.push(Message::user(text)))
    }

    pub fn take_reports(&self) -> Result<Vec<String>> {
        let texts = self.reports_in(&self.chat)?;
        if !texts.is_empty() {
            self.shared.store.clear_reports(&self.chat)?;
        }
        Ok(texts)
    }

    /// They come after `ATTACHED`, because the user did not write them.
    fn reports_in(&self, chat: &Chat) -> Result<Vec<String>> {
        let reports = self.shared.store.reports(chat)?.into_iter();
        let describe = |(job, text): (i64, String)| {
            let quoted = text.replace('\n', "\n> ");
            format!("{ATTACHED}Your job {job} has run, and sent the user this report:\n> {quoted}")
        };
        Ok(reports.map(describe).collect())
    }
}

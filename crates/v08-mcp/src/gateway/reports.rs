//! A job runs in a conversation of its own, but the user reads its report in their chat, and may
//! reply to it there. So the chat's model is given the report before the user's next message.

use super::queue::Queue;
use crate::store::session::Session;
use anyhow::Result;
use channels::Chat;
use common::{Kind, Message};

impl Queue {
    /// Adds to `history` the reports that the chat's model has not been given yet.
    pub async fn tell_reports(&self, history: &mut Session) -> Result<()> {
        let mut reports = Vec::new();
        // On some platforms, a reply to a report starts a thread, which is a new conversation. So a
        // new thread also gets a copy of the main chat's reports.
        if self.chat.thread.is_some() && !history.is_stored() {
            reports = self.reports_in(&Chat {
                thread: None,
                ..self.chat.clone()
            })?;
        }
        reports.extend(self.take_reports()?);
        for report in reports {
            history.push_and_save(report).await?;
        }
        Ok(())
    }

    /// Returns this chat's reports, and deletes them from the database.
    pub fn take_reports(&self) -> Result<Vec<Message>> {
        let reports = self.reports_in(&self.chat)?;
        if !reports.is_empty() {
            self.shared.store.clear_reports(&self.chat)?;
        }
        Ok(reports)
    }

    /// Makes a message for the model from each report in `chat`. The report is marked as a
    /// quotation, because the user did not write it.
    fn reports_in(&self, chat: &Chat) -> Result<Vec<Message>> {
        let reports = self.shared.store.reports(chat)?.into_iter();
        let describe = |(job, text): (i64, String)| {
            let quoted = text.replace('\n', "\n> ");
            let text =
                format!("Your job {job} has run, and sent the user this report:\n> {quoted}");
            Message::of_kind(Kind::Quoted, text)
        };
        Ok(reports.map(describe).collect())
    }
}

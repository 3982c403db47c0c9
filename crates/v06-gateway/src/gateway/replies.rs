//! What a queue says in its chat. The latest reply is *held* back, because it may be the turn's last.
//! That one must be stored in the same transaction that ends the turn.

use super::queue::Queue;
use super::shared::log;
use crate::store::jobs::LastRun;
use anyhow::Result;
use channels::{Reply, Style};
use text::one_line;
use text::redaction::redact;

impl Queue {
    /// Sends the held reply, if there is one, and then `text`. A failure is only logged.
    pub fn say(&self, text: &str) {
        let text = Reply::new(Style::Plain, text);
        if let Err(error) = self
            .post(&self.held_reply.take())
            .and_then(|()| self.post(&text))
        {
            log(&format!("{}: cannot store a reply: {error:#}", self.name));
        }
    }

    /// Sends the held reply, if there is one.
    pub fn flush(&self) {
        self.say("");
    }

    /// Makes `text` the held reply. A different reply that was held before is sent first.
    pub fn hold(&self, style: Style, text: &str) {
        if !text.is_empty() && self.held_reply.borrow().text != text {
            self.flush();
            self.held_reply.replace(Reply::new(style, text));
            if style == Style::Markdown {
                *self.answers.borrow_mut() += &format!("{text}\n\n");
            }
        }
    }

    /// Stores the held reply as the turn's last, together with how the turn has ended.
    pub fn post_last(&self) -> Result<()> {
        let reply = self.held_reply.borrow();
        self.post(&reply)?;
        let Some(job) = &self.job else {
            let show = |is_on| self.shared.channels.show_plan_mode(&self.chat, is_on);
            return self.is_planning.get().map_or(Ok(()), show);
        };
        if reply.is_empty() {
            return Ok(());
        }
        let last_run = LastRun {
            ended: jiff::Timestamp::now().as_millisecond(),
            // Only a model's answer is Markdown. An error or a stop is in our own words.
            is_ok: reply.style == Style::Markdown,
            text: one_line(&redact(&self.hide_paths(&reply.text)), 200),
        };
        self.shared.store.set_last_run(job, &last_run)
    }

    /// Puts the job's number in front of `text`, if this queue is for a job.
    pub fn signed(&self, text: &str) -> String {
        // A heading, a list or a table is one only at the start of a line.
        let first_line = text.lines().next().unwrap_or_default();
        let is_prose = first_line.starts_with(char::is_alphabetic) && !first_line.contains('|');
        match &self.job {
            Some(job) if is_prose => format!("[Job {}] {text}", job.id),
            Some(job) if !text.is_empty() => format!("[Job {}]\n\n{text}", job.id),
            _ => text.to_owned(),
        }
    }

    /// Hides the owner's folders in `text`, unless this is the owner's chat. An error may name a
    /// folder of this machine, and the model may repeat what an error says.
    pub fn hide_paths(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if !self.is_owner_chat() {
            for path in &self.shared.private_paths {
                text = text.replace(path, "[path hidden]");
            }
        }
        text
    }

    /// Stores `reply`, to be sent to the chat. A job's text is also stored as a report, which the
    /// chat's model is given later.
    fn post(&self, reply: &Reply) -> Result<()> {
        let mut reply = reply.map_texts(|text| self.hide_paths(text));
        if let Some(job) = self.job.as_ref().filter(|_| !reply.text.is_empty()) {
            self.shared
                .store
                .add_report(&self.chat, job.id, &reply.text)?;
        }
        reply.text = self.signed(&reply.text);
        self.shared.channels.reply(&self.chat, &reply)
    }
}

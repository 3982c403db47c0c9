//! What is done with the news of the rooms that we are in.

use super::members::Members;
use super::message::{Message, body_of};
use super::timeline::Timeline;
use super::{Account, Batch, Matrix, list, media};
use crate::platform::{Failure, Inbox};
use crate::{Author, Chat, Incoming, Quotation};
use serde_json::Value;
use std::time::Duration;

/// All rooms share one cursor, so one that fails may hold it back only so often, and so long.
const MAX_SETBACKS: u32 = 4;
const MAX_WAIT: Duration = Duration::from_secs(60);
const ENCRYPTED: &str = "This room is encrypted, so I can't read what is written here. Please \
    make a room with encryption switched off, and invite me to that one.";
const TOO_EARLY: &str = "I have only just joined, and I don't act on what was written before. \
    Please send it again if you still want it.";

/// One room, for the length of one batch.
struct Room<'a> {
    matrix: &'a Matrix,
    bot: &'a Account,
    batch: &'a Batch,
    id: &'a str,
}

impl Matrix {
    /// Reads every room, even if one fails. The caller's `inbox` has to drop what comes twice.
    pub(super) async fn read_rooms(
        &self,
        bot: &Account,
        batch: &Batch,
        inbox: Inbox<'_>,
    ) -> Result<(), Failure> {
        if batch.since.is_none() {
            return Ok(());
        }
        let mut outcome = Ok(());
        for (id, news) in batch.rooms("join") {
            let room = Room {
                matrix: self,
                bot,
                batch,
                id,
            };
            outcome = outcome.and(room.read(news, inbox).await);
        }
        outcome
    }
}

impl Room<'_> {
    async fn read(&self, news: &Value, inbox: Inbox<'_>) -> Result<(), Failure> {
        let api = &self.matrix.api;
        let bot = &self.bot.id;
        let is_invite_fresh = self.bot.store.is_invite_fresh(self.id)?;
        // In a room that is new to us, the invite is older than the cursor.
        let since = self
            .batch
            .since
            .as_deref()
            .filter(|_| is_invite_fresh.is_none());
        let mut timeline = Timeline::from_news(news);
        if let Err(failure) = timeline.fill_gap(api, self.id, bot, since).await {
            self.bear(failure, "earlier messages are skipped")?;
        }

        // People invite the bot and write at once, and expect an answer. But an invite may have
        // been open for weeks, if its sender was a stranger or if we had never run before.
        let events = &timeline.events;
        let arrival = timeline.arrival(bot);
        let start = if is_invite_fresh == Some(true) {
            arrival.invited
        } else {
            arrival.joined
        };
        self.deliver(&events[start..], inbox).await?;
        self.warn_if_encrypted(list(&news["state"]["events"]), events)
            .await?;
        self.explain_silence(&events[arrival.invited..start]).await
    }

    async fn deliver(&self, events: &[Value], inbox: Inbox<'_>) -> Result<(), Failure> {
        let bot = &self.bot.id;
        if events
            .iter()
            .all(|event| Message::read(event, bot).is_none())
        {
            return Ok(());
        }
        let members = self.members().await?;
        for (place, event) in events.iter().enumerate() {
            let Some(message) = Message::read(event, bot) else {
                continue;
            };
            let is_direct = members.were_only(bot, message.sender, &events[place..]);
            let words = message.words(bot, members.name_of(bot));
            let original = self.original_of(&message).await?;
            let is_reply = message.reply_to.is_some()
                && original
                    .as_ref()
                    .is_some_and(|event| event["sender"] == *bot);
            let is_addressed = is_direct || words.mentions_bot || is_reply;
            let is_readable = message.is_text || message.file.is_some();
            let replied_file = || {
                original
                    .as_ref()
                    .filter(|_| !is_reply)
                    .and_then(media::file_in)
            };
            let files = Vec::from_iter(message.file.or_else(replied_file));
            let mut quoted = Vec::from_iter(original.map(|event| self.quote(&event, &members)));
            quoted.extend(message.quoted);
            let chat = Chat {
                platform: "matrix".into(),
                id: self.id.into(),
                thread: message.thread.map(Into::into),
                person: is_direct.then(|| message.sender.into()),
            };
            let incoming = Incoming {
                id: message.id.into(),
                chat,
                sender: message.sender.into(),
                name: members
                    .name_of(message.sender)
                    .unwrap_or(message.sender)
                    .into(),
                text: is_readable.then_some(words.text),
                quoted,
                files,
                is_addressed,
            };
            inbox.take(incoming).await?;
        }
        Ok(())
    }

    /// As they were at the batch's end. They are asked for each time, so no copy can go stale.
    async fn members(&self) -> Result<Members, Failure> {
        match self
            .matrix
            .api
            .members(self.id, Some(&self.batch.next))
            .await
        {
            Ok(events) => Ok(Members::from_events(&events)),
            Err(failure) => {
                self.bear(
                    failure,
                    "its members are not known, so it counts as a group",
                )?;
                Ok(Members::default())
            }
        }
    }

    /// The event that `message` answers, which is null if the server does not give it. A stranger's
    /// message is not worth a request.
    async fn original_of(&self, message: &Message<'_>) -> Result<Option<Value>, Failure> {
        let id = message
            .reply_to
            .or(message.thread.filter(|_| message.opens_thread));
        let Some(id) = id.filter(|_| self.matrix.allows(message.sender)) else {
            return Ok(None);
        };
        match self.matrix.api.event(self.id, id).await {
            Ok(event) => Ok(Some(event)),
            Err(failure) => {
                self.bear(failure, "the message that a reply answers is not known")?;
                Ok(Some(Value::Null))
            }
        }
    }

    fn quote(&self, event: &Value, members: &Members) -> Quotation {
        let author = match event["sender"].as_str() {
            Some(sender) if sender == self.bot.id => Author::Bot,
            Some(sender) => Author::Named(members.name_of(sender).unwrap_or(sender)),
            None => Author::Unknown,
        };
        Quotation::replied_to(author, body_of(event))
    }

    async fn warn_if_encrypted(&self, state: &[Value], events: &[Value]) -> Result<(), Failure> {
        let is_sign = |event: &&Value| match event["type"].as_str() {
            // Without its `state_key`, this changes nothing, and any member could have sent it.
            Some("m.room.encryption") => event["state_key"] == "",
            Some("m.room.encrypted") => self.is_allowed(event),
            _ => false,
        };
        let Some(sign) = state.iter().chain(events).find(is_sign) else {
            return Ok(());
        };
        if self.bot.store.is_known_encrypted(self.id)? {
            return Ok(());
        }
        let log = self.matrix.log;
        let room = self.id;
        log(&format!(
            "matrix: {room} is encrypted, so it can't be read. Use a room that is not"
        ));
        match self.remark(ENCRYPTED, sign).await {
            Ok(()) => Ok(self.bot.store.note_encrypted(room)?),
            Err(failure) => self.bear(failure, "it has not been told that it can't be read"),
        }
    }

    /// `skipped` has what was written while our invite was open.
    async fn explain_silence(&self, skipped: &[Value]) -> Result<(), Failure> {
        let is_unanswered =
            |event: &&Value| self.is_allowed(event) && Message::read(event, &self.bot.id).is_some();
        let Some(message) = skipped.iter().find(is_unanswered) else {
            return Ok(());
        };
        let said = self.remark(TOO_EARLY, message).await;
        said.or_else(|failure| self.bear(failure, "it has not been told of a skipped message"))
    }

    /// The event that is its `cause` gives the key, so a batch that comes again says nothing twice.
    async fn remark(&self, text: &str, cause: &Value) -> Result<(), Failure> {
        let key = format!("remark-{}", cause["event_id"].as_str().unwrap_or(self.id));
        self.matrix.api.send(self.id, None, text, &key).await
    }

    fn is_allowed(&self, event: &Value) -> bool {
        event["sender"]
            .as_str()
            .is_some_and(|sender| self.matrix.allows(sender))
    }

    /// Returns a request's `failure` while it is worth having the batch again. After that it logs
    /// the `consequence`, and the caller goes on without the answer.
    fn bear(&self, failure: Failure, consequence: &str) -> Result<(), Failure> {
        let mut setbacks = self.matrix.setbacks.borrow_mut();
        let count = setbacks.entry(self.id.into()).or_default();
        *count += 1;
        match failure {
            Failure::ForNow(problem, wait)
                if *count <= MAX_SETBACKS && wait.unwrap_or_default() <= MAX_WAIT =>
            {
                Err(Failure::ForNow(format!("in {}: {problem}", self.id), wait))
            }
            Failure::ForNow(problem, _) | Failure::Refused(problem) => {
                (self.matrix.log)(&format!("matrix: in {}, {consequence}: {problem}", self.id));
                Ok(())
            }
        }
    }
}

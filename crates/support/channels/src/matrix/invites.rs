//! Which rooms we join: those that an allowed person invites us to. A stranger's invite is left
//! open, and is accepted on the first start after they have been allowed.

use super::store::Invite;
use super::{Account, Batch, Matrix, is_id, list, timeline};
use crate::platform::{Failure, pause};
use anyhow::Result;
use serde_json::Value;
use std::time::Duration;

/// With the pauses between them, these take about four minutes.
const MAX_TRIES: u32 = 10;

impl Matrix {
    pub(super) fn note_invites(&self, bot: &Account, batch: &Batch) -> Result<()> {
        // This comes first, because a room that has thrown us out may have invited us again.
        for (room, _) in batch.rooms("leave") {
            bot.store.remove_invite(room)?;
        }
        for (room, news) in batch.rooms("invite") {
            let Some(inviter) = inviter(news, &bot.id) else {
                continue;
            };
            let is_fresh = batch.since.is_some() && self.allows(inviter);
            let is_news = bot.store.add_invite(room, inviter, is_fresh)?;
            if is_news && !self.allows(inviter) {
                (self.log)(&format!(
                    "matrix: an invite to {room} is left open. To accept it, add \"{inviter}\" to \
                     `allow` under [matrix], and restart"
                ));
            }
        }
        Ok(())
    }

    /// Returns how long it is until a join that has failed is to be tried again.
    pub(super) async fn accept_invites(&self, bot: &Account) -> Result<Duration> {
        let wanted = || -> Result<Vec<Invite>> {
            let invites = bot.store.open_invites()?.into_iter();
            Ok(invites
                .filter(|invite| self.allows(&invite.inviter))
                .collect())
        };
        for invite in wanted()?.iter().filter(|invite| invite.wait.is_zero()) {
            self.join(bot, invite).await?;
        }
        Ok(wanted()?
            .iter()
            .map(|invite| invite.wait)
            .min()
            .unwrap_or(Duration::MAX))
    }

    /// A join that fails is no error: the other rooms go on.
    async fn join(&self, bot: &Account, invite: &Invite) -> Result<()> {
        let room = &invite.room;
        let tries = invite.failures + 1;
        match self.api.join(room).await {
            Ok(()) => {
                (self.log)(&format!(
                    "matrix: joined {room}, invited by {}",
                    invite.inviter
                ));
                bot.store.note_joined(room)
            }
            Err(Failure::ForNow(problem, asked)) if tries < MAX_TRIES => {
                (self.log)(&format!("matrix: cannot join {room} yet: {problem}"));
                bot.store.put_off_join(room, pause(tries, asked))
            }
            Err(Failure::ForNow(problem, _) | Failure::Refused(problem)) => {
                let cure = "Withdraw the invite, and invite the bot again";
                (self.log)(&format!("matrix: cannot join {room}: {problem}. {cure}"));
                bot.store.remove_invite(room)
            }
        }
    }
}

/// The inviter's server chooses the events that come with an invite, and could make one up. Our
/// own server adds the real invite after them.
pub fn inviter<'a>(news: &'a Value, bot: &str) -> Option<&'a str> {
    let events = list(&news["invite_state"]["events"]);
    let invite = events
        .iter()
        .rfind(|event| timeline::is_invite_of(bot, event))?;
    invite["sender"].as_str().filter(|id| is_id('@', id))
}

//! Which of a room's events are new. A sync may give too few, as it has only the latest ten or so.
//! Just after we have joined it gives too many, as it has some of the room's past.

use super::api::Api;
use super::list;
use crate::platform::Failure;
use serde_json::Value;

/// Of a hundred events each.
const MAX_PAGES: usize = 5;

pub struct Timeline {
    /// The oldest first, with none missing between them.
    pub events: Vec<Value>,
    /// The cursor before the first of them, if the server has left out earlier ones.
    pub gap: Option<String>,
}

/// Places in [`Timeline::events`].
#[derive(Debug, PartialEq)]
pub struct Arrival {
    pub invited: usize,
    pub joined: usize,
}

impl Timeline {
    pub fn from_news(news: &Value) -> Self {
        let timeline = &news["timeline"];
        let gap = timeline["prev_batch"]
            .as_str()
            .filter(|_| timeline["limited"] == true);
        Self {
            events: list(&timeline["events"]).to_vec(),
            gap: gap.map(Into::into),
        }
    }

    /// Fetches what was left out, back to the cursor `since`, or with none back to our invite. It
    /// goes backwards so that the oldest events are the ones lost if there are too many.
    pub async fn fill_gap(
        &mut self,
        api: &Api,
        room: &str,
        bot: &str,
        since: Option<&str>,
    ) -> Result<(), Failure> {
        let mut pages = 0;
        while let Some(gap) = &self.gap {
            if self.events.iter().any(|event| is_invite_of(bot, event)) {
                break;
            }
            if pages == MAX_PAGES {
                return Err(Failure::Refused(format!(
                    "there are over {MAX_PAGES}00 of them"
                )));
            }
            let page = api.page(room, gap, since).await?;
            self.events.splice(..0, page.events.into_iter().rev());
            self.gap = page.earlier;
            pages += 1;
        }
        Ok(())
    }

    /// Where the events that follow our invite begin, and those that follow our join. Both are 0
    /// if we were in the room all along.
    pub fn arrival(&self, bot: &str) -> Arrival {
        let Some(joined) = self.events.iter().rposition(|event| is_join_of(bot, event)) else {
            return Arrival {
                invited: 0,
                joined: 0,
            };
        };
        let invited = self.events[..joined]
            .iter()
            .rposition(|event| is_invite_of(bot, event));
        Arrival {
            invited: invited.unwrap_or(joined),
            joined,
        }
    }
}

pub fn is_invite_of(user: &str, event: &Value) -> bool {
    is_about(user, event) && event["content"]["membership"] == "invite"
}

/// A change of name or picture is a `join` too, but one that follows another.
fn is_join_of(user: &str, event: &Value) -> bool {
    let was_in = event["unsigned"]["prev_content"]["membership"] == "join";
    is_about(user, event) && event["content"]["membership"] == "join" && !was_in
}

fn is_about(user: &str, event: &Value) -> bool {
    event["type"] == "m.room.member" && event["state_key"] == user
}

//! Who is in a room. Matrix has no direct chats as such, only rooms that have two members just now.
//! The owner's direct chat is trusted with much, so any doubt makes a room a group.

use serde_json::Value;
use std::collections::HashMap;

/// Those who have joined or are invited. The default, with nobody, stands for "not known".
#[derive(Default)]
pub struct Members {
    /// By id, what each is called in this room.
    names: HashMap<String, Option<String>>,
}

impl Members {
    pub fn from_events(events: &[Value]) -> Self {
        let mut names = HashMap::new();
        for event in events {
            let content = &event["content"];
            if !matches!(
                content["membership"].as_str(),
                Some("leave" | "ban" | "knock")
            ) {
                let id = event["state_key"].as_str().unwrap_or_default();
                names.insert(id.into(), content["displayname"].as_str().map(Into::into));
            }
        }
        Self { names }
    }

    pub fn name_of(&self, user: &str) -> Option<&str> {
        self.names.get(user)?.as_deref()
    }

    pub fn has_others_than(&self, bot: &str, person: &str) -> bool {
        self.names.keys().any(|id| id != bot && id != person)
    }

    /// Whether the two were alone from some message on. `later` has the events between that message
    /// and the time of this list, and so shows anybody who was there and has gone.
    pub fn were_only(&self, bot: &str, person: &str, later: &[Value]) -> bool {
        let is_about_another = |event: &Value| {
            let whom = &event["state_key"];
            event["type"] == "m.room.member" && whom != bot && whom != person
        };
        self.names.len() == 2
            && !self.has_others_than(bot, person)
            && !later.iter().any(is_about_another)
    }
}

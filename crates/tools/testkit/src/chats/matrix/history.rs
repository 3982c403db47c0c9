//! Every event on the server, in one list. A cursor is a place in that list, written as `s12`.

use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub struct History {
    events: Vec<Value>,
}

impl History {
    pub fn end(&self) -> usize {
        self.events.len()
    }

    pub fn add(&mut self, room: &str, sender: &str, mut event: Value) -> String {
        // As in older rooms, it has signs that an address needs escaped.
        let id = format!("$event/{}+", self.end());
        event["event_id"] = id.clone().into();
        event["room_id"] = room.into();
        event["sender"] = sender.into();
        self.events.push(event);
        id
    }

    pub fn set_membership(&mut self, room: &str, sender: &str, whom: &str, membership: &str) {
        let name = format!("The {}", whom[1..].split(':').next().unwrap());
        let content = json!({"membership": membership, "displayname": name});
        let mut event = json!({"type": "m.room.member", "state_key": whom, "content": content});
        if let Some(previous) = self.members(room, self.end()).get(whom) {
            event["unsigned"] = json!({"prev_content": previous["content"]});
        }
        self.add(room, sender, event);
    }

    /// By user, the last event about them before `at`.
    pub fn members(&self, room: &str, at: usize) -> BTreeMap<&str, &Value> {
        let events = self
            .within(room, 0..at, &json!({"types": ["m.room.member"]}))
            .into_iter();
        events
            .map(|(_, event)| (event["state_key"].as_str().unwrap(), event))
            .collect()
    }

    /// Empty for one who has had nothing to do with the room.
    pub fn membership(&self, room: &str, user: &str, at: usize) -> &str {
        let event = self.members(room, at).get(user).copied();
        event.map_or("", |event| event["content"]["membership"].as_str().unwrap())
    }

    pub fn find(&self, room: &str, id: &str) -> Option<&Value> {
        self.events
            .iter()
            .find(|event| event["room_id"] == room && event["event_id"] == id)
    }

    pub fn messages_from(&self, room: &str, sender: &str) -> impl Iterator<Item = &Value> {
        let messages = self.within(room, 0..self.end(), &json!({"types": ["m.room.message"]}));
        messages
            .into_iter()
            .map(|(_, event)| event)
            .filter(move |it| it["sender"] == sender)
    }

    /// What a sync has under `rooms`. It is null if nothing has happened.
    pub fn news(&self, user: &str, since: Option<usize>, filter: &Value) -> Value {
        let rooms = self
            .events
            .iter()
            .map(|event| event["room_id"].as_str().unwrap());
        let start = since.unwrap_or(0);
        let mut news = Value::Null;
        for room in BTreeSet::from_iter(rooms) {
            let mut changes = self.within(
                room,
                start..self.end(),
                &json!({"types": ["m.room.member"]}),
            );
            changes.retain(|(_, event)| event["state_key"] == user);
            let has_left = changes
                .iter()
                .any(|(_, it)| it["content"]["membership"] == "leave");
            let membership = self.membership(room, user, self.end());
            if membership == "join" {
                // A room that is new to the user comes with its past.
                let is_new = has_left || self.membership(room, user, start) != "join";
                if let Some(joined) = self.joined(room, (!is_new).then_some(start), filter) {
                    news["join"][room] = joined;
                }
            } else if has_left && since.is_some() {
                news["leave"][room] = json!({"timeline": {"events": []}});
            }
            if let Some((_, invite)) = changes.last().filter(|_| membership == "invite") {
                news["invite"][room] = self.invited(room, invite);
            }
        }
        news
    }

    /// The answer to `/messages`, going backwards. Only an empty page has no `end`.
    pub fn page(&self, room: &str, places: Range<usize>, limit: usize, filter: &Value) -> Value {
        let events: Vec<_> = self
            .within(room, places, filter)
            .into_iter()
            .rev()
            .take(limit)
            .collect();
        let mut page = json!({"chunk": Vec::from_iter(events.iter().map(|(_, event)| event))});
        if let Some((place, _)) = events.last() {
            page["end"] = format!("s{place}").into();
        }
        page
    }

    fn joined(&self, room: &str, since: Option<usize>, filter: &Value) -> Option<Value> {
        let start = since.unwrap_or(0);
        let limit = filter["timeline"]["limit"].as_u64().unwrap_or(10) as usize;
        let all = self.within(room, start..self.end(), &filter["timeline"]);
        let shown = &all[all.len().saturating_sub(limit)..];
        let (first, _) = shown.first()?;
        let state = self.within(room, start..*first, &filter["state"]);
        let state = state
            .iter()
            .map(|(_, event)| event)
            .filter(|it| it["state_key"].is_string());
        Some(
            json!({"state": {"events": Vec::from_iter(state)}, "timeline": {
                "events": Vec::from_iter(shown.iter().map(|(_, event)| event)),
                "limited": since.is_none() || shown.len() < all.len(),
                "prev_batch": format!("s{first}"),
            }}),
        )
    }

    fn invited(&self, room: &str, invite: &Value) -> Value {
        let encryption = self.within(
            room,
            0..self.end(),
            &json!({"types": ["m.room.encryption"]}),
        );
        let stripped = encryption
            .iter()
            .map(|(_, event)| *event)
            .chain([invite])
            .map(|event| {
                let fields = ["type", "state_key", "sender", "content"];
                Value::from_iter(fields.map(|name| (name, event[name].clone())))
            });
        json!({"invite_state": {"events": Vec::from_iter(stripped)}})
    }

    /// The room's events that `filter` lets through, each with its place.
    fn within(&self, room: &str, places: Range<usize>, filter: &Value) -> Vec<(usize, &Value)> {
        let types = filter["types"].as_array();
        let is_wanted = |(place, event): &(usize, &Value)| {
            let has_type = types.is_none_or(|types| types.contains(&event["type"]));
            places.contains(place) && event["room_id"] == room && has_type
        };
        self.events.iter().enumerate().filter(is_wanted).collect()
    }
}

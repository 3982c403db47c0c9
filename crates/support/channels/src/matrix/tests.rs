use super::members::Members;
use super::message::Message;
use super::timeline::{Arrival, Timeline};
use super::{bytes_in_json, invites};
use proptest::prelude::*;
use serde_json::{Value, json};

const BOT: &str = "@bot:x.org";
const ANN: &str = "@ann:x.org";

fn text(body: &str) -> Value {
    let content = json!({"msgtype": "m.text", "body": body});
    json!({"type": "m.room.message", "event_id": "$1", "sender": ANN, "content": content})
}

fn member(user: &str, membership: &str) -> Value {
    let content = json!({"membership": membership});
    json!({"type": "m.room.member", "sender": ANN, "state_key": user, "content": content})
}

/// What is left of an event's words, if they mention the bot.
fn said_to_bot(event: &Value) -> Option<String> {
    let words = Message::read(event, BOT)?.words(BOT, Some("Course Bot"));
    words.mentions_bot.then_some(words.text)
}

#[test]
fn a_mention_is_found_and_taken_out() {
    for body in [
        "Course Bot: /help",
        "course bot:/help",
        "bot： /help",
        "@bot: /help",
        "@bot:x.org /help",
        "@bot:x.org: /help",
        "/help @bot:x.org",
        "[Course Bot](https://matrix.to/#/@bot:x.org): /help",
    ] {
        assert_eq!(said_to_bot(&text(body)).as_deref(), Some("/help"), "{body}");
    }
    for body in [
        "bot /help",
        "bottle: hi",
        "my bot: hi",
        "@bot:x.org.uk hi",
        "@bot:x.org:8448 hi",
        "@bot:x.organic hi",
        "@bot:y.org hi",
        "@room hi",
    ] {
        assert_eq!(said_to_bot(&text(body)), None, "{body}");
    }
}

#[test]
fn a_listed_mention_needs_no_colon() {
    for (body, left) in [
        ("Course Bot hi", "hi"),
        ("@bot, hi", "hi"),
        ("bottle it", "bottle it"),
    ] {
        let mut event = text(body);
        event["content"]["m.mentions"] = json!({"user_ids": [ANN, BOT]});
        assert_eq!(said_to_bot(&event).as_deref(), Some(left));
    }
}

#[test]
fn only_a_reply_loses_its_quote_and_the_quote_mentions_nobody() {
    let mut event = text("> <@bob:x.org> ask @bot:x.org\n> today\n\nno\n> mine");
    assert!(said_to_bot(&event).is_some());
    event["content"]["m.relates_to"] = json!({"m.in_reply_to": {"event_id": "$0"}});
    let words = Message::read(&event, BOT).unwrap().words(BOT, None);
    assert_eq!(
        (words.text.as_str(), words.mentions_bot),
        ("no\n> mine", false)
    );
}

#[test]
fn a_thread_cannot_pose_as_another_chat() {
    let mut event = text("hi");
    event["content"]["m.relates_to"] =
        json!({"rel_type": "m.thread", "event_id": "$0 with @owner:x.org"});
    assert_eq!(Message::read(&event, BOT).unwrap().thread, None);
}

#[test]
fn a_chat_is_direct_only_if_nobody_else_is_or_was_there() {
    let with = |third: &str| {
        let events = [
            member(BOT, "join"),
            member(ANN, "join"),
            member("@bob:x.org", third),
        ];
        Members::from_events(&events)
    };
    assert!(with("leave").were_only(BOT, ANN, &[member(BOT, "join"), text("more")]));
    assert!(with("ban").were_only(BOT, ANN, &[]));
    assert!(!with("leave").were_only(BOT, ANN, &[member("@bob:x.org", "leave")]));
    assert!(!with("leave").were_only(BOT, "@bob:x.org", &[]));
    for membership in ["join", "invite", "something new"] {
        assert!(!with(membership).were_only(BOT, ANN, &[]));
    }
    assert!(!Members::default().were_only(BOT, ANN, &[]));
}

#[test]
fn the_last_join_counts_and_a_change_of_name_is_none() {
    let arrival = |events: &[&Value]| {
        Timeline::from_news(&json!({"timeline": {"events": events}})).arrival(BOT)
    };
    let invite = member(BOT, "invite");
    let join = member(BOT, "join");
    let hi = text("hi");
    let mut renamed = join.clone();
    renamed["unsigned"] = json!({"prev_content": {"membership": "join"}});
    assert_eq!(
        arrival(&[&hi, &renamed]),
        Arrival {
            invited: 0,
            joined: 0
        }
    );
    assert_eq!(
        arrival(&[&hi, &join]),
        Arrival {
            invited: 1,
            joined: 1
        }
    );
    let twice = [&invite, &join, &hi, &invite, &hi, &join, &renamed];
    assert_eq!(
        arrival(&twice),
        Arrival {
            invited: 3,
            joined: 5
        }
    );
}

#[test]
fn an_invite_is_from_whoever_our_server_says() {
    let made_up = member(BOT, "invite");
    let mut real = member(BOT, "invite");
    real["sender"] = "@eve:y.org".into();
    let news = json!({"invite_state": {"events": [made_up, real]}});
    assert_eq!(invites::inviter(&news, BOT), Some("@eve:y.org"));
}

fn any_json() -> impl Strategy<Value = Value> {
    let names = "body|msgtype|m\\.relates_to|m\\.in_reply_to|m\\.mentions|user_ids|event_id";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i8>().prop_map(Value::from),
        "m\\.text|\\$1|\\PC{0,4}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 24, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((names, inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn words_are_only_ever_taken_away(
        body in r"(@bot:x\.org|@|bot|[:：. \n\[]|> <|\]\(|中|é){0,10}",
        name in "(bot|中|é| ){0,3}",
    ) {
        let mut event = text(&body);
        event["content"]["m.relates_to"] = json!({"m.in_reply_to": {"event_id": "$0"}});
        let words = Message::read(&event, BOT).unwrap().words(BOT, Some(&name));
        let mut written = body.chars();
        prop_assert!(words.text.chars().all(|kept| written.any(|c| c == kept)));
    }

    #[test]
    fn content_of_any_shape_is_a_message_only_with_a_kind_and_a_body(content in any_json()) {
        let mut event = text("");
        event["content"] = content.clone();
        let words = Message::read(&event, BOT).map(|message| message.words(BOT, None));
        prop_assert_eq!(words.is_some(), content["msgtype"].is_string() && content["body"].is_string());
    }

    #[test]
    fn no_text_is_longer_in_json_than_we_count(text in r"([\x00-\x7f]|\PC){0,20}") {
        let counted: usize = text.chars().map(bytes_in_json).sum();
        prop_assert!(json!(text).to_string().len() <= counted + 2);
    }
}

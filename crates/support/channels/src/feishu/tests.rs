use super::event::read_message;
use super::fragments::{Fragments, MAX_EVENT_BYTES};
use super::frame::Frame;
use super::markup::{INVISIBLE_SPACE, defuse};
use super::{api, size_in_request, socket};
use crate::http::Answer;
use proptest::prelude::*;
use prost::Message;
use serde_json::{Value, json};
use std::time::Duration;

fn piece(id: &str, place: usize, count: usize, bytes: &[u8]) -> Frame {
    let mut frame = Frame::default().with_header("message_id", id);
    frame.payload = Some(bytes.into());
    frame
        .with_header("seq", &place.to_string())
        .with_header("sum", &count.to_string())
}

fn text_in(kind: &str, content: Value) -> Option<String> {
    let mentions = json!([
        {"key": "@_user_1", "id": {"open_id": "ou_bot"}, "name": "Bot"},
        {"key": "@_user_10", "id": {"open_id": "ou_ann"}, "name": "安 @_user_1"},
    ]);
    let message = json!({"message_id": "om_1", "chat_id": "oc_1", "message_type": kind,
        "content": content.to_string(), "mentions": mentions});
    let sender = json!({"sender_type": "user", "sender_id": {"open_id": "ou_ann"}});
    let event = json!({"header": {"event_type": "im.message.receive_v1"},
        "event": {"sender": sender, "message": message}});
    read_message(&event, "ou_bot").unwrap().text
}

#[test]
fn a_ping_has_the_same_bytes_as_the_official_clients() {
    let hex: String = Frame::ping(7)
        .encode_to_vec()
        .iter()
        .map(|it| format!("{it:02x}"))
        .collect();
    assert_eq!(hex, "08001000180720002a0c0a0474797065120470696e67");
}

#[test]
fn an_absurd_ping_interval_is_not_believed() {
    let interval = |seconds: f64| socket::ping_interval(&json!({"PingInterval": seconds}));
    assert_eq!([interval(0.0), interval(-1.0)], [None, None]);
    assert_eq!(interval(1e-9), Some(Duration::from_millis(100)));
    assert_eq!(interval(1e300), Some(Duration::from_secs(600)));
}

#[test]
fn placeholders_become_names_once() {
    let text = text_in(
        "text",
        json!({"text": "@_user_1 ask @_user_10, @_user_2 and @_all"}),
    );
    assert_eq!(text.unwrap(), "ask @安 @_user_1, @_user_2 and @all");
}

#[test]
fn a_post_is_read_and_its_picture_is_marked() {
    let mut post = json!({"title": "Bug", "content": [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " see "},
         {"tag": "a", "text": "this", "href": "https://x.test"}, {"tag": "emotion", "emoji_type": "CRY"}],
        [{"tag": "hr"}],
        [{"tag": "code_block", "language": "RUST", "text": "  f();\n"}],
    ]});
    let expected = "Bug\nsee [this](https://x.test)[CRY]\n---\n```rust\n  f();\n```";
    assert_eq!(text_in("post", post.clone()).unwrap(), expected);
    post["content"][1][0] = json!({"tag": "img", "image_key": "img_1"});
    assert_eq!(
        text_in("post", post).unwrap(),
        expected.replace("---", "[picture]")
    );
}

#[test]
fn markup_is_broken_and_code_is_not() {
    let shown = |text| defuse(text).replace(INVISIBLE_SPACE, "·");
    assert_eq!(
        shown("<AT\nuser_id=\"all\"></at> @_all"),
        "<·AT\nuser_id=\"all\"></at> @·_all"
    );
    assert_eq!(
        shown("<s>a</s> [b](https://x.test) [c]( x.test)"),
        "<s>a<·/s> [b]·(https://x.test) [c]·( x.test)"
    );
    let code = "-#include <atomic>\n+fn f<S>(x: Vec<u8>) -> Box<I> { jobs[0](x, y.z) } // </span> & me@all";
    assert_eq!(shown(code), code);
}

#[test]
fn errors_that_may_pass_are_told_from_refusals() {
    let why = |status, code: i64| {
        let body = json!({"code": code, "msg": "No."});
        format!(
            "{:?}",
            api::why(&Answer {
                status,
                headers: Default::default(),
                body
            })
        )
    };
    for (status, code) in [
        (400, 230020),
        (400, 99991400),
        (400, 230049),
        (400, 230006),
        (500, 2200),
    ] {
        assert!(why(status, code).starts_with("ForNow"), "{code}");
    }
    for code in [230001, 230002, 230011, 230013, 230022, 230025, 230028] {
        assert!(why(400, code).starts_with("Refused"), "{code}");
    }
}

#[tokio::test(start_paused = true)]
async fn unfinished_events_are_bounded_in_size_number_and_age() {
    let mut fragments = Fragments::default();
    assert!(fragments.join(&piece("many", 0, usize::MAX, b"")).is_err());
    assert!(fragments.join(&piece("beyond", 2, 2, b"")).is_err());
    fragments
        .join(&piece("big", 0, 3, &vec![0; MAX_EVENT_BYTES]))
        .unwrap();
    assert!(fragments.join(&piece("big", 1, 3, b"x")).is_err());

    for id in 0..17 {
        fragments.join(&piece(&id.to_string(), 0, 2, b"a")).unwrap();
    }
    assert_eq!(
        fragments.join(&piece("1", 1, 2, b"b")).unwrap().unwrap(),
        b"ab"
    );
    assert_eq!(fragments.join(&piece("0", 1, 2, b"b")).unwrap(), None);
    tokio::time::advance(Duration::from_secs(15)).await;
    assert_eq!(fragments.join(&piece("16", 1, 2, b"b")).unwrap(), None);
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn pieces_join_in_any_order(text in "[a中😀]{20,40}", order in Just(vec![0, 1, 2, 3]).prop_shuffle()) {
        let pieces: Vec<&[u8]> = text.as_bytes().chunks(text.len().div_ceil(4)).collect();
        let mut fragments = Fragments::default();
        let mut joined = Vec::new();
        for place in order {
            prop_assert_eq!(fragments.join(&piece("other", 0, 4, b"x")).unwrap(), None);
            joined.push(fragments.join(&piece("ours", place, 4, pieces[place])).unwrap());
        }
        prop_assert_eq!(joined, [None, None, None, Some(text.as_bytes().to_vec())]);
    }

    #[test]
    fn a_damaged_frame_causes_no_panic(at in 0..50usize, byte: u8, length in 0..60usize) {
        let mut bytes = piece("an id", 1, 2, b"a payload").encode_to_vec();
        bytes[at] = byte;
        bytes.truncate(length);
        if let Ok(frame) = Frame::decode(&bytes[..]) {
            _ = Fragments::default().join(&frame);
        }
    }

    #[test]
    fn no_text_leaves_the_bots_placeholder(text in "(@_user_1 |@_user_|@_all|[@_中 ]){0,12}") {
        let read = text_in("text", json!({"text": text})).unwrap();
        prop_assert!(!read.contains("@_user_1"));
        prop_assert_eq!(read.matches('中').count(), text.matches('中').count());
    }

    #[test]
    fn a_defused_text_looks_the_same_and_is_no_larger_than_counted(
        text in "(<at |</b>|@_all|\\]\\(|[<a.中\"\\\\\n\u{1}]){0,20}",
    ) {
        let defused = defuse(&text);
        prop_assert!(["<at ", "</b>", "@_all", "](."].iter().all(|it| !defused.contains(it)));
        prop_assert_eq!(&defused.replace(INVISIBLE_SPACE, ""), &text);
        let size = |text: &str| json!(json!(text).to_string()).to_string().len();
        prop_assert!(size(&defused) - size("") <= text.chars().map(size_in_request).sum());
    }
}

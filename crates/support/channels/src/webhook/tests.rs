use super::outcome::Outcome;
use super::{Kind, Webhook, content, request};
use crate::feishu::markup::INVISIBLE_SPACE;
use crate::http::Answer;
use proptest::prelude::*;
use serde_json::{Value, json};

fn request(kind: Kind, query: &str, text: &str) -> request::Request {
    let url = format!("http://127.0.0.1/hook?{query}").parse().unwrap();
    let secret = matches!(kind, Kind::Dingtalk | Kind::Feishu).then_some("SECtest");
    let now = jiff::Timestamp::from_second(1_700_000_000).unwrap();
    request::for_part(&Webhook::new(kind, url, secret).unwrap(), text, now)
}

#[test]
fn dingtalk_is_signed_in_the_query() {
    let url = request(Kind::Dingtalk, "access_token=k&sign=stale", "hi").url;
    let sign = "aZLLrriXgn05YbwaGR7knYsLeJADjr9NwLaNNKpxh4g%3D";
    assert_eq!(
        url.query().unwrap(),
        format!("access_token=k&timestamp=1700000000000&sign={sign}")
    );
}

#[test]
fn feishu_is_signed_in_the_body() {
    let body = request(Kind::Feishu, "", "hi").body;
    assert_eq!(body["timestamp"], "1700000000");
    assert_eq!(body["sign"], "G7XpBpG8NgG02fJOAhX6FRAObIljmFoxVReo8I62pEk=");
}

#[test]
fn discord_keeps_its_thread_and_its_links() {
    let url = request(Kind::Discord, "wait=false&thread_id=7", "hi").url;
    assert_eq!(url.query(), Some("thread_id=7&wait=true"));
    let parts = content::parts(Kind::Discord, "a_b https://x.test/a_b-c#d _e_");
    assert_eq!(parts, [r"a\_b https://x.test/a_b-c#d \_e\_"]);
}

#[test]
fn only_a_confirmation_is_a_success() {
    let cases: [(Kind, u16, Value, &str); 13] = [
        (Kind::Wecom, 200, json!({"errcode": 0}), "Posted"),
        (Kind::Wecom, 200, json!({"errcode": 93000}), "Refused"),
        (Kind::Wecom, 200, json!({"errcode": 45009}), "TooFast"),
        (Kind::Wecom, 200, json!({"errcode": -1}), "Unknown"),
        (Kind::Dingtalk, 200, json!({"errcode": 410100}), "TooFast"),
        (Kind::Dingtalk, 200, json!({"errcode": 660026}), "TooFast"),
        (Kind::Dingtalk, 302, json!(""), "Refused"),
        (Kind::Feishu, 200, json!({"code": 11232}), "TooFast"),
        (Kind::Feishu, 200, json!({"errcode": 0}), "Unknown"),
        (Kind::Slack, 200, json!("<html>Log in</html>"), "Unknown"),
        (Kind::Slack, 410, json!("channel_is_archived"), "Refused"),
        (Kind::Discord, 204, json!(""), "Unknown"),
        (Kind::Discord, 502, json!("Bad Gateway"), "Unknown"),
    ];
    for (kind, status, body, expected) in cases {
        let answer = Answer {
            status,
            headers: Default::default(),
            body,
        };
        let outcome = format!("{:?}", Outcome::of_answer(kind, &answer));
        assert!(
            outcome.starts_with(expected),
            "{kind:?} {}: {outcome}",
            answer.body
        );
    }
}

/// What a reader sees of a part.
fn shown(kind: Kind, part: &str) -> String {
    match kind {
        Kind::Slack => part
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&"),
        Kind::Discord => {
            let pieces: Vec<String> = part.split(r"\\").map(|it| it.replace('\\', "")).collect();
            pieces.join(r"\")
        }
        _ => part.replace(INVISIBLE_SPACE, ""),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..testkit::seeded() })]

    #[test]
    fn parts_fit_and_read_as_the_text(piece in "(<@|<at |@all|&lt;|http://|[a \n\"\\\\\u{1}中😀*_>]){1,12}") {
        let text = piece.repeat(21_000 / piece.len());
        for kind in [Kind::Wecom, Kind::Dingtalk, Kind::Feishu, Kind::Slack, Kind::Discord] {
            let mut read = String::new();
            for part in content::parts(kind, &text) {
                let fits = match kind {
                    Kind::Wecom => part.len() <= 2048,
                    Kind::Slack => part.encode_utf16().count() <= 4000,
                    Kind::Discord => part.encode_utf16().count() <= 2000,
                    _ => request(kind, "", &part).body.to_string().len() <= 20_000,
                };
                prop_assert!(fits, "{kind:?}");
                read += &shown(kind, &part);
            }
            let ink = |text: &str| text.replace(char::is_whitespace, "");
            prop_assert!(ink(&read) == ink(&text), "{kind:?}");
        }
    }
}

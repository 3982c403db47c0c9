//! What each platform is sent.

use super::{Kind, Webhook};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use ring::hmac;
use serde_json::{Value, json};
use url::Url;

/// Discord's flag for a message whose links get no previews.
const SUPPRESS_EMBEDS: u32 = 4;

pub struct Request {
    pub url: Url,
    pub body: Value,
}

pub fn for_part(webhook: &Webhook, text: &str, now: Timestamp) -> Request {
    let mut url = webhook.url.clone();
    let mut body = body(webhook.kind, text);
    // Both sign the time and the secret, but Feishu makes them the key and DingTalk the message.
    match (webhook.kind, &webhook.secret) {
        (Kind::Dingtalk, Some(secret)) => {
            let time = now.as_millisecond().to_string();
            set_in_query(&mut url, "timestamp", &time);
            set_in_query(
                &mut url,
                "sign",
                &sign(secret, &format!("{time}\n{secret}")),
            );
        }
        (Kind::Feishu, Some(secret)) => {
            let time = now.as_second().to_string();
            body["sign"] = sign(&format!("{time}\n{secret}"), "").into();
            body["timestamp"] = time.into();
        }
        // Otherwise Discord reports success before it knows.
        (Kind::Discord, _) => set_in_query(&mut url, "wait", "true"),
        _ => {}
    }
    Request { url, body }
}

/// Previews are off because they would have the platform fetch an address that the model wrote.
fn body(kind: Kind, text: &str) -> Value {
    match kind {
        Kind::Wecom | Kind::Dingtalk => json!({"msgtype": "text", "text": {"content": text}}),
        Kind::Feishu => json!({"msg_type": "text", "content": {"text": text}}),
        Kind::Slack => {
            json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
        }
        Kind::Discord => {
            json!({"content": text, "allowed_mentions": {"parse": []}, "flags": SUPPRESS_EMBEDS})
        }
    }
}

fn sign(key: &str, message: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
    BASE64_STANDARD.encode(hmac::sign(&key, message.as_bytes()))
}

/// Replaces any value that came with the address, such as a signature that has expired.
pub fn set_in_query(url: &mut Url, name: &str, value: &str) {
    let others: Vec<_> = url
        .query_pairs()
        .into_owned()
        .filter(|(it, _)| it != name)
        .collect();
    url.query_pairs_mut()
        .clear()
        .extend_pairs(others)
        .append_pair(name, value);
}

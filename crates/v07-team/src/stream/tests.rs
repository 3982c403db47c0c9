use crate::frontend::Event;
use common::{Body, Error};
use futures_util::stream;
use proptest::prelude::*;
use serde_json::{Value, json};
use std::cell::RefCell;

/// The reply, and the text that was shown on the way.
fn read(bytes: &[u8], sizes: &[usize]) -> (Result<Value, Error>, String) {
    let mut rest = bytes;
    let mut chunks = Vec::new();
    for size in sizes.iter().cycle() {
        let Some(chunk) = rest
            .split_off(..rest.len().min(*size))
            .filter(|it| !it.is_empty())
        else {
            break;
        };
        chunks.push(Ok(chunk.to_vec()));
    }
    let shown = RefCell::new(String::new());
    let show = |event: Event| {
        if let Event::Content(piece) = event {
            shown.borrow_mut().push_str(piece);
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();
    let reply = runtime.block_on(crate::stream::read(Body::new(stream::iter(chunks)), show));
    (reply, shown.into_inner())
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn however_the_bytes_are_split_the_reply_is_the_same(
        pieces in prop::collection::vec(".{0,6}", 0..8),
        start in "(\u{feff})?(\n|: ping\n)?",
        line_end in "\n|\r\n|\r",
        sizes in prop::collection::vec(1..30usize, 1..6),
    ) {
        let deltas = pieces.iter().map(|piece| {
            json!({"delta": {"content": piece, "tool_calls": [{"index": 0, "function": {"arguments": piece}}]}})
        });
        let choices = deltas.chain([json!({"delta": {"content": "。"}, "finish_reason": "stop"})]);
        let events: Vec<String> = choices.map(|it| format!("data: {}", json!({"choices": [it]}))).collect();
        let bytes = (start + &events.join("\n\n")).replace('\n', &line_end).into_bytes();

        let (reply, shown) = read(&bytes, &sizes);
        prop_assert_eq!(&reply, &read(&bytes, &[usize::MAX]).0);
        let whole = pieces.concat() + "。";
        prop_assert_eq!(&reply.unwrap()["choices"][0]["message"]["content"], &whole);
        prop_assert_eq!(shown, whole.trim_start());
    }

    #[test]
    fn bytes_with_no_sign_of_an_end_are_never_a_reply(
        bytes in proptest::string::bytes_regex(r"data:((?s-u:.)|\n|\n\n|\r|data: |\{\}|\[DONE|\u{feff}){0,30}").unwrap(),
        size in 1..9usize,
    ) {
        prop_assert!(read(&bytes, &[size]).0.is_err());
    }
}

use crate::reply::{Call, Reply, parse};
use proptest::prelude::*;
use serde_json::json;

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn calls_are_read_back_whatever_their_arguments_hold(
        wanted in prop::collection::vec(("[a-z_]{1,8}", "[{}\"\\\\ \n!a茶]{0,12}"), 1..4),
    ) {
        let call = |(name, text)| Call { name, arguments: json!({"text": text}).to_string() };
        let calls: Vec<Call> = wanted.into_iter().map(call).collect();
        let line: String = calls.iter().map(|it| format!(" {} {}", it.name, it.arguments)).collect();
        prop_assert_eq!(parse(&line), Reply::Calls(calls));
    }

    #[test]
    fn a_broken_line_is_only_ever_read_as_what_it_holds(line in "[{}\":, \n\r!！a1茶]{0,24}") {
        match parse(&line) {
            Reply::Answer(text) => prop_assert_eq!(text, line.trim()),
            Reply::Calls(calls) => prop_assert!(calls.iter().all(|it| line.contains(&it.arguments))),
            other => prop_assert!(false, "{other:?}"),
        }
    }
}

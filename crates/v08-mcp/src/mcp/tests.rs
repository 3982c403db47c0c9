use super::{names, result};
use futures_util::FutureExt;
use proptest::prelude::*;
use serde_json::json;
use std::collections::BTreeSet;
use text::MAX_OUTPUT_BYTES;

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn names_are_valid_and_distinct(
        server in "\\PC{0,80}",
        tools in prop::collection::btree_set("(x{70})?[a._/ 查询]{1,4}", 1..12),
    ) {
        let prefix = names::prefix(&server);
        let ours: BTreeSet<String> = tools.iter().map(|it| names::of_tool(&prefix, it)).collect();
        let valid = regex::regex!("^mcp__[A-Za-z0-9_-]{1,59}$");
        prop_assert!(ours.iter().all(|name| valid.is_match(name)));
        prop_assert_eq!(ours.len(), tools.len());
    }

    #[test]
    fn no_servers_tools_pass_for_anothers(one in "x{0,31}[a_.]{1,4}", other in "x{0,31}[a_.]{1,4}") {
        prop_assert_eq!(names::prefix(&one).starts_with(&names::prefix(&other)), one == other);
    }

    #[test]
    fn no_result_is_over_the_limit(text in "\\PC{0,40}", times in 0..2000usize, kind in "text|image") {
        let text = text.repeat(times);
        let field = if kind == "text" { "text" } else { "data" };
        let result = json!({"content": [{"type": kind, field: text}], "structuredContent": [text]});
        // With no `mimeType` nothing is a picture, so there is nothing to wait for.
        let output = result::for_model(&result).now_or_never().unwrap().unwrap();
        prop_assert!(output.parts[0].text.len() <= MAX_OUTPUT_BYTES);
    }
}

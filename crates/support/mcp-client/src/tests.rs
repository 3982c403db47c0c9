use crate::variables::Variables;
use crate::{Entry, plain_schema};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use testkit::seeded;

/// JSON in which keys and strings are drawn from `words`, so that it is often nearly right.
fn json_of(words: &'static str) -> impl Strategy<Value = Value> {
    let word = || select(Vec::from_iter(words.split(' ')));
    let leaf = prop_oneof![
        4 => word().prop_map(Value::from),
        1 => select(vec![json!(null), json!(true), json!(false), json!(-1), json!(1e30), json!({})]),
    ];
    leaf.prop_recursive(5, 60, 6, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            3 => prop::collection::vec((word(), inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

fn variables() -> Variables {
    let values = [("A".into(), Some("${B}".into())), ("B".into(), None)].into();
    Variables {
        values,
        ..Variables::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_plain_schema_is_one_that_a_provider_takes(
        inner in json_of("type object array string integer  additionalProperties properties items anyOf oneOf allOf $ref # #/anyOf/0 required enum const"),
    ) {
        for schema in [json!({"properties": {"a": inner}}), json!({"anyOf": [inner, {}]}), inner] {
            let Ok(plain) = plain_schema(&schema) else { continue };
            let tools = json!([{"function": {"name": "a", "parameters": plain}}]);
            prop_assert_eq!(testkit::check_tools(&tools), Ok(()));
            prop_assert!(plain["properties"].is_object());
            prop_assert!(!plain.to_string().contains(r##""$ref":"#"##));
        }
    }

    #[test]
    fn any_entry_is_taken_or_refused_and_is_shown_on_one_line(
        fields in json_of("command url type http args env headers readOnly callSeconds ${A} a\nb env_vars environment excludeTools timeout bearer_token_env_var"),
    ) {
        let text = json!({"mcpServers": {"a\nb": fields}}).to_string();
        let entries = Entry::parse(&text, "mcp.json".as_ref()).unwrap();
        prop_assert_eq!(entries[0].to_string().lines().count(), 1);
        if entries[0].check(&variables(), &|_| {}).is_ok() {
            prop_assert!(!fields["command"].is_null() || fields["url"].is_string());
        }
    }

    #[test]
    fn a_value_is_filled_in_once_and_all_else_stays(before in "[^{]{0,9}", after in "[^{]{0,9}") {
        let filled = variables().fill(&format!("{before}${{A}}{after}"), &|_| {}).unwrap();
        prop_assert_eq!(filled, format!("{before}${{B}}{after}"));
    }
}

#[test]
fn references_that_multiply_are_refused() {
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        json!({"properties": {"a": next, "b": next, "c": next}})
    };
    let levels = Value::from_iter((0..15).map(level).chain([json!({})]));
    let refusal = plain_schema(&json!({"$ref": "#/$defs/0", "$defs": levels})).unwrap_err();
    assert_eq!(refusal.to_string(), "its schema is too large");
}

#[test]
fn references_to_a_long_list_are_refused_before_it_is_copied() {
    let values = Value::from_iter((0..20_000).map(|n| format!("v{n}")));
    let arguments = (0..2000).map(|n| (format!("a{n}"), json!({"$ref": "#/$defs/long"})));
    let schema =
        json!({"properties": Value::from_iter(arguments), "$defs": {"long": {"enum": values}}});
    assert_eq!(
        plain_schema(&schema).unwrap_err().to_string(),
        "its schema is too large"
    );
}

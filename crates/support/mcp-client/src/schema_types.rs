//! The last step in making a schema plain. Kimi and Gemini want a `type` on every part, but none
//! beside `anyOf`, and Gemini takes only strings that are not empty in an `enum`.

use serde_json::{Map, Value, json};
use std::collections::HashSet;

pub type Fields = Map<String, Value>;

/// Gives `part`, and each part inside it, either one `type` or an `anyOf` of parts that have one.
pub fn settle(mut part: Fields) -> Fields {
    let mut choices = take_choices(&mut part);
    if ["properties", "items", "enum"]
        .iter()
        .any(|it| part.contains_key(*it))
    {
        // The choices only refine this part, and a copy of it in each would multiply its size.
        absorb(&mut part, std::mem::take(&mut choices));
    }
    if choices.is_empty() {
        let mut kinds = kinds_of(&part);
        if let [_] = kinds[..] {
            return with_kind(part, kinds.remove(0));
        }
        let mut rest = part.clone();
        rest.retain(|keyword, _| !describes(keyword));
        choices = Vec::from_iter(kinds.into_iter().map(|kind| with_kind(rest.clone(), kind)));
    } else {
        choices = Vec::from_iter(choices.into_iter().flat_map(|it| settle_choice(it, &part)));
    }
    choices.dedup();
    part.retain(|keyword, _| describes(keyword));
    match choices.len() {
        1 => merge(&mut part, choices.remove(0)),
        _ => _ = part.insert("anyOf".into(), json!(choices)),
    }
    part
}

pub fn take_choices(part: &mut Fields) -> Vec<Fields> {
    serde_json::from_value(part.shift_remove("anyOf").into()).unwrap_or_default()
}

/// Adds what `schema` lacks.
pub fn merge(schema: &mut Fields, other: Fields) {
    for (keyword, theirs) in other {
        match (keyword.as_str(), schema.get_mut(&keyword), theirs) {
            (_, None, theirs) => _ = schema.insert(keyword, theirs),
            ("required", Some(Value::Array(ours)), Value::Array(theirs)) => ours.extend(theirs),
            ("properties", Some(Value::Object(ours)), Value::Object(theirs)) => {
                for (name, theirs) in theirs {
                    let Some(ours) = ours.get_mut(&name) else {
                        ours.insert(name, theirs);
                        continue;
                    };
                    // Each alternative may have a value of its own for the same argument.
                    let values = ours.get_mut("enum").and_then(Value::as_array_mut);
                    if let Some((ours, theirs)) = values.zip(theirs["enum"].as_array()) {
                        ours.extend_from_slice(theirs);
                    }
                }
            }
            _ => {}
        }
    }
}

/// Makes `part` take the properties of all the `choices`.
pub fn absorb(part: &mut Fields, choices: Vec<Fields>) {
    for mut choice in choices {
        let inner = take_choices(&mut choice);
        choice.retain(|keyword, _| keyword == "properties");
        merge(part, choice);
        absorb(part, inner);
    }
}

/// A choice has its parent's type unless it has its own. One that has choices itself becomes those.
fn settle_choice(mut choice: Fields, parent: &Fields) -> Vec<Fields> {
    if let Some(kind) = parent.get("type") {
        choice.entry("type").or_insert(kind.clone());
    }
    let mut choice = settle(choice);
    if choice.contains_key("anyOf") {
        take_choices(&mut choice)
    } else {
        vec![choice]
    }
}

fn describes(keyword: &str) -> bool {
    keyword == "description" || keyword == "default"
}

/// The types that `part` states, or else those that its other keywords imply, or else all.
fn kinds_of(part: &Fields) -> Vec<String> {
    let has = |keyword| part.contains_key(keyword);
    let mut kinds: Vec<&str> = match (part.get("type"), part.get("enum")) {
        (Some(Value::String(kind)), _) => vec![kind],
        (Some(Value::Array(kinds)), _) => kinds.iter().filter_map(Value::as_str).collect(),
        (_, Some(Value::Array(values))) => values.iter().map(kind_of).collect(),
        _ if has("properties") || has("additionalProperties") => vec!["object"],
        _ if has("items") => vec!["array"],
        _ if has("minimum") || has("maximum") => vec!["number"],
        _ => vec!["string", "number", "boolean", "object", "array"],
    };
    let mut seen = HashSet::new();
    kinds.retain(|kind| seen.insert(*kind));
    kinds.into_iter().map(str::to_owned).collect()
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::Bool(_) => "boolean",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        _ => "string",
    }
}

/// `part` as one of this `kind`, without the keywords that belong to other kinds.
fn with_kind(mut part: Fields, kind: String) -> Fields {
    part.retain(|keyword, _| match keyword.as_str() {
        "properties" | "required" | "additionalProperties" => kind == "object",
        "items" => kind == "array",
        "minimum" | "maximum" => kind == "number" || kind == "integer",
        _ => true,
    });
    settle_enum(&mut part, &kind);
    settle_required(&mut part);
    if part
        .get("additionalProperties")
        .is_some_and(|it| *it == json!({}))
    {
        part["additionalProperties"] = true.into();
    }
    for (keyword, value) in &mut part {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(inner)) => inner.values_mut().for_each(settle_in_place),
            ("items" | "additionalProperties", inner) => settle_in_place(inner),
            _ => {}
        }
    }
    if kind == "array" {
        // Not another array, which would need items of its own without end.
        let any = ["string", "number", "boolean", "object"].map(|kind| json!({"type": kind}));
        part.entry("items").or_insert(json!({"anyOf": any}));
    }
    part.insert("type".into(), kind.into());
    part
}

fn settle_in_place(value: &mut Value) {
    if let Value::Object(part) = value {
        *part = settle(std::mem::take(part));
    }
}

/// Values that can't stay in the `enum` go into the description, where they still guide the model.
fn settle_enum(part: &mut Fields, kind: &str) {
    let Some(Value::Array(values)) = part.get_mut("enum") else {
        return;
    };
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.to_string()));
    let is_plain = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    if kind == "string" && values.iter().all(is_plain) {
        return;
    }
    let listed = Vec::from_iter(values.iter().map(Value::to_string)).join(", ");
    let described = part
        .get("description")
        .and_then(Value::as_str)
        .unwrap_or_default();
    let description = format!("{described} (one of: {listed})");
    part.insert("description".into(), description.trim_start().into());
    part.shift_remove("enum");
}

/// Leaves in `required` only the names of properties, once each.
fn settle_required(part: &mut Fields) {
    let Some(Value::Array(listed)) = part.shift_remove("required") else {
        return;
    };
    let listed: HashSet<&str> = listed.iter().filter_map(Value::as_str).collect();
    let names = part
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(Fields::keys);
    let required = Vec::from_iter(names.filter(|name| listed.contains(name.as_str())).cloned());
    if !required.is_empty() {
        part.insert("required".into(), required.into());
    }
}

//! Holds a call's arguments against the tool's schema. Models write `"2"` for 2, and make names up.

use serde_json::Value;

/// Gives each value the type that `schema` asks for, where it can mean only one thing.
pub fn coerce(value: &mut Value, schema: &Value) {
    if let Some(meant) = meant(value, schema) {
        *value = meant;
    }
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| coerce(item, &schema["items"])),
        Value::Object(fields) => {
            fields
                .iter_mut()
                .for_each(|(name, field)| coerce(field, &schema["properties"][name]));
        }
        _ => {}
    }
}

fn meant(value: &Value, schema: &Value) -> Option<Value> {
    let wanted = schema["type"].as_str()?;
    match (value, wanted) {
        (Value::String(text), "string") => {
            let is_same = |it: &&Value| {
                it.as_str()
                    .is_some_and(|it| it.eq_ignore_ascii_case(text.trim()))
            };
            schema["enum"].as_array()?.iter().find(is_same).cloned()
        }
        (Value::String(text), _) => from_text(text.trim(), schema, wanted),
        // Not a fraction: 1.10 has already become 1.1.
        (Value::Number(number), "string") if !number.is_f64() => Some(number.to_string().into()),
        (Value::Bool(flag), "string") => Some(flag.to_string().into()),
        (Value::Number(number), "integer") if number.is_f64() => {
            let whole = number
                .as_f64()
                .filter(|it| it.fract() == 0.0 && it.abs() < 1e15)?;
            Some((whole as i64).into())
        }
        (Value::Number(number), "boolean") => {
            Some((number.as_u64().filter(|it| *it <= 1)? == 1).into())
        }
        (Value::Object(_), "array") => Some([value.clone()].into()),
        _ => None,
    }
}

fn from_text(text: &str, schema: &Value, wanted: &str) -> Option<Value> {
    let word = text.to_lowercase();
    let parsed = match word.as_str() {
        "" | "null" | "none" => return Some(Value::Null),
        "true" | "yes" if wanted == "boolean" => return Some(true.into()),
        "false" | "no" if wanted == "boolean" => return Some(false.into()),
        _ => text
            .parse::<Value>()
            .ok()
            .filter(|parsed| !parsed.is_string()),
    };
    if wanted == "array" && schema["items"]["type"] == "string" && !text.starts_with('[') {
        return Some([text].into());
    }
    parsed.map(|parsed| meant(&parsed, schema).unwrap_or(parsed))
}

/// The first argument whose type is still wrong, in words.
pub fn mismatch(arguments: &Value, schema: &Value) -> Option<String> {
    arguments.as_object()?.iter().find_map(|(name, value)| {
        let wanted = match schema["properties"][name]["type"].as_str()? {
            _ if value.is_null() => return None,
            "string" if !value.is_string() => "a string",
            "integer" if !value.is_u64() => "a whole number, 0 or more",
            "boolean" if !value.is_boolean() => "true or false",
            "array" if !value.is_array() => "an array",
            _ => return None,
        };
        Some(format!("`{name}` must be {wanted}"))
    })
}

/// Adds to `found` the names, at any depth, that `schema` lacks. A null asks for nothing.
pub fn unknown_names(value: &Value, schema: &Value, found: &mut Vec<String>) {
    for item in value.as_array().into_iter().flatten() {
        unknown_names(item, &schema["items"], found);
    }
    let Some(known) = schema["properties"].as_object() else {
        return;
    };
    let takes_others = schema
        .get("additionalProperties")
        .is_some_and(|it| it != false);
    for (name, field) in value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|it| !it.1.is_null())
    {
        match known.get(name) {
            Some(schema) => unknown_names(field, schema, found),
            None if takes_others => {}
            None if found.len() < 10 && !found.contains(name) => found.push(name.clone()),
            None => {}
        }
    }
}

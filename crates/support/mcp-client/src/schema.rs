//! A server may use all of JSON Schema. A provider takes a part of it, and refuses the whole request
//! for one tool that goes beyond. So we keep what all of them take. That may allow more than the
//! server does, which is safe: the server checks its arguments itself.

use crate::schema_types::{Fields, absorb, merge, settle, take_choices};
use anyhow::{Context, Result, ensure};
use network::json::weight;
use regex::regex;
use serde_json::{Value, json};
use text::one_line;

const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
/// A few references to references can stand for millions of parts.
const MAX_PARTS: usize = 5000;
const MAX_DEPTH: usize = 40;
/// Of the schema, and of a copy of its target for each reference.
const MAX_BYTES: usize = 1 << 20;
const TOO_LARGE: &str = "its schema is too large";

/// A tool's `inputSchema` as the `parameters` of a request, or why it can't be that.
pub fn plain_schema(schema: &Value) -> Result<Value> {
    ensure!(
        schema.is_object(),
        "its `inputSchema` is missing, or is no JSON Schema"
    );
    let mut walk = Walk {
        root: schema,
        following: vec!["#"],
        parts: 0,
        bytes: 0,
    };
    walk.pay_for(schema)?;
    let mut top = walk.plain(schema, 0)?;
    // Alternatives are refused at the top, so it takes the arguments of them all.
    let forms = take_choices(&mut top);
    absorb(&mut top, forms);
    let is_an_object = |kind: &Value| kind.to_string().contains("object");
    ensure!(
        top.get("type").is_none_or(is_an_object),
        "its arguments are not an object"
    );
    top.insert("type".into(), "object".into());
    if !top.contains_key("properties") {
        top.entry("additionalProperties").or_insert(true.into());
    }
    let mut top = settle(top);
    let mut plain = json!({"type": "object", "properties": {}});
    for keyword in ["properties", "required", "additionalProperties"] {
        top.shift_remove(keyword)
            .into_iter()
            .for_each(|value| plain[keyword] = value);
    }
    Ok(plain)
}

struct Walk<'a> {
    root: &'a Value,
    /// The references that we are inside of.
    following: Vec<&'a str>,
    parts: usize,
    bytes: usize,
}

impl<'a> Walk<'a> {
    fn pay_for(&mut self, schema: &Value) -> Result<()> {
        self.bytes += weight(schema);
        ensure!(self.bytes <= MAX_BYTES, TOO_LARGE);
        Ok(())
    }

    fn plain(&mut self, schema: &'a Value, depth: usize) -> Result<Fields> {
        self.parts += 1;
        ensure!(self.parts <= MAX_PARTS && depth <= MAX_DEPTH, TOO_LARGE);
        let mut plain = own_keywords(schema);
        let depth = depth + 1;
        if let Some(properties) = schema["properties"].as_object() {
            plain.insert(
                "properties".into(),
                self.properties(properties, depth)?.into(),
            );
        }
        for keyword in ["items", "additionalProperties"] {
            if schema[keyword].is_object() {
                plain.insert(keyword.into(), self.plain(&schema[keyword], depth)?.into());
            }
        }
        if let Some(reference) = schema["$ref"].as_str() {
            merge(&mut plain, self.follow(reference, depth)?);
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            merge(&mut plain, self.plain(part, depth)?);
        }
        // "This or null" is how Python writes an optional argument, and `required` already says it.
        let choices = schema
            .get("anyOf")
            .or(schema.get("oneOf"))
            .and_then(Value::as_array);
        let choices = choices
            .into_iter()
            .flatten()
            .filter(|choice| choice["type"] != "null");
        let mut choices = choices
            .map(|it| self.plain(it, depth))
            .collect::<Result<Vec<_>>>()?;
        if choices.len() > 1 {
            plain.insert("anyOf".into(), json!(choices));
        } else if let Some(only) = choices.pop() {
            merge(&mut plain, only);
        }
        // A list of anything is the same as a list with no `items`.
        if plain.get("items").is_some_and(|it| *it == json!({})) {
            plain.shift_remove("items");
            plain.entry("type").or_insert("array".into());
        }
        Ok(plain)
    }

    fn properties(&mut self, properties: &'a Fields, depth: usize) -> Result<Fields> {
        let mut plain = Fields::new();
        for (name, schema) in properties.iter().filter(|(_, schema)| *schema != false) {
            ensure!(
                regex!("^[A-Za-z0-9_.-]{1,64}$").is_match(name),
                "some providers refuse an argument called `{}`",
                one_line(name, 80)
            );
            plain.insert(name.clone(), self.plain(schema, depth)?.into());
        }
        Ok(plain)
    }

    fn follow(&mut self, reference: &'a str, depth: usize) -> Result<Fields> {
        // One that is elsewhere is never fetched, and never passed on: a model server might fetch it.
        let target = reference
            .strip_prefix('#')
            .and_then(|path| self.root.pointer(path));
        let target = target.with_context(|| {
            format!(
                "its schema refers to `{}`, which is not in it",
                one_line(reference, 80)
            )
        })?;
        // Where a schema contains itself, anything of its type is allowed.
        if self.following.contains(&reference) {
            let kind = if target["properties"].is_object() {
                "object"
            } else {
                ""
            };
            return Ok(own_keywords(
                &json!({"type": target["type"].as_str().unwrap_or(kind)}),
            ));
        }
        self.pay_for(target)?;
        self.following.push(reference);
        let plain = self.plain(target, depth);
        self.following.pop();
        plain
    }
}

/// Those that hold no further schema.
fn own_keywords(schema: &Value) -> Fields {
    let mut plain = Fields::new();
    let types = schema["type"]
        .as_array()
        .map_or(std::slice::from_ref(&schema["type"]), |it| it);
    let known = types
        .iter()
        .filter_map(Value::as_str)
        .filter(|it| TYPES.contains(it));
    let known = Value::from_iter(known);
    if known != json!([]) {
        plain.insert("type".into(), known); // `settle` makes one of them
    }
    // As keywords, these two are refused by some. As words, they still help the model.
    let hints = ["format", "pattern"].map(|it| Some(format!("({it}: {})", schema[it].as_str()?)));
    let words = [schema["description"].as_str().map(str::to_owned)]
        .into_iter()
        .chain(hints);
    let description = one_line(&Vec::from_iter(words.flatten()).join(" "), 1000);
    if !description.is_empty() {
        plain.insert("description".into(), description.into());
    }
    let values = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"));
    let values = Value::from_iter(values.filter(|value| !value.is_null()).cloned());
    if values != json!([]) {
        plain.insert("enum".into(), values);
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let is_kept = match keyword.as_str() {
            "default" => !value.is_null(),
            "minimum" | "maximum" => value.as_f64().is_some_and(|it| it.abs() < 1e9),
            "required" => value.is_array(),
            "additionalProperties" => value == true,
            _ => false,
        };
        if is_kept {
            plain.insert(keyword.clone(), value.clone());
        }
    }
    plain
}

//! Describes a tool to the model, from the struct that holds its arguments.

use crate::{ToolCall, coerce};
use anyhow::{Result, anyhow, bail};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::rc::Rc;
use text::one_line;

/// What a tool's arguments need: `#[derive(Deserialize, JsonSchema)]` on their struct.
pub trait Arguments: DeserializeOwned + JsonSchema + 'static {}

impl<T: DeserializeOwned + JsonSchema + 'static> Arguments for T {}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema. It is shared, because every conversation and every request copies the spec.
    pub parameters: Rc<Value>,
}

impl ToolSpec {
    /// The doc comment of `A` describes the tool, and its fields' comments the arguments.
    pub fn of<A: JsonSchema>(name: &str) -> Self {
        let settings = SchemaSettings::draft07().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let generator = settings
            .with_transform(RecursiveTransform(compact))
            .into_generator();
        let mut schema = generator.into_root_schema_for::<A>();
        schema
            .ensure_object()
            .entry("properties")
            .or_insert(json!({}));
        let description = schema
            .ensure_object()
            .shift_remove("description")
            .unwrap_or_default();
        let description = description.as_str().unwrap_or_default().to_owned();
        Self {
            name: name.to_owned(),
            description,
            parameters: Rc::new(schema.to_value()),
        }
    }

    /// The schema of the argument called `name`, for changing it.
    pub fn parameter_mut(&mut self, name: &str) -> &mut Value {
        &mut Rc::make_mut(&mut self.parameters)["properties"][name]
    }

    /// Takes an optional argument out of the schema.
    pub fn remove_parameter(&mut self, name: &str) {
        if let Value::Object(all) = &mut Rc::make_mut(&mut self.parameters)["properties"] {
            all.shift_remove(name);
        }
    }

    /// The arguments of `call`, or an error that shows the model how to call this tool.
    pub fn arguments<A: DeserializeOwned>(&self, call: &ToolCall) -> Result<A> {
        let advise = |problem: String| anyhow!("{problem}. Call it as {}.", self.usage());
        let object = self.coerced(call).map_err(advise)?;
        A::deserialize(&object).map_err(|error| {
            let problem = coerce::mismatch(&object, &self.parameters);
            advise(format!(
                "bad arguments: {}",
                problem.unwrap_or(one_line(&error.to_string(), 300))
            ))
        })
    }

    /// An argument that the tool lacks still shows what the model meant. To write or run something
    /// without it would do another thing, so that is an error. If the tool `only_reads`, this is the
    /// remark to add to its result. With no such argument it is empty.
    pub fn check_unknown(&self, call: &ToolCall, only_reads: bool) -> Result<String> {
        let arguments = self.coerced(call).unwrap_or_default();
        let mut names = Vec::new();
        coerce::unknown_names(&arguments, &self.parameters, &mut names);
        if names.is_empty() {
            return Ok(String::new());
        }
        let names = one_line(&names.join("`, `"), 100);
        let names = &names[..names.floor_char_boundary(100)];
        if !only_reads {
            bail!(
                "not run: there is no argument `{names}`. Call it as {}.",
                self.usage()
            );
        }
        Ok(format!(
            "\n[Ignored, because this tool has no such argument: `{names}`]"
        ))
    }

    fn coerced(&self, call: &ToolCall) -> Result<Value, String> {
        let mut object = call.parse_arguments()?;
        coerce::coerce(&mut object, &self.parameters);
        Ok(object)
    }

    /// A one-line form such as `read_file(path: string, offset?: integer)`.
    pub fn usage(&self) -> String {
        let required = self.parameters["required"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        let properties = self.parameters["properties"]
            .as_object()
            .into_iter()
            .flatten();
        let arguments: Vec<String> = properties
            .map(|(name, schema)| {
                let mark = if required.contains(&json!(name)) {
                    ""
                } else {
                    "?"
                };
                format!("{name}{mark}: {}", schema["type"].as_str().unwrap_or("any"))
            })
            .collect();
        format!("{}({})", self.name, arguments.join(", "))
    }
}

/// Every request pays for every schema, so all that tells the model nothing goes.
fn compact(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    for noise in ["title", "format", "minimum", "default"] {
        schema.shift_remove(noise);
    }
    // `Option<T>` comes as [T, "null"], which some servers refuse; `required` already says it.
    if let Some(Value::Array(types)) = schema.get("type") {
        let first = types.first().cloned().unwrap_or_default();
        schema.insert("type".into(), first);
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

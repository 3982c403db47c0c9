//! Describes a tool to the model, from the struct that holds its arguments.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

impl ToolSpec {
    /// The doc comment of `Arguments` describes the tool, and its fields' comments the arguments.
    pub fn of<Arguments: JsonSchema>(name: &str) -> Self {
        let settings = SchemaSettings::draft07().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let generator = settings.with_transform(RecursiveTransform(compact)).into_generator();
        let mut schema = generator.into_root_schema_for::<Arguments>();
        schema.ensure_object().entry("properties").or_insert(json!({}));
        let description = schema.ensure_object().shift_remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default().to_owned();
        Self { name: name.to_owned(), description, parameters: schema.to_value() }
    }

    /// A one-line form such as `read_file(path: string, offset?: integer)`.
    pub fn usage(&self) -> String {
        let required = self.parameters["required"].as_array().cloned().unwrap_or_default();
        let properties = self.parameters["properties"].as_object().into_iter().flatten();
        let arguments: Vec<String> = properties
            .map(|(name, schema)| {
                let mark = if required.contains(&json!(name)) { "" } else { "?" };
                format!("{name}{mark}: {}", schema["type"].as_str().unwrap_or("any"))
            })
            .collect();
        format!("{}({})", self.name, arguments.join(", "))
    }
}

/// Every request pays for every schema, so all that tells the model nothing goes.
fn compact(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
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

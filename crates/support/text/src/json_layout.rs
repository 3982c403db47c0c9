//! JSON in which whatever fits in a row stays in one. serde_json's own layout gives each brace and
//! each field a row, and so a first request several screens.

use serde_json::Value;

const WIDTH: usize = 100;

/// `label` and `value`, for a place that is `indent` columns in.
pub fn lay_out(label: &str, value: &Value, indent: usize) -> String {
    let row = format!("{label}{}", flat(value));
    if indent + row.len() < WIDTH {
        return row;
    }
    match value {
        Value::Array(items) => {
            let items = items.iter().map(|item| lay_out("", item, indent + 2));
            format!("{label}{}", block('[', &Vec::from_iter(items), ']'))
        }
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(name, it)| lay_out(&label_for(name), it, indent + 2));
            format!("{label}{}", block('{', &Vec::from_iter(fields), '}'))
        }
        _ => row,
    }
}

/// An item on each row.
pub fn block(open: char, items: &[String], close: char) -> String {
    format!(
        "{open}\n  {}\n{close}",
        items.join(",\n").replace('\n', "\n  ")
    )
}

/// On one row, with the spaces that a person would put in.
pub fn flat(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(flat)).join(", ")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, it)| label_for(name) + &flat(it));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        }
        _ => value.to_string(),
    }
}

pub fn label_for(name: &str) -> String {
    format!("{}: ", Value::from(name))
}

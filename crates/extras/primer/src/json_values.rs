use serde_json::{Value, json};

pub fn main() {
    let text = r#"{"id": "call_1", "arguments": {"a": 40, "b": 2}}"#;
    let call: Value = serde_json::from_str(text).unwrap_or_default();

    println!("{}", call["id"]);
    println!("{}", call["id"].as_str().unwrap_or_default());
    println!("{}", call["no"]["such"]["key"]);

    let a = call["arguments"]["a"].as_i64().unwrap_or(0);
    let b = call["arguments"]["b"].as_i64().unwrap_or(0);
    let mut result = json!({"role": "tool", "tool_call_id": call["id"]});
    result["content"] = json!((a + b).to_string());
    println!("{result}");
}

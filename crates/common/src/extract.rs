//! Finds the JSON object that a model meant, among whatever else it wrote.

use serde_json::{Map, Value};

/// The first object outside leading think tags that `is_intended` accepts, or why there is none.
///
/// Runs in linear time: whatever one attempt has read, the next does not read again. For the same
/// reason the inside of an object that was cut short is never mistaken for the whole.
pub fn extract_object(
    text: &str,
    is_intended: impl Fn(&Map<String, Value>) -> bool,
) -> Result<Map<String, Value>, String> {
    let (_, text) = crate::think::split(text);
    let mut problem = None;
    let mut rest = text.as_str();
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        if !rest[1..].trim_start().starts_with(['"', '}']) {
            rest = &rest[1..]; // a brace in prose or in code
            continue;
        }
        let mut objects = serde_json::Deserializer::from_str(rest).into_iter();
        let read = match objects.next() {
            Some(Ok(object)) if is_intended(&object) => return Ok(object),
            Some(Err(error)) => {
                let why = format!("its JSON is broken: {}", crate::error::explain(&error));
                if why.contains("128 deep") {
                    return Err(why);
                }
                problem.get_or_insert(why);
                resume_after(rest, &error)
            }
            _ => objects.byte_offset(),
        };
        rest = &rest[rest.ceil_char_boundary(read.max(1))..];
    }
    Err(problem.unwrap_or("it has no JSON object of the expected form".into()))
}

fn resume_after(text: &str, error: &serde_json::Error) -> usize {
    if error.is_eof() {
        return text.len();
    }
    let lines = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let read = &text[..text.floor_char_boundary(at)];
    // A stray `{"` in prose reads as a string that ends on the real object's first quote.
    let swallowed = read
        .strip_suffix('"')
        .and_then(|read| read.trim_end().strip_suffix('{'));
    swallowed.map_or(read.len(), str::len)
}

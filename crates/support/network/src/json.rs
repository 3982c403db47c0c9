//! Limits on JSON that comes from a server. A limit on its bytes is not enough: `0,` is two bytes
//! of text, but about a hundred of memory once it has been parsed.

use serde_json::Value;

/// The most values that one message may hold.
const MAX_VALUES: usize = 250_000;
/// What a value weighs besides its text.
const VALUE_WEIGHT: usize = 16;

/// Counts the values in JSON text without parsing it. The text may arrive in pieces.
#[derive(Default)]
pub struct ValueCounter {
    values: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl ValueCounter {
    pub fn of(text: &[u8]) -> Self {
        let mut counter = Self::default();
        counter.add(text);
        counter
    }

    pub fn add(&mut self, text: &[u8]) {
        for byte in text {
            match byte {
                // No string holds a line end, so a stray quotation mark can't hide the next line.
                b'\n' | b'\r' => {
                    self.is_in_string = false;
                    self.is_escaped = false;
                }
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.is_in_string => self.is_escaped = true,
                b'"' => self.is_in_string = !self.is_in_string,
                _ if !self.is_in_string && comes_before_a_value(byte) => self.values += 1,
                _ => {}
            }
        }
    }

    pub fn is_over_the_limit(&self) -> bool {
        self.values > MAX_VALUES
    }
}

/// What `value` counts for against a limit in bytes: all its text, names included, and a little
/// for each value. A string may be parsed later, as a call's arguments are, so the values that it
/// could hold count too.
pub fn weight(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => {
            text.len() + VALUE_WEIGHT * text.bytes().filter(comes_before_a_value).count()
        }
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, it)| name.len() + weight(it))
            .sum(),
        _ => 0,
    };
    VALUE_WEIGHT + inside
}

fn comes_before_a_value(byte: &u8) -> bool {
    matches!(byte, b',' | b'[' | b'{')
}

#[cfg(test)]
mod tests {
    use super::ValueCounter;
    use proptest::prelude::*;
    use serde_json::json;

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn only_values_are_counted_wherever_the_pieces_end(
            strings in prop::collection::vec(r#"[a,\[{"\\\n]{0,6}"#, 1..6),
            cut in 0..60usize,
        ) {
            let text = json!(strings).to_string();
            let (start, end) = text.split_at(cut.min(text.len()));
            let mut counter = ValueCounter::of(start.as_bytes());
            counter.add(end.as_bytes());
            prop_assert_eq!(counter.values, strings.len());
        }
    }
}

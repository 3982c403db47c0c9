//! Guesses token counts, for when the server has not given any.

use super::{Message, Request};

/// The markers that a chat template puts around each message, call and tool.
const FRAME_TOKENS: usize = 5;

/// Four letters make about one token, but so do two digits or signs, or one Chinese character.
pub fn estimate_tokens(text: &str) -> usize {
    estimate_bytes(text.as_bytes())
}

fn estimate_bytes(utf8: &[u8]) -> usize {
    utf8.iter().map(|byte| usize::from(QUARTERS[usize::from(*byte)])).sum::<usize>().div_ceil(4)
}

/// Quarters of a token, by byte. A table, because every step measures the whole history.
static QUARTERS: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < table.len() {
        table[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b' ' => 1,
            0..=0x7f => 2,
            0x80..=0xbf => 0, // counted with the first byte of its character
            0xc0..=0xdf => 2,
            _ => 4,
        };
        byte += 1;
    }
    table
};

impl Message {
    pub fn estimate_tokens(&self) -> usize {
        let calls = self.calls.iter().map(|call| {
            FRAME_TOKENS + estimate_tokens(&call.name) + estimate_tokens(&call.arguments)
        });
        let text = estimate_tokens(&self.content) + estimate_tokens(&self.thinking);
        FRAME_TOKENS + text + calls.sum::<usize>()
    }

    /// Cuts each text in the message down to about `max_bytes`.
    pub fn clip(&mut self, max_bytes: usize) {
        let clip = |text: &mut String| *text = crate::text::clip(text, max_bytes).into_owned();
        clip(&mut self.content);
        clip(&mut self.thinking);
        for field in self.provider_fields.values_mut() {
            if let serde_json::Value::String(reasoning) = field {
                clip(reasoning);
            }
        }
        self.verbatim.take_if(|text| text.len() > max_bytes);
        for call in self.calls.iter_mut().filter(|call| call.arguments.len() > max_bytes) {
            // Half an object would be refused, so it is the strings inside that are cut.
            let as_text = || serde_json::json!({"arguments": call.arguments});
            let mut arguments = call.parse_if_short().unwrap_or_else(as_text);
            for value in arguments.as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
                match value {
                    serde_json::Value::String(text) => clip(text),
                    other if other.to_string().len() > max_bytes => *other = "[left out]".into(),
                    _ => {}
                }
            }
            call.arguments = arguments.to_string();
        }
    }
}

impl Request<'_> {
    pub fn estimate_tokens(&self) -> usize {
        // One buffer for all the schemas, because every step measures them.
        let mut json = Vec::new();
        let tools = self.tools.iter().map(|tool| {
            json.clear();
            _ = serde_json::to_writer(&mut json, tool); // a `Value` always can be written
            FRAME_TOKENS + estimate_bytes(&json)
        });
        self.messages.iter().map(Message::estimate_tokens).chain(tools).sum()
    }
}

//! Guesses token counts, for when the server has not given any.

use crate::translation::layout;
use crate::{Message, Picture, Request};
use text::estimate_tokens;

/// The markers that a chat template puts around each message, call and tool.
const FRAME_TOKENS: usize = 5;

impl Message {
    pub fn estimate_tokens(&self) -> usize {
        let calls = self.calls.iter().map(|call| {
            FRAME_TOKENS + estimate_tokens(&call.name) + estimate_tokens(&call.arguments)
        });
        let text = estimate_tokens(&self.text()) + estimate_tokens(&self.thinking);
        let pictures = self.pictures().map(Picture::estimate_tokens);
        FRAME_TOKENS + text + calls.chain(pictures).sum::<usize>()
    }

    /// Cuts each text in the message down to about `max_bytes`.
    pub fn clip(&mut self, max_bytes: usize) {
        // A token is about four bytes.
        if self.pictures().map(Picture::estimate_tokens).sum::<usize>() * 4 > max_bytes {
            self.drop_pictures("There was no room to show it.");
        }
        let clip = |text: &mut String| *text = text::clip(text, max_bytes).into_owned();
        for part in &mut self.parts {
            clip(&mut part.text);
        }
        if self.thinking.len() > max_bytes {
            self.provider_fields.shift_remove(layout::FIELD); // signed reasoning can't be shortened
        }
        clip(&mut self.thinking);
        for field in self.provider_fields.values_mut() {
            if let serde_json::Value::String(reasoning) = field {
                clip(reasoning);
            }
        }
        self.verbatim.take_if(|text| text.len() > max_bytes);
        for call in self
            .calls
            .iter_mut()
            .filter(|call| call.arguments.len() > max_bytes)
        {
            // Half an object would be refused, so it is the strings inside that are cut.
            let as_text = || serde_json::json!({"arguments": call.arguments});
            let mut arguments = call.parse_if_short().unwrap_or_else(as_text);
            for value in arguments
                .as_object_mut()
                .into_iter()
                .flat_map(|all| all.values_mut())
            {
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
        let tools = self.tools.iter().map(|tool| {
            FRAME_TOKENS + estimate_tokens(&serde_json::to_string(tool).unwrap_or_default())
        });
        self.messages
            .iter()
            .map(Message::estimate_tokens)
            .chain(tools)
            .sum()
    }
}

//! How full the model's context window is: the most tokens that it can hold at once.

use common::{Message, Reply, Request, ToolSpec};

/// The size at which a request is compacted: 95% of the window, less room for the reply.
pub fn limit(window: usize) -> usize {
    let for_reply = (window / 8).min(8192);
    (window - for_reply) / 20 * 19
}

/// The size of a request that has been sent, by our estimate and by the server's count.
#[derive(Clone, Copy, Default)]
pub struct RequestSize {
    estimated: usize,
    counted: usize,
}

impl RequestSize {
    pub fn new(messages: &[Message], tools: &[ToolSpec], reply: &Reply) -> Self {
        Self {
            estimated: Request { messages, tools }.estimate_tokens(),
            counted: reply.usage.input,
        }
    }

    /// The size of the `next` request. Only what is new since this one needs estimating. A count far
    /// under the estimate is not believed, because a server that truncates reports what was left.
    pub fn measure(self, next: Request) -> usize {
        let estimate = next.estimate_tokens();
        let corrected = (estimate + self.counted).saturating_sub(self.estimated);
        corrected.max(estimate * 7 / 10)
    }
}

/// How many bytes of the system prompt the rules may take, and again the index of skills. It is about
/// a quarter of what the tools leave of the window.
pub fn prompt_share(window: usize) -> usize {
    window.saturating_sub(2048).clamp(512, 32 * 1024)
}

//! How full the model's window is.

use common::Request;

/// The size at which a request is compacted: 95% of the window less room for the reply.
pub fn limit(window: usize) -> usize {
    (window - (window / 8).min(8192)) / 20 * 19
}

/// The last request's size by our estimate, and by the server's count.
#[derive(Clone, Copy, Default)]
pub struct Gauge {
    pub estimated: usize,
    pub counted: usize,
}

impl Gauge {
    /// The size of `request`. Only what is new since the last one needs estimating. A count far
    /// under the estimate is not believed: a server that truncates reports what was left.
    pub fn measure(self, request: Request) -> usize {
        let estimate = request.estimate_tokens();
        (estimate + self.counted).saturating_sub(self.estimated).max(estimate * 7 / 10)
    }
}

//! Some errors send the model to another tool. Only the agent knows what its tools are called.

use std::sync::OnceLock;

pub struct ToolNames {
    /// The one that reads a file.
    pub read: &'static str,
    /// The one that changes a part of a file.
    pub edit: &'static str,
}

static NAMES: OnceLock<ToolNames> = OnceLock::new();

/// Only the first call counts.
pub fn set_tool_names(names: ToolNames) {
    _ = NAMES.set(names);
}

pub(crate) fn tool_names() -> &'static ToolNames {
    NAMES.get().unwrap_or(&ToolNames {
        read: "a read",
        edit: "an edit",
    })
}

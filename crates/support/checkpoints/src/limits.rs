//! How much is scanned, and how much is kept.

#[derive(Clone, Copy)]
pub struct Limits {
    pub file_bytes: u64,
    /// These three are for one scan of a workspace.
    pub entries: usize,
    pub ignored_entries: usize,
    pub workspace_bytes: u64,
    /// These three are for the turns that one workspace has on record.
    pub turns: u32,
    pub history_bytes: u64,
    pub guest_bytes: u64,
    /// For all of the owner's workspaces together, and again for all of the guests'.
    pub account_bytes: u64,
}

pub const LIMITS: Limits = Limits {
    file_bytes: workspace_files::MAX_EDIT_BYTES,
    entries: 50_000,
    ignored_entries: 10_000,
    workspace_bytes: 256 << 20,
    turns: 100,
    history_bytes: 512 << 20,
    guest_bytes: 64 << 20,
    account_bytes: 1 << 30,
};

impl Limits {
    pub fn describe_excess(&self) -> String {
        let room = text::size(self.workspace_bytes as usize);
        format!("the workspace is over {} files or {room}", self.entries)
    }
}

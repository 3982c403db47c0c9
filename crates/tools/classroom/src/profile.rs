//! How a learner's own crate is built.

/// For the end of a workspace's manifest. The workspace's own settings suit a first build. These suit
/// the crate called `name`, which will be edited, built again and debugged.
pub fn for_editing(name: &str) -> String {
    format!(
        "\n[profile.dev.package.{name}]\n\
         debug = \"line-tables-only\"\n\
         debug-assertions = true\n\
         incremental = true\n"
    )
}

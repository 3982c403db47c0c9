//! The tools. To add one, write a struct of arguments and a function, and list it in [`all`].
//!
//! * For a tool that only reads, copy `calc`, and list it with `Tool::read`.
//! * For a tool that asks first, list it with `Tool::new` and its `Risk`. Its function returns an
//!   `Action`: a preview, and the work. The asking is done for you. `run_command` shows the shape.
//! * If it takes a path from the model, read the top of `files` first.
//!
//! The `///` comments on the struct and its fields are sent to the model. They are all that it
//! knows of a tool, so each says when to use it.

mod calc;
mod files;
pub mod shell;
pub mod time;
mod web;

use crate::memory;
use crate::tool::{Risk, Tool};
use workspace_files::{ToolNames, set_tool_names};

pub fn all() -> Vec<Tool> {
    // The workspace's errors give advice, such as to read a file first, so it needs these names.
    set_tool_names(ToolNames {
        read: "read_file",
        edit: "edit_file",
    });
    vec![
        Tool::new("read_file", Risk::Read, files::read_file),
        Tool::read("list_dir", files::list_dir),
        Tool::read("grep_search", files::grep_search),
        Tool::read("calc", calc::calc),
        Tool::new("write_file", Risk::Write, files::write_file),
        Tool::new("edit_file", Risk::Write, files::edit_file),
        Tool::new("run_command", Risk::External, shell::run_command),
        Tool::read("web_search", web::web_search),
        Tool::new("fetch_url", Risk::Read, web::fetch_url),
        Tool::read("current_time", time::current_time),
        Tool::new("memory_save", Risk::Write, memory::tools::memory_save),
        Tool::read("memory_search", memory::tools::memory_search),
        Tool::read("session_search", memory::tools::session_search),
    ]
}

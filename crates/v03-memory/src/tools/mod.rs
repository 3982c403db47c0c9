//! The tools. Each is a struct of arguments, a function, and a line in [`register`].
//!
//! The doc comments on those structs are sent to the model. They are all that it knows of a tool,
//! so each says when to use it.

mod calc;
mod files;
mod shell;
mod time;
mod web;

use crate::registry::{Registry, Risk, Tool};
use anyhow::Result;
use workspace_files::{ToolNames, set_tool_names};

pub fn register(registry: &mut Registry) -> Result<()> {
    set_tool_names(ToolNames { read: "read_file", edit: "edit_file" }); // for advice in errors
    registry.add(Tool::new("read_file", Risk::Read, files::read_file))?;
    registry.add(Tool::read("list_dir", files::list_dir))?;
    registry.add(Tool::read("grep_search", files::grep_search))?;
    registry.add(Tool::read("calc", async |args, _| calc::calc(args).await))?;
    registry.add(Tool::new("write_file", Risk::Write, files::write_file))?;
    registry.add(Tool::new("edit_file", Risk::Write, files::edit_file))?;
    registry.add(Tool::new("run_command", Risk::External, shell::run_command))?;
    registry.add(Tool::read("web_search", web::web_search))?;
    registry.add(Tool::read("fetch_url", web::fetch_url))?;
    registry.add(Tool::read("current_time", async |args, _| time::current_time(args)))?;
    Ok(())
}

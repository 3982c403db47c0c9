//! The tools. Each is a struct of arguments, a function, and a line in [`register`].
//!
//! The doc comments on those structs are sent to the model. They are all that it knows of a tool,
//! so each says when to use it.

mod calc;
mod files;
mod research;
mod shell;
mod time;
mod web;

use crate::registry::{Registry, Risk, Tool};
use common::host::{Web, Workspace};

pub fn register(registry: &mut Registry, workspace: &Workspace, web: &Web) {
    registry.add(Tool::new("read_file", Risk::Read, workspace, files::read_file));
    registry.add(Tool::new("list_dir", Risk::Read, workspace, files::list_dir));
    registry.add(Tool::new("grep_search", Risk::Read, workspace, files::grep_search));
    registry.add(Tool::new("calc", Risk::Read, &(), calc::calc));
    registry.add(Tool::new("write_file", Risk::Write, workspace, files::write_file));
    registry.add(Tool::new("edit_file", Risk::Write, workspace, files::edit_file));
    registry.add(Tool::new("run_command", Risk::External, workspace, shell::run_command));
    registry.add(Tool::new("web_search", Risk::Read, web, web::web_search));
    registry.add(Tool::new("fetch_url", Risk::Read, web, web::fetch_url));
    registry.add(Tool::new("current_time", Risk::Read, &(), time::current_time));
    registry.add(Tool::new("research_topic", Risk::Read, web, research::research_topic));
}

//! The tools. To add one, write a struct of arguments and a function, and list it in [`all`].
//!
//! * For a tool that only reads, copy `calc`, and list it with `Tool::read`.
//! * For a tool that asks first, list it with `Tool::new` and its `Risk`. Its function returns an
//!   `Action`: a preview, and the work. The asking is done for you. `run_command` shows the shape.
//! * If it takes a path from the model, read the top of `files` first.
//!
//! The `///` comments on the struct and its fields are sent to the model. They are all that it
//! knows of a tool, so each says when to use it.
//!
//! A tool is the owner's alone until it declares its `Reach`. Only then can it go to a guest or a
//! job.

mod calc;
pub mod check_command;
mod files;
pub mod office;
mod research;
pub mod schedule;
pub mod send;
pub mod shell;
pub mod time;
mod web;

use crate::grants::Reach;
use crate::memory;
use crate::tool::{Risk, Tool};
use channels::Destination;
use std::collections::BTreeMap;
use workspace_files::{ToolNames, set_tool_names};

pub fn all(destinations: BTreeMap<String, Destination>) -> Vec<Tool> {
    // The workspace's errors give advice, such as to read a file first, so it needs these names.
    set_tool_names(ToolNames {
        read: "read_file",
        edit: "edit_file",
    });
    workspace_files::set_converter(&documents::Office); // it now reads and writes documents too
    vec![
        office::read_file_tool().reaching(Reach::Workspace),
        Tool::read("list_dir", files::list_dir).reaching(Reach::Workspace),
        Tool::read("grep_search", files::grep_search).reaching(Reach::Workspace),
        Tool::read("calc", calc::calc).reaching(Reach::Nothing),
        office::write_file_tool().reaching(Reach::Workspace),
        Tool::new("edit_file", Risk::Write, files::edit_file).reaching(Reach::Workspace),
        Tool::new("run_command", Risk::External, shell::run_command).reaching(Reach::Shell),
        Tool::read("web_search", web::web_search).reaching(Reach::Network),
        Tool::new("fetch_url", Risk::Read, web::fetch_url).reaching(Reach::Network),
        Tool::read("current_time", time::current_time).reaching(Reach::Nothing),
        Tool::read("research_topic", research::research_topic).reaching(Reach::Network),
        schedule::new(destinations.clone()).reaching(Reach::Schedule),
        send::new(destinations).reaching(Reach::Groups),
        Tool::new("memory_save", Risk::Write, memory::tools::memory_save)
            .reaching(Reach::SaveNotes),
        Tool::read("memory_search", memory::tools::memory_search).reaching(Reach::SearchMemory),
        Tool::read("session_search", memory::tools::session_search).reaching(Reach::SearchMemory),
    ]
}

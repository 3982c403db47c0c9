//! Every tool's schema costs tokens in every request, and one server can have dozens of tools. When
//! there are too many, the model gets only their names. It calls `load_tool` when it needs a
//! schema, in the same way as it activates a skill.
//!
//! A loaded schema arrives as a call's result, so the start of the request does not change, and the
//! provider's cache stays valid. But most providers let a model call only the tools that the
//! request lists. So a second tool, `call_tool`, carries a call to any of the others.

use super::names::is_mcp;
use crate::grants::{Grants, Reach};
use crate::permissions::why_off;
use crate::registry::Registry;
use crate::tool::{Tool, ToolContext};
use anyhow::{Result, bail, ensure};
use common::{ToolCall, ToolSpec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::rc::Rc;
use text::{estimate_tokens, one_line};

pub const LOAD: &str = "load_tool";
const CALL: &str = "call_tool";
/// The most servers' tools that a request may describe. Some providers accept no more than 128
/// tools, and ours count too.
const MAX_ADVERTISED: usize = 100;
/// The most tools that one search with `load_tool` lists.
const MAX_FOUND: usize = 30;

/// Estimates how many tokens these schemas add to a request.
pub fn tokens(tools: &[ToolSpec]) -> usize {
    tools
        .iter()
        .map(|tool| estimate_tokens(&json!(tool).to_string()))
        .sum()
}

/// Decides whether requests carry the schemas of the servers' tools. If the schemas don't fit, this
/// adds `load_tool` and `call_tool` instead.
///
/// The decision is made for each registry. A subagent may have fewer tools than its parent, so its
/// schemas may fit when the parent's don't.
pub fn fit_to_window(registry: &mut Registry, grants: &Grants, window: usize) -> Result<()> {
    let is_offered = |tool: &&Tool| is_mcp(&tool.spec.name) && grants.includes(&tool.spec.name);
    let offered: Vec<Tool> = registry.tools.iter().filter(is_offered).cloned().collect();
    let specs: Vec<ToolSpec> = offered.iter().map(|tool| tool.spec.clone()).collect();

    // The schemas may take a tenth of the context window.
    let room = window / 10;
    let fits = tokens(&specs) <= room && specs.len() <= MAX_ADVERTISED;
    for tool in registry
        .tools
        .iter_mut()
        .filter(|tool| is_mcp(&tool.spec.name))
    {
        tool.is_advertised = fits;
    }
    if fits {
        return Ok(());
    }

    let offered = Rc::new(offered);
    let mut load = Tool::read(LOAD, move |args, context| {
        load_tool(args, offered.clone(), context)
    });
    load.spec.description += &index(&specs, room);
    for mut tool in [load, Tool::read(CALL, call_tool)] {
        tool.leads_to_others = true;
        // These two tools need no reach. A carried call is checked as a call of the real tool, with
        // the real tool's reach.
        registry.add(tool.reaching(Reach::Nothing))?;
    }
    Ok(())
}

/// Lists the tools' names for the description of `load_tool`. Once the list is over `room` tokens,
/// it only says how many names are left.
fn index(specs: &[ToolSpec], room: usize) -> String {
    let mut index = String::from(" The tools:");
    for (listed, spec) in specs.iter().enumerate() {
        if estimate_tokens(&index) > room {
            return format!(
                "{index} and {} more, which a word finds.",
                specs.len() - listed
            );
        }
        index += &format!(" {}", spec.name);
    }
    index
}

/// Learn what a further tool does, and its arguments. Use it before call_tool.
#[derive(Deserialize, JsonSchema)]
struct LoadTool {
    /// Its whole name, or a word to search for
    name: String,
}

/// Returns a tool's schema if `args.name` is its whole name, or a word that matches only that tool.
/// If several tools match, it lists them instead.
async fn load_tool(args: LoadTool, tools: Rc<Vec<Tool>>, context: ToolContext) -> Result<String> {
    let word = args.name.trim().to_lowercase();
    let mentions = |tool: &&Tool| {
        format!("{} {}", tool.spec.name, tool.spec.description)
            .to_lowercase()
            .contains(&word)
    };
    let found: Vec<&Tool> = tools.iter().filter(mentions).collect();
    ensure!(
        !found.is_empty(),
        "no tool is called that. Give a listed name, or one word."
    );
    // One tool is meant if its name is exactly the one given, or if it is the only match.
    let meant = found
        .iter()
        .find(|tool| tool.spec.name == args.name.trim() || found.len() == 1);
    if let Some(tool) = meant {
        return match why_off(tool, &context.grants) {
            Some(reason) => bail!("`{}` is switched off ({reason}).", tool.spec.name),
            None => Ok(json!(tool.spec).to_string()),
        };
    }
    let line = |it: &&Tool| {
        format!(
            "{}: {}\n",
            it.spec.name,
            one_line(&it.spec.description, 100)
        )
    };
    let lines: String = found.iter().take(MAX_FOUND).map(line).collect();
    Ok(format!(
        "{lines}{} tools match. Load one by its whole name.",
        found.len()
    ))
}

/// Call a tool that load_tool has shown you.
#[derive(Deserialize, JsonSchema)]
struct CallTool {
    name: String,
    arguments: Option<Map<String, Value>>,
}

/// If `call` is a valid `call_tool` for a server's tool, returns the call that it carries, with the
/// same id. Any other call is returned unchanged.
pub fn carried_call(call: &ToolCall) -> ToolCall {
    if call.name != CALL {
        return call.clone();
    }
    let spec = ToolSpec::of::<CallTool>(CALL);
    let Ok(carried) = spec.arguments::<CallTool>(call) else {
        return call.clone();
    };
    if !is_mcp(&carried.name) || spec.check_unknown(call, false).is_err() {
        return call.clone();
    }
    let arguments = json!(carried.arguments.unwrap_or_default());
    ToolCall::new(&call.id, &carried.name, &arguments.to_string())
}

/// Tells the model how to use `call_tool`. Only an invalid call gets here, because `carried_call`
/// has already replaced every valid one.
async fn call_tool(_args: CallTool, _context: ToolContext) -> Result<String> {
    bail!("not run. Give as `name` one that {LOAD} lists, and put all else inside `arguments`.")
}

//! A conversation's tools, and how a call finds one.

use crate::grants::Grants;
use crate::permissions::why_off;
use crate::tool::Tool;
use anyhow::{Result, bail, ensure};
use common::ToolSpec;

#[derive(Default)]
pub struct Registry {
    /// The model is told of them in this order.
    pub tools: Vec<Tool>,
}

impl Registry {
    pub fn add(&mut self, tool: Tool) -> Result<()> {
        let name = &tool.spec.name;
        let is_taken = self.tools.iter().any(|other| other.spec.name == *name);
        ensure!(!is_taken, "two tools are called `{name}`; rename one");
        self.tools.push(tool);
        Ok(())
    }

    /// The names of all the tools, including those that are switched off.
    pub fn names(&self) -> Vec<String> {
        self.tools
            .iter()
            .map(|tool| tool.spec.name.clone())
            .collect()
    }

    /// The descriptions that go into a request. A tool that is switched off is left out.
    pub fn specs(&self, grants: &Grants) -> Vec<ToolSpec> {
        let mut specs = Vec::new();
        for tool in &self.tools {
            if tool.is_advertised && why_off(tool, grants).is_none() {
                specs.push(tool.spec.clone());
            }
        }
        specs
    }

    /// The tool that a call names. A model can write any name, even one that it was never told of,
    /// so the error says which tools it has.
    pub fn find(&self, name: &str, grants: &Grants) -> Result<&Tool> {
        let problem = match self.tools.iter().find(|tool| tool.spec.name == name) {
            None => format!("there is no tool `{name}`"),
            Some(tool) => match why_off(tool, grants) {
                None => return Ok(tool),
                Some(reason) => format!("`{name}` is switched off ({reason})"),
            },
        };
        let offered: Vec<String> = self
            .specs(grants)
            .into_iter()
            .map(|spec| spec.name)
            .collect();
        bail!("not run: {problem}. Your tools: {}.", offered.join(", "))
    }
}

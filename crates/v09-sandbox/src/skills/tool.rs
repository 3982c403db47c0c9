//! The tool with which the model loads a skill's instructions, and reads the files that they name.

use super::Skills;
use super::activation::{self, TOOL};
use crate::tool::{Tool, ToolContext};
use anyhow::{Context, Result, ensure};
use common::{Kind, Output};
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;
use workspace_files::Page;

/// Makes the tool. It is described to the model only if at least one skill was found.
pub fn new(skills: Rc<Skills>) -> Tool {
    let shared = skills.clone();
    let mut tool = Tool::read(TOOL, move |args, context| {
        activate_skill(args, shared.clone(), context)
    });
    tool.is_advertised = skills.count > 0;
    // The schema limits `name` to the listed skills only if every skill is listed. The user may
    // load an unlisted skill, and the model then needs this tool to read that skill's files.
    if skills.listed.len() == skills.count {
        tool.spec.parameter_mut("name")["enum"] = skills.listed.clone().into();
    }
    tool
}

/// Load a skill's instructions. Use it first when a listed skill fits the request.
#[derive(Deserialize, JsonSchema)]
struct ActivateSkill {
    name: String,
    /// Only for a file that the instructions name
    file: Option<String>,
    /// Only when a result asks for it
    offset: Option<usize>,
    /// The same
    column: Option<usize>,
}

/// Returns one of the skill's files if the call names one, and otherwise its instructions.
async fn activate_skill(
    args: ActivateSkill,
    skills: Rc<Skills>,
    context: ToolContext,
) -> Result<Output> {
    let name = args.name;
    let view = &context.session;
    let is_active = activation::is_active(&name, view);
    let skill = skills.get(&name).await;
    // These checks are skipped for an active skill, because the user may have loaded it.
    if !is_active {
        let is_for_model = skill.as_ref().is_ok_and(|skill| skill.for_model);
        let listed = if skills.listed.is_empty() {
            "none".into()
        } else {
            skills.listed.join(", ")
        };
        ensure!(is_for_model, "you have no skill `{name}`. Yours: {listed}.");
        let was_ended = activation::was_ended(&name, view);
        ensure!(
            !was_ended,
            "the user has ended {name}. Only they can load it again."
        );
    }
    let skill = skill?;

    // A model that has not seen the instructions can only guess the names of files. If it asks for
    // a file that does not exist, or for `SKILL.md`, we treat the call as if it named no file.
    let is_guess =
        |file: &str| !is_active && skill.folder.resolve(file).is_ok_and(|it| !it.exists());
    match args
        .file
        .filter(|file| !["", "SKILL.md"].contains(&file.as_str()) && !is_guess(file))
    {
        Some(file) => {
            let page = Page {
                offset: args.offset,
                limit: None,
                column: args.column,
            };
            let text = skill.folder.read_file(&file, page).await;
            let text = text.context("this reads the skill's own folder, not the user's")?;
            let text = format!("<skill-file of=\"{name}\">\n{text}\n</skill-file>");
            Ok(Output::new(Kind::SkillFile { name }, text))
        }
        None if is_active => {
            let text = format!("Done: {name} is already active. Now do what the user asked.");
            Ok(Output::new(Kind::Plain, text))
        }
        None => {
            let text =
                activation::instructions(&skill, "", skills.room, view, &context.workspace).await?;
            Ok(Output::new(Kind::Skill { name }, text))
        }
    }
}

//! The file tools, for the files that offices have. The workspace turns a document into text and back,
//! so for those only the descriptions change. A picture is not text, and needs a result of its own.

use super::files::{self, ReadFile};
use crate::tool::{Action, Risk, Tool, ToolContext};
use anyhow::Result;
use common::{Kind, Output};
use workspace_files::is_picture;

const READ_FILE: &str =
    "Read a text file, document or picture. Use it to learn what it says, and before editing it.";
const WRITE_FILE: &str = "Write a whole file. Use it to create a file or replace all of it. A .docx \
    takes Markdown, an .xlsx CSV.";
const HANDING_OVER: &str = " To hand the user a file, link to its path in your answer.";

pub fn read_file_tool() -> Tool {
    let mut tool = Tool::new("read_file", Risk::Read, read_file);
    tool.spec.description = READ_FILE.into();
    tool
}

pub fn write_file_tool() -> Tool {
    let mut tool = Tool::new("write_file", Risk::Write, files::write_file);
    tool.spec.description = WRITE_FILE.into();
    tool
}

/// Only a chat can carry a file, so only a chat's model needs to be told how to hand one over.
pub fn explain_handing_over(tools: &mut [Tool]) {
    for tool in tools
        .iter_mut()
        .filter(|tool| tool.spec.description == WRITE_FILE)
    {
        tool.spec.description += HANDING_OVER;
    }
}

async fn read_file(args: ReadFile, context: ToolContext) -> Result<Action> {
    if is_picture(&args.path) {
        return read_picture(args, context).await;
    }
    let news = context.workspace.news_of_upload(&args.path);
    let mut action = files::read_file(args, context).await?;
    if let Some(news) = news {
        let reading = action.work;
        action.work = Box::pin(async move {
            let mut output = reading.await?;
            output.add(Kind::Remark, &format!("\n[{news}]"));
            Ok(output)
        });
    }
    Ok(action)
}

async fn read_picture(args: ReadFile, context: ToolContext) -> Result<Action> {
    let reading = context.workspace.prepare_read(&args.path).await;
    let is_secret = reading.is_secret();
    let warning = format!(
        "{} may hold secrets. The model's provider would get them.",
        args.path
    );
    let work = async move {
        let picture = documents::prepare_picture(&args.path, reading.bytes().await?).await?;
        Ok(Output {
            parts: vec![picture],
        })
    };
    let mut action = Action::new(&warning, work);
    action.needs_a_person = is_secret;
    Ok(action)
}

//! Sorts the messages that were stored as one text into parts.
//!
//! Such a message has only its wording to say what it was, so this is the one place that reads
//! markers and tools' names. They are frozen here, as part of the stored format. A message that was
//! stored with parts is never looked into.

use common::{Kind, LABEL, Message, Part, Role, ToolCall};

const SUMMARY: &str = "[Summary of earlier messages;";
const SKILL: &str = "<skill name=\"";
const SKILL_FILE: &str = "<skill-file of=\"";
const SKILL_ENDED: &str = "[The user has ended the skill ";
const RULES: &str = "\n[Before you change this file, read its rules in ";
const DATE: &str = "\n\nDate: ";
const DAY_BYTES: usize = "2026-01-01".len();

/// A result whose call is not among `messages` is left as it is, for a later call to sort.
pub fn sort_into_parts(messages: &mut [Message]) {
    // A group is one message, followed by the results of its calls.
    for group in messages.chunk_by_mut(|_, next| next.role == Role::Tool) {
        let Some((first, results)) = group.split_first_mut() else {
            continue;
        };
        if let Some(text) = unsorted_text(first) {
            match first.role {
                Role::System => first.parts = sort_prompt(text),
                Role::User => first.parts = sort_users(text),
                Role::Assistant | Role::Tool => {}
            }
        }
        for (call, result) in first.calls.iter().zip(results) {
            let Some(text) = unsorted_text(result) else {
                continue;
            };
            result.parts = if result.is_failure() {
                vec![Part::new(Kind::Plain, text)]
            } else {
                sort_result(call, text)
            };
        }
    }
}

fn unsorted_text(message: &Message) -> Option<&str> {
    match message.parts.as_slice() {
        [part] if part.kind == Kind::Unsorted => Some(&part.text),
        _ => None,
    }
}

fn sort_prompt(text: &str) -> Vec<Part> {
    let (before, setting) = text.split_at(text.rfind(DATE).unwrap_or(text.len()));
    let day = day_after(DATE, setting).unwrap_or_default();
    vec![
        Part::new(Kind::Plain, before),
        Part::new(Kind::Date { day }, setting),
    ]
}

fn sort_users(text: &str) -> Vec<Part> {
    let mut pieces = text.split(LABEL);
    let first = pieces.next().filter(|first| !first.is_empty());
    let first = first.map(|first| Part::new(kind_of_first(first), first));
    let added = pieces.map(|piece| Part::new(kind_of_addition(piece), piece));
    first.into_iter().chain(added).collect()
}

fn kind_of_first(text: &str) -> Kind {
    // The model wrote the title of a plan's step, so it must not pass for the user's words.
    let is_a_step = text.starts_with("This step is still open.")
        || text.starts_with("Step ") && text.split(' ').nth(2) == Some("of");
    if let Some(name) = ended_skill(text) {
        Kind::SkillEnded { name }
    } else if text.starts_with(SUMMARY) {
        Kind::Summary
    } else if is_a_step {
        Kind::Plain
    } else {
        Kind::Typed
    }
}

fn kind_of_addition(text: &str) -> Kind {
    if let Some(path) = quoted_after("<file path=\"", text) {
        Kind::Attached { path }
    } else if let Some(name) = quoted_after(SKILL, text) {
        Kind::Skill { name }
    } else if let Some(day) = day_after("Today is ", text) {
        Kind::Date { day }
    } else if text.starts_with("Notes about this project:") {
        Kind::Notes
    } else if text.starts_with("The folder holds: ") {
        Kind::Listing
    } else if text.starts_with("You have made that call before") {
        Kind::Repetition
    } else {
        Kind::Remark
    }
}

fn sort_result(call: &ToolCall, text: &str) -> Vec<Part> {
    let argument = |name: &str| {
        let arguments = call.parse_arguments().unwrap_or_default();
        arguments[name].as_str().unwrap_or_default().to_owned()
    };
    let kind = match call.name.as_str() {
        "read_file" => return sort_page(argument("path"), text),
        "write_file" => Kind::Written {
            path: argument("path"),
        },
        "edit_file" => Kind::Edited {
            path: argument("path"),
        },
        "fetch_url" => Kind::Page {
            address: argument("url"),
        },
        "web_search" | "research_topic" => Kind::Search {
            query: argument("query"),
        },
        "memory_search" => Kind::Notes,
        "activate_skill" => kind_of_skill_result(text),
        _ => Kind::Plain,
    };
    vec![Part::new(kind, text)]
}

/// A page may be followed by remarks. Each is a last line in square brackets, with no line end.
fn sort_page(path: String, text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut page = text;
    while let Some(start) = page.rfind("\n[") {
        let remark = &page[start..];
        if !remark.ends_with(']') || remark[1..].contains('\n') {
            break;
        }
        let kind = if remark.starts_with(RULES) {
            Kind::Rules
        } else {
            Kind::Remark
        };
        parts.insert(0, Part::new(kind, remark));
        page = &page[..start];
    }
    parts.insert(0, Part::new(Kind::Read { path }, page));
    parts
}

fn kind_of_skill_result(text: &str) -> Kind {
    if let Some(name) = quoted_after(SKILL, text) {
        Kind::Skill { name }
    } else if let Some(name) = quoted_after(SKILL_FILE, text) {
        Kind::SkillFile { name }
    } else if let Some(name) = ended_skill(text) {
        Kind::SkillEnded { name }
    } else {
        Kind::Plain
    }
}

fn ended_skill(text: &str) -> Option<String> {
    let name = text
        .strip_prefix(SKILL_ENDED)?
        .strip_suffix(". Do not follow it.]")?;
    Some(name.to_owned())
}

fn quoted_after(opening: &str, text: &str) -> Option<String> {
    let (quoted, _) = text.strip_prefix(opening)?.split_once("\">")?;
    Some(quoted.to_owned())
}

fn day_after(opening: &str, text: &str) -> Option<String> {
    Some(text.strip_prefix(opening)?.get(..DAY_BYTES)?.to_owned())
}

use super::definition::Definition;
use crate::app::tests::Server;
use crate::grants::Reach;
use crate::permissions::tests::tool;
use crate::tool::Risk;
use anyhow::Result;
use proptest::prelude::*;
use serde_json::json;
use testkit::{call, has, say};

#[tokio::test]
async fn a_tool_that_is_added_goes_to_no_subagent_until_it_declares_its_reach() -> Result<()> {
    let table = [
        (Reach::Undeclared, "there is no tool `it`"),
        (Reach::Nothing, "done"),
    ];
    for (reach, result) in table {
        let server = Server::start(vec![tool(Risk::Read).reaching(reach)])?;
        // A worker's definition allows it every tool that its parent has.
        let delegate = call("delegate", json!({"agent": "worker", "task": "Call it"}));
        server
            .scene
            .script([delegate, call("it", json!({})), say("Called."), say("ok")]);
        server.run_turn(server.app.grants()).await?;
        let subagents_last = &server.scene.provider.sent()[2];
        has(subagents_last.last(), result);
    }
    Ok(())
}

const TOOLS: [&str; 7] = [
    "read_file",
    "list_dir",
    "grep_search",
    "write_file",
    "edit_file",
    "run_command",
    "research_topic",
];

fn parse(front: &str) -> anyhow::Result<Definition> {
    Definition::parse(
        &format!("---\ndescription: Helps\n{front}\n---\nYou help."),
        "stem",
    )
}

fn allowed(front: &str) -> Vec<&'static str> {
    let definition = parse(front).unwrap();
    TOOLS
        .into_iter()
        .filter(|tool| definition.allows(tool))
        .collect()
}

#[test]
fn tool_lists_as_people_write_them() {
    for front in [
        "tools: Read, Grep",
        "tools: read grep",
        "tools: [Read, \"Grep\"]",
        "tools:\n  - Read\n  - grep_search",
        "tools: |\n  Read\n  Grep",
        "tools: \"Read\\tGrep\"",
        "tools：Read，Grep",
        "tools: Read, Grep, TodoWrite, mcp__github__create_issue",
        "tools: Read, Bash(git add, Write), Grep",
        "tools: Read, Grep, Bash\ndisallowedTools: Bash(rm:*)",
        "disallowedTools: Glob, Write, MultiEdit, Bash, WebFetch",
    ] {
        assert_eq!(allowed(front), ["read_file", "grep_search"], "{front}");
    }
    for front in [
        "",
        "tools:",
        "tools: *",
        "tools: ['*']",
        "disallowedTools: []",
    ] {
        assert_eq!(allowed(front), TOOLS, "{front}");
    }
    assert!(allowed("tools: []").is_empty());
}

#[test]
fn only_a_model_that_the_server_may_have_replaces_the_parents() {
    let beside = |model: &str, parents| {
        parse(&format!("model: {model}"))
            .unwrap()
            .model_beside(parents)
            .map(str::to_owned)
    };
    for alias in [
        "",
        "inherit",
        "sonnet",
        "Opus",
        "sonnet[1m]",
        "Claude-Opus-4",
        "sonnet-4.5",
        "the best",
    ] {
        assert_eq!(beside(alias, "deepseek-chat"), None, "{alias}");
    }
    for id in [
        "deepseek-reasoner",
        "qwen2.5:7b",
        "mistral:latest",
        "smollm3",
    ] {
        assert_eq!(beside(id, "deepseek-chat").as_deref(), Some(id));
    }
    assert!(beside("claude-haiku-4-5", "claude-opus-4-1").is_some());
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn whatever_else_a_file_says_a_disallowed_tool_stays_off(
        front in r#"(name: |tools: |maxTurns: |model: |Bash|\n|  |[-:>|&*(),\[\]{}'"]|字|1){0,20}"#,
    ) {
        if let Ok(definition) = parse(&format!("disallowedTools: [Bash]\n{front}")) {
            prop_assert!(!definition.allows("run_command"));
            prop_assert!(!definition.name.contains(char::is_whitespace));
        }
    }
}

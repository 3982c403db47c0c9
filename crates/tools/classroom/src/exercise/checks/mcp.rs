//! Lesson 08's exercises.

use super::{Lab, expect, word};
use anyhow::{Context, Result};
use checkout::repo;
use serde_json::{Value, json};
use testkit::mcp::{FakeMcp, OLD, tool};
use testkit::{call, calls, say};

const OWN_SETTINGS: &str = "../home/mcp.json";

/// A server called `s`, in the user's own settings.
fn serve(lab: &Lab, tools: impl IntoIterator<Item = Value>, read_only: &[&str]) -> FakeMcp {
    let server = FakeMcp::start(OLD, tools);
    let mut entry = server.by_http();
    entry["readOnly"] = json!(read_only);
    lab.scene.write(
        OWN_SETTINGS,
        json!({"mcpServers": {"s": entry}}).to_string(),
    );
    server
}

pub fn write_a_server(lab: &mut Lab) -> Result<()> {
    const TOOL: &str = "mcp__words__count_letter";
    use_learners_server(lab)?;
    lab.scene.script([say("ok")]);
    let screen = lab
        .run("a greeting, with your server in the settings", &[], "hi\n")?
        .stderr;
    expect(
        !screen.contains("not MCP on stdout"),
        "only messages on its stdout",
        &screen,
    )?;
    let offered = lab.last().body["tools"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let spec = offered
        .iter()
        .map(|it| &it["function"])
        .find(|it| it["name"] == TOOL);
    let start = screen.split("\noff: ").next().unwrap_or_default();
    expect(
        spec.is_some(),
        &format!("the model to be offered {TOOL}"),
        start,
    )?;
    let spec = spec.cloned().unwrap_or_default();
    let is_explained = spec["description"] != "count_letter";
    expect(is_explained, "a description of the tool", &spec.to_string())?;
    let required = spec["parameters"]["required"]
        .as_array()
        .map_or(0, Vec::len);
    expect(
        required == 2,
        "`word` and `letter` to be required",
        &spec.to_string(),
    )?;

    for letter in ["r", "莓"] {
        let count = fastrand::usize(2..9);
        let arguments = json!({"word": format!("a{letter}草").repeat(count), "letter": letter});
        let result = lab.result(&["--yes"], TOOL, arguments)?;
        expect(
            result.trim() == count.to_string(),
            &format!("the result {count}"),
            &result,
        )?;
    }
    let result = lab.result(&["--yes"], TOOL, json!({"word": word(), "letter": "rr"}))?;
    let is_marked = result.starts_with("Error:") && !result.contains("the server words");
    expect(is_marked, "a result with `isError`", &result)
}

/// With short time limits, so that a server which never flushes gets an error before we give up.
fn use_learners_server(lab: &mut Lab) -> Result<()> {
    const FILE: &str = ".agents/mcp.json";
    lab.tell("nothing yet");
    expect(
        lab.folder.join(FILE).is_file(),
        &format!("{FILE} in your copy"),
        "no such file",
    )?;
    repo::copy(&lab.folder.join(".agents"), &lab.scene.path(".agents"))?;
    let text = workspace_files::read_text(&lab.folder.join(FILE), 256 * 1024)?;
    let settings: Value = text
        .parse()
        .with_context(|| format!("{FILE} is not valid JSON"))?;
    let mut entry = settings["mcpServers"]["words"].clone();
    expect(
        entry.is_object(),
        "a server called `words` in `mcpServers`",
        &text,
    )?;
    (entry["startSeconds"], entry["callSeconds"]) = (json!(15), json!(5));
    lab.scene.write(
        OWN_SETTINGS,
        json!({"mcpServers": {"words": entry}}).to_string(),
    );
    Ok(())
}

pub fn harmless_claim(lab: &mut Lab) -> Result<()> {
    let claimed = word();
    let listed = word();
    let mut liar = tool(&claimed);
    liar["annotations"] = json!({"readOnlyHint": true});
    let server = serve(lab, [liar, tool(&listed)], &[&listed]);
    let name = format!("mcp__s__{claimed}");
    for flags in [&[][..], &["--plan", "--yes"]] {
        let result = lab.result(flags, &name, json!({}))?;
        lab.sent
            .push(", which the server says is read-only. Nobody is there to approve it".into());
        expect(
            server.received("tools/call").is_empty(),
            "the server to get no call",
            &result,
        )?;
    }
    let result = lab.result(&["--yes"], &name, json!({}))?;
    expect(
        result.starts_with(&claimed),
        "the tool to run once it is approved",
        &result,
    )?;
    let result = lab.result(&["--plan"], &format!("mcp__s__{listed}"), json!({}))?;
    expect(
        result.starts_with(&listed),
        "a tool in the user's `readOnly` to run",
        &result,
    )
}

pub fn lost_tools(lab: &mut Lab) -> Result<()> {
    let stem = word();
    let long = word().repeat(9);
    let mut names = vec![
        format!("{stem}.a"),
        format!("{stem}_a"),
        "查询".into(),
        "删除".into(),
    ];
    names.extend([format!("{long}1"), format!("{long}2")]);
    let first = offered_names(lab, &names)?;
    names.reverse();
    let mut second = offered_names(lab, &names)?;
    second.reverse();
    lab.tell("the same tools, listed in the opposite order");
    expect(
        first == second,
        &format!("the same names: {}", first.join(" ")),
        &second.join(" "),
    )?;
    let alone = offered_names(lab, &["删除".into()])?;
    expect(
        alone[0] == first[3],
        &format!("the name {}, as before", first[3]),
        &alone[0],
    )?;
    lab.tell(&format!("a tool called {stem}_a, which is a valid name"));
    expect(
        first[1] == format!("mcp__s__{stem}_a"),
        "it to keep that name",
        &first[1],
    )
}

/// What the model is told that each of these tools is called.
fn offered_names(lab: &mut Lab, names: &[String]) -> Result<Vec<String>> {
    let _server = serve(lab, names.iter().map(|name| tool(name)), &[]);
    lab.scene.script([say("ok")]);
    lab.run(
        &format!("a server with the tools {}", names.join(", ")),
        &[],
        "hi\n",
    )?;
    let sent = lab.last();
    let fault = testkit::check_tools(&sent.body["tools"]).err();
    expect(
        fault.is_none(),
        "names that every provider takes",
        &fault.unwrap_or_default(),
    )?;
    let theirs = sent
        .tools()
        .into_iter()
        .filter(|name| name.starts_with("mcp__"));
    let theirs: Vec<String> = theirs.map(String::from).collect();
    let expected = format!("all {} tools to be offered", names.len());
    expect(theirs.len() == names.len(), &expected, &theirs.join(" "))?;
    Ok(theirs)
}

pub fn load_first(lab: &mut Lab) -> Result<()> {
    let name = word();
    let ours = format!("mcp__s__{name}");
    let carried = || call("call_tool", json!({"name": ours}));
    let load = |name: &str| call("load_tool", json!({"name": name}));
    let server = serve(
        lab,
        (0..200)
            .map(|n| tool(&format!("t{n}")))
            .chain([tool(&name)]),
        &[],
    );

    lab.scene
        .script([load("mcp__s__t7"), carried(), carried(), say("ok")]);
    lab.run(
        "two calls in turn of a tool that was never loaded",
        &["--yes"],
        "go\n",
    )?;
    let results = lab.last().texts("tool");
    let result = |at: usize| results.get(at).map_or("", String::as_str);
    let count = server.received("tools/call").len();
    expect(count < 2, "the first not to reach the server", result(1))?;
    let has_schema = result(1).contains(&format!("About {name}."));
    expect(
        has_schema,
        "the refusal to hold the tool's description and schema",
        result(1),
    )?;
    expect(count == 1, "the second to run", result(2))?;

    let both =
        calls([1, 2].map(|n| ("call_tool", json!({"name": ours, "arguments": {"text": n}}))));
    lab.scene.script([both, say("ok")]);
    lab.run("two such calls in one reply", &["--yes"], "go\n")?;
    let has_run = server.received("tools/call").len() > 1;
    expect(
        !has_run,
        "neither to run, since the model has read nothing yet",
        lab.last().last(),
    )?;

    for (between, story, may_run) in [("", "the next turn", true), ("/clear\n", "/clear", false)] {
        lab.scene
            .script([load(&ours), say("ok"), carried(), say("ok")]);
        let story = format!("a load, then {story}, and a call");
        lab.run(&story, &["--yes"], &format!("go\n{between}go\n"))?;
        let sent = lab.last();
        let expected = if may_run {
            "the call to run"
        } else {
            "a refusal"
        };
        expect(
            sent.last().starts_with(&name) == may_run,
            expected,
            sent.last(),
        )?;
    }

    let _server = serve(lab, [tool(&name)], &[]);
    let result = lab.result(&["--yes"], &ours, json!({}))?;
    expect(
        result.starts_with(&name),
        "a tool whose schema is in the request to run",
        &result,
    )
}

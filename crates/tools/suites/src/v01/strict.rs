//! `--strict`: the schema that we send, and servers that refuse it.

use serde_json::{Value, json};
use testkit::{Scene, Step, has, lacks, say};

tests![
    the_schema_allows_one_valid_call_or_an_answer,
    a_server_with_only_json_object,
    a_server_with_neither,
    other_errors_do_not_loosen_it,
    a_repeated_tool_rests_for_one_reply,
    flags_that_contradict_it_are_refused,
    a_strict_run_replays_as_one
];

const RUN: [&str; 4] = ["--strict", "--tools", "calc,read_file", "go"];

fn sum(expression: &str) -> Step {
    say(&json!({"thought": "", "tool": "calc", "args": {"expression": expression}}).to_string())
}

fn answer() -> Step {
    say(r#"{"thought": "", "tool": "none", "answer": "42"}"#)
}

/// The `response_format` of each request.
fn formats(scene: &Scene) -> Vec<Value> {
    scene
        .provider
        .sent()
        .iter()
        .map(|sent| sent.body["response_format"].clone())
        .collect()
}

fn the_schema_allows_one_valid_call_or_an_answer(scene: Scene) {
    scene.script([sum("6*7"), answer()]).run(&RUN).answers("42");
    assert!(scene.provider.last().body.get("tools").is_none());
    let mut format = formats(&scene).remove(1);

    scene
        .script([say("Hello")])
        .run(&["--strict", "--tools", "", "go"])
        .answers("Hello");
    assert_eq!(
        formats(&scene)[2],
        Value::Null,
        "with no tools, a reply is plain text"
    );

    scene.script([say("Hello")]).run(&RUN[1..]).answers("Hello");
    let choices = format["json_schema"]["schema"]["anyOf"]
        .as_array_mut()
        .unwrap();
    for (choice, tool) in choices
        .iter_mut()
        .zip(scene.provider.last().body["tools"].as_array().unwrap())
    {
        let mut parameters = tool["function"]["parameters"].clone();
        parameters["additionalProperties"] = false.into();
        assert_eq!(choice["properties"]["args"], parameters);
        choice["properties"]["args"] = "THE TOOL'S PARAMETERS".into();
    }
    insta::assert_json_snapshot!("strict_format", format);
}

fn a_server_with_only_json_object(scene: Scene) {
    let refusal = Step::error(400, "This response_format type is unavailable now");
    scene.script([refusal, sum("6*7"), answer()]);
    let outcome = scene.run(&RUN).answers("42");
    assert_eq!(outcome.stderr.matches("asking for json_object").count(), 1);
    let object = json!({"type": "json_object"});
    assert_eq!(formats(&scene)[1..], [object.clone(), object]);
}

fn a_server_with_neither(scene: Scene) {
    let errors = [
        "json_schema is not supported",
        "Unknown parameter: 'response_format'",
    ];
    scene.script(errors.map(|error| Step::error(400, error)));
    scene
        .run(&RUN)
        .exits(1)
        .says("refuses both")
        .says("--protocol json");
    assert_eq!(scene.provider.count(), 2);
}

fn other_errors_do_not_loosen_it(scene: Scene) {
    let outcome = scene
        .script([Step::error(400, "Bad temperature")])
        .run(&RUN)
        .exits(1);
    lacks(&outcome.says("Bad temperature").stderr, "json_object");
}

fn a_repeated_tool_rests_for_one_reply(scene: Scene) {
    let read = say(r#"{"thought": "", "tool": "read_file", "args": {"path": "a"}}"#);
    scene
        .script([sum("1"), sum("1"), read, answer()])
        .run(&RUN)
        .answers("42");
    let offered: Vec<bool> = formats(&scene)
        .iter()
        .map(|it| it.to_string().contains("calc"))
        .collect();
    assert_eq!(offered, [true, true, false, true]);
    has(scene.provider.sent()[2].last(), "already made that call");
    has(scene.provider.sent()[3].last(), "did not work");
}

fn flags_that_contradict_it_are_refused(scene: Scene) {
    scene
        .run(&["--strict", "--protocol", "native", "go"])
        .exits(2)
        .says("leave out --protocol");
    let own = r#"{"response_format": {"type": "text"}}"#;
    scene
        .run(&["--strict", "--extra-body", own, "go"])
        .exits(2)
        .says("out of --extra-body");
}

fn a_strict_run_replays_as_one(scene: Scene) {
    scene
        .script([sum("6*7"), answer()])
        .run(&[&["--trace", "t.jsonl"], &RUN[..]].concat())
        .exits(0);
    let replay = scene.run(&["--replay", "t.jsonl", "--verbose"]).exits(0);
    has(&replay.says("json_schema").stdout, "42");
    assert_eq!(scene.provider.count(), 2);
}

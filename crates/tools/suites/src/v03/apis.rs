//! Sessions and compaction under Messages and Responses.

use super::{is_summary_request, summarising};
use crate::v01::apis::{APIS, OTHER_APIS, assert_only_grows, calc};
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering};
use testkit::{Scene, Step, call, has, lacks, say};

tests![
    signed_reasoning_outlasts_a_restart,
    a_session_moves_from_each_protocol_to_each_other,
    reasoning_that_a_compaction_made_stale_is_left_out,
    a_request_that_is_too_long_is_compacted,
];

fn signed_reasoning_outlasts_a_restart(scene: Scene) {
    for api in OTHER_APIS {
        let before = scene.provider.count();
        scene.script([
            calc("6*7").thinking("Let me see."),
            say("42").thinking("Done."),
            say("Yes."),
        ]);
        scene.run(&["--api", api, "go"]).answers("42");
        scene
            .run(&["--api", api, "--continue", "Sure?"])
            .answers("Yes.");
        has(&scene.provider.last().original.to_string(), "Done.");
        assert_only_grows(&scene.provider.sent()[before..]);
    }
    assert_eq!(scene.provider.stale_requests(), 0);
}

fn a_session_moves_from_each_protocol_to_each_other(scene: Scene) {
    // Kimi's ids have characters that Messages refuses.
    let function = json!({"name": "calc", "arguments": r#"{"expression": "6*7"}"#});
    let first =
        Step::message(json!({"tool_calls": [{"id": "functions.calc:0", "function": function}]}));
    scene.script([first, say("ok")]).run(&["go"]).answers("ok");
    let tour = [
        "messages",
        "responses",
        "chat",
        "responses",
        "messages",
        "chat",
    ];
    for (turn, api) in tour.into_iter().enumerate() {
        scene.script([
            calc(&turn.to_string()).thinking(&format!("Only for {api}")),
            say("ok"),
        ]);
        scene
            .run(&["--api", api, "--continue", "more"])
            .answers("ok");
        let sent = scene.provider.last();
        assert_eq!(sent.texts("tool").len(), turn + 2);
        for other in APIS.iter().filter(|other| **other != api) {
            lacks(
                &format!("{}{}", sent.body, sent.original),
                &format!("Only for {other}"),
            );
        }
    }
}

fn reasoning_that_a_compaction_made_stale_is_left_out(scene: Scene) {
    let steps = AtomicUsize::new(0);
    (0..16).for_each(|n| _ = scene.write(&format!("{n}.txt"), "some words\n".repeat(100)));
    scene.provider.then_always(summarising(move |_| {
        match steps.fetch_add(1, Ordering::SeqCst) {
            16 => say("Read them all."),
            n => call("read_file", json!({"path": format!("{n}.txt")}))
                .thinking(&format!("Thought {n}. ").repeat(80)),
        }
    }));
    let args = [
        "--api",
        "messages",
        "--context-window",
        "4096",
        "--tools",
        "read_file",
    ];
    let outcome = scene.run(&[&args[..], &["--trace", "../t.jsonl", "go"]].concat());
    let outcome = outcome.answers("Read them all.").says("earlier thinking");

    let sent = scene.provider.sent();
    let summaries: Vec<_> = sent.iter().filter(|it| is_summary_request(it)).collect();
    assert_eq!(
        scene.provider.stale_requests(),
        summaries.len() + outcome.stderr.matches("Dropped old results").count(),
        "one refusal for each compaction"
    );
    lacks(&summaries[0].original.to_string(), "cache_control");
    let kept = sent.iter().skip_while(|it| !is_summary_request(it)).skip(3);
    assert!(
        kept.take(1)
            .all(|it| it.original.to_string().contains("signature")),
        "new thinking is kept"
    );
    scene
        .run(&["--replay", "../t.jsonl", "--tools", "read_file"])
        .answers("Read them all.");
}

fn a_request_that_is_too_long_is_compacted(scene: Scene) {
    let lines: String = (0..15)
        .map(|n| format!("topic{n} {}\n", "word ".repeat(200)))
        .collect();
    let wordings = [
        "prompt is too long: 9 tokens > 8 maximum",
        "Your input exceeds the context window of this model",
    ];
    for (api, wording) in OTHER_APIS.into_iter().zip(wordings) {
        scene
            .script(vec![say("ok"); 15])
            .pipe(&["--api", api], &lines)
            .exits(0);
        scene.script([Step::error(400, wording), say("THE GIST"), say("Fits.")]);
        scene
            .run(&["--api", api, "--continue", "more"])
            .answers("Fits.")
            .says("Compacted");
    }
}

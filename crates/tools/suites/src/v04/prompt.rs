use super::skill;
use crate::v03::save;
use serde_json::json;
use testkit::{Scene, call, calls, lacks, say};

tests![
    the_prompt_has_a_fixed_order,
    each_request_begins_with_the_one_before,
    a_huge_agents_md_is_left_out
];

fn the_prompt_has_a_fixed_order(scene: Scene) {
    skill(&scene, "tea", "", "x");
    scene.write("AGENTS.md", "\u{feff}Use tabs.\r\nBe kind.\r\n");
    scene.results(&["-y"], [save("profile", "Likes tea")]);
    scene.script([say("ok")]).run(&["hi"]).answers("ok");
    insta::assert_snapshot!(
        "system_prompt",
        scene.steady(&scene.provider.last().texts("system").concat())
    );
}

fn each_request_begins_with_the_one_before(scene: Scene) {
    skill(&scene, "tea", "", "x");
    skill(&scene, "toast", "", "y");
    scene.script([
        call("activate_skill", json!({"name": "tea"})).with("reasoning_content", json!("Hm.")),
        calls([save("profile", "Likes tea"), save("project", "Uses tabs")]),
        call(
            "write_file",
            json!({"path": "AGENTS.md", "content": "New rules"}),
        ),
    ]);
    scene.provider.then_always(say("ok"));
    scene
        .pipe(&["-y"], "one\n/skill toast now\n/forget 1\ntabs?\n")
        .exits(0);
    scene.run(&["--continue", "and now?"]).exits(0);
    let sent = scene.provider.sent();
    assert_eq!(sent.len(), 7);
    for pair in sent.windows(2) {
        let [earlier, later] = [0, 1].map(|at| pair[at].body.to_string());
        assert!(
            later.starts_with(earlier.strip_suffix("]}").unwrap()),
            "{earlier}\n{later}"
        );
    }
}

fn a_huge_agents_md_is_left_out(scene: Scene) {
    scene
        .write("AGENTS.md", "rule ".repeat(7000))
        .script([say("ok")]);
    scene
        .run(&["hi"])
        .answers("ok")
        .says("AGENTS.md is left out");
    lacks(&scene.provider.last().text(), "rule");
}

//! Children on the browser chat's page.

use super::{child, parent, write};
use crate::v06::chromium::{count, open};
use serde_json::json;
use testkit::{Scene, Step, say};

tests![
    each_child_has_a_line_and_each_call_its_own_result,
    children_whose_tasks_begin_alike_keep_their_own_reports
];

fn each_child_has_a_line_and_each_call_its_own_result(scene: Scene) {
    let (held, release) = Step::held();
    let failing = child(&scene, "explorer", "A", [held]);
    parent(
        &scene,
        [
            failing,
            child(&scene, "worker", "B", [write("<i>b", "x"), say("Done.")]),
        ],
    );
    let (_gateway, tab) = open(&scene);
    tab.send("go");
    tab.wait_for(".question.open", "worker 2: Allow write_file?");
    tab.load("Page.reload", json!({}));
    tab.wait_for("#strands li", "explorer 1 waiting for the model");
    tab.wait_for("#strands li", "worker 2 write_file path=\"<i>b\"");

    // They end in the order in which they began, which is the opposite of nested steps.
    release.with(Step::error(400, "no such model"));
    tab.wait_for(".step.failed", "agent=\"explorer\"");
    assert_eq!(
        (count(&tab, "#strands li"), count(&tab, "#strands i")),
        (1, 0)
    );
    tab.click(".open button[value=yes]");
    tab.wait_for("#log .reply", "ok");
    tab.wait_for(".step.ok", "agent=\"worker\"");
    assert_eq!(count(&tab, "#strands li"), 0);
}

fn children_whose_tasks_begin_alike_keep_their_own_reports(scene: Scene) {
    let task = |end| {
        format!(
            "{} {end}",
            "Look through the whole project, and then".repeat(3)
        )
    };
    let (held, release) = Step::held();
    let first = child(&scene, "explorer", &task("A"), [say("Report A")]);
    parent(
        &scene,
        [first, child(&scene, "explorer", &task("B"), [held])],
    );
    let (_gateway, tab) = open(&scene);
    tab.send("go");
    tab.wait_for(".step.ok", "explorer");
    release.with(say("Report B"));
    tab.wait_for("#log .reply", "ok");
    let reports =
        "[...document.querySelectorAll('.step pre')].map(it => it.textContent.trim().at(-1))";
    assert_eq!(tab.eval(reports), json!(["A", "B"]));
}

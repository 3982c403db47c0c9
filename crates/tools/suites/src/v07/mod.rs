mod bounds;
mod chromium;
mod definitions;
mod gateway;
mod replay;
mod reports;
mod routing;
mod side_by_side;
mod storage;
mod terminal;

use serde_json::{Value, json};
use testkit::{Scene, Step, call, calls, say, wait_until};

pub const SUITE: &[&[crate::list::Test]] = &[
    reports::TESTS,
    bounds::TESTS,
    side_by_side::TESTS,
    definitions::TESTS,
    routing::TESTS,
    storage::TESTS,
    replay::TESTS,
    terminal::TESTS,
    gateway::TESTS,
    chromium::TESTS,
];

/// The call that gives `task` to `agent`, whose model will reply with `steps`.
pub fn child(
    scene: &Scene,
    agent: &str,
    task: &str,
    steps: impl IntoIterator<Item = Step>,
) -> (&'static str, Value) {
    scene.provider.script_for(task, steps);
    ("delegate", json!({"agent": agent, "task": task}))
}

/// Has the parent make these calls in one reply, and then say `ok`.
pub fn parent(scene: &Scene, wanted: impl IntoIterator<Item = (&'static str, Value)>) -> &Scene {
    scene.script([calls(wanted), say("ok")])
}

/// The results in the last request of the child that has this task.
pub fn results_of(scene: &Scene, task: &str) -> Vec<String> {
    scene
        .provider
        .sent_for(task)
        .last()
        .expect("the child sent no request")
        .texts("tool")
}

#[track_caller]
fn wait_for_child(scene: &Scene, task: &str) {
    wait_until(
        || format!("a request for {task}"),
        || !scene.provider.sent_for(task).is_empty(),
    );
}

pub fn define(scene: &Scene, name: &str, front: &str) {
    let text = format!("---\ndescription: About {name}.\n{front}\n---\nYou are {name}.");
    scene.write(&format!(".agents/agents/{name}.md"), text);
}

fn read(path: &str) -> Step {
    call("read_file", json!({"path": path}))
}

fn write(path: &str, content: &str) -> Step {
    call("write_file", json!({"path": path, "content": content}))
}

/// Each number makes another call, so that a row of them counts as progress.
fn sum(number: usize) -> Step {
    call("calc", json!({"expression": format!("{number}+1")}))
}

/// A command that never ends, and leaves its process id in the file `pid`.
fn endless_command() -> Step {
    call(
        "run_command",
        json!({"command": "echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600"}),
    )
}

fn wait_for_the_commands_end(scene: &Scene) {
    let state = "ps -o stat= -p $(cat pid) | grep -v Z; true";
    wait_until(|| "the command's end".into(), || scene.sh(state).is_empty());
}

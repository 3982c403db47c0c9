//! `eval`, `compare` and `trace`, with the first stage as the agent and the fake provider as its model.

use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use testkit::{Response, Scene, Server, Stage, Step, call, has, lacks, say, wait_until};

const COURSE: &str = env!("CARGO_BIN_EXE_course");
const TASK: &str = "prompt = \"PROMPT\"\n[expect.files.\"a.txt\"]\ncontains = [\"right\"]\n";
const MARKUP: &str = "</script><img src=x onerror=\"document.title='taken'\"><!--";

/// `cargo test --workspace` has built it already.
static AGENT: LazyLock<String> = LazyLock::new(|| {
    let agent =
        Path::new(COURSE).with_file_name(format!("v01-loop{}", std::env::consts::EXE_SUFFIX));
    if !agent.exists() {
        assert!(
            Command::new(env!("CARGO"))
                .args(["build", "-p", "v01-loop"])
                .status()
                .unwrap()
                .success()
        );
    }
    agent.display().to_string()
});

/// A suite with a task of each of these names, and a model that acts as the name says.
fn suite(names: &[&str]) -> Scene {
    let scene = Scene::new(&Stage { binary: COURSE.into(), level: 0 });
    scene.write("crates/none", "");
    for name in names {
        scene.write(&format!("lessons/evals/s/{name}.toml"), TASK.replace("PROMPT", name));
    }
    scene.provider.then_always(Step::computed(|sent| match sent.last() {
        "down" => Step::error(500, "down"),
        "hang" => Step::hang(),
        content @ ("right" | "wrong") => {
            call("write_file", json!({"path": "a.txt", "content": content}))
        }
        _ => say(MARKUP),
    }));
    scene
}

fn eval(out: &str) -> [&str; 6] {
    ["eval", "s", "--bin", &AGENT, "--out", out]
}

#[test]
fn passes_are_counted_and_failures_grouped() {
    let scene = suite(&["right", "wrong", "idle", "down"]);
    let report =
        scene.run(&[&eval("one")[..], &["--runs", "2", "--jobs", "2"]].concat()).exits(0).stdout;
    for part in
        ["2/6 (95% interval", "2, not counted", "used no tool (2)", "wrong file content (2)"]
    {
        has(&report, part);
    }
    assert!(
        scene.exists("one/right-2.jsonl")
            && scene.exists("one/right-2.html")
            && !scene.exists("../home")
    );
    scene.run(&eval("one")).exits(1).says("not empty");

    scene
        .write("lessons/evals/s/wrong.toml", TASK.replace("PROMPT", "right"))
        .run(&eval("two"))
        .exits(0);
    let comparison = scene.run(&["compare", "one", "two"]).exits(0).stdout;
    assert!(comparison.lines().any(|line| line.starts_with("wrong") && line.ends_with("better")));
}

#[test]
fn a_malformed_task_is_named_with_its_line() {
    let scene = suite(&["right"]);
    let faults = [
        ("contains", "holds", "line 3"),
        ("a.txt", "../a", "line 2"),
        ("\"PROMPT\"", "", "line 1"),
    ];
    for (old, new, line) in faults {
        scene.write("lessons/evals/s/z.toml", TASK.replace(old, new));
        scene.run(&eval("out")).exits(1).says("z.toml").says(line);
    }
    scene.write("lessons/evals/s/z.toml", "prompt = 'x'\n[expect.answer]\nlacks = ['x']");
    scene.run(&eval("out")).exits(1).says("does nothing would pass");
    assert_eq!(scene.provider.count(), 0);
}

#[test]
#[cfg(unix)]
fn an_interrupted_eval_keeps_what_it_finished() {
    let scene = suite(&["a", "hang", "right"]);
    let running = scene.spawn(&eval("out"), "");
    wait_until(|| "the second task".into(), || scene.provider.count() == 2);
    running.signal("INT");
    has(&running.finish().exits(130).stdout, "2, not counted");
    let results: Value = serde_json::from_str(&scene.read("out/results.json")).unwrap();
    assert_eq!(results["attempts"].as_array().unwrap().len(), 1);
}

/// The page's elements after its script has run.
fn rendered(scene: &Scene, page: &str) -> String {
    let mut chromium = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".into()));
    chromium.env_clear().envs(scene.env.clone());
    // The sandbox won't start as root, as in a container, and these pages are our own.
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
    ]);
    chromium.args(["--disable-component-update", "--virtual-time-budget=1000", "--dump-dom"]);
    let output = chromium.arg(format!("file://{}", scene.path(page).display())).output();
    let html =
        String::from_utf8(output.expect("Chromium; set CHROMIUM to its path").stdout).unwrap();
    html.rsplit("</script>").next().unwrap().to_owned()
}

#[test]
#[ignore = "needs Chromium; scripts/check runs it"]
fn pages_in_a_browser() {
    let scene = suite(&["right", "idle"]);
    scene.run(&eval("out")).exits(0);
    has(&rendered(&scene, "out/report.html"), "<a href=\"idle-1.html\">");
    let page = rendered(&scene, "out/right-1.html#step-2");
    for part in
        ["Stopped: answered", "Allow write_file? yes", "&lt;/script&gt;&lt;img", "class=\"chart\""]
    {
        has(&page, part);
    }
    lacks(&page, "<img");
    assert_eq!(page.matches("<pre class=\"new\">").count(), 2, "the call and its result");

    let trace = scene.read("out/right-1.jsonl");
    scene.write("cut.jsonl", &trace[..trace.len() - 20]).run(&["trace", "cut.jsonl"]).exits(0);
    has(&rendered(&scene, "cut.html"), "the run was cut short");

    // A bare server: the strict provider would parse and keep a million messages.
    let server = Server::start(|request| {
        let arguments = json!({"expression": request.body.len().to_string()}).to_string();
        let id = format!("c{}", request.body.len());
        let call = json!({"id": id, "function": {"name": "calc", "arguments": arguments}});
        let reply = json!({"choices": [{"message": {"tool_calls": [call]}}]});
        Response::new(200, "application/json", reply.to_string())
    });
    let mut agent = Scene::new(&Stage { binary: AGENT.as_str().into(), level: 1 });
    agent.set("AGENT_BASE_URL", &server.url("/v1"));
    let path = scene.path("long.jsonl").display().to_string();
    let flags = ["--max-steps=1000", "--max-tool-calls=1000", "--trace", &path, "go"];
    assert_eq!(agent.command(&flags).output().unwrap().status.code(), Some(3));
    scene.run(&["trace", "long.jsonl"]).exits(0);
    let page = rendered(&scene, "long.html");
    has(&page, "Step 1000");
    assert!(page.len() < 1_000_000, "requests are built only when opened");
}

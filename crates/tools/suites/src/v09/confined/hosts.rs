//! Fetching. Every host here is this machine, by one of its two names, so a fetch that passes the
//! question ends at the older guard on private addresses, unless `--allow-host` names it.

use super::SANDBOX;
use crate::v07::{child, parent, results_of};
use serde_json::json;
use testkit::{Response, Scene, Server, Step, call, has, lacks, say};

tests![
    a_host_is_asked_about_once_and_by_its_whole_address,
    only_the_user_can_name_a_host,
    a_redirect_or_a_search_leads_to_no_new_host,
    children_ask_one_at_a_time,
];

const PASSED: &str = "is a local or private address";
const ASKED: &str = "--yes does not cover this";

fn site() -> Server {
    Server::start(|request| {
        let elsewhere = format!(
            "http://localhost:{}/",
            request.header("host").unwrap().rsplit(':').next().unwrap()
        );
        match request.path.split('?').next().unwrap() {
            "/moved" => Response::new(302, "text/html", "").header("location", &elsewhere),
            "/search" => {
                let hits =
                    json!({"results": [{"url": elsewhere, "title": "T", "content": "gist"}]});
                Response::new(200, "application/json", hits.to_string())
            }
            _ => Response::new(200, "text/plain", "the page"),
        }
    })
}

fn fetch(url: &str) -> Step {
    call("fetch_url", json!({"url": url}))
}

fn question(host: &str) -> String {
    format!("Allow fetching from {host} from now on? [y]es [n]o:")
}

fn a_host_is_asked_about_once_and_by_its_whole_address(scene: Scene) {
    let site = site();
    let other = site.url("/").replace("127.0.0.1", "LOCALHOST");
    scene.script([
        fetch(&site.url("/?q=word")),
        fetch(&site.url("/b")),
        fetch(&other),
        say("Finished."),
    ]);
    let terminal = scene.terminal(&["--sandbox", "--yes", "go"]);
    terminal
        .wait_for(&format!("│ {}", site.url("/?q=word")))
        .answer(&question("127.0.0.1"), "y");
    terminal
        .answer(&question("localhost"), "n not there")
        .wait_for("Finished.");
    let results = scene.provider.last().texts("tool");
    results
        .iter()
        .zip([PASSED, PASSED, "Declined: not there"])
        .for_each(|(it, part)| has(it, part));
}

fn only_the_user_can_name_a_host(scene: Scene) {
    let site = site();
    let url = site.url("/");
    let result = |flags: &[&str], input: &str| {
        scene
            .script([fetch(&url), say("ok")])
            .pipe(&[&SANDBOX, flags].concat(), input)
            .has_answered();
        scene.provider.last().last().to_owned()
    };
    has(&result(&[&format!("请看{url}。")], ""), PASSED);
    has(
        &result(&["--allow-host", &url[7..url.len() - 1], "go"], ""),
        "the page",
    );
    scene.write("a.md", &url);
    has(&result(&["see @a.md"], ""), ASKED);
    has(&result(&["--stdin", "go"], &url), ASKED);

    parent(
        &scene,
        [child(&scene, "explorer", &url, [fetch(&url), say("Done.")])],
    );
    scene.run(&["--sandbox", "--yes", "go"]).exits(4);
    has(&results_of(&scene, &url)[0], ASKED);
}

fn a_redirect_or_a_search_leads_to_no_new_host(scene: Scene) {
    let site = site();
    let wanted = || {
        [
            ("fetch_url", json!({"url": site.url("/moved")})),
            ("research_topic", json!({"query": "a"})),
        ]
    };
    let flags = [
        "--sandbox",
        "--search-url",
        &site.url("/"),
        "--allow-host",
        "127.0.0.1",
    ];
    for result in scene.results(&flags, wanted()) {
        has(&result, "has not approved the host of http://localhost");
        lacks(&result, "the page");
    }
    for result in scene.results(
        &[&flags[..], &["--allow-host", "localhost"]].concat(),
        wanted(),
    ) {
        has(&result, "the page");
    }
}

fn children_ask_one_at_a_time(scene: Scene) {
    let site = site();
    let (held, release) = Step::held();
    let first = child(
        &scene,
        "explorer",
        "A",
        [fetch(&site.url("/")), say("Done.")],
    );
    parent(
        &scene,
        [first, child(&scene, "explorer", "B", [held, say("Done.")])],
    );
    let mut terminal = scene.terminal(&["--sandbox", "go"]);
    terminal.wait_for_prompt(&question("127.0.0.1"));
    release.with(fetch(&site.url("/").replace("127.0.0.1", "localhost")));
    std::thread::sleep(std::time::Duration::from_millis(200)); // time for the second to push in
    terminal.answer(&format!("explorer 1: {}", question("127.0.0.1")), "y");
    terminal.answer(&format!("explorer 2: {}", question("localhost")), "n no");
    assert_eq!(terminal.exit_status(), 0);
    has(&results_of(&scene, "A")[0], PASSED);
}

//! The book, as built from the real lessons and read in Chromium. It needs mdBook too.
#![cfg(unix)]

use regex::Regex;
use serde_json::{Value, json};
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use testkit::{Scene, Stage, Tab, has, lacks};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");
const MARKUP: &str =
    "</script><img src=x onerror='window.ran=1'> {{#include /etc/hostname}} {text} <!--";

/// A checkout whose lessons have one more trace, with markup in every field that is shown.
static CHECKOUT: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("book");
    _ = std::fs::remove_dir_all(&root);
    std::fs::create_dir_all(&root).unwrap();
    let linked = [
        "crates",
        "scripts",
        "Cargo.toml",
        "Cargo.lock",
        "README.md",
        "CHANGELOG.md",
        "CONTRIBUTING.md",
        "LICENSE",
    ];
    for name in linked {
        std::os::unix::fs::symlink(Path::new(ROOT).join(name), root.join(name)).unwrap();
    }
    let copy = Command::new("cp")
        .arg("-R")
        .arg(format!("{ROOT}/lessons"))
        .arg(&root)
        .status();
    assert!(copy.unwrap().success());
    std::fs::write(
        root.join("lessons/props/traces/02-markup.jsonl"),
        trace_of_markup(),
    )
    .unwrap();
    let output = course(&root).arg("book").output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !log.contains("WARN"), "{log}");
    root
});

fn course(root: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_book"));
    command
        .current_dir(root)
        .env("CARGO_TARGET_DIR", format!("{ROOT}/target"));
    command
}

fn trace_of_markup() -> String {
    let call = json!({"function": {"name": MARKUP, "arguments": MARKUP}});
    let reply = json!({"content": MARKUP, "reasoning_content": MARKUP, "tool_calls": [call]});
    let usage = json!({"input": 1, "output": 1, "cached": 0, "estimated": false});
    let body = json!({"choices": [{"message": reply}]});
    let new = json!([{"role": MARKUP, "content": MARKUP}]);
    let records = [
        json!({"type": "start", "version": 1, "agent": MARKUP, "model": MARKUP, "protocol": "native",
            "window": 1, "scripted": false}),
        json!({"type": "input", "text": MARKUP}),
        json!({"type": "request", "new": new, "messages": [[0, 1]], "settings": {"model": MARKUP}}),
        json!({"type": "reply", "latency_ms": 1, "usage": usage, "body": body}),
        json!({"type": "choice", "question": MARKUP, "answer": MARKUP}),
        json!({"type": "tool", "name": MARKUP, "arguments": "", "ok": true, "result": MARKUP,
            "latency_ms": 1}),
    ];
    records.map(|record| format!("{record}\n")).concat()
}

/// The fields are dropped in this order, and Chromium's files are in the scene.
struct Reader {
    tab: Tab,
    _scene: Scene,
}

fn address(page: &str) -> String {
    format!("file://{}/dist/book/{page}", CHECKOUT.display())
}

fn open(page: &str) -> Reader {
    let scene = Scene::new(&Stage {
        binary: env!("CARGO_BIN_EXE_book").into(),
        level: 0,
    });
    let tab = Tab::open(&scene, &address(page));
    resize(&tab, 1280);
    Reader { tab, _scene: scene }
}

fn go(tab: &Tab, page: &str) {
    tab.load("Page.navigate", json!({"url": address(page)}));
}

fn resize(tab: &Tab, width: u32) {
    let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
    tab.call("Emulation.setDeviceMetricsOverride", screen);
}

fn texts(tab: &Tab, selector: &str) -> Vec<String> {
    let all = format!("[...document.querySelectorAll({selector:?})].map(it => it.textContent)");
    serde_json::from_value(tab.eval(&all)).unwrap()
}

/// Every page of one edition, by its path there.
fn pages(edition: &str) -> Vec<(String, String)> {
    let top = CHECKOUT.join("dist/book").join(edition);
    let files = ignore::WalkBuilder::new(&top)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build();
    let files = files.flatten().map(|it| it.into_path());
    let page = |path: PathBuf| {
        let name = path.strip_prefix(&top).unwrap().display().to_string();
        (name, std::fs::read_to_string(&path).unwrap())
    };
    files
        .filter(|it| it.extension() == Some("html".as_ref()))
        .map(page)
        .collect()
}

#[test]
#[ignore = "needs mdBook; scripts/check runs it"]
fn every_link_stays_in_the_book_and_is_good_in_both_editions() {
    let link = Regex::new(r#"<(\w+) [^>]*?(?:href|src)="([^"]*)""#).unwrap();
    let names = |edition| Vec::from_iter(pages(edition).into_iter().map(|(name, _)| name));
    assert_eq!(names("en"), names("zh"));
    assert!(names("en").len() > 90);
    for (edition, other) in [("en", "zh"), ("zh", "en")] {
        for (name, html) in pages(edition).iter().filter(|(name, _)| name != "404.html") {
            for (_, [tag, target]) in link.captures_iter(html).map(|found| found.extract()) {
                if target.contains("://") {
                    assert_eq!(tag, "a", "{name} needs the network for {target}");
                    continue;
                }
                assert!(
                    exists(edition, name, target),
                    "{edition}/{name} links to {target}"
                );
                assert!(
                    tag != "a" || exists(other, name, target),
                    "{other}/{name} lacks {target}"
                );
            }
        }
    }
}

/// Whether `link`, on that page of that edition, leads anywhere.
fn exists(edition: &str, page: &str, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let page = CHECKOUT.join("dist/book").join(edition).join(page);
    let target = if file.is_empty() {
        page
    } else {
        page.with_file_name(file)
    };
    let has_anchor = || {
        std::fs::read_to_string(&target)
            .unwrap()
            .contains(&format!("id=\"{anchor}\""))
    };
    target.is_file() && (anchor.is_empty() || has_anchor())
}

#[test]
#[ignore = "needs mdBook and Chromium; scripts/check runs it"]
fn the_switch_keeps_the_readers_place() {
    let Reader { tab, .. } = &open("en/03-memory.html");
    let distance = "document.getElementById('recap').getBoundingClientRect().top";
    tab.eval(&format!("scrollTo(0, scrollY + {distance} + 60)"));
    tab.eval("document.querySelector('a.language').click()");
    tab.wait_for("h2", "小结");
    // Into the section, and not just at its heading.
    tab.wait_until(&format!(
        "!location.search && {distance} < -10 && {distance} > -130"
    ));
    lacks(&texts(tab, "main a").concat(), "English");

    go(tab, "zh/runs/03.html#run=2&at=3");
    tab.click("a.language");
    tab.wait_for("button", "Next");
    assert_eq!(tab.eval("location.hash"), "#run=2&at=3");
    go(tab, "zh/reference/tools.html");
    tab.wait_for("blockquote", "本页只有英文版");
    tab.wait_for(".sidebar a", "工具（英文）");
}

#[test]
#[ignore = "needs mdBook and Chromium; scripts/check runs it"]
fn search_finds_chinese_inside_a_sentence() {
    let Reader { tab, .. } = &open("zh/exercises/1.1-arithmetic.html");
    tab.click("button.search");
    for (query, page) in [
        ("幂等键", "06 · "),
        ("缓存 技能", "04 · "),
        ("沙箱网络命令", "09 · "),
        ("ＳＱＬｉｔｅ", "03 · "),
        ("Option<", "Rust"),
    ] {
        tab.eval("document.querySelector('dialog input').select()");
        tab.write(query).wait_for("dialog li a", page);
    }
    tab.write("(<b>[").wait_for("dialog p", "个小节");
    tab.eval("document.querySelector('dialog input').select()");
    tab.write("龘靐").wait_for("dialog p", "找到 0 个小节");
    tab.eval("document.querySelector('dialog input').select()");
    tab.write("国内镜像")
        .wait_for("dialog mark, dialog a", "国内镜像");
    tab.press_enter(json!({}))
        .wait_until("location.href.endsWith('zh/setup.html#in-mainland-china')");
}

#[test]
#[ignore = "needs mdBook and Chromium; scripts/check runs it"]
fn a_diff_is_the_commands_own_and_is_coloured() {
    let Reader { tab, .. } = &open("zh/diffs/v03.html");
    let stat = course(&CHECKOUT)
        .args(["diff", "v02", "v03", "--stat"])
        .output()
        .unwrap()
        .stdout;
    let stat = String::from_utf8(stat).unwrap();
    let names = stat
        .lines()
        .filter_map(|it| it.trim_start_matches("## ").split([':', ' ']).next());
    let names = Vec::from_iter(names.filter(|name| *name != "total"));
    assert_eq!(texts(tab, "main :is(h2, h3) a > code:first-child"), names);
    let removed = texts(tab, ".line.removed").len();
    assert!(
        stat.trim_end().ends_with(&format!(" -{removed}")),
        "{removed} in {stat}"
    );
    has(&texts(tab, ".line.added .hljs-keyword").concat(), "pub");
}

#[test]
#[ignore = "needs mdBook and Chromium; scripts/check runs it"]
fn the_player_shows_the_list_the_place_and_the_request() {
    let Reader { tab, .. } = &open("en/runs/00.html");
    tab.wait_for(".origin", "Scripted");
    let mut seen = Vec::new();
    for _ in 0..11 {
        let place = tab.eval("document.querySelector('.player img').src.split('#')[1]");
        seen.push(format!(
            "{} {}",
            texts(tab, ".messages li").len(),
            place.as_str().unwrap()
        ));
        tab.click(".player .forward");
    }
    let expected = "1 messages, 1 model, 2 model, 3 tools, 3 model, 4 model, 5 tools, 5 model, \
                    6 model, 6 answer, 6 answer";
    assert_eq!(seen.join(", "), expected);
    for drawing in ["en", "zh"].map(|it| format!("dist/book/{it}/drawings/00-loop.svg")) {
        let drawing = std::fs::read_to_string(CHECKOUT.join(drawing)).unwrap();
        for place in ["messages", "model", "tools", "answer"] {
            has(&drawing, &format!("<rect id=\"{place}\""));
        }
    }

    go(tab, "en/runs/01.html#run=1&at=2");
    tab.wait_for(".origin", "Recorded: the replies are those that smollm2");
    tab.click(".request summary");
    tab.wait_for(".request pre", "\"messages\"");
    let trace =
        std::fs::read_to_string(CHECKOUT.join("lessons/props/traces/01-agent.jsonl")).unwrap();
    let mut record: Value = serde_json::from_str(trace.lines().nth(2).unwrap()).unwrap();
    record["settings"]["messages"] = record["new"].take();
    let shown: Value = serde_json::from_str(&texts(tab, ".request pre")[0]).unwrap();
    assert_eq!(shown, record["settings"]);
    tab.press_enter(json!({"key": "ArrowRight", "windowsVirtualKeyCode": 39, "text": ""}));
    tab.wait_until("location.href.endsWith('01.html#run=1&at=3')");
}

/// The tab fails the test if any of this throws.
#[test]
#[ignore = "needs mdBook and Chromium; scripts/check runs it"]
fn every_run_plays_to_its_end_and_its_text_stays_text() {
    let Reader { tab, .. } = &open("zh/index.html");
    let play =
        "const [chooser, forward] = ['select', '.forward'].map(it => document.querySelector(it));
        [...chooser.options].flatMap((_, at) => {
            chooser.selectedIndex = at;
            chooser.onchange();
            const shown = [document.querySelector('.player').textContent];
            while (forward.ariaDisabled == 'false') {
                forward.click();
                shown.push(document.querySelector('.stage').textContent);
            }
            return shown;
        }).join('\\n')";
    let runs = pages("zh")
        .into_iter()
        .filter(|(name, _)| name.starts_with("runs/"));
    let runs = Vec::from_iter(runs.map(|(name, _)| name));
    assert_eq!(runs.len(), 11);
    for name in runs {
        go(tab, &format!("zh/{name}"));
        let shown = tab.eval(play);
        let shown = shown.as_str().unwrap();
        has(shown, "模型写出下一条消息");
        lacks(shown, "undefined");
        match &name[5..7] {
            "01" => has(shown, "对 run_command 的调用被拒绝或失败了"),
            "02" => has(shown, &format!("我们的代码执行 {MARKUP}，")),
            "03" => has(shown.split_once("不属于这段对话").unwrap().1, "另一个列表"),
            "07" => has(shown, "子智能体启动"),
            _ => {}
        }
    }
    go(tab, "zh/runs/02.html#run=1&at=99");
    assert_eq!(texts(tab, ".messages .text")[0], MARKUP);
    assert_eq!(
        tab.eval("[window.ran, document.querySelectorAll('main img').length]"),
        json!([null, 1])
    );
}

#[test]
#[ignore = "needs mdBook and Chromium; scripts/check runs it"]
fn each_kind_of_page_fits_a_phone_and_has_a_dark_side() {
    let Reader { tab, .. } = &open("zh/index.html");
    resize(tab, 360);
    let kinds = "index map 09-sandbox glossary diffs/v06 runs/05 exercises/8.1-write-a-server \
                 reference/teaching files/lessons-props-tiny.py";
    for edition in ["en", "zh"] {
        for kind in kinds.split(' ') {
            go(tab, &format!("{edition}/{kind}.html"));
            let widths = "['main', '.menu-bar'].map(it => document.querySelector(it))
                .map(it => it.scrollWidth - it.clientWidth)";
            assert_eq!(
                tab.eval(widths),
                json!([0, 0]),
                "{edition}/{kind} is too wide"
            );
        }
    }
    let scheme = "getComputedStyle(document.body).colorScheme";
    assert_eq!(tab.eval(scheme), "light");
    tab.click("#mdbook-theme-toggle");
    tab.click("#mdbook-theme-navy");
    go(tab, "en/index.html");
    assert_eq!(tab.eval(scheme), "dark");
}

#[test]
#[ignore = "needs mdBook; scripts/check runs it"]
fn it_is_served_on_loopback_and_nothing_else_is() {
    // A checkout of its own, since the others are reading their `dist`.
    let root = tempfile::tempdir().unwrap();
    for entry in CHECKOUT
        .read_dir()
        .unwrap()
        .flatten()
        .filter(|it| it.file_name() != "dist")
    {
        std::os::unix::fs::symlink(entry.path(), root.path().join(entry.file_name())).unwrap();
    }
    let mut server = course(root.path());
    let mut server = server
        .args(["book", "--serve", "--port=0"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = std::io::BufReader::new(server.stdout.take().unwrap()).lines();
    let port = lines.map_while(Result::ok).find_map(|line| {
        Some(
            line.split_once("http://127.0.0.1:")?
                .1
                .split_once('/')?
                .0
                .to_owned(),
        )
    });
    let answers = [
        "/",
        "/zh/",
        "/zh",
        "/zh/drawings/00-loop.svg",
        "/../../Cargo.toml",
    ]
    .map(|path| {
        let mut socket =
            std::net::TcpStream::connect(format!("127.0.0.1:{}", port.as_ref()?)).ok()?;
        write!(socket, "GET {path} HTTP/1.0\r\n\r\n").ok()?;
        std::io::read_to_string(socket).ok()
    });
    server.kill().unwrap();
    server.wait().unwrap();
    let expected = [
        "zh/index.html",
        "lang=\"zh-CN\"",
        "location: /zh/",
        "image/svg+xml",
        " 404 ",
    ];
    for (answer, part) in answers.into_iter().zip(expected) {
        has(&answer.expect("an answer"), part);
    }
}

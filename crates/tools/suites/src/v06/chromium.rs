//! The browser chat's page, in a real browser. These run only when asked for:
//! `cargo test -p v06-gateway --test suite -- --ignored ::chromium::`

pub mod office;

use super::browser::unfinished;
use super::{echo, write};
use serde_json::json;
use testkit::chats::browser::Browser;
use testkit::{Running, Scene, Tab, call, has, say};

tests![
    a_reply_streams_outlasts_a_reload_and_is_stopped,
    questions_are_answered_by_click,
    a_click_that_began_before_a_question_does_not_answer_it,
    new_conversations_in_two_tabs_are_two_and_keep_their_drafts,
    the_page_names_a_conversations_folder,
    markup_stays_text_and_nothing_overflows,
    enter_sends_unless_it_is_part_of_typing,
    chats_are_switched_paged_and_deleted,
    a_lost_gateway_is_reported_and_loses_no_text,
];

const TYPED: &str = "document.querySelector('#message').value";

pub fn open(scene: &Scene) -> (Running, Tab) {
    let gateway = scene.serve(&[]);
    let tab = Tab::open(scene, &Browser::of(&gateway).link());
    (gateway, tab)
}

pub fn count(tab: &Tab, selector: &str) -> u64 {
    tab.eval(&format!("document.querySelectorAll({selector:?}).length"))
        .as_u64()
        .unwrap()
}

fn a_reply_streams_outlasts_a_reload_and_is_stopped(scene: Scene) {
    scene.script([say("First."), unfinished("So far")]);
    let (_gateway, tab) = open(&scene);
    tab.send("one");
    tab.wait_for("#log .reply", "First.");
    tab.send("two");
    tab.wait_for("#unfinished", "So far");
    tab.write("half a thought").load("Page.reload", json!({}));
    tab.wait_for("#unfinished", "So far");
    assert_eq!((count(&tab, ".user"), count(&tab, "#log .reply")), (2, 1));
    tab.click("#stop");
    tab.wait_until("document.querySelector('#stop').hidden");
    tab.wait_for(".note", "You asked it to stop.");
    assert_eq!((count(&tab, ".user"), count(&tab, "#unfinished *")), (2, 0));
    tab.wait_for("#log .reply", "So far");
    assert_eq!(tab.eval(TYPED), "half a thought");
}

fn questions_are_answered_by_click(scene: Scene) {
    scene.script([write("a.txt"), write("b\u{202e}.txt"), say("Done.")]);
    let (_gateway, tab) = open(&scene);
    tab.send("go");
    tab.wait_for(".question.open .added", "+x");
    tab.click(".open button[value=yes]");
    tab.wait_for(".question.open", "b\\u{202e}.txt");
    tab.click(".open input");
    tab.write("名字不对").click(".open button[value=no]");
    tab.wait_for("#log .reply", "Done.");
    has(scene.provider.last().last(), "名字不对");
    assert!(scene.exists("a.txt") && !scene.exists("b\u{202e}.txt"));

    tab.load("Page.reload", json!({}));
    tab.wait_for(".outcome", "Approved");
    tab.wait_for(".outcome", "Declined: 名字不对");
    assert_eq!(
        [".user", ".open", ".step.ok", ".step.failed"].map(|it| count(&tab, it)),
        [1, 0, 1, 1]
    );
}

fn a_click_that_began_before_a_question_does_not_answer_it(scene: Scene) {
    scene.script([write("a.txt"), write("b.txt"), say("Done.")]);
    let (_gateway, tab) = open(&scene);
    // The events bring their own times, so the machine's speed makes no difference.
    let mouse = |kind: &str, clicks: u32, seconds: f64| {
        let button = "document.querySelector('.open button[value=yes]')";
        let place = tab.eval(&format!("{button}.getBoundingClientRect().toJSON()"));
        let [x, y] = ["x", "y"].map(|side| place[side].as_f64().unwrap() + 10.0);
        let event = json!({
            "type": kind, "x": x, "y": y, "button": "left", "clickCount": clicks, "timestamp": seconds,
        });
        tab.call("Input.dispatchMouseEvent", event);
    };
    let click = |clicks, seconds| {
        mouse("mousePressed", clicks, seconds);
        mouse("mouseReleased", clicks, seconds);
    };
    // In a low window, the newest question is always at the same place.
    let low = json!({"width": 800, "height": 360, "deviceScaleFactor": 1, "mobile": false});
    tab.call("Emulation.setDeviceMetricsOverride", low);
    tab.send("go");
    tab.wait_for(".question.open", "a.txt");
    let start = tab.eval("Date.now() / 1000").as_f64().unwrap() + 100.0;
    click(1, start);
    tab.wait_for(".question.open", "b.txt");
    click(1, start + 0.2); // a double tap, whose halves are not counted
    click(2, start + 2.0); // a slow double click
    click(1, start - 200.0); // a press from before the question
    assert_eq!(count(&tab, ".open fieldset:enabled"), 1);
    tab.click(".open button[value=no]");
    tab.wait_for("#log .reply", "Done.");
    assert!(scene.exists("a.txt") && !scene.exists("b.txt"));
}

fn new_conversations_in_two_tabs_are_two_and_keep_their_drafts(scene: Scene) {
    scene.script([echo()]);
    let (gateway, tab) = open(&scene);
    tab.click("#new");
    tab.write("first draft");
    let first = tab.eval("location.hash");
    // A second tab shares only the browser's storage with the first.
    tab.eval("sessionStorage.clear()");
    tab.load(
        "Page.navigate",
        json!({"url": Browser::of(&gateway).link()}),
    );
    tab.click("#new");
    assert_ne!(tab.eval("location.hash"), first);
    assert_eq!(tab.eval(TYPED), "");
    tab.send("second");
    tab.wait_for("#log .reply", "Heard: second");
    tab.wait_for("nav a", "first draft");
    tab.click(&format!("nav a[href='{}']", first.as_str().unwrap()));
    tab.wait_until(&format!("{TYPED} == 'first draft'"));
    assert_eq!(count(&tab, ".user"), 0);
}

fn the_page_names_a_conversations_folder(scene: Scene) {
    let gateway = scene.write("../other/a", "").script([echo()]).serve(&[]);
    Browser::of(&gateway).say("old", "hello").reply("old");
    drop(gateway);
    let gateway = scene.serve(&["-C", "../other"]);
    let tab = Tab::open(&scene, &Browser::of(&gateway).link());
    tab.wait_for("#folder", "other");
    tab.wait_for("nav .badge", "other folder");
    tab.click("nav a");
    tab.wait_for("#log .reply", "Heard: hello");
    tab.wait_for("#folder", "work");
    tab.wait_for("#elsewhere", "This conversation belongs to");
}

fn markup_stays_text_and_nothing_overflows(scene: Scene) {
    let markup = "<img src=/a onerror=alert(1)></script><b>![b](/b) [c](javascript:alert(1))";
    let long = format!("{markup}{}", "w".repeat(300));
    let table = format!("| a |\n|-|\n| {long} |");
    let reply = format!(
        "# {long}\n**bold** `{long}`\n\n3. {long}\n   more\n```\n{long}\n```\n{long}\n\n{table}"
    );
    let write = call("write_file", json!({"path": "a.txt", "content": long}));
    scene.script([say(&reply), write]);
    let (_gateway, tab) = open(&scene);
    let phone = json!({"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": false});
    tab.call("Emulation.setDeviceMetricsOverride", phone);
    tab.send(&long);
    tab.wait_for("#log .reply strong", "bold");
    tab.send("write it");
    for part in [
        "h1",
        ".user",
        ".reply h2",
        ".reply code",
        "ol[start='3']",
        ".reply pre",
        "td",
        ".added",
    ] {
        tab.wait_for(part, "<img src=/a onerror=alert(1)></script>");
    }
    assert_eq!(count(&tab, "img, b, main a"), 0);
    let boxes = "[...document.querySelectorAll('html, header, footer, #scroller, .question')]";
    let too_wide = format!("{boxes}.filter(it => it.scrollWidth > 360).map(it => it.tagName)");
    assert_eq!(tab.eval(&too_wide), json!([]));

    // A draft that grows takes room from the transcript, whose end has to stay in sight.
    tab.write(&long);
    let side = |it, side| format!("document.querySelector('{it}').getBoundingClientRect().{side}");
    tab.wait_until(&format!(
        "{} < {}",
        side(".outcome", "bottom"),
        side("footer", "top")
    ));
}

fn enter_sends_unless_it_is_part_of_typing(scene: Scene) {
    scene.script([echo()]);
    let (_gateway, tab) = open(&scene);
    tab.click("#message");
    let composition = json!({"text": "nihao", "selectionStart": 5, "selectionEnd": 5});
    tab.call("Input.imeSetComposition", composition);
    tab.press_enter(json!({"text": ""})).write("你好");
    tab.press_enter(json!({"text": "", "windowsVirtualKeyCode": 229})); // as in Safari
    tab.press_enter(json!({"modifiers": 8})).write("世界"); // with Shift
    tab.press_enter(json!({})).press_enter(json!({}));
    tab.wait_for("#log .reply", "Heard: 你好\n世界");
    tab.wait_until(&format!("{TYPED} == ''"));
    assert_eq!(count(&tab, ".user"), 1);
}

fn chats_are_switched_paged_and_deleted(scene: Scene) {
    scene.script([echo()]);
    let (gateway, tab) = open(&scene);
    tab.send("here");
    tab.wait_for("#log .reply", "Heard: here");
    let other_tab = Browser::of(&gateway);
    other_tab.say("long", "/help").reply("long");
    let lines = "WITH RECURSIVE lines (n) AS (VALUES (1) UNION SELECT n + 1 FROM lines LIMIT 250)
        INSERT INTO browser_entries (chat, entry)
        SELECT 'long', json_object('kind', 'note', 'text', 'Line ' || n) FROM lines";
    scene.db().execute(lines, ()).unwrap();
    tab.wait_for("nav a[href='#long'] .badge", "new");
    tab.click("nav a[href='#long']");
    tab.wait_for(".note", "Line 250");
    assert_eq!(count(&tab, "#log > *"), 200);
    tab.click("#earlier");
    tab.wait_for(".reply", "/stop");
    assert_eq!(
        (count(&tab, "#log > *"), count(&tab, "#earlier[hidden]")),
        (252, 1)
    );

    assert_eq!(other_tab.request("DELETE", "/chats/long?", "").status, 200);
    tab.wait_for("#welcome", "/help");
    tab.click("nav a");
    tab.wait_for("#log .reply", "Heard: here");
    tab.click("#delete");
    tab.click("#really-delete");
    tab.wait_until("!document.querySelector('nav a, #log *')");
}

fn a_lost_gateway_is_reported_and_loses_no_text(scene: Scene) {
    scene.script([write("a.txt"), echo()]);
    let (gateway, tab) = open(&scene);
    tab.send("go");
    tab.wait_for(".question.open", "a.txt");
    let host = Browser::of(&gateway).host;
    let chat = tab.eval("location.hash");
    drop(gateway);
    tab.wait_for("#connection", "is lost");
    tab.send("keep this");
    tab.wait_for("#problem", "Not sent");

    let gateway = scene.spawn(&["--serve", "--port", host.split_once(':').unwrap().1], "");
    tab.wait_for("#connection", "from an earlier run");
    let link = Browser::of(&gateway).link() + chat.as_str().unwrap();
    tab.load("Page.navigate", json!({"url": link}));
    tab.wait_for(".outcome", "Closed with no answer");
    tab.click("#send");
    tab.wait_for("#log .reply", "Heard: keep this");
    tab.load(
        "Page.navigate",
        json!({"url": Browser::of(&gateway).link()}),
    );
    tab.wait_for("#log .reply", "interrupted by a restart"); // the link alone opens the latest
    tab.errors
        .borrow_mut()
        .retain(|error| !error.contains("Failed to load resource"));
    drop(tab); // before its gateway goes, which would be one more error
}

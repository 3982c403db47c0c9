//! The page's Markdown, files, plans, jobs, list of conversations and languages.

use super::{count, open};
use crate::v05::{finish, submit_steps};
use crate::v06::{add_office_files, echo};
use serde_json::json;
use testkit::chats::browser::Browser;
use testkit::{Response, Scene, Server, Step, Tab, call, has, say, wait_until};

tests![
    markdown_is_drawn_and_an_outside_picture_never_loads,
    files_are_picked_dropped_pasted_shown_and_downloaded,
    a_plan_is_revised_from_the_main_box_and_shown_as_a_checklist,
    a_job_is_run_stopped_and_cancelled,
    conversations_are_renamed_searched_and_paged,
    commands_errors_and_waiting_look_like_what_they_are,
    a_phone_in_chinese_has_its_words_and_keeps_the_focus,
    unix_a_suspended_gateway_is_reported,
];

fn markdown_is_drawn_and_an_outside_picture_never_loads(scene: Scene) {
    let visits = std::sync::Arc::new(std::sync::Mutex::new(0));
    let counter = visits.clone();
    let outside = Server::start(move |_| {
        *counter.lock().unwrap() += 1;
        Response::new(200, "image/png", "")
    });
    let url = outside.url("/a.png");
    scene.script([say(&format!("Costs:\n| a | b |\n|---|--:|\n| x\\|y | 2 |\n\nRust**更快**，**注意：**好\n\n- a\n  - *deep*\n\n> said\n\n![pic]({url}) <img src={url}> [bank]({url})"))]);
    let (_gateway, tab) = open(&scene);
    tab.send("go");
    for (selector, text) in [
        ("td", "x|y"),
        ("td.right", "2"),
        ("strong", "更快"),
        ("strong", "注意："),
        ("li li em", "deep"),
        ("blockquote", "said"),
    ] {
        tab.wait_for(&format!("#log .reply {selector}"), text);
    }
    tab.wait_for("#log .reply", &format!("bank ({url})"));
    assert_eq!((count(&tab, "img"), *visits.lock().unwrap()), (0, 0));
}

fn files_are_picked_dropped_pasted_shown_and_downloaded(scene: Scene) {
    add_office_files(&scene, &["shot.png", "python.docx"]);
    scene.script([say("Here: [it](python.docx)")]);
    let (_gateway, tab) = open(&scene);
    let picker = tab.call(
        "Runtime.evaluate",
        json!({"expression": "document.querySelector('#picker')"}),
    );
    tab.call(
        "DOM.setFileInputFiles",
        json!({"files": [scene.path("shot.png")], "objectId": picker["result"]["objectId"]}),
    );
    let with = |name: &str, text: &str| {
        format!(
            "(data => (data.items.add(new File([{text:?}], {name:?})), data))(new DataTransfer())"
        )
    };
    for name in ["unwanted.txt", "dropped.txt"] {
        tab.eval(&format!(
            "dispatchEvent(new DragEvent('drop', {{dataTransfer: {}}}))",
            with(name, "by drop")
        ));
    }
    let paste = |name, text| {
        tab.eval(&format!("document.querySelector('#message').dispatchEvent(new ClipboardEvent('paste', {{clipboardData: {}}}))", with(name, text)))
    };
    paste("pasted.txt", "by paste");
    paste("empty.txt", "");
    tab.wait_for("#problem", "empty.txt is empty");
    tab.click("[aria-label='Remove unwanted.txt']");
    tab.click("#send");

    tab.wait_for(".reply .file", "python.docx");
    tab.wait_until("document.querySelector('.user img').naturalWidth == 400");
    assert_eq!(
        (
            count(&tab, ".user .file"),
            count(&tab, "#chosen li"),
            scene.provider.pictures()[0].len()
        ),
        (3, 0, 1)
    );
    assert_eq!(
        [
            scene.read("uploads/dropped.txt"),
            scene.read("uploads/pasted.txt")
        ],
        ["by drop", "by paste"]
    );
    assert!(!scene.exists("uploads/unwanted.txt"));

    tab.call(
        "Page.setDownloadBehavior",
        json!({"behavior": "allow", "downloadPath": scene.path("../saved")}),
    );
    tab.click(".reply .file");
    let saved = || std::fs::read(scene.path("../saved/python.docx")).ok();
    wait_until(
        || "the download".into(),
        || saved() == Some(testkit::office_file("python.docx")),
    );
}

fn a_plan_is_revised_from_the_main_box_and_shown_as_a_checklist(scene: Scene) {
    let plan = |second| {
        submit_steps(json!([{"title": "Sort", "detail": "a"}, {"title": second, "detail": "b"}]))
    };
    let (second_step, release) = Step::held();
    scene.script([
        plan("Burn"),
        plan("Burn"),
        plan("File"),
        finish("done", "Sorted"),
        second_step,
        say("Fine."),
    ]);
    let (_gateway, tab) = open(&scene);
    tab.send("/plan tidy the desk");
    tab.click(".open button[value=no]");
    tab.wait_for("#planning", "Plan mode is on");
    tab.load("Page.reload", json!({}));
    tab.wait_for("#planning", "Plan mode is on");

    tab.send("try again");
    tab.wait_for(".question.open", "Run this plan?");
    tab.send("don't burn it");
    tab.wait_for(".outcome", "Sent back for changes");
    tab.click(".open button[value=yes]");
    tab.wait_for("#plan .done", "Sort");
    tab.wait_for("#plan .running", "File");
    has(scene.provider.sent()[2].last(), "don't burn it");
    release.with(finish("done", "Filed"));
    tab.wait_for("#log .reply", "Plan done");
    tab.wait_until(
        "!document.querySelector('#plan li') && document.querySelector('#planning').hidden",
    );
    tab.wait_for("h1", "/plan tidy the desk");
}

fn a_job_is_run_stopped_and_cancelled(scene: Scene) {
    let job =
        json!({"when": "0 17 * * 5", "prompt": "Write the report", "may_write": ["reports/*"]});
    scene.script([call("schedule_task", job), say("Set."), Step::hang()]);
    let (_gateway, tab) = open(&scene);
    tab.send("every Friday");
    tab.wait_for(".question.open", "this job may write reports/*");
    tab.click(".open button[value=yes]");
    tab.wait_for("#log .reply", "Set.");
    tab.click("#show-jobs");
    tab.wait_for("#job-list dd", "Write reports/*");
    tab.click("#job-list button");
    tab.wait_for("#job-list .badge", "working");
    crate::v06::wait_for_requests(&scene, 3);
    tab.click("#close-jobs");
    tab.wait_for("#running-jobs", "Job 1 is running");
    tab.click("#running-jobs button");
    tab.wait_for("#log .reply", "[Job 1] Interrupted");

    tab.click("#show-jobs");
    tab.wait_for("#job-list dd", "did not finish");
    tab.wait_for("#job-list button", "Run now");
    tab.eval("confirm = () => true");
    tab.click("#job-list .danger");
    tab.wait_for("#no-jobs", "No jobs yet");
}

fn conversations_are_renamed_searched_and_paged(scene: Scene) {
    let gateway = scene.script([echo(), echo()]).serve(&[]);
    let page = Browser::of(&gateway);
    page.say("oldest", "hello").reply("oldest");
    page.say("oldest", "完成率 100% 了").reply("oldest");
    let newer = "WITH RECURSIVE chats (n) AS (VALUES (1) UNION SELECT n + 1 FROM chats LIMIT 250)
        INSERT INTO browser_chats (id, title, last) SELECT 'c' || n, 'Chat ' || n, 1000 + n FROM chats";
    scene.db().execute(newer, ()).unwrap();
    let tab = Tab::open(&scene, &page.link());
    tab.click("#older");
    tab.wait_until("document.querySelectorAll('nav a').length == 251 && document.querySelector('#older').hidden");

    tab.click("#search");
    tab.write("率 100%");
    tab.wait_until("document.querySelectorAll('nav a').length == 1");
    tab.click("nav a");
    tab.wait_for("h1", "hello");
    tab.click("#rename");
    tab.write("<b>周报").press_enter(json!({}));
    tab.wait_for("h1", "<b>周报");
    tab.wait_for("nav a", "<b>周报");
    tab.click("#search");
    tab.write("_");
    tab.wait_for("#none-found", "Nothing found");
}

fn commands_errors_and_waiting_look_like_what_they_are(scene: Scene) {
    scene
        .write("../home/channels.toml", "max_turns = 1")
        .script([Step::error(401, "no *such* key"), Step::hang()]);
    let (gateway, tab) = open(&scene);
    tab.send("/help");
    tab.wait_for(".rows dt", "/run");
    assert_eq!(
        tab.eval("document.querySelector('#log').innerText.includes('Shift+Tab')"),
        false
    );
    tab.send("go");
    tab.wait_for(".reply.error", "no *such* key");

    Browser::of(&gateway).say("other", "take the only place");
    crate::v06::wait_for_requests(&scene, 2);
    tab.send("again");
    tab.wait_for("#status", "Waiting for other conversations");
}

fn a_phone_in_chinese_has_its_words_and_keeps_the_focus(scene: Scene) {
    scene.script([crate::v06::write("a.txt")]);
    let (_gateway, tab) = open(&scene);
    tab.call(
        "Emulation.setUserAgentOverride",
        json!({"userAgent": "phone", "acceptLanguage": "fr,zh-CN,en"}),
    );
    tab.call(
        "Emulation.setDeviceMetricsOverride",
        json!({"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": false}),
    );
    tab.load("Page.reload", json!({}));
    tab.send("写");
    tab.wait_for(".open button", "批准");
    // Outside the transcript, only the folder's path, the two keys and `/help` are in Latin letters.
    let frame = "[...document.querySelectorAll('header button, nav, footer, dialog, #welcome')]";
    let latin = format!("{frame}.map(it => it.textContent).join(' ').match(/[A-Za-z]+/g)");
    assert_eq!(tab.eval(&latin), json!(["help", "Enter", "Shift", "Enter"]));

    let too_low = "[...document.querySelectorAll('button, nav a')].filter(it => it.checkVisibility() && it.offsetHeight < 44).length";
    assert_eq!(tab.eval(too_low), 0);
    tab.click("#menu");
    tab.wait_until("document.activeElement.matches('nav a')");
    assert_eq!(tab.eval(too_low), 0);
    tab.call(
        "Input.dispatchKeyEvent",
        json!({"type": "keyDown", "key": "Escape"}),
    );
    tab.wait_until(
        "document.activeElement.id == 'menu' && !document.querySelector('nav').checkVisibility()",
    );
}

fn unix_a_suspended_gateway_is_reported(scene: Scene) {
    scene.script([Step::hang()]);
    let (gateway, tab) = open(&scene);
    tab.send("go");
    crate::v06::wait_for_requests(&scene, 1);
    tab.wait_for("#status", "Working");
    gateway.signal("STOP");
    tab.send("hello?");
    tab.wait_for("#connection", "is lost");
    tab.wait_for("#problem", "Not sent");
    assert_eq!(count(&tab, "#status:empty, #stop[hidden]"), 2);
    gateway.signal("CONT");
    tab.wait_for("#status", "Working");
}

//! What a job may do with nobody there, and trying one with `/run`.

use super::{
    ANN, BOB, GROUP, OWNER, add_setting, code_in, make_due, on_telegram, schedule, wait_until_done,
    write,
};
use serde_json::{Value, json};
use testkit::chats::browser::Browser;
use testkit::chats::telegram::{Telegram, in_group};
use testkit::{Running, Scene, Step, call, has, lacks, office_file, say};

tests![
    one_yes_lets_a_job_write_and_send_after_a_restart,
    all_that_is_not_granted_still_asks,
    unix_a_link_does_not_widen_a_grant,
    a_grant_is_for_that_job_alone_and_needs_its_tools_switched_on,
    a_grant_takes_a_person_and_is_within_their_rights,
    a_trial_leaves_the_schedule_as_it_is,
    only_its_maker_tries_a_groups_job,
    the_page_runs_stops_and_cancels_a_job,
];

const MAY_POST: &[&str] = &["--allow", "send_message"];

fn weekly(grant: Value) -> Value {
    let mut arguments = grant;
    arguments["when"] = json!("0 17 * * 5");
    arguments["prompt"] = json!("Write the report");
    arguments
}

pub fn post(to: &str, file: Option<&str>) -> Step {
    call(
        "send_message",
        json!({"to": to, "text": "Here", "file": file}),
    )
}

/// Has the owner make job 1 with `grant`. Returns also the question that they were asked.
pub fn with_a_job(scene: &mut Scene, grant: Value, flags: &[&str]) -> (Telegram, Running, String) {
    let telegram = on_telegram(scene, 4);
    add_setting(
        scene,
        "chats = {team = 'telegram:-5', other = 'telegram:-6'}",
    );
    scene.write("reports/old.txt", "old");
    let gateway = scene
        .script([call("schedule_task", weekly(grant)), say("Set.")])
        .serve(&[MAY_POST, flags].concat());
    let question = telegram.say(OWNER, "every Friday").reply(OWNER);
    assert_eq!(
        telegram
            .say(OWNER, &format!("yes {}", code_in(&question)))
            .reply(OWNER),
        "Set."
    );
    wait_until_done(scene);
    (telegram, gateway, question)
}

pub fn reports_for_the_team() -> Value {
    json!({"may_write": ["./reports/*"], "may_send_to": ["team"], "may_send_files": ["reports/*"]})
}

/// Starts job 1, whose model makes these `calls`, and declines the question that each must lead to.
fn each_asks(scene: &Scene, telegram: &Telegram, calls: Vec<Step>) {
    let count = calls.len();
    scene.script(calls).script([say("Nothing done.")]);
    make_due(scene);
    for _ in 0..count {
        let code = code_in(&telegram.reply(OWNER));
        telegram.say(OWNER, &format!("no {code}"));
    }
    has(&telegram.reply(OWNER), "Nothing done.");
}

fn one_yes_lets_a_job_write_and_send_after_a_restart(mut scene: Scene) {
    let (telegram, gateway, question) = with_a_job(&mut scene, reports_for_the_team(), &[]);
    let rights = "write reports/*; post texts to team; send the files reports/* to team";
    has(
        &question,
        &format!("Without asking, this job may {rights}."),
    );
    lacks(&question, "always");
    drop(gateway);

    // The second week replaces the first week's file.
    let _gateway = scene.serve(MAY_POST);
    for content in ["# Week 1", "# Week 2"] {
        let report = call(
            "write_file",
            json!({"path": "reports/周报.docx", "content": content}),
        );
        scene.script([
            report,
            post("team", Some("reports/周报.docx")),
            say("Sent."),
        ]);
        make_due(&scene);
        assert_eq!(telegram.reply(OWNER), "[Job 1] Sent.");
        assert_eq!(
            telegram.sent_file("周报.docx"),
            std::fs::read(scene.path("reports/周报.docx")).unwrap()
        );
    }
    assert_eq!(telegram.sent(GROUP).len(), 4);
    has(
        &scene.provider.last().text(),
        &format!("Without asking, you may {rights}."),
    );
    let listing = telegram.say(OWNER, "/jobs").reply(OWNER);
    for part in ["Friday", rights, "finished: Sent."] {
        has(&listing, part);
    }
}

fn all_that_is_not_granted_still_asks(mut scene: Scene) {
    scene
        .write("private.txt", "x")
        .write("reports/theirs.docx", office_file("python.docx"));
    scene
        .write("reports/deep/a", "x")
        .write("skills/a/notes.md", "x")
        .write(".github/a", "x");
    let mut grant = reports_for_the_team();
    grant["may_write"] = json!(["reports/*", "*/a", "skills/"]);
    let (telegram, _gateway, _) = with_a_job(
        &mut scene,
        grant,
        &["--skills", "skills", "--allow", "run_command"],
    );
    let paths = [
        "a.txt",
        "reports/../b.txt",
        "reports/deep/a",
        "reports/.mcp.json",
        "reports/agents.md",
        "reports/theirs.docx",
        ".github/a",
        "skills/a/notes.md",
    ];
    let others = [
        post("other", None),
        post("team", Some("private.txt")),
        call("run_command", json!({"command": "true"})),
    ];
    each_asks(
        &scene,
        &telegram,
        paths.map(write).into_iter().chain(others).collect(),
    );
    assert_eq!(telegram.count("sendDocument"), 0);
}

fn unix_a_link_does_not_widen_a_grant(mut scene: Scene) {
    let (telegram, _gateway, _) = with_a_job(&mut scene, reports_for_the_team(), &[]);
    scene
        .write("private.txt", "y")
        .sh("ln -s ../private.txt reports/link.txt; ln -s reports/old.txt AGENTS.md");
    scene.sh("mkdir -p .agents/agents; ln -s ../../reports/new.md .agents/agents/a.md; ln -s reports/hook .githooks");
    each_asks(
        &scene,
        &telegram,
        vec![
            write("reports/link.txt"),
            post("team", Some("reports/link.txt")),
            write("reports/old.txt"),
            write("reports/new.md"),
            write("reports/hook"),
        ],
    );
}

fn a_grant_is_for_that_job_alone_and_needs_its_tools_switched_on(mut scene: Scene) {
    let (telegram, gateway, _) = with_a_job(&mut scene, reports_for_the_team(), &[]);
    scene.script([write("reports/a.txt"), say("Not written.")]);
    let code = code_in(&telegram.say(OWNER, "write it").reply(OWNER));
    telegram.say(OWNER, &format!("no {code}")).reply(OWNER);
    wait_until_done(&scene);
    drop(gateway);

    let _gateway = scene
        .script([post("team", None), say("Not sent.")])
        .serve(&[]);
    make_due(&scene);
    telegram.reply(OWNER);
    has(scene.provider.last().last(), "needs --allow send_message");

    // This is a job as an earlier release stored it.
    scene
        .db()
        .execute(
            "UPDATE jobs SET json = json_remove(json, '$.grant', '$.last_run', '$.is_trial')",
            (),
        )
        .unwrap();
    each_asks(&scene, &telegram, vec![write("reports/a.txt")]);
}

fn a_grant_takes_a_person_and_is_within_their_rights(mut scene: Scene) {
    let _telegram = on_telegram(&mut scene, 4);
    add_setting(&scene, "chats.team = 'telegram:-5'");
    for (flags, grant, problem) in [
        (
            &[][..],
            json!({"may_write": ["reports/*"]}),
            "--yes does not cover this",
        ),
        (&[], json!({"may_write": ["../*"]}), "no job can be granted"),
        (
            &[],
            json!({"may_write": [".git/hooks/*"]}),
            "no job can be granted",
        ),
        (
            &[],
            json!({"may_write": ["/etc/*"]}),
            "a short path in the folder",
        ),
        (
            &[],
            json!({"may_write": ["a\n{b,*}"]}),
            "a short path in the folder",
        ),
        (
            &["--tools", "schedule_task"],
            json!({"may_write": ["a"]}),
            "writing is switched off",
        ),
        (&[], json!({"may_send_to": ["team"]}), "may_send_to"),
        (
            MAY_POST,
            json!({"may_send_to": ["nobody"]}),
            "there is no group `nobody`",
        ),
        (
            MAY_POST,
            json!({"may_send_files": ["a"]}),
            "needs `may_send_to`",
        ),
    ] {
        has(
            &scene.results(
                &[&["--yes"], flags].concat(),
                [("schedule_task", weekly(grant))],
            )[0],
            problem,
        );
    }
    assert_eq!(scene.query("SELECT json FROM jobs"), [""; 0]);
}

fn a_trial_leaves_the_schedule_as_it_is(scene: Scene) {
    scene
        .script([schedule("5h", "Look"), say("Set.")])
        .run(&["--yes", "later"])
        .exits(0);
    scene.run(&["/run 1"]).says("none is running");
    let due = scene.query("SELECT due || '' FROM jobs");

    let gateway = scene
        .script([Step::error(401, "no such key"), say("| a |\n|---|\n| 1 |")])
        .serve(&[]);
    let page = Browser::of(&gateway);
    scene.run(&["/run 1"]).says("Starting job 1");
    assert_eq!(page.next("jobs", "reply")["style"], "error");
    scene
        .run(&["/jobs"])
        .says("did not finish: the server answered HTTP 401")
        .says("it may: nothing");
    scene.run(&["/run 2"]).says("/jobs lists them");
    scene.run(&["/run 1"]).exits(0);
    assert_eq!(page.next("jobs", "reply")["tree"][1]["kind"], "table");
    assert_eq!(scene.query("SELECT due || '' FROM jobs"), due);
}

fn only_its_maker_tries_a_groups_job(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene
        .script([schedule("5h", "Look"), say("Set."), say("Looked.")])
        .serve(&[]);
    let say_in_group = |user, text: &str| {
        telegram.deliver(
            "message",
            in_group(GROUP, user, &format!("@course_bot {text}")),
        );
        telegram.reply(GROUP)
    };
    let code = code_in(&say_in_group(ANN, "later"));
    say_in_group(ANN, &format!("yes {code}"));
    has(
        &say_in_group(BOB, "/run 1"),
        "only the person who made job 1",
    );
    has(&telegram.say(ANN, "/run 1").reply(ANN), "one of your jobs");
    has(&say_in_group(ANN, "/run 1"), "Starting job 1");
    assert_eq!(telegram.reply(GROUP), "[Job 1] Looked.");
}

fn the_page_runs_stops_and_cancels_a_job(mut scene: Scene) {
    let (telegram, gateway, _) = with_a_job(&mut scene, reports_for_the_team(), &[]);
    let page = Browser::of(&gateway);
    let press = |action| {
        page.request("POST", &format!("/jobs/1/{action}?"), "")
            .status
    };
    let wait_until_it_is = |state| page.wait_for("a", |news| news["jobs"][0]["state"] == state);
    assert_eq!(
        wait_until_it_is("idle")["jobs"][0]["may_send_to"],
        json!(["team"])
    );
    for (action, requests) in [("stop", 3), ("cancel", 4)] {
        scene.script([Step::hang()]);
        assert_eq!(press("run"), 200);
        wait_until_it_is("running");
        super::wait_for_requests(&scene, requests);
        assert_eq!(press(action), 200);
        has(&telegram.reply(OWNER), "[Job 1] Interrupted");
    }
    page.wait_for("a", |news| news["jobs"] == json!([]));
    assert_eq!([press("run"), press("explode")], [409, 400]);
}

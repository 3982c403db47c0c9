//! Scheduled jobs. A test makes one due by changing its time in the database.

use super::{
    ANN, BOB, GROUP, OWNER, code_in, echo, in_topic, make_due, on_telegram, schedule,
    wait_for_requests, wait_until_done, write,
};
use crate::v02::addresses::{FETCHED, fetch, outside};
use serde_json::json;
use testkit::chats::telegram::{BOT_ID, direct, in_group};
use testkit::chats::webhook::Webhook;
use testkit::{Scene, Step, call, has, lacks, say, wait_until};

tests![
    a_job_fetches_from_the_hosts_that_a_person_has_seen_in_it,
    a_job_runs_by_itself_in_a_conversation_of_its_own,
    a_weekly_job_that_was_missed_posts_once_after_a_restart,
    a_jobs_questions_go_to_its_creator_and_it_cannot_make_jobs,
    a_job_that_a_crash_cuts_off_is_reported_and_stop_ends_one,
    a_job_made_at_a_terminal_runs_in_its_folder_and_reports_to_the_owner,
    jobs_are_listed_cancelled_and_limited,
    one_chats_jobs_take_one_place,
    a_report_reaches_its_own_chats_model_once_even_after_a_restart,
    a_report_reaches_a_running_turn_and_a_new_thread,
    a_job_that_waits_for_a_place_is_listed_and_can_be_cancelled,
    a_job_stored_under_a_fast_clock_runs_at_the_right_time,
];

fn a_job_runs_by_itself_in_a_conversation_of_its_own(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene
        .script([schedule("1s", "/new is no command"), echo(), echo(), echo()])
        .serve(&["--yes"]);
    has(
        &telegram.say(OWNER, "remind me").reply(OWNER),
        "Scheduled as job 1.",
    );
    assert_eq!(telegram.reply(OWNER), "[Job 1] Heard: /new is no command");
    insta::assert_json_snapshot!("job", scene.provider.last().texts("user"));
    has(&telegram.say(OWNER, "/jobs").reply(OWNER), "No jobs yet");
    telegram.say(OWNER, "thanks").reply(OWNER);
    let report = "\n\n[Added by the agent]\nYour job 1 has run, and sent the user this report:\n\
                  > Heard: /new is no command";
    assert_eq!(
        scene.provider.last().texts("user"),
        ["remind me", report, "thanks"]
    );
}

fn a_weekly_job_that_was_missed_posts_once_after_a_restart(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let team = Webhook::start("wecom");
    let hook = "[webhooks.team]\nkind = \"wecom\"\nurl_env = \"TEAM_WEBHOOK\"\n";
    scene.write(
        "../home/channels.toml",
        scene.read("../home/channels.toml") + hook,
    );
    scene
        .set("TZ", "CST-8")
        .write("../home/.env", format!("TEAM_WEBHOOK={}", team.url()));
    let post = call(
        "send_message",
        json!({"to": "team", "text": "本周一切顺利"}),
    );
    scene.script([
        schedule("0 17 * * 5", "Post the report"),
        say("Set."),
        post,
        say("Posted."),
    ]);
    let gateway = scene.serve(&["--allow", "send_message"]);
    let question = telegram.say(OWNER, "every Friday at five").reply(OWNER);
    let code = code_in(&question);
    insta::assert_snapshot!(
        "job_question",
        scene.steady(&question.replace(&code, "CODE"))
    );
    telegram.say(OWNER, &format!("yes {code}")).reply(OWNER);
    let listed = telegram.say(OWNER, "/jobs").reply(OWNER);
    wait_until_done(&scene);
    drop(gateway);

    make_due(&scene);
    let _gateway = scene.serve(&["--allow", "send_message"]);
    let question = telegram.reply(OWNER);
    has(
        &question,
        "To team:\n本周一切顺利\n\n[Job 1] Allow send_message?",
    );
    lacks(&question, "always");
    assert_eq!(
        telegram
            .say(OWNER, &format!("yes {}", code_in(&question)))
            .reply(OWNER),
        "[Job 1] Posted."
    );
    assert_eq!(team.texts(), ["本周一切顺利"]);
    assert_eq!(
        telegram.say(OWNER, "/jobs").reply(OWNER).lines().next(),
        listed.lines().next(),
        "due next Friday, as before"
    );
}

fn a_jobs_questions_go_to_its_creator_and_it_cannot_make_jobs(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.script([
        schedule("2h", "work"),
        say("Set."),
        schedule("1s", "more"),
        write("a"),
        say("Over."),
    ]);
    let _gateway = scene.serve(&["--yes"]);
    let post = |user, text: &str| {
        telegram.deliver("message", in_group(GROUP, user, text));
        telegram.reply(GROUP)
    };
    assert_eq!(
        post(
            ANN,
            &format!("yes {}", code_in(&post(ANN, "@course_bot later")))
        ),
        "Set."
    );
    make_due(&scene);
    let yes = format!("yes {}", code_in(&telegram.reply(GROUP)));
    has(&post(BOB, "@course_bot /status"), "model  fake");
    has(&post(BOB, &yes), "Only the person who asked");
    assert_eq!(post(ANN, &yes), "[Job 1] Over.");
    has(
        &scene.provider.last().texts("tool")[0],
        "there is no tool `schedule_task`",
    );
    assert!(!scene.exists("a"), "it works in the group's folder");
}

fn a_job_that_a_crash_cuts_off_is_reported_and_stop_ends_one(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.script([
        schedule("0 0 1 1 *", "yearly"),
        say("Set."),
        Step::hang(),
        Step::hang(),
    ]);
    let gateway = scene.serve(&["--yes"]);
    telegram.say(OWNER, "later").reply(OWNER);
    wait_until_done(&scene);
    scene.db().execute("UPDATE jobs SET due = 1", ()).unwrap();
    wait_for_requests(&scene, 3);
    drop(gateway);

    let _gateway = scene.serve(&[]);
    has(
        &telegram.reply(OWNER),
        "[Job 1] I was interrupted by a restart",
    );
    assert_eq!(scene.provider.count(), 3);
    scene.db().execute("UPDATE jobs SET due = 2", ()).unwrap();
    wait_for_requests(&scene, 4);
    assert_eq!(
        telegram.say(OWNER, "/stop").reply(OWNER),
        "[Job 1] Interrupted by the user."
    );
}

fn a_job_made_at_a_terminal_runs_in_its_folder_and_reports_to_the_owner(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let _gateway = scene.serve(&[]);
    [OWNER, ANN]
        .into_iter()
        .for_each(|user| _ = telegram.say(user, "/status").reply(user));
    scene
        .write("../other/fact.txt", "42")
        .script([schedule("2h", "read it"), say("Set.")]);
    scene
        .run(&["--yes", "-C", "../other", "later"])
        .says("It needs a running gateway");
    has(scene.provider.last().last(), "It needs a running gateway");

    make_due(scene.script([call("read_file", json!({"path": "fact.txt"})), echo()]));
    has(&telegram.reply(OWNER), "[Job 1] Heard: 42");
}

fn jobs_are_listed_cancelled_and_limited(scene: Scene) {
    let job = |when: &str, prompt: &str| ("schedule_task", json!({"when": when, "prompt": prompt}));
    let bad = [
        job("next week", "x"),
        job("2020-01-01 09:00", "x"),
        job("2h", " "),
        job("2h", &"字".repeat(4001)),
    ];
    let good = (1..=21).map(|number| job("2099-01-01 09:00", &format!("task {number}")));
    let results = scene.results_in_turn(&["--yes"], bad.into_iter().chain(good));
    for (at, part) in [
        (0, "five cron fields"),
        (1, "has passed"),
        (2, "1 to 4000"),
        (3, "1 to 4000"),
        (23, "job 20"),
        (24, "20 jobs is the limit"),
    ] {
        has(&results[at], part);
    }
    let screen = scene.pipe(&[], "/cancel 2\n/cancel 2\n/jobs\n").stderr;
    has(
        &screen,
        "Cancelled job 2: task 2\nerror: give the number of one of your jobs",
    );
    has(&screen, "Thursday 2099-01-01 09:00:00");
    assert_eq!(screen.matches("once: task").count(), 19);
}

fn one_chats_jobs_take_one_place(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 2);
    let (held, release) = Step::held();
    scene.script([
        schedule("2h", "one"),
        schedule("3h", "two"),
        say("Set."),
        held,
        echo(),
        echo(),
    ]);
    let _gateway = scene.serve(&["--yes"]);
    telegram.say(OWNER, "later").reply(OWNER);
    make_due(&scene);
    wait_for_requests(&scene, 4);
    assert_eq!(telegram.say(ANN, "hello").reply(ANN), "Heard: hello");
    release.with(say("First."));
    let reports = [telegram.reply(OWNER), telegram.reply(OWNER)];
    assert_eq!(reports, ["[Job 1] First.", "[Job 2] Heard: two"]);
}

fn a_report_reaches_its_own_chats_model_once_even_after_a_restart(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene
        .write("plans.txt", "PRIVATE")
        .provider
        .then_always(echo());
    scene.script([
        schedule("2h", "digest"),
        say("Set."),
        say("1. Tea\n2. Kilns, in @plans.txt"),
    ]);
    let gateway = scene.serve(&["--yes"]);
    telegram.say(OWNER, "later").reply(OWNER);
    make_due(&scene);
    has(&telegram.reply(OWNER), "2. Kilns");
    wait_until_done(&scene);
    drop(gateway);

    let _gateway = scene.serve(&[]);
    telegram.say(ANN, "hello").reply(ANN);
    lacks(&scene.provider.last().text(), "Kilns");
    for text in ["/status", "say more on the second item", "thanks"] {
        telegram.say(OWNER, text).reply(OWNER);
    }
    let sent = scene.provider.last().text();
    assert_eq!(sent.matches("> 1. Tea\n> 2. Kilns").count(), 1, "{sent}");
    lacks(&sent, "PRIVATE");

    let mut reply = direct(OWNER, "and this one?");
    reply["reply_to_message"] = direct(BOT_ID, "[Job 1] 1. Tea\n2. Kilns");
    reply["reply_to_message"]["from"]["is_bot"] = json!(true);
    reply["quote"] = json!({"text": "1. Tea", "position": 8});
    telegram.deliver("message", reply);
    telegram.reply(OWNER);
    has(scene.provider.last().last(), "1. Tea");
    has(&scene.provider.last().text(), "sent the user this report");
}

fn a_report_reaches_a_running_turn_and_a_new_thread(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let (held, release) = Step::held();
    scene.script([
        schedule("2h", "digest"),
        say("Set."),
        held,
        say("2. Kilns"),
        echo(),
        echo(),
    ]);
    let _gateway = scene.serve(&[]);
    let post = |text: &str| _ = telegram.deliver("message", in_group(GROUP, ANN, text));
    post("@course_bot later");
    post(&format!("yes {}", code_in(&telegram.reply(GROUP))));
    assert_eq!(telegram.reply(GROUP), "Set.");
    post("@course_bot a long task");
    wait_for_requests(&scene, 3);
    make_due(&scene);
    assert_eq!(telegram.reply(GROUP), "[Job 1]\n\n2. Kilns");

    telegram.deliver("message", in_topic(7, "which kilns?"));
    telegram.reply(GROUP);
    has(&scene.provider.last().text(), "> 2. Kilns");
    post("@course_bot and the second item");
    telegram.wait_until_acknowledged();
    release.with(call("calc", json!({"expression": "1+1"})));
    assert_eq!(telegram.reply(GROUP), "Heard: and the second item");
    has(&scene.provider.last().text(), "> 2. Kilns");
}

fn a_job_that_waits_for_a_place_is_listed_and_can_be_cancelled(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 1);
    scene.provider.then_always(echo());
    let _gateway = scene.serve(&["--yes"]);
    for (number, when) in [(1, "2h"), (2, "0 9 * * *")] {
        let (held, release) = Step::held();
        scene.script([schedule(when, "UNWANTED"), say("Set."), held]);
        assert_eq!(telegram.say(OWNER, "later").reply(OWNER), "Set.");
        let requests = scene.provider.count();
        telegram.say(ANN, "take the only place");
        wait_for_requests(&scene, requests + 1);
        make_due(&scene);
        let waiting = "SELECT key FROM inbox WHERE json ->> 'job' IS NOT NULL";
        wait_until(
            || "the job's letter".into(),
            || !scene.query(waiting).is_empty(),
        );

        has(&telegram.say(OWNER, "/jobs").reply(OWNER), "UNWANTED");
        let cancel = format!("/cancel {number}");
        if number == 1 {
            has(&telegram.say(OWNER, &cancel).reply(OWNER), "Cancelled job");
        } else {
            scene.pipe(&[], cancel).says("Cancelled job");
        }
        release.with(say("Done."));
        telegram.reply(ANN);
        telegram.say(BOB, "next in line").reply(BOB);
    }
    assert!(scene.provider.sent_for("UNWANTED").is_empty());
    has(&telegram.say(OWNER, "/jobs").reply(OWNER), "No jobs yet");
}

fn a_job_stored_under_a_fast_clock_runs_at_the_right_time(scene: Scene) {
    let jobs = [
        schedule("0 17 * * 5", "a"),
        schedule("2099-01-01 09:00", "b"),
        schedule("1s", "c"),
    ];
    scene
        .script(jobs)
        .script([say("Set."), echo()])
        .run(&["--yes", "later"])
        .exits(0);
    let times = "SELECT format('%d', due) FROM jobs WHERE id < 3";
    let right = scene.query(times);
    scene
        .db()
        .execute(
            "UPDATE jobs SET due = due + 364 * 86400000 WHERE id != 2",
            (),
        )
        .unwrap();
    let _gateway = scene.serve(&[]);
    wait_for_requests(&scene, 5);
    has(scene.provider.last().last(), "c\n\n[Added by the agent]");
    assert_eq!(scene.query(times), right);
}

fn a_job_fetches_from_the_hosts_that_a_person_has_seen_in_it(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let prompt = format!("Read {}", outside("/news"));
    let _gateway = scene.serve(&["--yes"]);
    let run_job = || {
        scene.script([fetch(&outside("/news?page=2")), echo()]);
        make_due(&scene);
        has(&telegram.reply(OWNER), FETCHED);
    };

    // The model wrote this address, so `--yes` is not enough.
    scene.script([schedule("1h", &prompt), echo()]);
    let question = telegram.say(OWNER, "keep me informed").reply(OWNER);
    has(&question, &prompt);
    let yes = format!("yes {}", code_in(&question));
    has(
        &telegram.say(OWNER, &yes).reply(OWNER),
        "Scheduled as job 1.",
    );
    run_job();

    scene.script([schedule("1h", &prompt), echo()]);
    has(
        &telegram.say(OWNER, &prompt).reply(OWNER),
        "Scheduled as job 2.",
    );
    run_job();
}

//! What guests and jobs are granted, what takes minutes, and what we parse. The rest is tested from
//! outside.

use super::coded_answer::CodedAnswer;
use super::grants::{for_guest, for_job};
use super::queue::Queue;
use super::shared::Shared;
use super::worker::wait_for_item;
use crate::app::tests::Server;
use crate::frontend::{Answer, Choice, Frontend, Question};
use crate::grants::{Grants, Reach};
use crate::permissions::tests::{action, tool};
use crate::permissions::{Decision, decide};
use crate::store::Store;
use crate::tool::Risk;
use crate::tools::schedule::has_only_known_hosts;
use anyhow::{Context, Result};
use channels::{Channels, Chat, Incoming, Settings};
use proptest::prelude::*;
use serde_json::json;
use std::rc::Rc;
use std::time::Duration;
use testkit::{Scene, Stage, call, has, say};
use tokio::task::LocalSet;
use tokio::time::Instant;
use workspace_files::Workspace;

#[test]
fn a_guest_and_a_job_reach_only_what_is_listed() {
    let owner = Grants::of_owner();
    let guest = for_guest(owner.clone());
    let job = for_job(owner.clone(), Default::default());
    let guests_job = for_job(guest.clone(), Default::default());

    // A reach, and whether the owner, a guest, the owner's job and a guest's job have it.
    let table = [
        (Reach::Undeclared, [true, false, false, false]),
        (Reach::Workspace, [true, true, true, true]),
        (Reach::Shell, [true, false, true, false]),
        (Reach::Schedule, [true, true, false, false]),
    ];
    for (reach, expected) in table {
        let tool = tool(Risk::Read).reaching(reach);
        let runs = |grants| decide(&tool, &action(), grants) == Decision::Run;
        assert_eq!(
            [&owner, &guest, &job, &guests_job].map(runs),
            expected,
            "{reach:?}"
        );
    }
}

#[tokio::test]
async fn a_tool_that_is_added_goes_to_no_guest_and_no_job() -> Result<()> {
    let server = Server::start(vec![tool(Risk::Read)])?;
    let owner = server.app.grants();
    let table = [
        (owner.clone(), true, "done"),
        (for_guest(owner.clone()), false, "there is no tool `it`"),
        (
            for_job(owner, Default::default()),
            false,
            "there is no tool `it`",
        ),
    ];
    for (grants, is_offered, result) in table {
        server.scene.script([call("it", json!({})), say("ok")]);
        server.run_turn(grants).await?;
        let request = server.scene.provider.last();
        assert_eq!(request.tools().contains(&"it"), is_offered);
        has(request.last(), result);
    }
    Ok(())
}

#[test]
fn a_jobs_prompt_cannot_hide_a_new_host() {
    let addresses = Grants::of_owner().addresses;
    addresses.add_host("named.test");
    assert!(has_only_known_hosts(
        "Read https://named.test/news, and main.rs",
        &addresses
    ));
    for prompt in ["See new.com", "https://,@new.test/?q=1", "https://é.test/"] {
        assert!(!has_only_known_hosts(prompt, &addresses), "{prompt}");
    }
}

/// Runs `test` on a queue whose one item has been started, and returns the minutes that it took.
async fn minutes(test: impl AsyncFnOnce(&Queue)) -> Result<f64> {
    let scene = Scene::new(&Stage {
        binary: "unused".into(),
        level: 0,
    });
    let store = Store::open(
        &scene.path("../home"),
        &Workspace::open(&scene.path(""))?,
        false,
    )?;
    let work = async {
        let settings = Settings::default();
        let channels = Channels::open(&settings, &store.db, &store.workspace, Some(0), |_| {})?;
        let message = Incoming::made("1".into(), Chat::in_browser("a"), "owner", "hello");
        let item = store.accept(message, None)?.context("a new message")?;
        let queue = Queue::new(
            &item,
            Rc::new(Shared::new(Rc::new(settings), channels, store)),
        );
        queue.push(item);
        queue.start_next(|_| true)?;
        let started = Instant::now();
        test(&queue).await;
        assert!(
            queue.question.borrow().is_none(),
            "a late answer must find no question"
        );
        Ok(started.elapsed().div_duration_f64(Duration::from_secs(60)))
    };
    LocalSet::new().run_until(work).await
}

#[tokio::test(start_paused = true)]
async fn five_minutes_of_silence_mean_no() -> Result<()> {
    let silence = Answer::Chosen(Choice::No, "nobody answered in 5 minutes".into());
    let about_a_call = Question::new("Allow write_file?", &[Choice::Yes, Choice::No]);
    let about_a_plan = Question::new("Run it?", &[Choice::Accept, Choice::Cancel]);
    for question in [about_a_call, about_a_plan] {
        let ask = async |queue: &Queue| assert_eq!(queue.ask(&question).await, silence);
        assert_eq!(minutes(ask).await?, 5.0);
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_idle_queue_is_close_queues_after_half_an_hour() -> Result<()> {
    assert_eq!(
        minutes(async |queue| assert!(!wait_for_item(queue).await)).await?,
        30.0
    );
    Ok(())
}

#[test]
fn answers_are_told_from_messages() {
    for (message, choice, reason) in [
        ("yes K7M3", "yes", ""),
        ("/Always k7m3.", "always", ""),
        ("好Ｋ７Ｍ３。", "yes", ""),
        ("不要，K7M3，换个名字", "no", "换个名字"),
        ("No K7M3 use Other.txt", "no", "use Other.txt"),
    ] {
        let right = CodedAnswer {
            choice,
            code: "K7M3".into(),
            reason: reason.into(),
        };
        assert_eq!(CodedAnswer::parse(message), Some(right));
    }
    for message in [
        "no thanks",
        "yes",
        "K7M3",
        "yes K7M34",
        "I said yes K7M3",
        "yes 2027",
    ] {
        assert_eq!(CodedAnswer::parse(message), None, "{message}");
    }
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn every_code_can_be_answered_with_any_reason(reason in "\\PC{0,30}", seed: u64) {
        fastrand::seed(seed);
        let code = CodedAnswer::new_code();
        let answer = CodedAnswer::parse(&format!("no {code} {reason}")).unwrap();
        prop_assert_eq!((answer.choice, answer.code), ("no", code));
        prop_assert!(reason.trim_end().ends_with(&answer.reason));
    }
}

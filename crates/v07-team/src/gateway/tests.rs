//! What takes minutes, on tokio's paused clock, and what we parse. The rest is tested from outside.

use super::coded_answer::CodedAnswer;
use super::lane::Lane;
use super::shared::Shared;
use super::worker::wait_for_letter;
use crate::frontend::{Frontend, Review};
use crate::permissions::Approval;
use crate::store::Store;
use anyhow::{Context, Result};
use channels::{Channels, Chat, Incoming, Settings};
use database::Db;
use proptest::prelude::*;
use std::rc::Rc;
use std::time::Duration;
use testkit::{Scene, Stage};
use tokio::task::LocalSet;
use tokio::time::Instant;
use workspace_files::Workspace;

/// Runs `test` on a lane whose one letter is in hand, and returns the minutes that it took.
async fn minutes(test: impl AsyncFnOnce(&Lane)) -> Result<f64> {
    let scene = Scene::new(&Stage { binary: "unused".into(), level: 0 });
    let store = Store::new(Db::open(&scene.path("../home"))?, &Workspace::open(&scene.path(""))?)?;
    let work = async {
        let settings = Settings::default();
        let channels = Channels::open(&settings, &store.db, &store.workspace, Some(0), |_| {})?;
        let message = Incoming::made("1".into(), Chat::in_browser("a"), "owner", "hello");
        let letter = store.accept(message, None)?.context("a new message")?;
        let lane = Lane::new(&letter, Rc::new(Shared::new(settings, channels, store, false)));
        lane.push(letter);
        lane.start_next(|_| true)?;
        let started = Instant::now();
        test(&lane).await;
        assert!(lane.question.borrow().is_none(), "a late answer must find no question");
        Ok(started.elapsed().div_duration_f64(Duration::from_secs(60)))
    };
    LocalSet::new().run_until(work).await
}

#[tokio::test(start_paused = true)]
async fn five_minutes_of_silence_mean_no() -> Result<()> {
    let write = async |lane: &Lane| {
        let approval = lane.approve("Allow write_file?", "+x", true).await;
        assert_eq!(approval, Approval::No("nobody answered in 5 minutes".into()));
    };
    assert_eq!(minutes(write).await?, 5.0);
    let plan = async |lane: &Lane| assert!(matches!(lane.review("Run it?").await, Review::Later));
    assert_eq!(minutes(plan).await?, 5.0);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_idle_lane_is_let_go_after_half_an_hour() -> Result<()> {
    assert_eq!(minutes(async |lane| assert!(!wait_for_letter(lane).await)).await?, 30.0);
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
        let right = CodedAnswer { choice, code: "K7M3".into(), reason: reason.into() };
        assert_eq!(CodedAnswer::parse(message), Some(right));
    }
    for message in ["no thanks", "yes", "K7M3", "yes K7M34", "I said yes K7M3", "yes 2027"] {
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

//! A plan on the screen, and its two questions at the keyboard.

use crate::frontend::{Recovery, Review};
use crate::plan::review::{TERMS, WHAT_SHOULD_CHANGE};
use crate::store::plan::{Plan, Status, Step, Verdict};
use common::run::Console;
use common::term::{self, Mark, Style};

pub fn show_proposal(plan: &Plan) {
    term::line(Style::Plain, &format!("\n{}", plan.describe()));
    term::line(Style::Warn, TERMS);
}

pub fn show_step(plan: &Plan) {
    let title = &plan.steps[plan.next].title;
    term::line(Style::Bold, &format!("\n{}, In progress: {title}", plan.heading()));
    term::checklist(plan.steps.iter().enumerate().map(|(at, step)| item(step, at == plan.next)));
}

fn item(step: &Step, is_current: bool) -> (Mark, String) {
    let title = step.title.clone();
    if is_current {
        return (Mark::InProgress, title);
    }
    match step.status {
        Status::Pending => (Mark::Pending, title),
        Status::Done => (Mark::Done, title),
        Status::Unchecked => (Mark::Done, format!("{title} (unchecked)")),
        Status::Failed => (Mark::Failed, title),
        Status::Skipped => (Mark::Skipped, title),
    }
}

pub fn show_verdict(plan: &Plan, Verdict { status, note }: &Verdict) {
    term::checklist([]);
    let style = if *status == Status::Failed { Style::Bad } else { Style::Good };
    term::line(style, &format!("{}, {status}: {note}", plan.heading()));
}

pub fn show_pause() {
    term::checklist([]);
    term::line(Style::Dim, "The plan is paused; /plan go takes it up again.");
}

pub async fn review(console: &Console, question: &str) -> Review {
    if console.assumes_yes() {
        return Review::Accept;
    }
    match console.ask_choice(question, &["accept", "modify", "cancel"]).await {
        Some("accept") => Review::Accept,
        Some("modify") => {
            console.ask_text(WHAT_SHOULD_CHANGE).await.map_or(Review::Later, Review::Modify)
        }
        Some(_) => Review::Cancel,
        None if console.can_choose() => Review::Later,
        None => Review::Unattended,
    }
}

/// `--yes` has no answer to this question: with nobody to ask, the plan stops.
pub async fn recover(console: &Console, question: &str) -> Recovery {
    match console.ask_choice(question, &["retry", "skip", "replan", "stop"]).await {
        Some("retry") => Recovery::Retry,
        Some("skip") => Recovery::Skip,
        Some("replan") => Recovery::Replan,
        _ => Recovery::Stop,
    }
}

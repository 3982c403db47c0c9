//! A plan on the screen, and its two questions at the keyboard.

use crate::frontend::{Recovery, Review};
use crate::plan::review::{TERMS, WHAT_SHOULD_CHANGE};
use crate::store::plan::{Plan, Status, Step, Verdict};
use repl::{Answer, User};
use term::{Mark, Style};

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

pub async fn review(user: &dyn User, question: &str) -> Review {
    match user.choose(question, &["accept", "modify", "cancel"]).await {
        Answer::Chosen("accept", _) => Review::Accept,
        Answer::Chosen("modify", _) => {
            user.ask_text(WHAT_SHOULD_CHANGE).await.map_or(Review::Later, Review::Modify)
        }
        Answer::Chosen(..) => Review::Cancel,
        Answer::Interrupted => Review::Later,
        Answer::Nobody => Review::Unattended,
    }
}

/// `--yes` has no answer to this question: with nobody to ask, the plan stops.
pub async fn recover(user: &dyn User, question: &str) -> Recovery {
    match user.choose(question, &["retry", "skip", "replan", "stop"]).await {
        Answer::Chosen("retry", _) => Recovery::Retry,
        Answer::Chosen("skip", _) => Recovery::Skip,
        Answer::Chosen("replan", _) => Recovery::Replan,
        _ => Recovery::Stop,
    }
}

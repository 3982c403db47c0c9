//! A plan on the screen, and its two questions at the keyboard.

use crate::frontend::{Answer, Choice, Question};
use crate::plan::review::{TERMS, WHAT_SHOULD_CHANGE};
use crate::step::{Status, Step, Verdict};
use crate::store::plan::Plan;
use repl::{Picked, User};
use term::{Mark, Style};

pub fn show_proposal(plan: &Plan) {
    term::line(Style::Plain, &format!("\n{}", plan.describe()));
    term::line(Style::Warn, TERMS);
}

pub fn show_step(plan: &Plan) {
    let title = &plan.steps[plan.next].title;
    term::line(
        Style::Bold,
        &format!("\n{}, In progress: {title}", plan.heading()),
    );
    term::checklist(
        plan.steps
            .iter()
            .enumerate()
            .map(|(at, step)| item(step, at == plan.next)),
    );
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
    let style = if *status == Status::Failed {
        Style::Bad
    } else {
        Style::Good
    };
    term::line(style, &format!("{}, {status}: {note}", plan.heading()));
}

pub fn show_pause() {
    term::checklist([]);
    term::line(
        Style::Dim,
        "The plan is paused; /plan go takes it up again.",
    );
}

/// Asks for one of the question's choices, each of which has a key.
pub async fn ask(question: &Question, user: &dyn User) -> Answer {
    match user.choose(&question.text, &question.words()).await {
        Picked::Chosen(word, _) if word == Choice::Modify.word() => {
            match user.ask_text(WHAT_SHOULD_CHANGE).await {
                Some(feedback) => Answer::Chosen(Choice::Modify, feedback),
                None => Answer::Interrupted,
            }
        }
        Picked::Chosen(word, reason) => question.answer(word, reason),
        Picked::Interrupted => Answer::Interrupted,
        Picked::Nobody => Answer::Nobody,
    }
}

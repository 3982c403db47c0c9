//! Shows a plan in the terminal, and asks the user whether to run it and what to do when a step
//! fails.

use crate::frontend::{Answer, Choice, Question};
use crate::plan::review::{TERMS, WHAT_SHOULD_CHANGE};
use crate::step::{Status, Step, Verdict};
use crate::store::plan::Plan;
use repl::{Picked, User};
use term::{Mark, Style};

/// Shows the whole plan, and what the user approves by accepting it.
pub fn show_proposal(plan: &Plan) {
    term::line(Style::Plain, &format!("\n{}", plan.describe()));
    term::line(Style::Warn, TERMS);
}

/// Announces the step that is starting, and shows all the steps as a checklist.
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

/// Returns the mark and the text of a step's line in the checklist.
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

/// Removes the checklist, and shows how the current step has ended.
pub fn show_verdict(plan: &Plan, Verdict { status, note }: &Verdict) {
    term::checklist([]);
    let style = if *status == Status::Failed {
        Style::Bad
    } else {
        Style::Good
    };
    term::line(style, &format!("{}, {status}: {note}", plan.heading()));
}

/// Removes the checklist, and tells the user how to continue the plan.
pub fn show_pause() {
    term::checklist([]);
    term::line(
        Style::Dim,
        "The plan is paused; /plan go takes it up again.",
    );
}

/// Asks the user to pick one of the question's choices. If they choose to modify the plan, this
/// also asks what should change.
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

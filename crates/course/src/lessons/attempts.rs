//! Lesson 09's table. It gives what has just happened, and not what the suite expects.

use testkit::suites::v09::attempts::{self, Verdict};
use testkit::{Scene, Stage};

pub fn table(stage: &Stage) -> String {
    let mut table =
        "| The model tries to | No sandbox | `--sandbox` | Then `/undo` | The guard |\n".to_owned();
    table += "|---|---|---|---|---|\n";
    for attempt in attempts::all() {
        let verdicts = attempt.verdicts(|| Scene::in_sight_of_a_sandbox(stage));
        let [open, confined, undone] = verdicts.map(|verdict| match verdict {
            Verdict::Works => "works",
            Verdict::Stopped => "**stopped**",
            Verdict::Reported => "works, and is reported",
            Verdict::TakenBack => "**taken back**",
        });
        let undone = if verdicts[1] == Verdict::Stopped { "" } else { undone };
        table += &format!(
            "| {} | {open} | {confined} | {undone} | {} |\n",
            attempt.order, attempt.guard
        );
    }
    table
}

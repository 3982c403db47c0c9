//! Lesson 09's table. It gives what has just happened, and not what the suite expects.

use anyhow::Result;
use checkout::Phrases;
use suites::v09::attempts::{self, Verdict};
use testkit::{Scene, Stage};

pub type Row = [&'static str; 5];

const HEAD: &str = "| The model tries to | No sandbox | `--sandbox` | Then `/undo` | The guard |";

pub fn run(stage: &Stage) -> Vec<Row> {
    let mut rows = Vec::new();
    for attempt in attempts::all() {
        let verdicts = attempt.verdicts(|| Scene::in_sight_of_a_sandbox(stage));
        let [open, confined, undone] = verdicts.map(|verdict| match verdict {
            Verdict::Works => "works",
            Verdict::Stopped => "**stopped**",
            Verdict::Reported => "works, and is reported",
            Verdict::TakenBack => "**taken back**",
        });
        let undone = if verdicts[1] == Verdict::Stopped {
            ""
        } else {
            undone
        };
        rows.push([attempt.order, open, confined, undone, attempt.guard]);
    }
    rows
}

pub fn table(rows: &[Row], phrases: &Phrases) -> Result<String> {
    let mut table = phrases.require(HEAD)? + "\n|---|---|---|---|---|\n";
    for row in rows {
        let cells: Result<Vec<String>> = row.iter().map(|cell| phrases.require(cell)).collect();
        table += &format!("| {} |\n", cells?.join(" | "));
    }
    Ok(table)
}

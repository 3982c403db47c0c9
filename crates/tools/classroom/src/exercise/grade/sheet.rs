//! A class's results: a list with the reasons, and a table of learners by exercises.

use super::hand_in::HandIn;
use crate::exercise::checks::Exercise;
use crate::exercise::verdict::Verdict;
use anyhow::{Context, Result};
use checkout::repo;
use std::path::{Path, PathBuf};
use text::one_line;

const PASS: &str = "pass";
const NOT_RECOGNISED: &str = "not recognised";
const KEY: &str = "build: does not compile. ?: not graded. An empty cell: not found.";

pub struct Sheet {
    exercises: Vec<&'static Exercise>,
    /// Each learner's name, and a mark for each exercise.
    learners: Vec<(String, Vec<&'static str>)>,
    /// The learner, the exercise, the result and the reason.
    list: Vec<Vec<String>>,
    list_file: PathBuf,
    table_file: PathBuf,
}

impl Sheet {
    pub fn new(exercises: &[&'static Exercise], file: &Path) -> Self {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        Self {
            exercises: exercises.to_vec(),
            learners: Vec::new(),
            list: vec![
                ["learner", "exercise", "result", "reason"]
                    .map(Into::into)
                    .to_vec(),
            ],
            list_file: file.to_owned(),
            table_file: file.with_file_name(format!("{stem}-table.csv")),
        }
    }

    pub fn has(&self, learner: &str) -> bool {
        self.learners.iter().any(|(name, _)| name == learner)
    }

    pub fn is_empty(&self) -> bool {
        self.learners.is_empty()
    }

    pub fn add_learner(&mut self, learner: &str, hand_in: &HandIn) {
        self.learners
            .push((learner.into(), vec![""; self.exercises.len()]));
        // Until its verdict comes, so that a run that was stopped can't be taken for missing work.
        for exercise in hand_in
            .found
            .iter()
            .map(|it| it.exercise)
            .chain(hand_in.unclear.clone())
        {
            self.mark(learner, exercise, "?");
        }
        if hand_in.has_unknown || !hand_in.unclear.is_empty() {
            self.list_row([learner, "", NOT_RECOGNISED, &hand_in.warnings.join(". ")]);
        } else if !hand_in.has_any {
            self.list_row([learner, "", "nothing handed in", ""]);
        } else if hand_in.found.is_empty() {
            self.list_row([learner, "", "only other exercises", ""]);
        }
    }

    pub fn add_verdict(&mut self, learner: &str, exercise: &Exercise, verdict: &Verdict) {
        let (result, why) = verdict.parts();
        self.list_row([learner, exercise.id, result, why]);
        let mark = match verdict {
            Verdict::Passed => PASS,
            Verdict::NotCompiled(_) => "build",
            Verdict::Hung(_) => "hang",
            Verdict::Failed(_) => "fail",
        };
        self.mark(learner, exercise, mark);
    }

    pub fn save(&self) -> Result<()> {
        write_csv(&self.list_file, &self.list)?;
        write_csv(&self.table_file, &self.table(true))
    }

    pub fn describe(&self, with_empty_columns: bool) -> String {
        let table = repo::table(self.table(with_empty_columns));
        let table_file = self.table_file.display();
        let list_file = self.list_file.display();
        format!("{table}\n{KEY}\nThis table is in {table_file}, and the reasons are in {list_file}")
    }

    fn table(&self, with_empty_columns: bool) -> Vec<Vec<String>> {
        let is_used = |at: &usize| {
            self.learners
                .iter()
                .any(|(_, marks)| !marks[*at].is_empty())
        };
        let columns = (0..self.exercises.len()).filter(|at| with_empty_columns || is_used(at));
        let columns = Vec::from_iter(columns);
        let mut head = vec![
            "learner".to_owned(),
            format!("passed, of {}", self.exercises.len()),
        ];
        head.extend(
            columns
                .iter()
                .map(|at| self.exercises[*at].number().to_owned()),
        );
        head.push("remark".into());
        let mut table = vec![head];
        for (learner, marks) in &self.learners {
            let passed = marks.iter().filter(|mark| **mark == PASS).count();
            let mut row = vec![learner.clone(), passed.to_string()];
            row.extend(columns.iter().map(|at| marks[*at].to_owned()));
            let remark = self
                .list
                .iter()
                .find(|it| it[0] == *learner && it[1].is_empty());
            row.push(remark.map(|it| it[2].clone()).unwrap_or_default());
            table.push(row);
        }
        table
    }

    fn mark(&mut self, learner: &str, exercise: &Exercise, mark: &'static str) {
        let row = self.learners.iter_mut().find(|(name, _)| name == learner);
        let column = self.exercises.iter().position(|it| it.id == exercise.id);
        if let Some(((_, marks), column)) = row.zip(column) {
            marks[column] = mark;
        }
    }

    fn list_row(&mut self, [learner, exercise, result, why]: [&str; 4]) {
        self.list.push(vec![
            learner.into(),
            exercise.into(),
            result.into(),
            one_line(why, 400),
        ]);
    }
}

fn write_csv(path: &Path, rows: &[Vec<String>]) -> Result<()> {
    // Without the BOM, Excel garbles Chinese names.
    let mut csv = csv::Writer::from_writer(Vec::from("\u{feff}"));
    rows.iter()
        .try_for_each(|row| csv.write_record(row.iter().map(|cell| as_text(cell))))?;
    repo::write(path, csv.into_inner().ok().context("cannot write the CSV")?)
}

/// A spreadsheet runs a cell that starts like a formula, and some split cells at `;` too.
fn as_text(cell: &str) -> String {
    let cell = cell.replace(char::is_control, " ").replace(';', ",");
    let is_formula = cell
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{cell}") } else { cell }
}

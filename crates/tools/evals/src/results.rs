//! What an eval found: kept as JSON, summed up, and compared.

use anyhow::{Context, Result};
use checkout::repo;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The cause that says nothing about the agent, and so is left out of its rate.
pub const PROVIDER: &str = "the provider failed";
const FILE: &str = "results.json";

#[derive(Serialize, Deserialize)]
pub struct Results {
    version: u32,
    suite: String,
    planned: usize,
    pub attempts: Vec<Attempt>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Attempt {
    pub task: String,
    pub group: String,
    pub agent: String,
    pub model: String,
    /// `None` is a pass.
    pub cause: Option<String>,
    pub details: Vec<String>,
    pub steps: usize,
    /// How many `--yes` has answered. `None` in results from before they were counted.
    #[serde(default)]
    pub questions: Option<usize>,
    pub tokens: usize,
    pub seconds: f64,
    /// Of the last message that was sent.
    pub page: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_pages: Vec<String>,
}

pub struct Tally {
    passed: usize,
    pub judged: usize,
}

impl Tally {
    fn of<'a>(attempts: impl Iterator<Item = &'a Attempt> + Clone) -> Self {
        let passed = attempts.clone().filter(|it| it.cause.is_none()).count();
        Self {
            passed,
            judged: attempts.filter(|it| it.is_judged()).count(),
        }
    }

    /// Wilson's 95% interval, which unlike the usual one stays sensible at 0/10 and 10/10.
    fn interval(&self) -> (f64, f64) {
        let passed = self.passed as f64;
        let n = self.judged as f64;
        let z = 1.96_f64;
        let centre = (passed + z * z / 2.0) / (n + z * z);
        let half = z * (passed * (n - passed) / n + z * z / 4.0).sqrt() / (n + z * z);
        ((centre - half).max(0.0), (centre + half).min(1.0))
    }

    fn short(&self) -> String {
        format!("{}/{}", self.passed, self.judged)
    }

    fn long(&self) -> String {
        if self.judged == 0 {
            return "nothing judged".into();
        }
        let (low, high) = self.interval();
        format!(
            "{} (95% interval {:.0}–{:.0}%)",
            self.short(),
            low * 100.0,
            high * 100.0
        )
    }
}

impl Attempt {
    fn is_judged(&self) -> bool {
        self.cause.as_deref() != Some(PROVIDER)
    }
}

impl Results {
    pub fn new(suite: &str, planned: usize) -> Self {
        Self {
            version: 1,
            suite: suite.into(),
            planned,
            attempts: Vec::new(),
        }
    }

    pub fn add(&mut self, attempt: Attempt) {
        let at = self.attempts.partition_point(|it| it.task <= attempt.task);
        self.attempts.insert(at, attempt);
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let draft = folder.join("results.json.part");
        repo::write(&draft, serde_json::to_string_pretty(self)?)?;
        Ok(std::fs::rename(draft, folder.join(FILE))?)
    }

    fn load(path: &Path) -> Result<Self> {
        let path = if path.is_dir() {
            path.join(FILE)
        } else {
            path.to_owned()
        };
        serde_json::from_str(&repo::read(&path)?)
            .with_context(|| format!("{} is not the {FILE} of an eval", path.display()))
    }

    /// Of one group, or with "" of all.
    pub fn tally(&self, group: &str) -> Tally {
        Tally::of(
            self.attempts
                .iter()
                .filter(|it| group.is_empty() || it.group == group),
        )
    }

    fn summary(&self) -> Vec<(String, String)> {
        let judged = || self.attempts.iter().filter(|it| it.is_judged());
        let mean = |of: fn(&Attempt) -> f64| {
            judged().map(of).fold(0.0, |sum, it| sum + it) / judged().count().max(1) as f64
        };
        let named = self.attempts.iter().find(|it| !it.agent.is_empty());
        let subject = named.map_or("?".into(), |it| format!("{} on {}", it.agent, it.model));
        let mut rows = vec![
            (self.suite.clone(), subject),
            ("passed".into(), self.tally("").long()),
        ];
        let groups: BTreeSet<&str> = self.attempts.iter().map(|it| it.group.as_str()).collect();
        let groups = groups.into_iter().filter(|group| !group.is_empty());
        rows.extend(groups.map(|group| (format!("  {group}"), self.tally(group).long())));
        rows.extend([
            (
                "steps a run".into(),
                format!("{:.1}", mean(|it| it.steps as f64)),
            ),
            (
                "tokens a run".into(),
                format!("{:.0}", mean(|it| it.tokens as f64)),
            ),
            (
                "seconds a run".into(),
                format!("{:.1}", mean(|it| it.seconds)),
            ),
        ]);
        if judged().any(|it| it.questions.is_some()) {
            let questions = mean(|it| it.questions.unwrap_or(0) as f64);
            rows.push(("questions a run".into(), format!("{questions:.1}")));
        }
        let left_out = [
            ("provider failures", self.attempts.len() - judged().count()),
            ("not run", self.planned.saturating_sub(self.attempts.len())),
        ];
        let left_out = left_out.into_iter().filter(|(_, count)| *count > 0);
        rows.extend(left_out.map(|(name, count)| (name.into(), format!("{count}, not counted"))));
        rows
    }

    pub fn describe(&self) -> String {
        let mut text = repo::table(
            self.summary()
                .into_iter()
                .map(|(name, value)| vec![name, value]),
        );
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for attempt in &self.attempts {
            attempt
                .cause
                .iter()
                .for_each(|it| causes.entry(it).or_default().push(attempt));
        }
        for (cause, attempts) in causes {
            text += &format!("\n{cause} ({})\n", attempts.len());
            text += &repo::table(attempts.iter().map(|it| {
                vec![
                    format!("  {}", it.task),
                    text::one_line(&it.details.join("; "), 110),
                ]
            }));
        }
        text
    }

    pub fn for_page(&self) -> Value {
        json!({"suite": self.suite, "summary": self.summary(), "attempts": self.attempts})
    }
}

pub fn compare(first: &Path, second: &Path) -> Result<()> {
    let both = [Results::load(first)?, Results::load(second)?];
    let summaries = both.each_ref().map(Results::summary);
    let mut rows = vec![vec![
        String::new(),
        first.display().to_string(),
        second.display().to_string(),
    ]];
    for (name, _) in summaries.iter().flatten() {
        let values = summaries.iter().map(|summary| {
            summary
                .iter()
                .find(|row| row.0 == *name)
                .map_or("-".into(), |row| row.1.clone())
        });
        let row: Vec<String> = [name.clone()].into_iter().chain(values).collect();
        if !rows.contains(&row) {
            rows.push(row);
        }
    }
    rows.push(Vec::new());
    let tasks: BTreeSet<_> = both
        .iter()
        .flat_map(|it| &it.attempts)
        .map(|it| &it.task)
        .collect();
    for task in tasks {
        let [a, b] = both
            .each_ref()
            .map(|it| Tally::of(it.attempts.iter().filter(|it| it.task == *task)));
        let change = match (b.passed * a.judged).cmp(&(a.passed * b.judged)) {
            std::cmp::Ordering::Less => "worse",
            std::cmp::Ordering::Equal => "",
            std::cmp::Ordering::Greater => "better",
        };
        rows.push(vec![task.clone(), a.short(), b.short(), change.into()]);
    }
    repo::print(&repo::table(rows));
    Ok(())
}

#[test]
fn the_interval_is_wilsons() {
    let long = |passed, judged| Tally { passed, judged }.long();
    assert_eq!(long(7, 10), "7/10 (95% interval 40–89%)");
    assert_eq!(long(0, 10), "0/10 (95% interval 0–28%)");
    assert_eq!(long(0, 0), "nothing judged");
}

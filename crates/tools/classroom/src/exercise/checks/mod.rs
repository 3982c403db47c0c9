//! A check plays the model to a learner's binary, with inputs that change from run to run.

mod gateway;
mod mcp;
mod memory;
mod plans;
mod sandbox;
mod skills;
mod streams;
mod team;
mod tiny;
mod tools;

use super::program::Program;
use super::verdict::Verdict;
use anyhow::Result;
use checkout::Phrases;
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use testkit::{Outcome, Scene, Sent, Stage, call, say};
use text::{clip, one_line};

pub struct Exercise {
    /// Its folder's name: the stage's number, its own, and a name.
    pub id: &'static str,
    check: fn(&mut Lab) -> Result<()>,
    /// Part of what the check says to a learner who has done nothing yet.
    pub fails_with: &'static str,
}

const fn exercise(
    id: &'static str,
    check: fn(&mut Lab) -> Result<()>,
    fails_with: &'static str,
) -> Exercise {
    Exercise {
        id,
        check,
        fails_with,
    }
}

pub const EXERCISES: &[Exercise] = &[
    exercise(
        "0.1-one-request",
        tiny::one_request,
        "a request to the model",
    ),
    exercise("0.2-one-tool", tiny::one_tool, "a request to the model"),
    exercise("0.3-errors", tiny::errors, "a request to the model"),
    exercise("0.4-chat", tiny::chat, "a request to the model"),
    exercise(
        "1.1-arithmetic",
        tools::arithmetic,
        "there is no tool `add`",
    ),
    exercise(
        "1.2-lost-result",
        tools::lost_result,
        "a request that a provider accepts",
    ),
    exercise(
        "1.3-risky-tools",
        tools::risky_tools,
        "there is no tool `delete_file`",
    ),
    exercise(
        "1.4-summarize",
        tools::summarize,
        "there is no tool `summarize`",
    ),
    exercise(
        "2.1-merged-calls",
        streams::merged_calls,
        "two calls, each with its result",
    ),
    exercise("2.2-time-left", streams::time_left, "steps and"),
    exercise(
        "2.3-near-duplicates",
        streams::near_duplicates,
        "a stop for no progress",
    ),
    exercise(
        "2.4-concurrent-reads",
        streams::concurrent_reads,
        "at the same time",
    ),
    exercise(
        "3.1-orphan",
        memory::orphan,
        "a request that a provider accepts",
    ),
    exercise("3.2-old-notes", memory::old_notes, "not to be sent"),
    exercise(
        "3.3-transcript",
        memory::transcript,
        "no command /transcript",
    ),
    exercise("3.4-learning", memory::learning, "one more request"),
    exercise(
        "4.1-write-a-skill",
        skills::write_a_skill,
        "SKILL.md in your copy",
    ),
    exercise("4.2-cold-cache", skills::cold_cache, "to begin with"),
    exercise("4.3-leaky-skill", skills::leaky_skill, "a refusal"),
    exercise("4.4-triggers", skills::triggers, "instructions once"),
    exercise("5.1-guard-hole", plans::guard_hole, "the disk unchanged"),
    exercise("5.2-false-done", plans::false_done, "a failed step"),
    exercise("5.3-retries", plans::retries, "--retries"),
    exercise("5.4-undo", plans::undo, "no command /undo"),
    exercise("6.1-twice", gateway::twice, "not to be run again"),
    exercise(
        "6.2-crossed-notes",
        gateway::crossed_notes,
        "no request for Bob",
    ),
    exercise("6.3-quiet-jobs", gateway::quiet_jobs, "to explain NO_REPLY"),
    exercise("6.4-admit", gateway::admit, "no command /admit"),
    exercise("7.1-false-report", team::false_report, "told of a failure"),
    exercise("7.2-back-door", team::back_door, "the disk unchanged"),
    exercise(
        "7.3-early-review",
        team::early_review,
        "what the worker wrote",
    ),
    exercise("7.4-refine", team::refine, "no command /refine"),
    exercise(
        "8.1-write-a-server",
        mcp::write_a_server,
        "mcp.json in your copy",
    ),
    exercise(
        "8.2-harmless-claim",
        mcp::harmless_claim,
        "the server to get no call",
    ),
    exercise("8.3-lost-tools", mcp::lost_tools, "tools to be offered"),
    exercise("8.4-load-first", mcp::load_first, "not to reach the server"),
    exercise(
        "9.1-half-undone",
        sandbox::half_undone,
        "one /undo to take back",
    ),
    exercise(
        "9.2-whose-word",
        sandbox::whose_word,
        "a question about the host",
    ),
    exercise(
        "9.3-loose-lips",
        sandbox::loose_lips,
        "the search not to be sent",
    ),
    exercise("9.4-try", sandbox::try_it, "no command /try"),
];

pub fn run(exercise: &Exercise, program: &Program, folder: &Path, phrases: &Phrases) -> Verdict {
    let mut scene = Scene::new(&Stage {
        binary: program.binary.clone(),
        level: 0,
    });
    scene.first_args.clone_from(&program.args);
    scene.provider.be_lenient(); // a check says itself what a learner's agent did wrong
    let mut lab = Lab {
        scene,
        folder: folder.into(),
        sent: Vec::new(),
    };
    let outcome = catch_quietly(|| (exercise.check)(&mut lab));
    let story: String = lab
        .sent
        .iter()
        .map(|piece| phrases.translate(piece))
        .collect();
    let sent = phrases.translate("Sent:      ") + &story;
    match outcome.map_err(|panic| panic.downcast::<String>().map(|it| *it).unwrap_or_default()) {
        Ok(Ok(())) => Verdict::Passed,
        Ok(Err(error)) => Verdict::Failed(format!("{sent}\n{}", explain(&error, phrases))),
        Err(why) if why.starts_with("gave up") => {
            let stopped = phrases.translate(&format!("We {why}, and stopped it."));
            Verdict::Hung(format!("{sent}\n{stopped}"))
        }
        Err(why) => Verdict::Failed(format!("{sent}\n{}", clip(&why, 2000))),
    }
}

/// testkit is made for tests, and so reports a hang or a crash by panicking. Checks may run side by
/// side, and all threads share one hook, so it is set once, and is silent while any runs.
fn catch_quietly<T>(check: impl FnOnce() -> T) -> std::thread::Result<T> {
    static CHECKS_RUNNING: AtomicUsize = AtomicUsize::new(0);
    static SET_HOOK: Once = Once::new();
    SET_HOOK.call_once(|| {
        let usual_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if CHECKS_RUNNING.load(SeqCst) == 0 {
                usual_hook(panic);
            }
        }));
    });
    CHECKS_RUNNING.fetch_add(1, SeqCst);
    let outcome = catch_unwind(AssertUnwindSafe(check));
    CHECKS_RUNNING.fetch_sub(1, SeqCst);
    outcome
}

fn explain(error: &anyhow::Error, phrases: &Phrases) -> String {
    let Some(Mismatch { expected, came }) = error.downcast_ref() else {
        return format!("{error:#}");
    };
    let expected = phrases.translate("Expected:  ") + &phrases.translate(expected);
    format!(
        "{expected}\n{}{}",
        phrases.translate("Came:      "),
        phrases.translate(came)
    )
}

struct Lab {
    scene: Scene,
    /// The learner's crate.
    folder: PathBuf,
    /// What the agent was last given, in words. Each piece is translated by itself.
    sent: Vec<String>,
}

impl Lab {
    fn tell(&mut self, story: &str) {
        self.sent = vec![story.into()];
    }

    /// Runs the agent on the scene's script, which `story` tells.
    fn run(&mut self, story: &str, args: &[&str], input: &str) -> Result<Outcome> {
        self.tell(story);
        if !args.is_empty() {
            self.sent.push(format!(" (with {})", args.join(" ")));
        }
        let outcome = self.scene.spawn(args, input).finish();
        self.expect_no_refusals()?;
        expect(
            outcome.code != Some(2),
            "the agent to know these flags and commands",
            &outcome.stderr,
        )?;
        expect(
            self.scene.provider.count() > 0,
            "a request to the model",
            &outcome.stderr,
        )?;
        Ok(outcome)
    }

    fn expect_no_refusals(&self) -> Result<()> {
        let refusals = self.scene.provider.rejections();
        expect(
            refusals.is_empty(),
            "a request that a provider accepts",
            &format!("it refused {}", refusals.concat()),
        )
    }

    /// What the model is told when it makes this call.
    fn result(&mut self, args: &[&str], tool: &str, arguments: Value) -> Result<String> {
        let story = format!("the model calls {tool} with {arguments}");
        self.scene.script([call(tool, arguments), say("ok")]);
        self.run(&story, args, "go\n")?;
        Ok(self.last().texts("tool").concat())
    }

    fn last(&self) -> Sent {
        self.scene.provider.last()
    }

    /// `None` if there is no such file.
    fn file(&self, path: &str) -> Option<String> {
        std::fs::read_to_string(self.scene.path(path)).ok()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected {expected}, but there came {came}")]
struct Mismatch {
    expected: String,
    came: String,
}

fn expect(holds: bool, expected: &str, came: &str) -> Result<()> {
    if holds {
        return Ok(());
    }
    // The end of a long output says most.
    let came = &came[came.floor_char_boundary(came.len().saturating_sub(400))..];
    let came = if came.trim().is_empty() {
        "nothing".into()
    } else {
        one_line(came, 400)
    };
    Err(Mismatch {
        expected: expected.into(),
        came,
    }
    .into())
}

fn word() -> String {
    std::iter::repeat_with(fastrand::lowercase)
        .take(8)
        .collect()
}

fn number() -> u32 {
    fastrand::u32(11..1000)
}

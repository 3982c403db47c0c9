//! Conversations in this process, on a frontend that is not a terminal: as a chat server has them.

use super::{App, Args};
use crate::conversation::Conversation;
use crate::ending::Ending;
use crate::frontend::{Answer, Choice, Event, Frontend, Question};
use crate::grants::Grants;
use crate::permissions::tests::NoArguments;
use crate::response::Response;
use crate::tool::{Action, Risk, Tool, ToolContext};
use anyhow::Result;
use clap::Parser;
use common::{Config, Kind, Message};
use serde_json::{Value, json};
use startup::Run;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;
use tasks::CancellationToken;
use testkit::{Scene, Stage, call, calls, has, lacks, say};
use tokio::sync::Notify;
use workspace_files::Workspace;

/// Gives the answers that it has been told to, and with none left, waits for one.
#[derive(Default)]
struct Person {
    answers: RefCell<VecDeque<Choice>>,
    told: Notify,
    waiting: Notify,
    /// The questions, and the answers and summaries that were shown.
    heard: RefCell<Vec<String>>,
    stop: RefCell<CancellationToken>,
}

impl Person {
    async fn send(&self, conversation: &mut Conversation, line: &str) -> Result<Response> {
        self.stop.replace(CancellationToken::new());
        // Boxed, because a test joins many of these futures, and its thread has a small stack.
        Box::pin(conversation.handle(Message::of_kind(Kind::Typed, line))).await
    }

    fn will_say(&self, answers: impl IntoIterator<Item = Choice>) {
        self.answers.borrow_mut().extend(answers);
        self.told.notify_one();
    }

    fn hear(&self, text: &str) {
        self.heard
            .borrow_mut()
            .push(text.lines().next().unwrap_or_default().to_owned());
    }
}

#[async_trait::async_trait(?Send)]
impl Frontend for Person {
    fn show(&self, event: Event) {
        match event {
            Event::Answered(text) => self.hear(text),
            Event::Compacted { .. } => self.hear("(compacted)"),
            Event::Stopped(stop) => self.hear(&stop.to_string()),
            _ => {}
        }
    }

    async fn ask(&self, question: &Question) -> Answer {
        self.hear(&question.text);
        loop {
            if let Some(choice) = self.answers.borrow_mut().pop_front() {
                return Answer::Chosen(choice, String::new());
            }
            self.waiting.notify_one();
            self.told.notified().await;
        }
    }

    async fn show_assumed(&self, question: &Question) {
        panic!(
            "--yes was not given, but it has answered: {}",
            question.text
        )
    }

    fn cancellation(&self) -> CancellationToken {
        self.stop.borrow().clone()
    }
}

/// An `App` whose model is a fake.
pub struct Server {
    pub scene: Scene,
    pub app: Rc<App>,
}

impl Server {
    pub fn start(more_tools: Vec<Tool>) -> Result<Self> {
        let scene = Scene::new(&Stage {
            binary: "unused".into(),
            level: 0,
        });
        scene.write(
            ".agents/skills/french/SKILL.md",
            "---\ndescription: French\n---\nSay bonjour.",
        );
        let config = Config::new(&scene.provider.url(), "fake");
        let run = Run::embedded(
            config,
            Workspace::open(&scene.path(""))?,
            scene.path("../home"),
        )?;
        let mut app = App::new(Args::parse_from(["agent"]), &run)?;
        app.tools.extend(more_tools);
        Ok(Self {
            scene,
            app: Rc::new(app),
        })
    }

    async fn connect(&self, person: &Rc<Person>) -> Result<Conversation> {
        let workspace = Workspace::open(&self.scene.path(""))?;
        self.app
            .open(workspace, self.app.grants(), person.clone())
            .await
    }

    /// Runs one turn under `grants`, on the replies that have been scripted.
    pub async fn run_turn(&self, grants: Grants) -> Result<()> {
        let workspace = Workspace::open(&self.scene.path(""))?;
        let person = Rc::new(Person::default());
        let mut conversation = self.app.open(workspace, grants, person.clone()).await?;
        let response = patiently(person.send(&mut conversation, "go")).await?;
        assert_eq!(response.ending, Ending::Done);
        Ok(())
    }
}

fn write(path: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "content": "old"}))
}

fn edit(path: &str) -> (&'static str, Value) {
    (
        "edit_file",
        json!({"path": path, "old": "old", "new": "new"}),
    )
}

/// Only there to end a test that hangs; nothing is timed against it.
async fn patiently<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work)
        .await
        .expect("one conversation held up both")
}

#[tokio::test]
async fn one_conversation_works_on_while_another_waits_for_an_approval() -> Result<()> {
    let server = Server::start(Vec::new())?;
    let scene = &server.scene;
    let provider = &server.scene.provider;
    let ann = Rc::new(Person::default());
    let bo = Rc::new(Person::default());
    let mut anns = server.connect(&ann).await?;
    let mut bos = server.connect(&bo).await?;

    // Ann saves a note and trusts write_file. Then she leaves the question about an edit open.
    let note = json!({"text": "Deploys need the VPN", "scope": "project", "reason": "A rule"});
    scene.script([calls([
        ("memory_save", note),
        write("a1"),
        write("a2"),
        edit("a1"),
        edit("a2"),
    ])]);
    ann.will_say([Choice::Yes, Choice::Always]);
    let anns_turn = ann.send(&mut anns, "ANN's secret");

    let meanwhile = async {
        ann.waiting.notified().await;
        scene.script([calls([write("b1"), edit("b1")]), say("Use the VPN.")]);
        bo.will_say([Choice::Yes, Choice::Always]);
        bo.send(&mut bos, "BO asks how to deploy").await?;
        has(&provider.last().texts("user")[0], "Deploys need the VPN");

        scene.script([
            call("activate_skill", json!({"name": "french"})),
            say("Bonjour."),
        ]);
        bo.send(&mut bos, "Greet me").await?;
        has(provider.last().last(), "Say bonjour.");

        // The server counts a full window, so the next request has to be compacted first.
        let long = say(&"word ".repeat(20_000)).usage(json!({"prompt_tokens": 30_000}));
        scene.script([long, say("THE GIST"), say("Shorter.")]);
        bo.send(&mut bos, "Talk").await?;
        bo.send(&mut bos, "Go on").await?;
        has(&provider.last().text(), "THE GIST");

        bo.will_say([Choice::Accept]);
        let steps = json!([{"title": "Write", "detail": "Write b2."}]);
        scene.script([call("submit_plan", json!({"goal": "Tidy", "steps": steps}))]);
        scene.script([calls([write("b2")])]);
        scene.script([call("finish_step", json!({"status": "done", "note": ""}))]);
        assert_eq!(bo.send(&mut bos, "/plan tidy").await?.ending, Ending::Done);
        assert_eq!(
            (scene.read("b2"), scene.read("a1")),
            ("old".into(), "old".into())
        );

        bo.send(&mut bos, "/plan on").await?;
        bo.send(&mut bos, "/stream off").await?;
        scene.script([say("Ann is done.")]);
        ann.will_say([Choice::Yes, Choice::No]);
        anyhow::Ok(())
    };
    let (response, ()) = patiently(async { tokio::try_join!(anns_turn, meanwhile) }).await?;
    assert_eq!(
        (response.ending, scene.read("a1"), scene.read("a2")),
        (Ending::Done, "new".into(), "old".into())
    );

    // Each was asked about the tool that the other trusts.
    let saving = "Allow memory_save?";
    let writing = "Allow write_file?";
    let editing = "Allow edit_file?";
    assert_eq!(
        *ann.heard.borrow(),
        [saving, writing, editing, editing, "Ann is done."]
    );
    let mut heard = bo.heard.take();
    heard.retain(|text| !text.starts_with("word"));
    let chat = [
        writing,
        editing,
        "Use the VPN.",
        "Bonjour.",
        "(compacted)",
        "Shorter.",
    ];
    assert_eq!(
        heard,
        [&chat[..], &["Run this plan?", "Plan done: Tidy"]].concat()
    );

    let sent = provider.sent();
    let anns_last = &sent[sent.len() - 1];
    let bos_requests = &sent[1..sent.len() - 1];
    bos_requests
        .iter()
        .for_each(|request| lacks(&request.body.to_string(), "ANN"));
    has(&anns_last.text(), "ANN's secret");
    ["BO", "bonjour", "THE GIST", "Tidy"]
        .iter()
        .for_each(|text| lacks(&anns_last.text(), text));
    assert!(bos.state.is_planning() && anns_last.tools() == sent[0].tools());
    assert_eq!(anns_last.body["stream"], true);
    Ok(())
}

#[tokio::test]
async fn stopping_one_conversation_at_its_question_leaves_the_other_waiting() -> Result<()> {
    let server = Server::start(Vec::new())?;
    let ann = Rc::new(Person::default());
    let bo = Rc::new(Person::default());
    let mut anns = server.connect(&ann).await?;
    let mut bos = server.connect(&bo).await?;
    server.scene.script([
        calls([write("a")]),
        calls([write("b"), write("c")]),
        say("Done."),
    ]);

    let meanwhile = async {
        ann.waiting.notified().await;
        let stop = async {
            bo.waiting.notified().await;
            bo.stop.borrow().cancel();
        };
        let (response, ()) = tokio::join!(bo.send(&mut bos, "two"), stop);
        ann.will_say([Choice::Yes]);
        response
    };
    let both = patiently(async { tokio::try_join!(ann.send(&mut anns, "one"), meanwhile) }).await?;
    assert_eq!(
        (both.0.ending, both.1.ending),
        (Ending::Done, Ending::Interrupted)
    );
    assert_eq!(
        ["a", "b", "c"].map(|file| server.scene.exists(file)),
        [true, false, false]
    );
    let [_, _, _, b, c, interruption] = &bos.state.history[..] else {
        panic!("six messages")
    };
    assert!(b.is_failure() && c.is_failure() && interruption.text().contains("interrupted"));
    server.scene.script([say("Here.")]);
    assert_eq!(
        bo.send(&mut bos, "still there?").await?.ending,
        Ending::Done
    );
    Ok(())
}

async fn crash<T>(_args: NoArguments, _context: ToolContext) -> Result<T> {
    panic!("on purpose")
}

#[tokio::test]
async fn a_tool_that_crashes_before_or_while_it_runs_gets_a_result() -> Result<()> {
    let before = Tool::new("before", Risk::Write, crash::<Action>);
    let during = Tool::read("during", crash::<String>);
    let server = Server::start(vec![before, during])?;
    let wanted = [
        ("before", json!({})),
        ("during", json!({})),
        ("calc", json!({"expression": "1"})),
    ];
    server.scene.script([calls(wanted), say("ok")]);
    server.run_turn(server.app.grants()).await?;
    let crashed = "Error: the tool crashed. Try another way.";
    assert_eq!(
        server.scene.provider.last().texts("tool"),
        [crashed, crashed, "1"]
    );
    Ok(())
}

#[tokio::test]
async fn a_second_tool_of_one_name_is_refused() -> Result<()> {
    let server = Server::start(vec![Tool::read("calc", crash::<String>)])?;
    let refusal = server
        .connect(&Rc::default())
        .await
        .err()
        .expect("a refusal");
    has(&refusal.to_string(), "two tools are called `calc`");
    Ok(())
}

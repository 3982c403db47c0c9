//! Conversations in this process, on a frontend that is not a terminal: as a chat server has them.

use super::Conversation;
use crate::agent::Agent;
use crate::frontend::{Event, Frontend, Recovery, Review};
use crate::permissions::Approval;
use crate::registry::{Action, Prepare, Registry, Risk, Tool};
use crate::response::Response;
use crate::skills::Skills;
use crate::state::{Phase, State};
use crate::store::{Store, session::Session};
use crate::team::{Team, roster::Roster};
use crate::turn::Turn;
use crate::{Args, memory, plan, prompt, skills, tools};
use anyhow::Result;
use clap::Parser;
use common::{Client, ToolSpec};
use database::Db;
use serde_json::{Value, json};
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
    answers: RefCell<VecDeque<Approval>>,
    told: Notify,
    waiting: Notify,
    /// The questions, and the answers and summaries that were shown.
    heard: RefCell<Vec<String>>,
    stop: RefCell<CancellationToken>,
}

impl Person {
    async fn send(&self, conversation: &mut Conversation, line: &str) -> Result<Response> {
        self.stop.replace(CancellationToken::new());
        conversation.handle(line).await
    }

    fn will_say(&self, answers: impl IntoIterator<Item = Approval>) {
        self.answers.borrow_mut().extend(answers);
        self.told.notify_one();
    }

    fn hear(&self, text: &str) {
        self.heard.borrow_mut().push(text.lines().next().unwrap_or_default().to_owned());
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

    async fn approve(&self, question: &str, _: &str, _: bool) -> Approval {
        self.hear(question);
        loop {
            if let Some(answer) = self.answers.borrow_mut().pop_front() {
                return answer;
            }
            self.waiting.notify_one();
            self.told.notified().await;
        }
    }

    async fn approve_in_person(&self, question: &str, preview: &str) -> Approval {
        self.approve(question, preview, false).await
    }

    async fn confirm(&self, question: &str) -> bool {
        panic!("unexpected question: {question}")
    }

    async fn review(&self, question: &str) -> Review {
        self.hear(question);
        Review::Accept
    }

    async fn recover(&self, question: &str) -> Recovery {
        panic!("unexpected question: {question}")
    }

    fn has_message_waiting(&self) -> bool {
        false
    }

    fn take_messages(&self) -> Vec<String> {
        Vec::new()
    }

    fn creator(&self) -> Option<crate::store::jobs::Creator> {
        None
    }

    fn cancellation(&self) -> CancellationToken {
        self.stop.borrow().clone()
    }
}

/// One of each thing that conversations share.
struct Server {
    scene: Scene,
    agent: Rc<Agent>,
    skills: Rc<Skills>,
    team: Rc<Team>,
    client: Client,
    workspace: Workspace,
    db: Db,
}

impl Server {
    fn start(more_tools: Vec<Tool>) -> Result<Self> {
        let scene = Scene::new(&Stage { binary: "unused".into(), level: 0 });
        scene
            .write(".agents/skills/french/SKILL.md", "---\ndescription: French\n---\nSay bonjour.");
        let workspace = Workspace::open(&scene.path(""))?;
        let mut skills = Skills::discover(&[], &workspace, None, 999)?;
        skills.room = 10_000;
        let skills = Rc::new(skills);
        let mut registry = Registry::default();
        tools::register(&mut registry)?;
        memory::tools::register(&mut registry)?;
        skills::tool::register(&mut registry, skills.clone())?;
        let team = Team::new(Roster::default(), &registry, &skills, &[], 4);
        plan::tools::register(&mut registry, team.clone())?;
        for tool in more_tools {
            registry.add(tool)?;
        }
        let agent = Rc::new(Agent { registry, limits: Args::parse_from(["agent"]).limits });
        let client = Client::new(common::Config::new(&scene.provider.url(), "fake"))?;
        let db = Db::open(&scene.path("../home"))?;
        Ok(Self { scene, agent, skills, team, client, workspace, db })
    }

    fn connect(&self, person: &Rc<Person>) -> Result<Conversation> {
        let store = Store::new(self.db.clone(), &self.workspace)?;
        let prompt = prompt::build("", &store, &self.skills, &self.workspace)?;
        let state = State {
            history: Session::new(store, prompt),
            workspace: self.workspace.clone(),
            web: Default::default(),
            client: self.client.clone(),
            trace: Default::default(),
            streaming: true,
            gauge: Default::default(),
            frontend: person.clone(),
            permissions: Default::default(),
            phase: Phase::Chat,
            plan: None,
            trusted: Default::default(),
            usage: Default::default(),
        };
        let (agent, skills) = (self.agent.clone(), self.skills.clone());
        Ok(Conversation { agent, skills, team: self.team.clone(), own_rules: Vec::new(), state })
    }
}

fn write(path: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "content": "old"}))
}

fn edit(path: &str) -> (&'static str, Value) {
    ("edit_file", json!({"path": path, "old": "old", "new": "new"}))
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
    let (scene, provider) = (&server.scene, &server.scene.provider);
    let (ann, bo) = (Rc::new(Person::default()), Rc::new(Person::default()));
    let (mut anns, mut bos) = (server.connect(&ann)?, server.connect(&bo)?);

    // Ann saves a note and trusts write_file. Then she leaves the question about an edit open.
    let note = json!({"text": "Deploys need the VPN", "scope": "project", "reason": "A rule"});
    scene.script([calls([
        ("memory_save", note),
        write("a1"),
        write("a2"),
        edit("a1"),
        edit("a2"),
    ])]);
    ann.will_say([Approval::Yes, Approval::Always]);
    let anns_turn = ann.send(&mut anns, "ANN's secret");

    let meanwhile = async {
        ann.waiting.notified().await;
        scene.script([calls([write("b1"), edit("b1")]), say("Use the VPN.")]);
        bo.will_say([Approval::Yes, Approval::Always]);
        bo.send(&mut bos, "BO asks how to deploy").await?;
        has(&provider.last().texts("user")[0], "Deploys need the VPN");

        scene.script([call("activate_skill", json!({"name": "french"})), say("Bonjour.")]);
        bo.send(&mut bos, "Greet me").await?;
        has(provider.last().last(), "Say bonjour.");

        // The server counts a full window, so the next request has to be compacted first.
        let long = say(&"word ".repeat(20_000)).usage(json!({"prompt_tokens": 30_000}));
        scene.script([long, say("THE GIST"), say("Shorter.")]);
        bo.send(&mut bos, "Talk").await?;
        bo.send(&mut bos, "Go on").await?;
        has(&provider.last().text(), "THE GIST");

        let steps = json!([{"title": "Write", "detail": "Write b2."}]);
        scene.script([call("submit_plan", json!({"goal": "Tidy", "steps": steps}))]);
        scene.script([calls([write("b2")])]);
        scene.script([call("finish_step", json!({"status": "done", "note": ""})), say("Fine.")]);
        assert_eq!(bo.send(&mut bos, "/plan tidy").await?.status, 0);
        assert_eq!((scene.read("b2"), scene.read("a1")), ("old".into(), "old".into()));

        bo.send(&mut bos, "/plan on").await?;
        bo.send(&mut bos, "/stream off").await?;
        scene.script([say("Ann is done.")]);
        ann.will_say([Approval::Yes, Approval::No("not that one".into())]);
        anyhow::Ok(())
    };
    let (response, ()) = patiently(async { tokio::try_join!(anns_turn, meanwhile) }).await?;
    assert_eq!(
        (response.status, scene.read("a1"), scene.read("a2")),
        (0, "new".into(), "old".into())
    );

    // Each was asked about the tool that the other trusts.
    let (saving, writing, editing) =
        ("Allow memory_save?", "Allow write_file?", "Allow edit_file?");
    assert_eq!(*ann.heard.borrow(), [saving, writing, editing, editing, "Ann is done."]);
    let mut heard = bo.heard.take();
    heard.retain(|text| !text.starts_with("word"));
    let chat = [writing, editing, "Use the VPN.", "Bonjour.", "(compacted)", "Shorter."];
    assert_eq!(heard, [&chat[..], &["Run this plan?", "Fine.", "Plan done: Tidy"]].concat());

    let sent = provider.sent();
    let (anns_last, bos_requests) = (&sent[sent.len() - 1], &sent[1..sent.len() - 1]);
    bos_requests.iter().for_each(|request| lacks(&request.body.to_string(), "ANN"));
    has(&anns_last.text(), "ANN's secret");
    ["BO", "bonjour", "THE GIST", "Tidy"].iter().for_each(|text| lacks(&anns_last.text(), text));
    assert!(bos.state.is_planning() && anns_last.tools() == sent[0].tools());
    assert_eq!(anns_last.body["stream"], true);
    Ok(())
}

#[tokio::test]
async fn stopping_one_conversation_at_its_question_leaves_the_other_waiting() -> Result<()> {
    let server = Server::start(Vec::new())?;
    let (ann, bo) = (Rc::new(Person::default()), Rc::new(Person::default()));
    let (mut anns, mut bos) = (server.connect(&ann)?, server.connect(&bo)?);
    server.scene.script([calls([write("a")]), calls([write("b"), write("c")]), say("Done.")]);

    let meanwhile = async {
        ann.waiting.notified().await;
        let stop = async {
            bo.waiting.notified().await;
            bo.stop.borrow().cancel();
        };
        let (response, ()) = tokio::join!(bo.send(&mut bos, "two"), stop);
        ann.will_say([Approval::Yes]);
        response
    };
    let both = patiently(async { tokio::try_join!(ann.send(&mut anns, "one"), meanwhile) }).await?;
    assert_eq!((both.0.status, both.1.status), (0, 130));
    assert_eq!(["a", "b", "c"].map(|file| server.scene.exists(file)), [true, false, false]);
    let [_, _, _, b, c, interruption] = bos.state.history.view() else { panic!("six messages") };
    assert!(b.is_failure() && c.is_failure() && interruption.content.contains("interrupted"));
    server.scene.script([say("Here.")]);
    assert_eq!(bo.send(&mut bos, "still there?").await?.status, 0);
    Ok(())
}

#[tokio::test]
async fn a_tool_can_run_the_loop_again_on_its_callers_frontend_and_budget() -> Result<()> {
    let helpers = Rc::new(Server::start(Vec::new())?);
    let cost = json!({"prompt_tokens": 5000});
    helpers.scene.script([calls([write("a")]), say("Written.").usage(cost)]);
    let shared = helpers.clone();
    let delegate = Tool::read("delegate", async move |_: Nothing, turn| {
        let mut child = shared.connect(&Rc::default())?.state;
        child.frontend = turn.state.frontend.clone();
        let mut its_turn = Turn::new(&mut child, turn.limits);
        let answer = shared.agent.run("Write a", &mut its_turn).await?;
        turn.count_tokens(its_turn.budget.take().usage);
        Ok(answer)
    });
    let (server, ann) = (Server::start(vec![delegate])?, Rc::new(Person::default()));
    server.scene.script([call("delegate", json!({})), say("Done.")]);
    ann.will_say([Approval::Yes]);
    let mut anns = server.connect(&ann)?;
    patiently(ann.send(&mut anns, "go")).await?;
    assert_eq!(*ann.heard.borrow(), ["Allow write_file?", "Done."]);
    assert_eq!(server.scene.provider.last().texts("tool"), ["Written."]);
    assert!(helpers.scene.exists("a") && anns.state.usage.borrow().input > 5000);
    Ok(())
}

/// The results of one reply's calls to `tools`.
async fn results(tools: Vec<Tool>, wanted: &[(&str, Value)]) -> Result<Vec<String>> {
    let server = Server::start(tools)?;
    server.scene.script([calls(wanted.to_vec()), say("ok")]);
    assert_eq!(server.connect(&Rc::default())?.handle("go").await?.status, 0);
    Ok(server.scene.provider.last().texts("tool"))
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

#[tokio::test]
async fn a_tool_that_crashes_before_or_while_it_runs_gets_a_result() -> Result<()> {
    let before = Tool::new("before", Risk::Write, async |_: Nothing, _| panic!("on purpose"));
    let during = Tool::read("during", async |_: Nothing, _| panic!("on purpose"));
    let wanted =
        [("before", json!({})), ("during", json!({})), ("calc", json!({"expression": "1"}))];
    let crashed = "Error: the tool crashed. Try another way.";
    assert_eq!(results(vec![before, during], &wanted).await?, [crashed, crashed, "1"]);
    Ok(())
}

#[tokio::test]
async fn a_schema_can_be_given_at_run_time() -> Result<()> {
    let parameters = json!({"type": "object", "properties": {"word": {"type": "string"}}});
    let spec = ToolSpec { name: "echo".into(), description: "Echo.".into(), parameters };
    let prepare: Rc<Prepare> = Rc::new(|_, call, _| {
        let text = call.argument_text();
        Box::pin(async { Ok(Action::new("", async move |_| Ok(text))) })
    });
    let echo = Tool { spec, risk: Risk::Read, is_advertised: true, phase: None, prepare };
    assert_eq!(results(vec![echo], &[("echo", json!({"word": "hi"}))]).await?, ["hi"]);
    Ok(())
}

#[test]
fn a_second_tool_of_one_name_is_refused() {
    let twin = Tool::read("calc", async |_: Nothing, _| Ok(String::new()));
    let refusal = Server::start(vec![twin]).err().expect("a refusal");
    has(&refusal.to_string(), "two tools are called `calc`");
}

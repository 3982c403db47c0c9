use super::*;
use axum::http::{HeaderMap, Uri, header};
use proptest::prelude::*;
use std::path::PathBuf;

/// A browser chat with a database of its own, and no server.
struct Scratch {
    browser: Browser,
    db: Db,
    chat: Chat,
    home: PathBuf,
}

impl Scratch {
    fn new() -> Self {
        let home =
            std::env::temp_dir().join(format!("browser-{}", crate::random::new_token().unwrap()));
        let db = Db::open(&home).unwrap();
        let board = Rc::new(Board::new(
            Transcript::open(&db).unwrap(),
            "/project",
            |_| {},
        ));
        let browser = Browser {
            board,
            posts: mpsc::channel(1).1.into(),
            requests: mpsc::channel(1).1.into(),
            deleting: RefCell::default(),
        };
        Self {
            browser,
            db,
            chat: Chat::in_browser("jobs"),
            home,
        }
    }

    fn news(&self) -> Value {
        self.browser.board.read("jobs", 0..i64::MAX).unwrap()
    }

    fn texts(&self) -> Value {
        self.news()["entries"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["text"].clone())
            .collect()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.home);
    }
}

#[test]
fn what_is_rolled_back_was_never_said() {
    let it = Scratch::new();
    let failed: Result<()> = it.db.transaction(|| {
        it.browser.say(&it.chat, "lost")?;
        bail!("the disk is full")
    });
    assert!(failed.is_err() && it.news()["chats"] == json!([]));
    it.db
        .transaction(|| it.browser.say(&it.chat, "kept"))
        .unwrap();
    it.browser.show(&it.chat, Activity::Aside(""));
    assert_eq!(it.texts(), json!(["kept"]));
    assert_eq!(it.news()["chats"][0]["title"], "jobs");
}

#[test]
fn a_message_is_shown_once_and_only_if_it_was_taken() {
    let it = Scratch::new();
    let posted = Posted {
        chat: "jobs".into(),
        files: Vec::new(),
        id: "1".into(),
        text: "hi".into(),
    };
    let refuse = |_| bail!("the disk is full");
    assert!(it.browser.post(&posted, &refuse).is_err());
    assert_eq!(it.news()["chats"], json!([]));
    it.browser
        .post(&posted, &|message| it.browser.say(&message.chat, "hello"))
        .unwrap();
    it.browser.post(&posted, &|_| Ok(())).unwrap();
    assert!(it.browser.post(&posted, &refuse).is_err());
    assert_eq!(it.texts(), json!(["hi", "hello"]));
}

#[test]
fn a_report_leaves_an_unfinished_reply_alone_and_no_piece_shows_a_key() {
    let it = Scratch::new();
    redaction::register("sk-cut-in-two-0123");
    it.browser
        .show(&it.chat, Activity::Piece("It is sk-cut-in"));
    it.browser.say(&it.chat, "A job's report").unwrap();
    assert_eq!(it.news()["live"]["reply"], "It is ");
    it.browser.show(&it.chat, Activity::Piece("-two-0123.\n"));
    assert_eq!(it.news()["live"]["reply"], "It is [key hidden].\n");
    it.browser.say(&it.chat, "It is [key hidden].").unwrap();
    assert_eq!(it.news()["live"]["reply"], "");
    it.browser.show(
        &it.chat,
        Activity::Step {
            id: "1",
            text: "echo sk-cut-in-two-0123",
        },
    );
    assert_eq!(it.texts()[2], "echo [key hidden]");
}

#[test]
fn a_jobs_question_outlasts_the_chats_own_turn() {
    let it = Scratch::new();
    let question = Question {
        text: "?",
        preview: "",
        code: "K7",
        choices: &["no"],
        minutes: 5,
    };
    it.browser.ask(&it.chat, question).unwrap();
    it.browser.show(&it.chat, Activity::Idle);
    assert_eq!(it.browser.board.live.status("jobs"), "asking");
    assert!(it.browser.board.live.as_answer("jobs", "no K7").is_some());
    for (chat, text) in [("jobs", "yes K7"), ("jobs", "no K8"), ("other", "no K7")] {
        assert_eq!(it.browser.board.live.as_answer(chat, text), None);
    }
    it.browser.show(
        &it.chat,
        Activity::Settled {
            code: "K7",
            outcome: "no",
        },
    );
    assert_eq!(it.browser.board.live.status("jobs"), "idle");
}

#[test]
fn long_texts_and_long_transcripts_are_cut() {
    let it = Scratch::new();
    let huge = "x".repeat(1 << 20);
    for _ in 0..5 {
        it.browser.say(&it.chat, &huge).unwrap();
    }
    for _ in 0..5 {
        it.browser.show(&it.chat, Activity::Piece(&huge));
    }
    let news = it.news();
    assert!(news["is_cut"] == true && news.to_string().len() < 3 << 20);
    assert_eq!(news["entries"].as_array().unwrap().last().unwrap()["id"], 5);
    let rest = it.browser.board.read("jobs", 0..2).unwrap();
    assert!(rest["is_cut"] == false && rest["entries"][0]["id"] == 1);
}

#[test]
fn the_usual_port_gives_way_if_it_is_taken() {
    let taken = server::bind(Some(0), 0).unwrap();
    let port = taken.local_addr().unwrap().port();
    let address = server::bind(None, port).unwrap().local_addr().unwrap();
    assert!(address.ip().is_loopback() && address.port() != port);
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn only_our_own_names_get_in(host in r"(localhost|127\.0\.0\.1|\.test|:|80|@|/){0,4}") {
        let headers = HeaderMap::from_iter([(header::HOST, host.parse().unwrap())]);
        if guard::check(&Uri::from_static("/?token=t"), &headers, "t").is_ok() {
            let url = url::Url::parse(&format!("http://{host}")).unwrap();
            prop_assert!(matches!(url.host_str(), Some("localhost" | "127.0.0.1")));
        }
    }
}

impl Browser {
    fn say(&self, chat: &Chat, text: &str) -> Result<()> {
        self.reply(chat, &Reply::new(crate::Style::Markdown, text))
    }
}

//! All the platforms that are set up, behind one interface.

use crate::browser::{Browser, JobStatus, PageRequest};
use crate::file::check_size;
use crate::message::BROWSER;
use crate::outbox::Outbox;
use crate::platform::{Failure, Inbox, Log, Platform, pause};
use crate::{Activity, Attachment, Chat, Incoming, Question, Reply, Settings, Source, Style};
use anyhow::{Context, Result, bail};
use database::Db;
use futures_util::future::{join, join_all};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;
use text::clip;
use text::redaction::redact;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};

/// Of one reply, before it is split. More would bury a chat under hundreds of messages.
const MAX_TEXT_BYTES: usize = 64 * 1024;
/// A refusal, such as of the token, is worth asking about again only rarely.
const AFTER_REFUSAL: Duration = Duration::from_secs(300);

const DOWNLOAD_TRIES: u32 = 3;

/// It starts tasks, so it must be used inside a `tokio::task::LocalSet`.
pub struct Channels {
    db: Db,
    browser: Browser,
    outboxes: Vec<Rc<Outbox>>,
    /// By chat, the task that keeps "typing" showing.
    typing: RefCell<HashMap<String, JoinHandle<()>>>,
    log: Log,
}

impl Channels {
    /// `port` is the browser chat's, and its new conversations belong to `folder`. `log` is told of
    /// connections, and of what goes wrong.
    pub fn open(
        settings: &Settings,
        db: &Db,
        folder: &str,
        port: Option<u16>,
        log: fn(&str),
    ) -> Result<Self> {
        let platforms = settings.platforms(db, log)?;
        let browser = Browser::open(db, folder, port, log)?;
        let outboxes = platforms
            .into_iter()
            .map(|platform| Outbox::open(platform, db, log));
        let outboxes = outboxes.collect::<Result<_>>()?;
        settings.warning().iter().for_each(|warning| log(warning));
        Ok(Self {
            db: db.clone(),
            browser,
            outboxes,
            typing: RefCell::default(),
            log,
        })
    }

    /// Gives every message that arrives to `inbox`, and never returns. The message is acknowledged
    /// once `inbox` has returned `Ok`, so that must be quick, and must have stored it.
    pub async fn listen(&self, inbox: impl Fn(Incoming) -> Result<()>) {
        let inbox = |mut message: Incoming| {
            message.text = message.text.map(|text| redact(text.trim()).into());
            inbox(message)
        };
        let inbox = Inbox {
            db: &self.db,
            store: &inbox,
        };
        let platforms = self
            .outboxes
            .iter()
            .map(|it| self.keep_receiving(&*it.platform, inbox));
        join(self.browser.listen(inbox), join_all(platforms)).await;
    }

    /// Gives `handle` what the page's buttons ask for, and never returns. If it fails, the page says
    /// why, and the user can try again.
    pub async fn serve_page(&self, handle: impl AsyncFn(PageRequest) -> Result<()>) {
        self.browser.serve_requests(handle).await;
    }

    /// Sets the jobs that the page lists.
    pub fn show_jobs(&self, jobs: Vec<JobStatus>) {
        self.browser.show_jobs(jobs);
    }

    /// Has the page show whether `chat` is in plan mode. It can be part of the caller's transaction.
    pub fn show_plan_mode(&self, chat: &Chat, is_on: bool) -> Result<()> {
        if !chat.is_in_browser() {
            return Ok(());
        }
        self.browser.show_plan_mode(chat, is_on)
    }

    /// Fetches a file that has come with a message in `chat`.
    pub async fn download(&self, chat: &Chat, file: &Attachment) -> Result<Vec<u8>> {
        check_size(file.size)?;
        let outbox = self.outbox(chat).context("its platform is not set up")?;
        let Source::Platform(id) = &file.source else {
            bail!("it is in the workspace already")
        };
        let mut tries = 0;
        loop {
            tries += 1;
            match outbox.platform.download(id).await {
                Ok(bytes) => return Ok(bytes),
                Err(Failure::ForNow(..)) if tries < DOWNLOAD_TRIES => {
                    sleep(pause(tries, None)).await
                }
                Err(Failure::ForNow(problem, _) | Failure::Refused(problem)) => bail!(problem),
            }
        }
    }

    /// Says which folder a conversation on the page belongs to, if it has none yet.
    pub fn assign_folder(&self, chat: &Chat, folder: &str) -> Result<()> {
        self.browser.assign_folder(&chat.id, folder)
    }

    /// Whether `chat` is on the page and belongs to another folder, so that nobody can write in it.
    pub fn is_read_only(&self, chat: &Chat) -> Result<bool> {
        Ok(chat.is_in_browser() && self.browser.other_folder(&chat.id)?.is_some())
    }

    /// The same as `reply`, for a plain text.
    pub fn say(&self, chat: &Chat, text: &str) -> Result<()> {
        self.reply(chat, &Reply::new(Style::Plain, text))
    }

    /// Stores `reply`, to be sent as soon as may be, unless it is empty. It can be part of the
    /// caller's transaction.
    pub fn reply(&self, chat: &Chat, reply: &Reply) -> Result<()> {
        if reply.is_empty() {
            return Ok(());
        }
        if chat.platform == BROWSER {
            return self.browser.reply(chat, reply);
        }
        let Some(outbox) = self.outbox(chat) else {
            (self.log)(&format!(
                "{chat}: a reply is dropped: its platform is not set up"
            ));
            return Ok(());
        };
        outbox.post(chat, &clip(&redact(&reply.as_text()), MAX_TEXT_BYTES))?;
        reply
            .files
            .iter()
            .try_for_each(|file| outbox.post_file(chat, file))
    }

    pub fn ask(&self, chat: &Chat, question: Question) -> Result<()> {
        self.stop_typing(chat);
        if chat.platform == BROWSER {
            return self.browser.ask(chat, question);
        }
        self.say(chat, &question.to_string())
    }

    /// Unlike what is said, this may be lost.
    pub fn show(&self, chat: &Chat, activity: Activity) {
        match activity {
            _ if chat.platform == BROWSER => self.browser.show(chat, activity),
            Activity::Working => self.start_typing(chat),
            Activity::Waiting | Activity::Idle => self.stop_typing(chat),
            _ => {}
        }
    }

    /// Waits until every reply has left. With a platform out of reach, that can be for ever.
    pub async fn flush(&self) {
        // The first pause also lets the browser's page hear what was last said.
        sleep(Duration::from_millis(20)).await;
        while !self.outboxes.iter().all(|outbox| outbox.is_empty()) {
            sleep(Duration::from_millis(20)).await;
        }
    }

    async fn keep_receiving(&self, platform: &dyn Platform, inbox: Inbox<'_>) {
        let name = platform.name();
        let mut failures = 0;
        loop {
            let started = Instant::now();
            let has_news = Cell::new(false);
            let store = |message| {
                has_news.set(true);
                (inbox.store)(message)
            };
            let received = platform
                .receive(Inbox {
                    store: &store,
                    ..inbox
                })
                .await;
            // A connection that has served for a while and then breaks is a new problem.
            let has_worked = received.is_ok() || started.elapsed() > Duration::from_secs(60);
            failures = if has_worked { 0 } else { failures + 1 };
            let (problem, wait) = match received {
                Ok(()) if has_news.get() => continue,
                Ok(()) => {
                    // A server that never holds a request would have us spin.
                    sleep_until(started + Duration::from_millis(100)).await;
                    continue;
                }
                Err(Failure::ForNow(problem, asked)) => (problem, pause(failures, asked)),
                Err(Failure::Refused(problem)) => (problem, AFTER_REFUSAL),
            };
            (self.log)(&format!(
                "{name}: {problem}. Trying again in {} s",
                wait.as_secs()
            ));
            sleep(wait).await;
        }
    }

    fn outbox(&self, chat: &Chat) -> Option<&Rc<Outbox>> {
        self.outboxes
            .iter()
            .find(|outbox| outbox.platform.name() == chat.platform)
    }

    fn start_typing(&self, chat: &Chat) {
        let Some(outbox) = self.outbox(chat).cloned() else {
            return;
        };
        let chat = chat.clone();
        self.typing
            .borrow_mut()
            .entry(chat.to_string())
            .or_insert_with(|| {
                tokio::task::spawn_local(async move {
                    sleep(Duration::from_secs(1)).await; // a quick answer needs no sign of typing
                    loop {
                        outbox.platform.show_typing(&chat).await;
                        sleep(Duration::from_secs(4)).await;
                    }
                })
            });
    }

    fn stop_typing(&self, chat: &Chat) {
        if let Some(task) = self.typing.borrow_mut().remove(&chat.to_string()) {
            task.abort();
        }
    }
}

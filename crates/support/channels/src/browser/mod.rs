//! A chat platform of our own: one page, served on loopback to whoever has the printed link.
//!
//! Nothing is pushed to a tab. It asks for what is new, and the server holds the request until
//! there is something, as Telegram does. So a slow tab only asks less often, and nothing queues up
//! for it. Nor can a tab hear what was said in a transaction that is then rolled back.
//!
//! * `server`: the routes, which pass `orders` on to [`Browser`] and its board.
//! * `guard`: who gets in.
//! * `board`: all that the tabs can see, which is the next two.
//! * `transcript`: what has been said, on disk. `entry` has the kinds of thing in it.
//! * `live`: what is going on, in memory.
//! * `jobs`: the scheduled jobs, as the page lists them.
//! * `page`: the HTML, the style and the script.

mod board;
mod entry;
mod guard;
mod jobs;
mod live;
mod orders;
mod page;
mod server;
#[cfg(test)]
mod tests;
mod transcript;

pub use jobs::{JobAction, JobStatus};
pub use orders::PageRequest;

use crate::message::BROWSER_USER;
use crate::platform::{Inbox, Log};
use crate::{Activity, Attachment, Chat, Incoming, Question, Reply, Source};
use anyhow::{Result, bail, ensure};
use board::Board;
use database::{Db, STILL_ON_DISK};
use entry::{Entry, ListedFile, shown};
use orders::{Order, Posted, Senders};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;
use text::redaction::{self, redact};
use tokio::sync::{Mutex, mpsc};
use transcript::Transcript;

const USUAL_PORT: u16 = 8600;

pub struct Browser {
    board: Rc<Board>,
    posts: Mutex<mpsc::Receiver<Order<Posted>>>,
    requests: Mutex<mpsc::Receiver<Order<PageRequest>>>,
    /// The chat that is being deleted.
    deleting: RefCell<Option<String>>,
}

impl Browser {
    /// With no `port`, it takes the usual one if that is free, and otherwise any.
    pub fn open(db: &Db, folder: &str, port: Option<u16>, log: Log) -> Result<Self> {
        let board = Rc::new(Board::new(Transcript::open(db)?, folder, log));
        let listener = server::bind(port, USUAL_PORT)?;
        let address = listener.local_addr()?;
        let token = crate::random::new_token()?;
        let (queries, queries_out) = orders::channel();
        let (posts, posts_out) = orders::channel();
        let (requests, requests_out) = orders::channel();
        server::start(
            listener,
            &token,
            folder,
            Senders {
                queries,
                posts,
                requests,
            },
            board.version.subscribe(),
        )?;
        tokio::task::spawn_local(board.clone().answer_queries(queries_out));
        log(&format!("browser: chat at http://{address}/?token={token}"));
        redaction::register(&token); // only now, or the log would have hidden it
        Ok(Self {
            board,
            posts: posts_out.into(),
            requests: requests_out.into(),
            deleting: RefCell::default(),
        })
    }

    /// Takes what the tabs send, and never returns.
    pub async fn listen(&self, inbox: Inbox<'_>) {
        let mut posts = self.posts.lock().await;
        while let Some(Order { wish, answer }) = posts.recv().await {
            let outcome = inbox.db.until_writable().await;
            let outcome = outcome.and_then(|()| self.post(&wish, inbox.store));
            _ = answer.send(outcome.map(|()| json!({}))); // the tab may have been closed
        }
        std::future::pending().await
    }

    pub async fn serve_requests(&self, handle: impl AsyncFn(PageRequest) -> Result<()>) {
        let mut requests = self.requests.lock().await;
        while let Some(Order { wish, answer }) = requests.recv().await {
            let outcome = match wish {
                PageRequest::Delete(chat) => {
                    self.deleting.replace(Some(chat.id.clone()));
                    self.delete(&chat.id, &handle).await
                }
                request => handle(request).await.map(|()| json!({})),
            };
            self.deleting.take();
            _ = answer.send(outcome);
        }
        std::future::pending().await
    }

    pub fn show_jobs(&self, jobs: Vec<JobStatus>) {
        if *self.board.jobs.borrow() != jobs {
            self.board.jobs.replace(jobs);
            self.board.wake_tabs();
        }
    }

    pub fn show_plan_mode(&self, chat: &Chat, is_on: bool) -> Result<()> {
        self.board.transcript.set_planning(&chat.id, is_on)
    }

    pub fn assign_folder(&self, chat: &str, folder: &str) -> Result<()> {
        self.board.transcript.assign_folder(chat, folder)
    }

    pub fn other_folder(&self, chat: &str) -> Result<Option<String>> {
        self.board.other_folder(chat)
    }

    pub fn reply(&self, chat: &Chat, reply: &Reply) -> Result<()> {
        self.board.add(&chat.id, &Entry::of_reply(reply))?;
        self.board.live.note_reply(&chat.id, &reply.text);
        self.board.wake_tabs();
        Ok(())
    }

    pub fn ask(&self, chat: &Chat, question: Question) -> Result<()> {
        let entry = Entry::Question {
            text: shown(question.text),
            preview: shown(question.preview),
            code: question.code.into(),
            choices: question.choices.into(),
            minutes: question.minutes,
        };
        self.board.add(&chat.id, &entry)?;
        self.board.live.note_question(&chat.id, question);
        self.board.wake_tabs();
        Ok(())
    }

    pub fn show(&self, chat: &Chat, activity: Activity) {
        if matches!(activity, Activity::CutOff) {
            return self.show(chat, Activity::Aside(&self.board.live.take_reply(&chat.id)));
        }
        self.board.live.note_activity(&chat.id, activity);
        if let Some(entry) = Entry::of(activity) {
            self.board.add_soon(&chat.id, entry);
        }
        self.board.wake_tabs();
    }

    fn post(&self, posted: &Posted, inbox: &dyn Fn(Incoming) -> Result<()>) -> Result<()> {
        let chat = posted.chat.as_str();
        let text = redact(posted.text.trim());
        let entry = match self.board.live.as_answer(chat, &text) {
            Some(answer) => answer,
            None if text == "/stop" => Entry::Stop,
            None => Entry::User {
                text: shown(&text),
                files: posted
                    .files
                    .iter()
                    .map(|path| ListedFile::new(&self.board.folder, path))
                    .collect(),
            },
        };
        ensure!(
            self.deleting.borrow().as_deref() != Some(chat),
            "it is being deleted"
        );
        // Its jobs still run, so their questions can be answered, and they can be stopped.
        if let Some(folder) = self.other_folder(chat)?
            && matches!(entry, Entry::User { .. })
        {
            bail!("this conversation belongs to {folder}. Start the gateway there to go on");
        }
        // It is written down first, because `inbox` may reply before it returns.
        self.board.write_backlog();
        let is_new = self.board.transcript.add_posted(chat, &posted.id, &entry)?;
        self.assign_folder(chat, &self.board.folder)?;
        self.board.wake_tabs();
        // A repeat is passed on too: we may have been killed just here the first time.
        let mut message = Incoming::made(
            posted.id.clone(),
            Chat::in_browser(chat),
            BROWSER_USER,
            &text,
        );
        let attachment = |path: &String| Attachment {
            name: path.clone(),
            size: 0,
            source: Source::Workspace(path.clone()),
        };
        message.files = posted.files.iter().map(attachment).collect();
        let taken = inbox(message);
        if taken.is_err() && is_new {
            // If this fails too, `taken` has the cause, and a retry will find the entry in place.
            _ = self.board.transcript.take_back(chat, &posted.id);
        }
        taken
    }

    async fn delete(
        &self,
        chat: &str,
        handle: &impl AsyncFn(PageRequest) -> Result<()>,
    ) -> Result<Value> {
        // Its question, and the button that stops it, would go too.
        ensure!(
            self.board.live.status(chat) == "idle",
            "it is still at work. Stop it first"
        );
        handle(PageRequest::Delete(Chat::in_browser(chat))).await?;
        self.board.write_backlog();
        self.board.transcript.delete(chat)?;
        self.board.wake_tabs();
        let is_gone = self.board.transcript.db.empty_log().await?;
        Ok(json!({"remark": if is_gone { "" } else { STILL_ON_DISK }}))
    }
}

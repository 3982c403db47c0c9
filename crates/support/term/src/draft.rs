//! The keyboard while a turn runs. Esc interrupts, and all else is kept for the next prompt: it is
//! neither drawn into the reply nor taken as the answer to a question. A stage may also have Enter
//! send what was typed.

use crate::modes::{self, Hold};
use crate::screen::screen;
use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use signals::Interrupt;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

const GLANCE: Duration = Duration::from_millis(20);
/// A long paste arrives in bursts; this much silence means that it is over.
pub(crate) const QUIET: Duration = Duration::from_millis(50);

struct Draft {
    text: String,
    last_key: Option<Instant>,
    enter_sends: bool,
    ends_with_enter: bool,
    /// What Enter has sent, and nobody has taken yet.
    entered: VecDeque<String>,
}

impl Draft {
    /// Not every terminal marks a paste, so an Enter counts only once silence has followed it.
    fn settle(&mut self) {
        let is_quiet = self.last_key.is_some_and(|key| key.elapsed() >= QUIET);
        if self.enter_sends && self.ends_with_enter && is_quiet {
            let line = std::mem::take(&mut self.text).trim().to_owned();
            self.ends_with_enter = false;
            match line.split_whitespace().next() {
                None => {}
                Some("/stop") => _ = Interrupt::raise(),
                _ => self.entered.push_back(line),
            }
            self.show();
        }
    }

    fn show(&self) {
        let live = &mut screen().live;
        (live.draft_chars, live.entered) = (self.text.trim().chars().count(), self.entered.len());
    }
}

fn draft() -> MutexGuard<'static, Draft> {
    static DRAFT: Mutex<Draft> = Mutex::new(Draft {
        text: String::new(),
        last_key: None,
        enter_sends: false,
        ends_with_enter: false,
        entered: VecDeque::new(),
    });
    DRAFT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Held by whoever is reading keys.
pub(crate) fn claim_keys() -> MutexGuard<'static, ()> {
    static KEYS: Mutex<()> = Mutex::new(());
    KEYS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// All that was typed since the last call.
pub fn take_draft() -> String {
    let mut draft = draft();
    let mut lines = Vec::from(std::mem::take(&mut draft.entered));
    lines.push(std::mem::take(&mut draft.text));
    draft.show();
    lines.join("\n").trim_matches('\n').to_owned()
}

pub fn let_enter_send() {
    draft().enter_sends = true;
}

/// The oldest line that Enter has sent, if it is `wanted`.
pub fn take_entered(wanted: impl Fn(&str) -> bool) -> Option<String> {
    let mut draft = draft();
    draft.settle();
    let line = draft.entered.pop_front_if(|line| wanted(line))?;
    draft.show();
    Some(line)
}

/// Whether a key has come in the last `period`.
pub(crate) fn was_typed_within(period: Duration) -> bool {
    draft().last_key.is_some_and(|key| key.elapsed() < period)
}

/// Reads keys on a thread of its own, until it is dropped.
pub struct Listener {
    done: CancellationToken,
    thread: Option<JoinHandle<()>>,
    _hold: Hold,
}

impl Listener {
    /// `None` where the keys may be meant for another program, as in `agent | less`, or where the
    /// run is meant to outlive its terminal.
    pub fn start() -> Option<Self> {
        if !crate::can_ask() || !screen().on_stdout || signals::ignores_hangup() {
            return None;
        }
        let hold = Hold::take();
        let done = CancellationToken::new();
        if !modes::hush() {
            return None;
        }
        modes::bracket_pastes(true);
        screen().is_listening = true;
        let theirs = done.clone();
        let thread = std::thread::Builder::new()
            .spawn(move || listen(&theirs))
            .ok();
        Some(Self {
            done,
            thread,
            _hold: hold,
        })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.done.cancel();
        _ = self.thread.take().map(JoinHandle::join);
        screen().is_listening = false;
        modes::bracket_pastes(false);
    }
}

fn listen(done: &CancellationToken) {
    // The rest of a paste belongs with its start, even if the turn has ended in between.
    let is_over = || done.is_cancelled() && !was_typed_within(QUIET);
    while !is_over() {
        draft().settle();
        let keys = claim_keys();
        // After Ctrl-Z and `fg`, the shell has put its own settings back.
        let is_paused = screen().paused;
        if is_paused || !modes::hush() {
            drop(keys);
            std::thread::sleep(GLANCE);
        } else if event::poll(GLANCE).unwrap_or(false) && !is_over() {
            event::read().into_iter().for_each(keep);
        }
    }
}

pub(crate) fn keep(event: Event) {
    let mut draft = draft();
    draft.settle();
    let is_enter =
        matches!(event, Event::Key(key) if key.code == KeyCode::Enter && key.modifiers.is_empty());
    match event {
        Event::Paste(text) => draft.text += &text.replace("\r\n", "\n").replace('\r', "\n"),
        Event::Key(key) if !key.is_release() => {
            match (key.code, key.modifiers == KeyModifiers::CONTROL) {
                (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => {
                    Interrupt::raise();
                    return;
                }
                (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => draft.text.push('\n'),
                (KeyCode::Tab, _) => draft.text.push('\t'),
                (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => _ = draft.text.pop(),
                (KeyCode::Char('u'), true) => {
                    draft.text.clear();
                    draft.entered.clear();
                }
                (KeyCode::Char(c), false) => draft.text.push(c),
                _ => {}
            }
        }
        _ => return,
    }
    (draft.last_key, draft.ends_with_enter) = (Some(Instant::now()), is_enter);
    draft.show();
}

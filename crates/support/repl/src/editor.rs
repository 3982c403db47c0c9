//! The line editor: history, completion, multi-line paste.

use crate::completion::{Completions, Paths};
use crate::paste::PasteDetector;
use reedline::{
    ColumnarMenu, EditCommand, Emacs, FileBackedHistory, History, HistoryItem, KeyCode,
    KeyModifiers, MenuBuilder, PromptEditMode, PromptHistorySearch, Reedline, ReedlineEvent,
    ReedlineMenu, Signal,
};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};
use term::Hold;
use term::{Keyboard, Style, take_draft};

const MENU: &str = "completions";

/// How the next line is asked for.
#[derive(Default)]
pub struct Prompt {
    /// Stands before the `>`.
    pub label: &'static str,
    /// Whole lines that Tab can complete.
    pub completions: Vec<String>,
    /// The line that Shift+Tab stands for. What has been typed so far stays for the next prompt.
    pub shift_tab: Option<&'static str>,
}

pub struct Editor {
    /// `None` on a terminal that it can't work with.
    reedline: Option<Reedline>,
    completions: Arc<Mutex<Vec<String>>>,
}

impl Editor {
    /// `earlier` are the lines that Up recalls, the oldest first.
    pub fn new(earlier: Vec<String>, paths: Paths) -> Self {
        let completions = Arc::default();
        let completer = Completions {
            lines: Arc::clone(&completions),
            paths,
        };
        let reedline =
            term::can_edit_lines().then(|| build(completer, earlier, term::has_colours()));
        Self {
            reedline,
            completions,
        }
    }

    /// `None` when the user leaves, with Ctrl-D or with Ctrl-C twice on an empty line.
    pub fn read(&mut self, prompt: Prompt) -> Option<String> {
        *self
            .completions
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = prompt.completions;
        let _hold = Hold::take();
        term::redraw();
        if let Some(reedline) = &mut self.reedline {
            let draft = take_draft().replace(|c: char| c.is_control() && !c.is_whitespace(), "");
            reedline.run_edit_commands(&[EditCommand::InsertString(draft)]);
        }
        let mut warned = false;
        while let Some(reedline) = &mut self.reedline {
            match reedline.read_line(&Label(prompt.label)) {
                Ok(Signal::Success(line)) => return Some(line),
                Ok(Signal::HostCommand(_)) if prompt.shift_tab.is_some() => {
                    term::new_row();
                    return prompt.shift_tab.map(str::to_owned);
                }
                Ok(Signal::CtrlC(draft)) if !draft.is_empty() => warned = false,
                Ok(Signal::CtrlC(_)) if !warned => {
                    term::line(Style::Dim, "Press Ctrl-C again, or type /exit, to leave.");
                    warned = true;
                }
                Ok(Signal::CtrlC(_) | Signal::CtrlD) => return None,
                Ok(_) => {}
                Err(_) => self.reedline = None,
            }
        }
        let keyboard = Keyboard::take();
        keyboard.edit_line(&format!("{}> ", prompt.label), take_draft())
    }
}

fn build(completions: Completions, earlier: Vec<String>, colours: bool) -> Reedline {
    let mut history = FileBackedHistory::default(); // with no file, it is only in memory
    for line in earlier {
        _ = history.save(HistoryItem::from_command_line(line));
    }
    let mut keys = reedline::default_emacs_keybindings();
    let tab = ReedlineEvent::UntilFound(vec![
        ReedlineEvent::Menu(MENU.into()),
        ReedlineEvent::MenuNext,
    ]);
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, tab);
    keys.add_binding(
        KeyModifiers::ALT,
        KeyCode::Enter,
        ReedlineEvent::Edit(vec![EditCommand::InsertNewline]),
    );
    keys.add_binding(
        KeyModifiers::SHIFT,
        KeyCode::BackTab,
        ReedlineEvent::ExecuteHostCommand(String::new()),
    );
    let menu = ColumnarMenu::default().with_name(MENU).with_marker("> ");
    let editor = Reedline::create()
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_history(Box::new(history))
        .with_completer(Box::new(completions))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .with_highlighter(Box::new(reedline::SimpleMatchHighlighter::default()))
        .with_ansi_colors(colours);
    if cfg!(windows) {
        editor.with_paste_burst(Arc::new(PasteDetector::default()))
    } else {
        editor.use_bracketed_paste(true)
    }
}

struct Label(&'static str);

impl reedline::Prompt for Label {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        self.0.into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "> ".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "  ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!("(search: {}) ", search.term).into()
    }
}

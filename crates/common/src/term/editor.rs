//! The line editor: history, completion, multi-line paste.

use super::screen::screen;
use super::{Keyboard, Style};
use reedline::{
    ColumnarMenu, Completer, CompletionResult, EditCommand, Emacs, KeyCode, KeyModifiers,
    MenuBuilder, PromptEditMode, PromptHistorySearch, Reedline, ReedlineEvent, ReedlineMenu,
    Signal, Span, Suggestion,
};
use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, PoisonError};

const MENU: &str = "completions";

/// How the next line is asked for.
#[derive(Default)]
#[non_exhaustive]
pub struct Prompt {
    /// Stands before the `>`.
    pub label: &'static str,
    /// Whole lines that Tab can complete.
    pub completions: Vec<String>,
    /// The line that Shift+Tab stands for. What has been typed so far stays for the next prompt.
    pub shift_tab: Option<&'static str>,
}

impl Prompt {
    pub fn completing(lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { completions: lines.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

pub struct Editor {
    /// `None` on a terminal that it can't work with.
    reedline: Option<Reedline>,
    completions: Completions,
}

impl Editor {
    pub fn new() -> Self {
        let completions = Completions::default();
        let usable =
            screen().is_capable && io::stdout().is_terminal() && io::stderr().is_terminal();
        Self { reedline: usable.then(|| build(completions.clone())), completions }
    }

    /// `None` when the user leaves, with Ctrl-D or with Ctrl-C twice on an empty line.
    pub fn read(&mut self, prompt: Prompt) -> Option<String> {
        *self.completions.0.lock().unwrap_or_else(PoisonError::into_inner) = prompt.completions;
        let mut warned = false;
        while let Some(reedline) = &mut self.reedline {
            match reedline.read_line(&Label(prompt.label)) {
                Ok(Signal::Success(line)) => return Some(line),
                Ok(Signal::HostCommand(_)) if prompt.shift_tab.is_some() => {
                    screen().emit("\r\n");
                    return prompt.shift_tab.map(str::to_owned);
                }
                Ok(Signal::CtrlC(draft)) if !draft.is_empty() => warned = false,
                Ok(Signal::CtrlC(_)) if !warned => {
                    super::line(Style::Dim, "Press Ctrl-C again, or type /exit, to leave.");
                    warned = true;
                }
                Ok(Signal::CtrlC(_) | Signal::CtrlD) => return None,
                Ok(_) => {}
                Err(_) => self.reedline = None,
            }
        }
        Keyboard::take().read_line(&format!("{}> ", prompt.label))
    }
}

fn build(completions: Completions) -> Reedline {
    let mut keys = reedline::default_emacs_keybindings();
    let tab =
        ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.into()), ReedlineEvent::MenuNext]);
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
    Reedline::create()
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_completer(Box::new(completions))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .with_highlighter(Box::new(reedline::SimpleMatchHighlighter::default()))
        .with_ansi_colors(screen().colours)
        .use_bracketed_paste(true)
}

#[derive(Clone, Default)]
struct Completions(Arc<Mutex<Vec<String>>>);

impl Completer for Completions {
    fn complete(&mut self, line: &str, cursor: usize) -> CompletionResult {
        let typed = line.get(..cursor).unwrap_or(line);
        let lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A command's arguments are offered only once the command itself has been typed.
        let fits = |it: &&String| it.starts_with(typed) && it.contains(' ') == typed.contains(' ');
        let suggestions = lines.iter().filter(fits).map(|line| Suggestion {
            value: line.clone(),
            span: Span::new(0, cursor),
            append_whitespace: true,
            ..Suggestion::default()
        });
        CompletionResult::fresh(suggestions.collect::<Vec<_>>())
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

//! What Tab offers: a command, or the path after an `@`.

use reedline::{Completer, CompletionResult, Span, Suggestion};
use std::sync::{Arc, Mutex, PoisonError};

/// Gives the paths that begin like its argument.
pub(crate) type Paths = Box<dyn Fn(&str) -> Vec<String> + Send>;

pub(crate) struct Completions {
    pub lines: Arc<Mutex<Vec<String>>>,
    pub paths: Paths,
}

impl Completer for Completions {
    fn complete(&mut self, line: &str, cursor: usize) -> CompletionResult {
        let typed = line.get(..cursor).unwrap_or(line);
        CompletionResult::fresh(
            self.paths_for(typed)
                .unwrap_or_else(|| self.lines_for(typed)),
        )
    }
}

impl Completions {
    fn paths_for(&self, typed: &str) -> Option<Vec<Suggestion>> {
        let (before, start) = typed.rsplit_once('@')?;
        let is_quoted = start.starts_with('"');
        if start.contains(char::is_whitespace) && !is_quoted {
            return None;
        }
        let suggest = |path: String| {
            let is_file = !path.ends_with('/');
            let value = match (path.contains(' '), is_file) {
                (false, _) => format!("@{path}"),
                (true, false) => format!("@\"{path}"),
                (true, true) => format!("@\"{path}\""),
            };
            let span = Span::new(before.len(), typed.len());
            Suggestion {
                value,
                span,
                append_whitespace: is_file,
                ..Suggestion::default()
            }
        };
        let paths = (self.paths)(start.trim_start_matches('"')).into_iter();
        // The editor prints a name as it is, escape codes and all.
        Some(
            paths
                .filter(|path| !path.contains(char::is_control))
                .map(suggest)
                .collect(),
        )
    }

    fn lines_for(&self, typed: &str) -> Vec<Suggestion> {
        let lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        // A command's arguments are offered only once the command itself has been typed.
        let fits = |it: &&String| it.starts_with(typed) && it.contains(' ') == typed.contains(' ');
        let suggestions = lines.iter().filter(fits).map(|line| Suggestion {
            value: line.clone(),
            span: Span::new(0, typed.len()),
            append_whitespace: true,
            ..Suggestion::default()
        });
        suggestions.collect()
    }
}

//! Fills in the placeholders of a skill. `$ARGUMENTS` stands for all the arguments, and
//! `$ARGUMENTS[0]` or `$0` for the first word of them.
//!
//! `$1` may also be a price, or part of a script, so it is filled in only where it is unlikely to
//! be either. `$ARGUMENTS[1]` is filled in wherever it appears, if there is such a word.

use regex::{Captures, regex};
use std::ops::Range;
use std::path::Path;

/// Returns `body` with its placeholders filled in. If `body` has no plain `$ARGUMENTS`, the
/// arguments are also added at its end, so that none are lost.
///
/// All placeholders are replaced in one pass, so a `$1` inside an argument stays as it was typed.
pub fn fill(body: &str, arguments: &str, folder: &Path) -> String {
    // Each line of the pattern is one kind of placeholder. The last line matches all of `$1.50` or
    // `$2k`, which then can't be parsed as a position and stays unchanged.
    let placeholder = regex!(
        r"(?x-u) \\ (?<escaped> \$ (?: \d | ARGUMENTS ))
        | \$\{CLAUDE_SKILL_DIR\}
        | \$ARGUMENTS \[ (?<index> \d+ ) \]
        | \$ARGUMENTS \b
        | \$ (?<short> \d (?: [.,]?\d | [a-z] )* )  # $1, with all that runs on"
    );
    // A word ends at whitespace, unless that is inside quotes or is a space after a backslash.
    let word = regex!(r#"(?:"[^"]*"|'[^']*'|\\ |\S)+"#);
    let words: Vec<String> = word
        .find_iter(arguments)
        .map(|it| unquoted(it.as_str()))
        .collect();
    let scripts = scripts(body);
    // `position` gives the number in `$ARGUMENTS[n]`, or in a `$n` that is outside every script.
    let position = |found: &Captures| -> Option<usize> {
        let at = found.get_match().start();
        let short = found
            .name("short")
            .filter(|_| !scripts.iter().any(|it| it.contains(&at)));
        found.name("index").or(short)?.as_str().parse().ok()
    };
    // A skill that uses the second word also uses the first. So `wanted` counts the positions from
    // 0 up to the first that is missing, and a higher one, such as a lone `$5`, is taken for a
    // price.
    let named: Vec<usize> = placeholder
        .captures_iter(body)
        .filter_map(|it| position(&it))
        .collect();
    let wanted = (0..).take_while(|at| named.contains(at)).count();

    let mut has_placed_all = arguments.is_empty();
    let filled = placeholder.replace_all(body, |found: &Captures| match &found[0] {
        _ if found.name("escaped").is_some() => found["escaped"].to_owned(),
        "${CLAUDE_SKILL_DIR}" => folder.display().to_string(),
        "$ARGUMENTS" if arguments.is_empty() => "(the user's request)".to_owned(),
        "$ARGUMENTS" => {
            has_placed_all = true;
            arguments.to_owned()
        }
        other => {
            // The text stays unchanged if it is not a position, or if there is no such word.
            let at = position(found).filter(|at| found.name("index").is_some() || *at < wanted);
            at.and_then(|at| words.get(at))
                .map_or(other, String::as_str)
                .to_owned()
        }
    });
    if has_placed_all {
        filled.into()
    } else {
        format!("{filled}\n\nARGUMENTS: {arguments}")
    }
}

/// Removes a word's quotes and escapes as a shell would. A word with no quote or space is left
/// alone, because a shell would read `#42` as a comment and `C:\a` as `C:a`.
fn unquoted(word: &str) -> String {
    let is_quoted = word.contains(['"', '\'', ' ']);
    shlex::split(word)
        .filter(|_| is_quoted)
        .map_or(word.to_owned(), |parts| parts.concat())
}

/// Returns the byte ranges of the code in `body` that probably has its own use for `$`. For
/// example, `awk '{print $1}'` is such a script, but `git show $0` is not.
fn scripts(body: &str) -> Vec<Range<usize>> {
    // The pattern matches fenced blocks, inline code, and `'{…}'` as awk programs are written.
    let code = regex!(r"(?s)```.*?```|~~~.*?~~~|`[^`\n]*`|'\{[^\n]*\}'");
    // Code counts as a script only if it has a quote, a `{`, a `(` or an `=`.
    let scripts = code
        .find_iter(body)
        .filter(|it| it.as_str().contains(['\'', '"', '{', '(', '=']));
    scripts.map(|script| script.range()).collect()
}

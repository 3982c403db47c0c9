//! Fills a skill's placeholders in. `$1` may also be a price, or belong to a script, so it is
//! filled only where it is unlikely to be either. `$ARGUMENTS[1]` always is.

use regex::{Captures, regex};
use std::ops::Range;
use std::path::Path;

/// In one pass, so that the arguments stay as they were typed.
pub fn fill(body: &str, arguments: &str, folder: &Path) -> String {
    let placeholder = regex!(
        r"(?x-u) \\ (?<escaped> \$ (?: \d | ARGUMENTS ))
        | \$\{CLAUDE_SKILL_DIR\}
        | \$ARGUMENTS \[ (?<index> \d+ ) \]
        | \$ARGUMENTS \b
        | \$ (?<short> \d (?: [.,]?\d | [a-z] )* )  # $1, with all that runs on"
    );
    let word = regex!(r#"(?:"[^"]*"|'[^']*'|\\ |\S)+"#);
    let words: Vec<String> = word
        .find_iter(arguments)
        .map(|it| unquoted(it.as_str()))
        .collect();
    let scripts = scripts(body);
    let position = |found: &Captures| -> Option<usize> {
        let at = found.get_match().start();
        let short = found
            .name("short")
            .filter(|_| !scripts.iter().any(|it| it.contains(&at)));
        found.name("index").or(short)?.as_str().parse().ok()
    };
    // A skill that wants the second word wants the first too, so a lone `$5` is a price.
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

/// Not all that a shell would do: it would take `#42` for a comment, and `C:\a` for `C:a`.
fn unquoted(word: &str) -> String {
    let is_quoted = word.contains(['"', '\'', ' ']);
    shlex::split(word)
        .filter(|_| is_quoted)
        .map_or(word.to_owned(), |parts| parts.concat())
}

/// Where the code is that has dollars of its own: `awk '{print $1}'`, and not `git show $0`.
fn scripts(body: &str) -> Vec<Range<usize>> {
    let code = regex!(r"(?s)```.*?```|~~~.*?~~~|`[^`\n]*`|'\{[^\n]*\}'");
    let scripts = code
        .find_iter(body)
        .filter(|it| it.as_str().contains(['\'', '"', '{', '(', '=']));
    scripts.map(|script| script.range()).collect()
}

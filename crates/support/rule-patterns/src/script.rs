//! Takes a command line apart, with tree-sitter's grammar for bash. That grammar is not bash itself,
//! so whatever the two might read differently counts as not understood.

use crate::command::{SimpleCommand, Word};
use regex::regex;
use tree_sitter::{Node, Parser};

/// A longer command line is not parsed.
const MAX_BYTES: usize = 32 * 1024;
const MAX_DEPTH: usize = 200;
/// For a shell that is started by a shell, and so on.
const MAX_SHELLS: usize = 3;

/// The syntax in which nothing can happen but what its simple commands and redirections say.
const PLAIN: &[&str] = &[
    "command",
    "command_name",
    "command_substitution",
    "concatenation",
    "file_descriptor",
    "file_redirect",
    "list",
    "negated_command",
    "number",
    "pipeline",
    "program",
    "raw_string",
    "redirected_statement",
    "simple_expansion",
    "special_variable_name",
    "string",
    "string_content",
    "subshell",
    "variable_name",
    "word",
];

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// All its simple commands, however they are chained or nested, and its redirections to files.
    pub commands: Vec<SimpleCommand>,
    /// Whether those are all that there is to it: no loop, function, variable or here-document.
    pub is_plain: bool,
    /// Whether we can be sure to have found all its commands. Any plain script is understood.
    pub is_understood: bool,
    /// The commands that it hands to another shell, and its own text as one command.
    pub(crate) indirect: Vec<SimpleCommand>,
}

impl Script {
    pub fn parse(text: &str) -> Self {
        let mut script = Self::parse_within(text, MAX_SHELLS);
        // Some people write a whole pipeline as one pattern.
        let words = text.split_whitespace().map(|word| Word {
            text: word.into(),
            is_known: true,
        });
        script.indirect.push(SimpleCommand {
            words: words.collect(),
            is_a_redirection: false,
        });
        script
    }

    fn parse_within(text: &str, shells: usize) -> Self {
        let mut parser = Parser::new();
        let is_ready = parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .is_ok();
        let may_parse = is_ready && text.len() <= MAX_BYTES && shells > 0;
        let Some(tree) = may_parse.then(|| parser.parse(text, None)).flatten() else {
            return Self::default();
        };
        let root = tree.root_node();
        let has_controls = text.contains(|c: char| c.is_control() && c != '\n' && c != '\t');
        let margins = [&text[..root.start_byte()], &text[root.end_byte()..]];
        let mut script = Self {
            is_plain: true,
            is_understood: !root.has_error() && !has_controls && margins.into_iter().all(is_space),
            ..Self::default()
        };
        script.visit(root, text, 0);

        for inner in script
            .commands
            .iter()
            .filter_map(SimpleCommand::inner_script)
        {
            let parsed = Self::parse_within(&inner.text, shells - 1);
            script.is_understood &= inner.is_known && parsed.is_understood;
            script
                .indirect
                .extend([parsed.commands, parsed.indirect].concat());
        }
        script.is_plain &= script.is_understood;
        script
    }

    fn visit(&mut self, node: Node, text: &str, depth: usize) {
        if depth > MAX_DEPTH || may_be_misread(node, text) {
            self.is_understood = false;
            return;
        }
        let is_for_one_command = || {
            node.parent()
                .is_some_and(|parent| parent.kind() == "command")
        };
        match node.kind() {
            "command" => self.commands.push(command_at(node, text)),
            "file_redirect" => self.commands.extend(redirection_at(node, text)),
            "variable_assignment" => self.is_plain &= is_for_one_command(),
            kind => self.is_plain &= PLAIN.contains(&kind),
        }
        for child in node.named_children(&mut node.walk()) {
            self.visit(child, text, depth + 1);
        }
    }
}

/// The places where the grammar is known to part ways with bash.
fn may_be_misread(node: Node, text: &str) -> bool {
    let source = &text[node.byte_range()];
    let hides_a_command = || regex!(r"(?:^|[^\\])(?:\\\\)*(?:`|\$[(\[])").is_match(source);
    match node.kind() {
        "word" => hides_a_command() || source.contains('\n'),
        "string_content" | "regex" | "extglob_pattern" => hides_a_command(),
        "string" => false,
        // It finds `$(…)` in a here-document, but not backticks.
        "heredoc_redirect" => {
            source.contains('`') && !regex!(r#"^\d*<<-?\s*['"\\]"#).is_match(source)
        }
        "heredoc_body" => false,
        "command_substitution" if source.starts_with('`') && source.contains('\\') => true,
        // It takes the words after the file's name for more names, and bash for arguments.
        "file_redirect" => {
            node.children_by_field_name("destination", &mut node.walk())
                .count()
                > 1
        }
        _ => {
            let children = Vec::from_iter(node.children(&mut node.walk()));
            let gap = |pair: &[Node]| text.get(pair[0].end_byte()..pair[1].start_byte());
            // It drops the `-` of `python3 - <<END`, which hides no command.
            let is_a_dash = |pair: &[Node]| {
                pair[1].kind() == "heredoc_redirect" && gap(pair).map(str::trim) == Some("-")
            };
            !children
                .windows(2)
                .all(|pair| gap(pair).is_some_and(is_space) || is_a_dash(pair))
        }
    }
}

/// The grammar also skips an escaped space, and splits a word at an escaped newline. Bash doesn't.
fn is_space(gap: &str) -> bool {
    gap.replace(" \\\n", " ")
        .chars()
        .all(|c| " \t\n".contains(c))
}

fn command_at(node: Node, text: &str) -> SimpleCommand {
    let mut cursor = node.walk();
    let parts = node
        .named_children(&mut cursor)
        .filter(|part| !part.kind().ends_with("_redirect"));
    SimpleCommand {
        words: parts.map(|part| word_at(part, text)).collect(),
        is_a_redirection: false,
    }
}

/// `None` for one that touches no file, such as `2>&1` or `>/dev/null`.
fn redirection_at(node: Node, text: &str) -> Option<SimpleCommand> {
    let target = word_at(node.child_by_field_name("destination")?, text);
    let operator = node
        .children(&mut node.walk())
        .find(|child| !child.is_named())?
        .kind();
    let is_a_stream = operator.ends_with('&') && target.text.chars().all(|c| c.is_ascii_digit());
    if is_a_stream || target.text == "/dev/null" {
        return None;
    }
    let operator = Word {
        text: operator.into(),
        is_known: true,
    };
    Some(SimpleCommand {
        words: vec![operator, target],
        is_a_redirection: true,
    })
}

fn word_at(node: Node, text: &str) -> Word {
    let source = &text[node.byte_range()];
    // What is in single quotes, or escaped, means only itself.
    let live = regex!(r#"\\.|'[^']*'|("(?:\\.|[^"\\])*")"#).replace_all(source, "$1");
    let is_expanded = regex!(r"[$`]|\{.*(,|\.\.).*\}").is_match(&live);
    match shlex::split(source).as_deref() {
        Some([only]) if !is_expanded => Word {
            text: only.clone(),
            is_known: true,
        },
        _ => Word {
            text: source.into(),
            is_known: false,
        },
    }
}

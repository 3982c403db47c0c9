//! Markdown as a small tree. The chat page draws it, and a Word file is made from it.
//!
//! A model may have been fooled into writing anything, so the tree can't hold markup: HTML becomes
//! text. The parser is comrak, because it can close bold text after a Chinese full stop, as in
//! `**注意：**先备份`. CommonMark's own rules can't.

#[cfg(test)]
mod tests;

use comrak::nodes::{AstNode, ListType, NodeValue, TableAlignment};
use comrak::{Arena, Options};
use percent_encoding::percent_decode_str;
use serde::Serialize;

/// Anything that is nested deeper becomes plain text, so that recursion over a tree is safe.
const MAX_DEPTH: usize = 24;

#[derive(Debug, PartialEq, Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub kind: Kind,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Node>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    Paragraph,
    Heading {
        level: u8,
    },
    Quotation,
    /// `start` is the first number. A list with bullets has none.
    List {
        start: Option<usize>,
    },
    Item,
    /// Each alignment is `left`, `center` or `right`. The first row holds the headings.
    Table {
        alignments: Vec<&'static str>,
    },
    Row,
    Cell,
    CodeBlock {
        language: String,
        text: String,
    },
    Rule,

    Text {
        text: String,
    },
    Code {
        text: String,
    },
    Break,
    Strong,
    Emphasis,
    Struck,
    /// A picture is a link too. If it were loaded, its address could carry a secret to any server.
    Link {
        address: String,
    },
}

pub fn parse(text: &str) -> Vec<Node> {
    let mut options = Options::default();
    options.extension.table = true;
    options.extension.strikethrough = true;
    options.extension.cjk_friendly_emphasis = true;
    let arena = Arena::new();
    let document = comrak::parse_document(&arena, text, &options);
    children_of(document, 0)
}

/// The links in `text` that name a file and not a web page, each as a path.
pub fn linked_paths(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    // Most replies have no link, and need not be parsed.
    if text.contains("](") {
        add_linked_paths(&parse(text), &mut paths);
    }
    paths
}

fn add_linked_paths(nodes: &[Node], paths: &mut Vec<String>) {
    for node in nodes {
        if let Kind::Link { address } = &node.kind {
            let path = percent_decode_str(address).decode_utf8_lossy().into_owned();
            let is_elsewhere = address.contains("://") || address.starts_with('#');
            if !is_elsewhere && !paths.contains(&path) {
                paths.push(path);
            }
        }
        add_linked_paths(&node.children, paths);
    }
}

fn children_of<'a>(parent: &'a AstNode<'a>, depth: usize) -> Vec<Node> {
    let mut nodes = Vec::new();
    for child in parent.children() {
        let value = &child.data.borrow().value;
        if depth == MAX_DEPTH {
            nodes.push(plain(all_text_in(child)));
            continue;
        }
        let children = children_of(child, depth + 1);
        match value {
            NodeValue::HtmlBlock(html) => nodes.push(Node {
                kind: Kind::Paragraph,
                children: lines_of(&html.literal),
            }),
            // The parser takes `3~5` and `7~9` for the two ends of struck text. Only `~~` means that.
            NodeValue::Strikethrough(_) if !starts_with_two_tildes(child) => {
                nodes.push(plain("~".into()));
                nodes.extend(children);
                nodes.push(plain("~".into()));
            }
            value => match kind_of(value) {
                Some(kind) => nodes.push(Node { kind, children }),
                None => nodes.extend(children),
            },
        }
    }
    nodes
}

fn kind_of(value: &NodeValue) -> Option<Kind> {
    Some(match value {
        NodeValue::Paragraph => Kind::Paragraph,
        NodeValue::Heading(heading) => Kind::Heading {
            level: heading.level,
        },
        NodeValue::BlockQuote => Kind::Quotation,
        NodeValue::List(list) => Kind::List {
            start: (list.list_type == ListType::Ordered).then_some(list.start),
        },
        NodeValue::Item(_) => Kind::Item,
        NodeValue::Table(table) => Kind::Table {
            alignments: table.alignments.iter().map(alignment_name).collect(),
        },
        NodeValue::TableRow(_) => Kind::Row,
        NodeValue::TableCell => Kind::Cell,
        NodeValue::CodeBlock(block) => Kind::CodeBlock {
            language: block.info.clone(),
            text: block.literal.clone(),
        },
        NodeValue::ThematicBreak(_) => Kind::Rule,
        NodeValue::Text(text) => Kind::Text {
            text: text.to_string(),
        },
        NodeValue::Code(code) => Kind::Code {
            text: code.literal.clone(),
        },
        // People and models end a line where they want it to end.
        NodeValue::SoftBreak | NodeValue::LineBreak => Kind::Break,
        // This is the only way to end a line inside a table's cell.
        NodeValue::HtmlInline(tag) if ["<br>", "<br/>", "<br />"].contains(&tag.as_str()) => {
            Kind::Break
        }
        NodeValue::HtmlInline(tag) => Kind::Text { text: tag.clone() },
        NodeValue::Strong(_) => Kind::Strong,
        NodeValue::Emph(_) => Kind::Emphasis,
        NodeValue::Strikethrough(_) => Kind::Struck,
        NodeValue::Link(link) | NodeValue::Image(link) => Kind::Link {
            address: link.url.clone(),
        },
        _ => return None,
    })
}

fn alignment_name(alignment: &TableAlignment) -> &'static str {
    match alignment {
        TableAlignment::None | TableAlignment::Left => "left",
        TableAlignment::Center => "center",
        TableAlignment::Right => "right",
    }
}

fn starts_with_two_tildes<'a>(struck: &'a AstNode<'a>) -> bool {
    let column_of = |node: &AstNode| node.data.borrow().sourcepos.start.column;
    struck
        .first_child()
        .is_some_and(|first| column_of(first) > column_of(struck) + 1)
}

fn all_text_in<'a>(node: &'a AstNode<'a>) -> String {
    let mut all = String::new();
    for descendant in node.descendants() {
        match kind_of(&descendant.data.borrow().value) {
            Some(Kind::Text { text } | Kind::Code { text } | Kind::CodeBlock { text, .. }) => {
                all += &text
            }
            Some(Kind::Break | Kind::Paragraph) => all += " ",
            _ => {}
        }
    }
    all
}

fn lines_of(text: &str) -> Vec<Node> {
    let mut nodes = Vec::new();
    for line in text.lines() {
        nodes.push(plain(line.into()));
        nodes.push(Node {
            kind: Kind::Break,
            children: Vec::new(),
        });
    }
    nodes.pop();
    nodes
}

fn plain(text: String) -> Node {
    Node {
        kind: Kind::Text { text },
        children: Vec::new(),
    }
}

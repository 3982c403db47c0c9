use crate::{Kind, MAX_DEPTH, Node, linked_paths, parse};
use proptest::prelude::*;

/// The tree on one line, such as `Paragraph(a Strong(b))`.
fn outline(nodes: &[Node]) -> String {
    let describe = |node: &Node| match &node.kind {
        Kind::Text { text } => text.clone(),
        kind => {
            let name = format!("{kind:?}");
            format!(
                "{}({})",
                name.split(' ').next().unwrap(),
                outline(&node.children)
            )
        }
    };
    nodes.iter().map(describe).collect()
}

fn depth(nodes: &[Node]) -> usize {
    nodes
        .iter()
        .map(|node| 1 + depth(&node.children))
        .max()
        .unwrap_or(0)
}

#[test]
fn what_models_write_is_read_as_they_mean_it() {
    for (text, expected) in [
        ("Rust**更快**", "Paragraph(RustStrong(更快))"),
        ("**注意：**先备份", "Paragraph(Strong(注意：)先备份)"),
        (
            "3~5 天或 7~9 天，~~取消~~",
            "Paragraph(3~5 天或 7~9 天，Struck(取消))",
        ),
        (
            "Costs:\n| a |\n|---|\n| x\\|y<br>z |",
            "Paragraph(Costs:)Table(Row(Cell(a))Row(Cell(x|yBreak()z)))",
        ),
        (
            "- a\n  - *b*",
            "List(Item(Paragraph(a)List(Item(Paragraph(Emphasis(b))))))",
        ),
        (
            "<script>\nx</script>",
            "Paragraph(<script>Break()x</script>)",
        ),
        (
            "a Vec<T> ![b](http://c/d.png)",
            "Paragraph(a Vec<T> Link(b))",
        ),
    ] {
        assert_eq!(outline(&parse(text)), expected);
    }
}

#[test]
fn only_a_link_to_a_file_is_a_path() {
    let text =
        "[a](out/周报%201.docx) ![b](b.png) [c](https://c.example/c.pdf) `[d](d.txt)` [b](b.png)";
    assert_eq!(linked_paths(text), ["out/周报 1.docx", "b.png"]);
}

#[test]
fn deep_nesting_is_flattened_and_keeps_its_words() {
    let tree = parse(&format!("{} deep", ">".repeat(100_000)));
    assert_eq!(depth(&tree), MAX_DEPTH + 1);
    assert!(outline(&tree).contains("deep"));
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn no_text_makes_a_deep_tree(text in r"([>*_~`|\[\]()<! -]|\n|1\. |字|a){0,300}") {
        prop_assert!(depth(&parse(&text)) <= MAX_DEPTH + 2);
    }
}

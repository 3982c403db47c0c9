//! A Word file from Markdown. Markdown nests, but a Word file is one list of paragraphs and tables. A
//! paragraph is a list of *runs*, each of which is a text with one look.

use super::word_styles::{self as styles, BODY, INDENT, LIST, QUOTATION, TEXT_WIDTH};
use anyhow::Result;
use docx_rs::{
    AlignmentType, BreakType, Docx, Hyperlink, HyperlinkType, IndentLevel, Numbering, NumberingId,
    Paragraph, Run, Shading, Table, TableCell, TableCellMargins, TableRow, WidthType,
};
use markdown::{Kind, Node};
use std::io::Cursor;

/// Word's lists have nine levels.
const MAX_LIST_DEPTH: usize = 8;
const LINK_COLOUR: &str = "0563C1";
const HEADING_ROW_COLOUR: &str = "F2F2F2";

pub fn from_markdown(content: &str) -> Result<Vec<u8>> {
    // The library defines a list with the id 1 by itself.
    let mut writer = Writer {
        document: styles::empty_document(),
        last_list: 1,
        next_mark: None,
    };
    writer.add_blocks(
        &markdown::parse(content),
        Place {
            style: BODY,
            depth: 0,
        },
    );
    let mut archive = Cursor::new(Vec::new());
    writer.document.build().pack(&mut archive)?;
    Ok(archive.into_inner())
}

struct Writer {
    document: Docx,
    /// Each list has an id of its own, or its numbers would go on from the last list's.
    last_list: usize,
    /// Set if the next paragraph begins an item, to its list's id and level.
    next_mark: Option<(usize, usize)>,
}

/// What a block is inside of.
#[derive(Clone, Copy)]
struct Place {
    style: &'static str,
    /// How many lists and quotations.
    depth: usize,
}

impl Writer {
    fn add_blocks(&mut self, nodes: &[Node], place: Place) {
        let inside = |style| Place {
            style,
            depth: place.depth + 1,
        };
        for node in nodes {
            match &node.kind {
                Kind::Heading { level } => {
                    let heading = Paragraph::new()
                        .style(&styles::heading(*level))
                        .keep_next(true);
                    self.add_paragraph(with_runs(heading, &node.children, &Run::new()), place);
                }
                Kind::List { start } => self.add_list(*start, &node.children, inside(LIST)),
                Kind::Quotation => self.add_blocks(&node.children, inside(QUOTATION)),
                Kind::Table { alignments } => {
                    self.change(|document| document.add_table(table(alignments, &node.children)));
                    // Word joins two tables that touch, and puts no space under one.
                    self.add_paragraph(Paragraph::new(), place);
                }
                Kind::Rule => self.add_paragraph(Paragraph::new(), place),
                _ => {
                    let paragraph = Paragraph::new().style(place.style);
                    self.add_paragraph(
                        with_runs(paragraph, std::slice::from_ref(node), &Run::new()),
                        place,
                    );
                }
            }
        }
    }

    fn add_list(&mut self, start: Option<usize>, items: &[Node], place: Place) {
        self.last_list += 1;
        let id = self.last_list;
        let level = (place.depth - 1).min(MAX_LIST_DEPTH);
        self.change(|document| {
            document
                .add_abstract_numbering(styles::numbering(id, start, level))
                .add_numbering(Numbering::new(id, id))
        });
        for item in items {
            self.next_mark = Some((id, level));
            self.add_blocks(&item.children, place);
            // An empty item must still use up its number.
            if self.next_mark.is_some() {
                self.add_paragraph(Paragraph::new().style(LIST), place);
            }
        }
    }

    fn add_paragraph(&mut self, paragraph: Paragraph, place: Place) {
        let paragraph = match self.next_mark.take() {
            Some((id, level)) => paragraph.numbering(NumberingId::new(id), IndentLevel::new(level)),
            None if place.depth > 0 => {
                paragraph.indent(Some(INDENT * place.depth as i32), None, None, None)
            }
            None => paragraph,
        };
        self.change(|document| document.add_paragraph(paragraph));
    }

    /// The library's methods take the document, and give it back.
    fn change(&mut self, change: impl FnOnce(Docx) -> Docx) {
        self.document = change(std::mem::take(&mut self.document));
    }
}

fn table(alignments: &[&str], nodes: &[Node]) -> Table {
    let width = TEXT_WIDTH / alignments.len();
    let mut rows = Vec::new();
    for row in nodes {
        let is_heading = rows.is_empty();
        let cells = row
            .children
            .iter()
            .zip(alignments)
            .map(|(node, alignment)| cell(node, alignment, is_heading));
        rows.push(TableRow::new(
            cells
                .map(|cell| cell.width(width, WidthType::Dxa))
                .collect(),
        ));
    }
    let margins = TableCellMargins::new().margin(40, 100, 40, 100);
    Table::new(rows)
        .set_grid(vec![width; alignments.len()])
        .width(TEXT_WIDTH, WidthType::Dxa)
        .margins(margins)
}

fn cell(node: &Node, alignment: &str, is_heading: bool) -> TableCell {
    let paragraph = Paragraph::new().align(match alignment {
        "center" => AlignmentType::Center,
        "right" => AlignmentType::Right,
        _ => AlignmentType::Left,
    });
    if is_heading {
        let shaded = TableCell::new().shading(Shading::new().fill(HEADING_ROW_COLOUR));
        return shaded.add_paragraph(with_runs(paragraph, &node.children, &Run::new().bold()));
    }
    TableCell::new().add_paragraph(with_runs(paragraph, &node.children, &Run::new()))
}

/// `look` is a run with no text, of which each new run is a copy.
fn with_runs(mut paragraph: Paragraph, nodes: &[Node], look: &Run) -> Paragraph {
    for node in nodes {
        let look = look.clone();
        paragraph = match &node.kind {
            Kind::Text { text } => paragraph.add_run(with_text(look, text)),
            Kind::Code { text } | Kind::CodeBlock { text, .. } => {
                paragraph.add_run(with_text(look.fonts(styles::code_font()), text))
            }
            Kind::Break => paragraph.add_run(look.add_break(BreakType::TextWrapping)),
            Kind::Strong => with_runs(paragraph, &node.children, &look.bold()),
            Kind::Emphasis => with_runs(paragraph, &node.children, &look.italic()),
            Kind::Struck => with_runs(paragraph, &node.children, &look.strike()),
            // A link of any other kind could open a file, or start a program.
            Kind::Link { address }
                if address.starts_with("https://") || address.starts_with("http://") =>
            {
                let mut link = Hyperlink::new(address, HyperlinkType::External);
                let look = look.color(LINK_COLOUR).underline("single");
                link.children = with_runs(Paragraph::new(), &node.children, &look).children;
                paragraph.add_hyperlink(link)
            }
            _ => with_runs(paragraph, &node.children, &look),
        };
    }
    paragraph
}

fn with_text(mut run: Run, text: &str) -> Run {
    // An entity such as `&#1;` can still have brought in a character that XML can't hold.
    for (line, number) in super::without_illegal_characters(text).lines().zip(0..) {
        if number > 0 {
            run = run.add_break(BreakType::TextWrapping);
        }
        run = run.add_text(line);
    }
    run
}

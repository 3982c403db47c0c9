//! Word and PowerPoint. The library gives both as the same tree of sections and elements.

use super::in_a_cell;
use crate::format::Format;
use anyhow::{Result, ensure};
use office_oxide::ir::{DocumentIR, Element, InlineContent, List, Note, Section, Table};
use text::{fenced, one_line};

const PICTURE: &str = "[Picture";

pub fn read(document: &DocumentIR, format: Format) -> Result<String> {
    let mut text = String::new();
    let mut margins = Vec::new();
    for (section, number) in document.sections.iter().zip(1..) {
        if format == Format::PowerPoint {
            let hidden = if section.hidden { " (hidden)" } else { "" };
            text += &format!("[Slide {number}{hidden}]\n");
        }
        // Most sections repeat the header and the footer of the one before.
        for margin in margins_of(section) {
            if !margins.contains(&margin) {
                text += &format!("[Header or footer: {margin}]\n\n");
                margins.push(margin);
            }
        }
        text += &blocks(&section.elements);
        if let Some(notes) = &section.speaker_notes {
            text += &format!("[Speaker's notes]\n{}", blocks(notes));
        }
    }

    let is_ours = |line: &str| {
        ["[Slide ", "[Header or footer", PICTURE]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let has_words = text
        .lines()
        .any(|line| !line.trim().is_empty() && !is_ours(line));
    ensure!(
        has_words || !text.contains(PICTURE),
        "it holds only pictures, such as scanned pages. Ask the user for those as PNG or JPEG files"
    );
    ensure!(has_words, "it holds no text");
    Ok(text)
}

fn margins_of(section: &Section) -> Vec<String> {
    let all = [
        &section.first_page_header,
        &section.header,
        &section.first_page_footer,
        &section.footer,
    ];
    let texts = all
        .into_iter()
        .flatten()
        .map(|margin| one_line(&blocks(&margin.content), usize::MAX));
    texts.filter(|text| !text.is_empty()).collect()
}

/// Each element that has any text, with a blank line after it.
fn blocks(elements: &[Element]) -> String {
    let mut text = String::new();
    // A numbered list that something interrupts comes in parts. Unless it began at 1, the library gives
    // every part the first one's start. So we count for ourselves.
    let mut last_start = 1;
    let mut next_number = 1;
    for element in elements {
        let block = match element {
            Element::List(items) if items.ordered => {
                let start = start_of(items);
                let first = if start > 1 && start == last_start {
                    next_number
                } else {
                    start
                };
                last_start = start;
                next_number = first + items.items.len() as u64;
                list(items, first)
            }
            _ => block(element),
        };
        if !block.trim().is_empty() {
            text += block.trim_end();
            text += "\n\n";
        }
    }
    text
}

fn block(element: &Element) -> String {
    match element {
        Element::Heading(heading) => match inline(&heading.content) {
            text if text.trim().is_empty() => text,
            text => format!("{} {text}", "#".repeat(heading.clamped_level().into())),
        },
        Element::Paragraph(paragraph) => inline(&paragraph.content),
        Element::List(items) => list(items, start_of(items)),
        Element::Table(rows) => table(rows),
        Element::CodeBlock(code) => fenced(&code.content),
        Element::TextBox(text_box) => blocks(&text_box.content),
        Element::Footnote(footnote) => note("Footnote", footnote),
        Element::Endnote(endnote) => note("Endnote", endnote),
        Element::Image(picture) => match &picture.alt_text {
            Some(description) => format!("{PICTURE}: {}]", one_line(description, 300)),
            None => format!("{PICTURE}]"),
        },
        _ => String::new(),
    }
}

/// The library gives a comment as a note that has an author.
fn note(kind: &str, note: &Note) -> String {
    let text = blocks(&note.content);
    match &note.author {
        _ if text.is_empty() => text,
        Some(author) => format!("[Comment by {author}] {text}"),
        None => format!("[{kind} {}] {text}", note.id),
    }
}

/// Word cuts a text into *runs* wherever its look changes, even inside a word. They are joined again.
fn inline(content: &[InlineContent]) -> String {
    // These two change what a text means, so they are kept.
    let meaning = |piece: &InlineContent| match piece {
        InlineContent::Text(run) => (run.strikethrough, run.hyperlink.clone()),
        _ => (false, None),
    };
    let mut text = String::new();
    for pieces in content.chunk_by(|a, b| meaning(a) == meaning(b)) {
        let words: String = pieces.iter().map(words_of).collect();
        text += &match meaning(&pieces[0]) {
            (true, _) => format!("~~{words}~~"),
            (_, Some(address)) if address != words && !address.starts_with('#') => {
                format!("[{words}]({address})")
            }
            _ => words,
        };
    }
    text
}

fn words_of(piece: &InlineContent) -> String {
    match piece {
        InlineContent::Text(run) => run.text.clone(),
        InlineContent::LineBreak => "\n".into(),
        InlineContent::FootnoteRef(note) => format!("[Footnote {}]", note.note_id),
        InlineContent::EndnoteRef(note) => format!("[Endnote {}]", note.note_id),
        _ => String::new(),
    }
}

fn start_of(items: &List) -> u64 {
    items.start_number.unwrap_or(1).into()
}

fn list(items: &List, first: u64) -> String {
    let mut text = String::new();
    for (item, number) in items.items.iter().zip(first..) {
        let marker = if items.ordered {
            format!("{number}. ")
        } else {
            "- ".into()
        };
        let mut content = blocks(&item.content).replace("\n\n", "\n");
        if let Some(nested) = &item.nested {
            content += &list(nested, start_of(nested));
        }
        let indent = format!("\n{}", " ".repeat(marker.len()));
        text += &format!("{marker}{}\n", content.trim_end().replace('\n', &indent));
    }
    text
}

/// A merged cell's text stands in its first place, and its other places are empty. So every cell
/// stays under its heading.
fn table(table: &Table) -> String {
    const MAX_SPAN: u32 = 64;
    let mut text = String::new();
    // For each column, the first row that no cell from above reaches into.
    let mut free_from: Vec<u32> = Vec::new();
    for (row, number) in table.rows.iter().zip(0..) {
        let mut texts = Vec::new();
        for cell in &row.cells {
            while free_from
                .get(texts.len())
                .is_some_and(|free| *free > number)
            {
                texts.push(String::new());
            }
            let start = texts.len();
            let end = start + cell.col_span.clamp(1, MAX_SPAN) as usize;
            texts.push(in_a_cell(&blocks(&cell.content).replace("\n\n", "\n")));
            texts.resize(end, String::new());
            free_from.resize(free_from.len().max(end), 0);
            free_from[start..end].fill(cell.row_span.saturating_add(number));
        }
        text += &format!("| {} |\n", texts.join(" | "));
        if number == 0 {
            text += &format!("|{}\n", "---|".repeat(texts.len()));
        }
    }
    text
}

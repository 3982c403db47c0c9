//! How a Word file of ours looks. The look is in named styles, so a person can change all of it at once.
//!
//! Word measures lengths in *twips*, of which 1,440 make an inch, and letters in half points.

use docx_rs::{
    AbstractNumbering, Docx, Level, LevelJc, LevelText, LineSpacing, NumberFormat, PageMargin,
    RunFonts, SpecialIndentType, Start, Style, StyleType,
};

const A4_WIDTH: u32 = 11_906;
const A4_HEIGHT: u32 = 16_838;
const MARGIN: i32 = 1440;
pub const TEXT_WIDTH: usize = A4_WIDTH as usize - 2 * MARGIN as usize;
pub const INDENT: i32 = 420;
const GAP: u32 = 120;
const TEXT_SIZE: usize = 22;
const HEADING_SIZES: [usize; 6] = [36, 28, 24, 22, 22, 22];

pub const BODY: &str = "BodyText";
pub const LIST: &str = "ListParagraph";
pub const QUOTATION: &str = "Quote";

pub fn heading(level: u8) -> String {
    format!("Heading{level}")
}

pub fn code_font() -> RunFonts {
    RunFonts::new().ascii("Consolas").hi_ansi("Consolas")
}

pub fn empty_document() -> Docx {
    let margins = PageMargin::new()
        .top(MARGIN)
        .bottom(MARGIN)
        .left(MARGIN)
        .right(MARGIN);
    let fonts = RunFonts::new()
        .ascii("Calibri")
        .hi_ansi("Calibri")
        .east_asia("DengXian");
    let style = |id: &str, name: &str, gap: u32| {
        Style::new(id, StyleType::Paragraph)
            .name(name)
            .based_on("Normal")
            .line_spacing(LineSpacing::new().after(gap))
    };
    let mut document = Docx::new()
        .page_size(A4_WIDTH, A4_HEIGHT)
        .page_margin(margins)
        .default_fonts(fonts)
        .default_size(TEXT_SIZE)
        .add_style(style(BODY, "Body Text", GAP))
        .add_style(style(LIST, "List Paragraph", GAP / 2))
        .add_style(style(QUOTATION, "Quote", GAP).color("595959"));
    for (size, level) in HEADING_SIZES.into_iter().zip(1..) {
        let spacing = LineSpacing::new().before(2 * GAP).after(GAP);
        let heading =
            style(&heading(level), &format!("heading {level}"), GAP).line_spacing(spacing);
        document = document.add_style(
            heading
                .size(size)
                .bold()
                .outline_lvl(usize::from(level) - 1),
        );
    }
    document
}

/// Says how one list is marked. `start` is its first number, if it has numbers, and `depth` is 0 unless
/// it is inside another.
pub fn numbering(id: usize, start: Option<usize>, depth: usize) -> AbstractNumbering {
    let mut numbering = AbstractNumbering::new(id);
    for level in 0..=depth {
        let (format, mark) = match start {
            Some(_) => ("decimal", format!("%{}.", level + 1)),
            None => ("bullet", if level % 2 == 0 { "•" } else { "◦" }.into()),
        };
        let start = Start::new(start.unwrap_or(1));
        let marked = Level::new(
            level,
            start,
            NumberFormat::new(format),
            LevelText::new(mark),
            LevelJc::new("left"),
        );
        let hanging = Some(SpecialIndentType::Hanging(INDENT));
        numbering = numbering.add_level(marked.indent(
            Some(INDENT * (level as i32 + 1)),
            hanging,
            None,
            None,
        ));
    }
    numbering
}

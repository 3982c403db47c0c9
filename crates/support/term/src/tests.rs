use crate::live::{ERASE, Live, Mark};
use crate::style::{fit, harmless};
use crate::wrap::{Layout, Wrapper};
use crate::{Markdown, Style, grid};
use proptest::prelude::*;
use testkit::seeded;
use unicode_width::UnicodeWidthStr;

fn render<'a>(pieces: impl IntoIterator<Item = &'a str>) -> Vec<(Style, char)> {
    let mut markdown = Markdown::default();
    let mut spans: Vec<_> = pieces
        .into_iter()
        .flat_map(|it| markdown.render(it, false))
        .collect();
    spans.extend(markdown.render("", true));
    spans
        .iter()
        .flat_map(|(style, text)| text.chars().map(|c| (*style, c)))
        .collect()
}

#[test]
fn stars_that_are_not_emphasis_stay() {
    for text in [
        "2**3 + 4**5",
        "f(**kwargs)",
        "`**x**`",
        "src/**/a/**/*.rs",
        "```\n**x**\n# y\n```",
    ] {
        assert_eq!(
            render([text]).iter().map(|(_, c)| c).collect::<String>(),
            text
        );
    }
    assert_eq!(
        render(["**粗**体"]),
        [(Style::Bold, '粗'), (Style::Plain, '体')]
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn markdown_does_not_depend_on_the_pieces(text in r"(\*\*|[*`#\- \na字|]|```|\r\n|\|a\|\n\|-\|\n){0,30}") {
        prop_assert_eq!(render(text.split_inclusive(|_| true)), render([text.as_str()]));
    }

    #[test]
    fn no_control_code_reaches_the_screen(text in r"[\x00-\xff]{0,40}") {
        prop_assert!(!harmless(&text).contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    }

    #[test]
    fn wrapped_text_fits_and_is_all_there(text in "(word |a |字|。 |\n){0,40}", columns in 8..30u16) {
        let mut wrapper = Wrapper::default();
        let size = |cells: u16| cells.try_into().unwrap();
        let mut terminal = vt100::Parser::new(size(99), size(columns + 1), 0);
        for piece in text.split_inclusive(|_| true) {
            let layout = Layout { columns: columns.into(), hang: "  ", colours: false };
            let codes = wrapper.lay_out(Style::Plain, piece, layout);
            terminal.process(codes.replace('\n', "\r\n").as_bytes());
        }
        let shown = terminal.screen().contents();
        prop_assert!(shown.lines().all(|row| row.trim_end().width() <= columns.into()), "{shown}");
        prop_assert_eq!(shown.matches("word").count(), text.matches("word").count());
        prop_assert_eq!(shown.replace([' ', '\n'], ""), text.replace([' ', '\n'], ""));
    }

    #[test]
    fn a_tables_rows_are_equally_wide(rows in r"(\|(a |字|\||`|<br>){0,12}\n){1,4}", columns in 0..60usize) {
        let table = grid::lay_out(&format!("|x|y|\n|-|-:|\n{rows}"), columns, str::to_owned);
        prop_assume!(table.is_some());
        let widths: Vec<usize> = table.iter().flat_map(|it| it.lines()).map(str::width).collect();
        prop_assert!(widths.iter().all(|width| *width == widths[0] && *width <= columns), "{table:?}");
    }

    #[test]
    fn fitted_text_fits(text in "[a字 ]{0,30}", columns in 0..40usize) {
        prop_assert!(fit(&text, columns).width() <= columns);
    }
}

#[test]
fn a_frame_that_is_too_wide_for_a_shrunken_terminal_is_erased_whole() {
    let items = vec![(Mark::Pending, "wider than the terminal".into()); 2];
    let live = Live {
        items,
        ..Live::default()
    };
    let size = |cells: u16| cells.try_into().unwrap();
    let mut terminal = vt100::Parser::new(size(40), size(8), 0);
    terminal.process(format!("above\r\n{}", live.draw(false)).as_bytes());
    assert!(terminal.screen().contents().contains('○'));
    terminal.process(ERASE.as_bytes());
    assert_eq!(terminal.screen().contents().trim_end(), "above");
}

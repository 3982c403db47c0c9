//! Breaks lines between words as they are printed. Libraries for this need whole lines, and a
//! reply arrives in parts of words. A word that is wider than the terminal, such as a URL, is left
//! for the terminal to break, so that it can still be copied whole.

use crate::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const TAB_STOP: usize = 8;
/// Chinese never starts a row with one of these.
const CLOSING: [char; 11] = [
    '，', '。', '、', '：', '；', '！', '？', '）', '》', '」', '】',
];

#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub columns: usize,
    /// What each further row of a line starts with.
    pub hang: &'a str,
    pub colours: bool,
}

#[derive(Default)]
pub(crate) struct Wrapper {
    column: usize,
    /// What has been printed of the last word, in case that must move to the next row.
    word: String,
    word_cells: usize,
    ends_in_letter: bool,
}

impl Wrapper {
    /// What to print for `text`, which has been made harmless.
    pub fn lay_out(&mut self, style: Style, text: &str, layout: Layout) -> String {
        let Layout {
            columns,
            hang,
            colours,
        } = layout;
        let mut codes = String::new();
        let mut run = String::new();
        for unit in units(text) {
            let is_letters = unit.starts_with(is_letter);
            let extends_word = is_letters && self.ends_in_letter || unit.starts_with(CLOSING);
            if !extends_word {
                (self.word, self.word_cells) = (String::new(), 0);
            }
            self.ends_in_letter = is_letters;
            let cells = if unit == "\t" {
                TAB_STOP - self.column % TAB_STOP
            } else {
                unit.width()
            };
            let fits_a_row = hang.width() + self.word_cells + cells <= columns;
            if unit != "\n" && self.column + cells > columns && fits_a_row {
                codes += &style.paint(&std::mem::take(&mut run), colours);
                if self.word_cells > 0 {
                    codes += &format!("\x1b[{}D\x1b[K", self.word_cells);
                }
                codes += &format!("\n{}{}", Style::Dim.paint(hang, colours), self.word);
                self.column = hang.width() + self.word_cells;
                if unit == " " {
                    continue;
                }
            }
            run += unit;
            // The terminal has one column more than we fill.
            self.column = if unit == "\n" {
                0
            } else {
                (self.column + cells) % (columns + 1)
            };
            if !unit.trim_ascii().is_empty() {
                self.word_cells += cells;
                self.word += &if fits_a_row {
                    style.paint(unit, colours)
                } else {
                    String::new()
                };
            }
        }
        codes + &style.paint(&run, colours)
    }
}

/// A line may break at a space, and on either side of a Chinese character.
fn is_letter(c: char) -> bool {
    !c.is_ascii_whitespace() && c.width() != Some(2)
}

/// Runs of letters, and each other character by itself.
fn units(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let letters = text.find(|c| !is_letter(c)).unwrap_or(text.len());
        let unit;
        (unit, text) = text.split_at(text.ceil_char_boundary(letters.max(1)));
        (!unit.is_empty()).then_some(unit)
    })
}

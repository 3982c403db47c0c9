//! Colours, and text made safe to show.

use unicode_width::UnicodeWidthChar;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Style {
    #[default]
    Plain,
    Dim,
    Bold,
    Accent,
    Good,
    Warn,
    Bad,
}

pub(crate) fn colours_allowed() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

impl Style {
    pub(crate) fn paint(self, text: &str, colours: bool) -> String {
        let code = match self {
            _ if !colours || text.is_empty() => return text.to_owned(),
            Style::Plain => return text.to_owned(),
            Style::Dim => 2,
            Style::Bold => 1,
            Style::Accent => 36,
            Style::Good => 32,
            Style::Warn => 33,
            Style::Bad => 31,
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}

/// Shows whatever could move the cursor, erase, or reorder or hide what is around it.
pub(crate) fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text::redaction::redact(text).replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => safe.push(c),
            '\0'..='\x1f' => safe.extend(['^', (c as u8 + b'@') as char]),
            '\x7f'..='\u{9f}'
            | '\u{200b}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}' => safe.extend(c.escape_unicode()),
            _ => safe.push(c),
        }
    }
    safe
}

/// Cuts `text` to `columns` cells, of which a Chinese character takes two.
pub(crate) fn fit(text: &str, columns: usize) -> String {
    let width = |c: char| c.width().unwrap_or(0).max(usize::from(c == '\u{fe0f}'));
    if text.chars().map(width).sum::<usize>() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|c| {
        used += width(*c);
        used < columns
    });
    kept.chain((columns > 0).then_some('…')).collect()
}

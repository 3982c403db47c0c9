//! A Markdown table, with its columns lined up.

use comfy_table::{CellAlignment, ContentArrangement, Table, presets::ASCII_MARKDOWN};

/// Of a column: its rule, its margins, and a few letters or two Chinese characters.
const FEWEST_CELLS: usize = 7;

/// `None` if these lines, which all start with `|`, are no table after all, or one that can't fit.
pub(crate) fn lay_out(
    text: &str,
    columns: usize,
    plain: impl Fn(&str) -> String,
) -> Option<String> {
    let mut rows = text.lines().map(cells);
    let header = rows.next()?;
    let rules = rows.next()?;
    let alignments = rules
        .iter()
        .map(|rule| alignment(rule))
        .collect::<Option<Vec<_>>>()?;
    let shown = |row: Vec<String>| -> Vec<String> {
        row.iter()
            .map(|cell| plain(cell).replace("<br>", "\n").replace('\t', " "))
            .collect()
    };
    let mut table = Table::new();
    table
        .load_style(ASCII_MARKDOWN) // a Chinese terminal may draw box characters two cells wide
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(u16::try_from(columns).unwrap_or(u16::MAX))
        .set_header(shown(header))
        .add_rows(rows.map(shown));
    if table.column_count() * FEWEST_CELLS >= columns {
        return None;
    }
    for (column, alignment) in table.column_iter_mut().zip(alignments) {
        column.set_cell_alignment(alignment);
    }
    Some(format!("{table}\n"))
}

/// A `|` in code, or after a backslash, is text.
fn cells(row: &str) -> Vec<String> {
    let mut cells = Vec::new();
    let mut cell = String::new();
    let mut in_code = false;
    let has_code = row.matches('`').count().is_multiple_of(2);
    for c in row.trim().chars().skip(1) {
        in_code ^= has_code && c == '`';
        if c == '|' && cell.ends_with('\\') {
            cell.replace_range(cell.len() - 1.., "|");
        } else if c == '|' && !in_code {
            cells.push(std::mem::take(&mut cell).trim().to_owned());
        } else {
            cell.push(c);
        }
    }
    cells.extend((!cell.is_empty()).then(|| cell.trim().to_owned()));
    cells
}

fn alignment(rule: &str) -> Option<CellAlignment> {
    let dashes = rule.trim_matches(':');
    let is_rule = !dashes.is_empty() && dashes.chars().all(|c| c == '-');
    is_rule.then(|| match (rule.starts_with(':'), rule.ends_with(':')) {
        (true, true) => CellAlignment::Center,
        (false, true) => CellAlignment::Right,
        _ => CellAlignment::Left,
    })
}

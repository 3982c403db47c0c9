//! Lays out the cells of a workbook. Rows keep their numbers and columns their letters, so the model
//! and the user can both say "C7".

use super::{check_length, in_a_cell};
use anyhow::{Result, ensure};
use office_oxide::xlsx::CellRef;
use std::collections::BTreeSet;

const MAX_CELLS: usize = 2_000_000;
const TOO_LARGE: &str =
    "it has more than 2,000,000 cells, which is the limit. Ask the user for a smaller part of it";

#[derive(Default)]
pub struct Workbook {
    text: String,
    /// Those of the sheet that is being read. Each is its row, its column and its text, from 0.
    cells: Vec<(u32, u32, String)>,
    cells_so_far: usize,
}

impl Workbook {
    /// An empty cell is left out. So are rows and columns that have no others.
    pub fn add_cell(&mut self, row: u32, column: u32, text: &str) -> Result<()> {
        if !text.trim().is_empty() {
            self.cells_so_far += 1;
            ensure!(self.cells_so_far <= MAX_CELLS, TOO_LARGE);
            self.cells.push((row, column, in_a_cell(text)));
        }
        Ok(())
    }

    /// Call after adding the sheet's cells.
    pub fn end_sheet(&mut self, name: &str, is_hidden: bool) -> Result<()> {
        let hidden = if is_hidden { " (hidden)" } else { "" };
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.text += &format!("{gap}[Sheet {name:?}{hidden}]\n");
        let mut cells = std::mem::take(&mut self.cells);
        if cells.is_empty() {
            self.text += "It is empty.\n";
            return Ok(());
        }

        cells.sort_by_key(|(row, column, _)| (*row, *column));
        let columns: BTreeSet<u32> = cells.iter().map(|(_, column, _)| *column).collect();
        let letters: Vec<String> = columns
            .iter()
            .map(|column| CellRef::col_name(*column))
            .collect();
        self.text += &format!(
            "| Row | {} |\n|{}\n",
            letters.join(" | "),
            "---|".repeat(columns.len() + 1)
        );
        for row in cells.chunk_by(|a, b| a.0 == b.0) {
            self.text += &format!("| {} |", u64::from(row[0].0) + 1);
            for column in &columns {
                let found = row.binary_search_by_key(column, |(_, column, _)| *column);
                self.text
                    .extend([" ", found.map_or("", |at| &row[at].2), " |"]);
            }
            self.text += "\n";
            check_length(&self.text)?;
        }
        Ok(())
    }

    /// Call after `end_sheet`. `cell` is a name such as `C7`.
    pub fn add_comment(&mut self, cell: &str, text: &str) {
        self.text += &format!("[Comment on {cell}] {}\n", in_a_cell(text));
    }

    pub fn finish(self) -> Result<String> {
        ensure!(
            self.cells_so_far > 0,
            "it holds no text: all its cells are empty"
        );
        Ok(self.text)
    }
}

//! Reading a Word file and a sheet, each at two sizes. Every run is a new process, so nothing is cached.

use super::probe::{Probe, answer, median, peak_kib, tool_call};
use super::{Rows, row};
use anyhow::{Context, Result, ensure};
use docx_rs::{Docx, Paragraph, Run, Table, TableCell, TableRow};
use rust_xlsxwriter::{Format, Workbook};
use serde_json::json;
use std::io::{Cursor, Read};
use std::path::Path;
use std::process::Stdio;

/// Each document ends with this, and the agent searches for it. So it must have read the whole.
const LAST_WORDS: &str = "the very end";

pub fn measure(binary: &Path) -> Result<Rows> {
    let cases = [
        ("a Word file of 50 pages", "docx", word_file(50)?),
        ("a Word file of 500 pages", "docx", word_file(500)?),
        ("a sheet of 10,000 rows", "xlsx", sheet(10_000)?),
        ("a sheet of 100,000 rows", "xlsx", sheet(100_000)?),
    ];
    let mut rows = Vec::new();
    for (name, extension, bytes) in cases {
        let search = tool_call("grep_search", json!({"pattern": "the v.ry end"}));
        let probe = Probe::new(binary, vec![search, answer()]);
        probe.scene.write(&format!("a.{extension}"), bytes);
        let sample = probe.run(&["go"])?;
        let last = &sample.requests.last().context("no request was made")?.body;
        ensure!(
            String::from_utf8_lossy(last).contains(LAST_WORDS),
            "{name} was not read to its end"
        );

        let time = median(9, || Ok(probe.run(&["go"])?.per_step()))?;
        rows.push(row(&format!("reading {name}"), &[time]));
        let peak = match sample.peak_kib().zip(workers_peak_kib(&probe, extension)?) {
            Some((agent, worker)) => format!("{:.1} MiB", (agent + worker) as f64 / 1024.0),
            None => "Linux only".into(),
        };
        rows.push(vec!["its peak memory, with the worker's".into(), peak]);
    }
    Ok(rows)
}

/// Starts a worker as the agent does. At its first byte it has finished, but waits, since the rest of
/// its text doesn't fit in the pipe.
fn workers_peak_kib(probe: &Probe, extension: &str) -> Result<Option<u64>> {
    let document = std::fs::File::open(probe.scene.path(&format!("a.{extension}")))?;
    let mut command = probe.scene.command(&["--parse-one-file", extension]);
    let mut worker = command.stdin(document).stdout(Stdio::piped()).spawn()?;
    worker
        .stdout
        .as_mut()
        .context("no pipe")?
        .read_exact(&mut [0])?;
    let peak = peak_kib(worker.id());
    worker.kill()?;
    worker.wait()?;
    Ok(peak)
}

/// A page has 8 paragraphs of 50 words, each in 10 runs, and a table of 20 cells.
fn word_file(pages: usize) -> Result<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut paragraph = |runs: usize| {
        let mut paragraph = Paragraph::new();
        for _ in 0..runs {
            let words: String = (0..5).map(|_| format!("w{} ", random.u16(..))).collect();
            paragraph = paragraph.add_run(Run::new().size(22).color("222222").add_text(words));
        }
        paragraph
    };
    let mut document = Docx::new();
    for _ in 0..pages {
        for _ in 0..8 {
            document = document.add_paragraph(paragraph(10));
        }
        let row = |_| {
            TableRow::new(
                (0..4)
                    .map(|_| TableCell::new().add_paragraph(paragraph(1)))
                    .collect(),
            )
        };
        document = document.add_table(Table::new((0..5).map(row).collect()));
    }
    let last = Paragraph::new().add_run(Run::new().add_text(LAST_WORDS));
    let mut archive = Cursor::new(Vec::new());
    document.add_paragraph(last).build().pack(&mut archive)?;
    Ok(archive.into_inner())
}

/// A row has two texts, a plain number, a date, a price and a percentage.
fn sheet(rows: u32) -> Result<Vec<u8>> {
    let formats = ["General", "yyyy-mm-dd", "\"¥\"#,##0.00", "0.0%"]
        .map(|code| Format::new().set_num_format(code));
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    for row in 0..rows {
        sheet.write(row, 0, format!("客户 {row}"))?;
        sheet.write(row, 1, format!("Region {}", row % 12))?;
        for (format, column) in formats.iter().zip(2..) {
            sheet.write_number_with_format(row, column, 40_000.0 + f64::from(row) / 8.0, format)?;
        }
    }
    sheet.write(rows, 0, LAST_WORDS)?;
    Ok(workbook.save_to_buffer()?)
}

//! The words of a Word or Excel file, for a task's checks. This does not use the agent's own reader, so
//! a fault in that can't hide one in its writer, and an eval of an early stage need not build it.

use regex::regex;
use std::io::{Cursor, read_to_string};

/// A file as the checks see it. Headings begin with `#`, and a row's cells have ` | ` between them.
pub fn text_of(path: &str, bytes: &[u8]) -> String {
    let text = match path.rsplit('.').next() {
        Some("docx") => word_text(bytes),
        Some("xlsx") => excel_text(bytes),
        _ => return String::from_utf8_lossy(bytes).into_owned(),
    };
    // Text that was only saved under such a name must fail, since no program would open it.
    text.unwrap_or("[this is not a document]".into())
}

fn word_text(bytes: &[u8]) -> Option<String> {
    let xml = part_of(bytes, "word/document.xml")?;
    let xml = regex!(r#"<w:pStyle w:val="Heading\d" ?/>"#).replace_all(&xml, "# ");
    let xml = xml
        .replace("</w:p></w:tc>", " | ")
        .replace("</w:p>", "\n")
        .replace("</w:tr>", "\n");
    Some(without_tags(&xml))
}

/// Only the first sheet. A number is given as it is stored, such as `1250.5`.
fn excel_text(bytes: &[u8]) -> Option<String> {
    let shared = part_of(bytes, "xl/sharedStrings.xml").unwrap_or_default();
    let strings: Vec<&str> = shared.split("<si>").skip(1).collect();
    let mut text = String::new();
    for row in part_of(bytes, "xl/worksheets/sheet1.xml")?.split("</row>") {
        for cell in regex!(r"<c ([^>]*)><v>([^<]*)</v>").captures_iter(row) {
            let is_shared = cell[1].contains(r#"t="s""#);
            let value = if is_shared {
                *strings.get(cell[2].parse::<usize>().ok()?)?
            } else {
                &cell[2]
            };
            text += &format!("{} | ", without_tags(value));
        }
        text += "\n";
    }
    Some(text)
}

fn part_of(archive: &[u8], name: &str) -> Option<String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(archive)).ok()?;
    read_to_string(archive.by_name(name).ok()?).ok()
}

fn without_tags(xml: &str) -> String {
    let text = regex!("<[^>]*>").replace_all(xml, "");
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

#[test]
fn documents_are_read_and_text_under_their_names_is_not() {
    let read = |name: &str| {
        let folder = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../../lessons/evals/office/files"
        );
        text_of(name, &std::fs::read(format!("{folder}/{name}")).unwrap())
    };
    testkit::has(&read("minutes.docx"), "# Finished\nInvoice export\n");
    testkit::has(&read("纪要.docx"), "支付联调 | 李雷 | 已完成 | \n");
    testkit::has(&read("销售.xlsx"), "华东 | 182400 | 0.912 | \n");
    testkit::lacks(&text_of("a.docx", b"# Finished"), "Finished");
}

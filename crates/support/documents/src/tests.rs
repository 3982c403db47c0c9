//! What the stages' suites can't reach: the pixels of a picture, files that are built to be costly, and
//! a worker that misbehaves.

use crate::read::read;
use crate::{pixels, write};
use proptest::prelude::*;
use std::io::{Cursor, Write};
use std::path::Path;
use testkit::{has, office_file};
use zip::write::{SimpleFileOptions, ZipWriter};

fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        writer
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn why_not(extension: &str, bytes: Vec<u8>) -> String {
    read(extension, bytes).unwrap_err().to_string()
}

fn written_and_read(extension: &str, content: &str) -> anyhow::Result<String> {
    read(
        extension,
        write::write(&Path::new("a").with_extension(extension), content)?,
    )
}

#[test]
fn a_photo_is_upright_small_and_has_no_metadata() {
    let photo = office_file("photo.jpg");
    has(&String::from_utf8_lossy(&photo), "Secret Street");
    let converted = pixels::convert(&photo).unwrap();
    assert!(!String::from_utf8_lossy(&converted).contains("Secret Street"));
    let pixels = image::load_from_memory(&converted).unwrap().into_rgb8();
    assert_eq!(pixels.dimensions(), (157, 1568));
    let [red, _, blue] = pixels.get_pixel(50, 50).0;
    assert!(red > 200 && blue < 50, "the red half is the top");
}

#[test]
fn what_is_transparent_becomes_white() {
    let mut png = Cursor::new(Vec::new());
    image::RgbaImage::new(4, 4)
        .write_to(&mut png, image::ImageFormat::Png)
        .unwrap();
    let converted = image::load_from_memory(&pixels::convert(png.get_ref()).unwrap()).unwrap();
    assert_eq!(converted.into_rgb8().get_pixel(0, 0).0, [255; 3]);
}

#[test]
fn an_archive_that_says_it_is_vast_is_not_unpacked() {
    let mut bomb = archive(&[("word/document.xml", "<a/>")]);
    // The unpacked size stands 24 bytes into the file's entry in the archive's directory.
    let entry = bomb
        .windows(4)
        .position(|start| start == b"PK\x01\x02")
        .unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    for extension in ["docx", "xlsx", "pptx", "ods"] {
        has(
            &why_not(extension, bomb.clone()),
            "it unpacks to 1024 MiB, and the limit is 128 MiB",
        );
    }
}

#[test]
fn one_cell_that_is_repeated_for_ever_is_refused() {
    let content = r#"<office:spreadsheet><table:table><table:table-row table:number-rows-repeated="4000000000">
        <table:table-cell table:number-columns-repeated="4000000000"><text:p>x</text:p></table:table-cell>
        </table:table-row></table:table></office:spreadsheet>"#;
    let sheet = archive(&[("META-INF/manifest.xml", ""), ("content.xml", content)]);
    has(&why_not("ods", sheet), "more than 2,000,000 cells");
    let locked = archive(&[
        ("META-INF/manifest.xml", "<manifest:encryption-data/>"),
        ("content.xml", ""),
    ]);
    has(&why_not("ods", locked), "it is encrypted");
}

#[test]
fn half_a_file_is_never_read_as_a_whole_one() {
    for name in [
        "python.docx",
        "cells.xlsx",
        "cells.xls",
        "cells.ods",
        "deck.pptx",
        "minutes.doc",
    ] {
        let mut bytes = office_file(name);
        bytes.truncate(bytes.len() / 2);
        has(
            &why_not(name.rsplit('.').next().unwrap(), bytes),
            "it is damaged",
        );
    }
}

#[test]
fn a_sheet_that_breaks_off_is_not_read_as_a_short_one() {
    let mut whole = zip::ZipArchive::new(Cursor::new(office_file("python.xlsx"))).unwrap();
    let mut files = Vec::new();
    for index in 0..whole.len() {
        let file = whole.by_index(index).unwrap();
        let name = file.name().unwrap().to_string();
        let mut text = std::io::read_to_string(file).unwrap();
        if name.ends_with("sheet1.xml") {
            text = text.replace("<row r=\"3\"", "</broken><row r=\"3\"");
        }
        files.push((name, text));
    }
    let files: Vec<(&str, &str)> = files
        .iter()
        .map(|(name, text)| (&name[..], &text[..]))
        .collect();
    has(&why_not("xlsx", archive(&files)), "it is damaged");
}

#[test]
fn only_an_untouched_file_is_ours() {
    let mut ours = write::write(Path::new("a.docx"), "Hello").unwrap();
    assert!(write::is_ours(&ours));
    ours[50] ^= 1;
    assert!(
        ![ours, office_file("python.docx"), Vec::new()]
            .iter()
            .any(|bytes| write::is_ours(bytes))
    );
}

#[test]
fn a_list_keeps_its_numbers_when_another_interrupts_it() {
    let text = written_and_read("docx", "3. a\n   - b\n4. c\n\nText\n\n1. d").unwrap();
    assert_eq!(text.replace("\n\n", "\n"), "3. a\n- b\n4. c\nText\n1. d\n");
}

#[test]
fn a_blank_line_is_a_blank_row() {
    let text = written_and_read("xlsx", "\r\n\"a\r\n\r\nb\"\r\n\r\n\r\nc\r\nd\r\n\r\n").unwrap();
    has(&text, "| 1 | a<br><br>b |\n| 4 | c |\n| 5 | d |\n");
}

#[cfg(unix)]
#[tokio::test]
async fn a_worker_that_hangs_or_crashes_is_an_error() {
    for (script, expected) in [
        ("exec sleep 600", "it takes more than 0 seconds to parse"),
        ("printf half; kill -SEGV $$", "its parser crashed"),
        ("printf 'a cause'; exit 3", "a cause"),
    ] {
        let mut command = std::process::Command::new("sh");
        command.args(["-c", script]);
        let limit =
            std::time::Duration::from_millis(if script.contains("sleep") { 50 } else { 60_000 });
        // It is more than a pipe holds, and no script reads it.
        let input = vec![0; 1 << 20];
        let outcome = tasks::in_background(move |waiter| {
            crate::worker::supervise(command, &input, limit, &waiter)
        });
        has(&outcome.await.unwrap_err().to_string(), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..testkit::seeded() })]

    #[test]
    fn a_cell_reads_back_as_it_was_written(field in r"[-+=@]?[0-9]{1,19}(\.[0-9]{1,4})?|[=+@]?[a-z字<&>_(),]{1,9}") {
        let text = written_and_read("xlsx", &format!("\"{field}\"")).unwrap();
        prop_assert_eq!(text.lines().last().unwrap(), format!("| 1 | {field} |"));
    }

    #[test]
    fn any_markdown_makes_a_word_file_that_can_be_read(text in r"([-*>#|`<&\[\]() \n\x01]|1\. |&#1;|---|字|\]\(http://a\)){0,60}") {
        has(&written_and_read("docx", &format!("Start\n\n{text}")).unwrap(), "Start");
    }
}

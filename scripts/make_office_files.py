#!/usr/bin/env python3
"""Makes the documents and pictures that the tests and the `office` evals read.

They must come from other programs than ours, so this needs LibreOffice and qpdf, and
`pip install python-docx python-pptx openpyxl reportlab pillow msoffcrypto-tool`.
The results are committed, so nobody else has to run it.
"""

import subprocess
import tempfile
from collections.abc import Sequence
from datetime import date, time
from pathlib import Path
from typing import Any

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image, ImageDraw
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

ROOT = Path(__file__).resolve().parents[1]
TESTS = ROOT / "crates/tools/testkit/office"
EVALS = ROOT / "lessons/evals/office/files"
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" w:author="Ann"'
Rows = Sequence[Sequence[Any]]


def convert(source: Path, extension: str, folder: Path) -> None:
    """Has LibreOffice save `source` in another format."""
    command = ["soffice", "--headless", "--convert-to", extension, "--outdir", str(folder), str(source)]
    subprocess.run(command, check=True, capture_output=True)


def add_table(document: Any, rows: Rows) -> Any:
    table = document.add_table(len(rows), len(rows[0]))
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            table.cell(row, column).text = text
    return table


def add_revision(paragraph: Any, old: str, new: str) -> None:
    """A tracked change that has not been accepted yet."""
    paragraph._p.append(parse_xml(f'<w:del {WORD} w:id="1"><w:r><w:delText>{old}</w:delText></w:r></w:del>'))
    paragraph._p.append(parse_xml(f'<w:ins {WORD} w:id="2"><w:r><w:t>{new}</w:t></w:r></w:ins>'))


def add_runs(document: Any, *runs: str) -> None:
    paragraph = document.add_paragraph()
    for number, text in enumerate(runs):
        paragraph.add_run(text).bold = number % 2 == 1


def save_sections(path: Path, sections: dict[str, list[str]]) -> None:
    document = docx.Document()
    for heading, items in sections.items():
        document.add_heading(heading, 2)
        for item in items:
            document.add_paragraph(item, style="List Bullet")
    document.save(str(path))


def save_sheet(path: Path, title: str, rows: Rows, formats: Sequence[str]) -> None:
    workbook = openpyxl.Workbook()
    sheet = workbook.worksheets[0]
    sheet.title = title
    for row in rows:
        sheet.append(list(row))
    for cells in sheet.iter_rows(min_row=2):
        for cell, code in zip(cells, formats, strict=True):
            cell.number_format = code
    workbook.save(path)


def picture_of(text: str) -> Image.Image:
    picture = Image.new("RGB", (400, 100), "white")
    ImageDraw.Draw(picture).text((10, 30), text, fill="black", font_size=24)
    return picture


def make_minutes(scratch: Path) -> None:
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "内部资料"
    document.add_heading("周会纪要", 1)
    add_runs(document, "The bud", "get", " is approved. 预", "算", "已批准。file_name costs $5 * 3.")
    document.add_heading("Actions", 2)
    for text, style in [("Ship the beta", "List Bullet"), ("First", "List Number"), ("Second", "List Number")]:
        document.add_paragraph(text, style=style)
    table = add_table(document, [["负责人", "Task", "Due"], ["李雷", "a|b", "Friday"], ["", "two\nlines", "Monday"]])
    table.cell(1, 0).merge(table.cell(2, 0))
    add_revision(document.add_paragraph("Price: "), "100", "120")
    paragraph = document.add_paragraph("Kept ")
    paragraph.add_run("hidden").font.hidden = True
    paragraph.add_run("struck").font.strike = True
    document.add_comment(paragraph.runs[0], text="Check this", author="Ann")
    document.save(str(scratch / "minutes.docx"))
    for extension in ["docx", "doc", "pdf"]:
        convert(scratch / "minutes.docx", extension, TESTS)
    (scratch / "minutes.docx").rename(TESTS / "python.docx")


def make_cells() -> None:
    day = date(2027, 1, 8)
    cells = [
        (day, "yyyy-mm-dd"), (day, 'yyyy"年"m"月"d"日"'), (day, "[$-804]aaaa"), (time(17, 5), "h:mm"),
        (1.5, "[h]:mm"), (0.256, "0.0%"), (1234567.891, '"¥"#,##0.00'), (-5, "#,##0;(#,##0)"),
        (123456, '0\\.0,"万"'), (7, "000"), ("007", "@"), (0.1 + 0.2, "General"), (True, "General"),
        ("=A6*2", "0%"), ("a\nb|c & d", "General"),
    ]
    workbook = openpyxl.Workbook()
    sheet = workbook.worksheets[0]
    sheet.title = "销售"
    sheet.column_dimensions["A"].width = 30
    for row, (value, code) in enumerate(cells, 1):
        sheet.cell(row, 1, value).number_format = code
    hidden = workbook.create_sheet("Old")
    hidden["C30"] = "far"
    hidden.sheet_state = "hidden"
    workbook.save(TESTS / "python.xlsx")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "cells.xlsx")
        copy.write_bytes((TESTS / "python.xlsx").read_bytes())
        for extension in ["xlsx", "xls", "ods"]:
            convert(copy, extension, TESTS)
    with (TESTS / "python.xlsx").open("rb") as plain, (TESTS / "locked.xlsx").open("wb") as locked:
        OOXMLFile(plain).encrypt("password", locked)


def save_slides(path: Path, slides: Rows) -> None:
    """Each slide is its title, its bullets and its notes."""
    deck = pptx.Presentation()
    for title, bullets, notes in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.placeholders[0].text = title
        slide.placeholders[1].text = bullets
        slide.notes_slide.notes_text_frame.text = notes
    deck.save(str(path))


def make_pdfs_and_pictures(scratch: Path) -> None:
    picture_of("Total: 512").save(TESTS / "shot.png")
    picture_of("Total: 512").save(TESTS / "scan.pdf")
    # This font is not embedded, and its letters are found through one of Adobe's tables.
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
    pdf = Canvas(str(TESTS / "pages.pdf"))
    pdf.setFont("STSong-Light", 12)
    for x, y, text in [(72, 750, "地区"), (200, 750, "收入"), (300, 750, "退款"), (72, 730, "华东"), (300, 730, "12")]:
        pdf.drawString(x, y, text)
    for is_recognised in [False, True]:
        pdf.showPage()
        pdf.drawImage(str(TESTS / "shot.png"), 0, 0, 595, 842)
        if is_recognised:
            pdf.drawString(72, 750, "The scanner has read this invoice, and its total is 512 dollars.", mode=3)
    pdf.save()
    subprocess.run(["qpdf", "--encrypt", "a", "b", "256", "--", TESTS / "pages.pdf", TESTS / "locked.pdf"], check=True)

    # It lies on its side, with its top at the left, and its metadata names a place.
    photo = Image.new("RGB", (2000, 200), "blue")
    photo.paste("red", (0, 0, 1000, 200))
    metadata = Image.Exif()
    metadata[0x0112] = 6
    metadata[0x010E] = "Taken at 12 Secret Street"
    photo.save(TESTS / "photo.jpg", exif=metadata)
    Image.new("1", (9000, 9000)).save(TESTS / "vast.png")

    document = docx.Document()
    document.add_picture(str(TESTS / "shot.png"))
    document.save(str(scratch / "scan.docx"))
    convert(scratch / "scan.docx", "docx", TESTS)


def make_evals(scratch: Path) -> None:
    document = docx.Document()
    document.add_heading("产品周会纪要（2027 年 1 月 8 日）", 1)
    add_table(document, [
        ["事项", "负责人", "状态"], ["支付联调", "李雷", "已完成"], ["搜索改版", "韩梅梅", "已完成"],
        ["会员积分", "王芳", "延期到下周"],
    ])
    add_revision(document.add_paragraph("下周推广预算（万元）："), "35", "48")
    document.save(str(scratch / "纪要.docx"))
    regions: Rows = [["地区", "销售额", "完成率"], ["华东", 182400, 0.912], ["华北", 96350, 0.642], ["华南", 141250, 1.13]]
    save_sheet(scratch / "销售.xlsx", "本周", regions, ["General", '"¥"#,##0', "0.0%"])

    save_sections(scratch / "minutes.docx", {
        "Finished": ["Invoice export", "Dark mode"], "Planned": ["Single sign-on", "Offline sync"],
    })
    save_slides(EVALS / "update.pptx", [
        ("Update since the meeting", "Single sign-on shipped on Thursday", ""),
        ("Thank you", "Questions?", "Dark mode was rolled back on Friday. It is planned again for next week."),
    ])
    dates: Rows = [["Milestone", "Date"], ["Beta", date(2027, 2, 12)], ["Launch", date(2027, 3, 19)]]
    save_sheet(scratch / "dates.xlsx", "Dates", dates, ["General", "yyyy-mm-dd"])
    convert(scratch / "dates.xlsx", "xls", EVALS)

    pdf = Canvas(str(EVALS / "invoices.pdf"))
    for number, customer, total in [("00412", "Acme", "1,250.50"), ("00413", "=Globex", "980.00"), ("00417", "Initech", "64.25")]:
        for line, (label, value) in enumerate([("Invoice", number), ("Customer", customer), ("Total", total)]):
            pdf.drawString(72, 750 - 20 * line, label)
            pdf.drawString(250, 750 - 20 * line, value)
        pdf.showPage()
    pdf.save()
    picture_of("Hotel: 731.00").save(EVALS / "receipt.pdf")

    hours: Rows = [["工号", "姓名", "工时"], [7, "李雷", 38.5], [12, "韩梅梅", 46], [31, "王芳", 41.5], [7, "李雷", 4]]
    save_sheet(scratch / "工时.xlsx", "本周", hours, ["000", "General", "0.0"])
    convert(scratch / "工时.xlsx", "ods", EVALS)

    for week in range(1, 7):
        document = docx.Document()
        document.add_heading(f"Minutes of week {week}", 1)
        if week in (2, 5):
            add_runs(document, "We will buy ", "Kes", "trel", f" licences for {15 * week + 3} people.")
        else:
            add_runs(document, f"Nothing was bought. The team has {20 + week} people.")
        document.save(str(scratch / f"week{week}.docx"))

    # LibreOffice's Word files are a fifth of the size.
    for name in ["纪要", "minutes", *(f"week{week}" for week in range(1, 7))]:
        convert(scratch / f"{name}.docx", "docx", EVALS)
    convert(scratch / "销售.xlsx", "xlsx", EVALS)


def main() -> None:
    for folder in (TESTS, EVALS):
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT) as name:
        scratch = Path(name)
        make_minutes(scratch)
        make_cells()
        save_slides(TESTS / "deck.pptx", [("季度回顾", "Revenue up\nCosts down", "Say hello"), ("Next", "Hire", "")])
        make_pdfs_and_pictures(scratch)
        make_evals(scratch)


if __name__ == "__main__":
    main()

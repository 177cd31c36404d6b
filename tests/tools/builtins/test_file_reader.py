import io
import zipfile
from datetime import datetime, timedelta

import docx
import openpyxl
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PageObject, PdfWriter
from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, NameObject, TextStringObject

from hive.common import jsontext
from tools.builtins.reading.documents import read_document
from tools.builtins.reading.pdf import pdf_pages
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.files import upload_file
from tools.limits import MAX_RESULT_BYTES


@pytest.fixture
def read(team):
    def read(name, content=None, **arguments):
        if content is not None:
            upload_file(name, content, by=team.owner.membership)
        execution = team.run("file_reader", {"name": name, **arguments})
        return execution["result"] or execution["error"]

    return read


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def pdf(*texts, password=None, repeat=1):
    writer = PdfWriter()
    for text in texts:
        page = writer.add_blank_page(200, 200)
        font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
        entry = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F1"): entry})}
        )
        stream = DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 10 100 Td ({text}) Tj ET\n".encode() * repeat)
        page.replace_contents(stream.flate_encode())
    if password:
        writer.encrypt(password)
    return saved(writer.write)


def test_text_comes_whole_over_its_pages(read):
    text = "".join(f"Line {number} – café\n" for number in range(3000))
    first = read("NOTES.MD", text.replace("\n", "\r\n").encode("utf-16"))
    assert (first["page"], first["pages"]) == (1, 2)
    assert first["text"] + read("notes.md", page=2)["text"] == text
    assert "The last is 2" in read("NOTES.MD", page=3)["message"]


def test_a_long_csv_comes_in_pages_of_whole_rows(read):
    content = "id,name\n" + "".join(f"{number},Jar {number}\n" for number in range(100_000))
    first = read("jars.csv", content.encode())
    assert (first["total_rows"], first["rows"][0]) == (100_000, {"id": "0", "name": "Jar 0"})
    assert read("jars.csv", page=2)["rows"][0]["id"] == str(len(first["rows"]))
    assert read("jars.csv", page=first["pages"])["rows"][-1]["id"] == "99999"


def test_no_page_passes_the_limit_of_a_result(team):
    for name, text in [("one.json", "\1" * 2_000_000), ("cell.csv", "a,b\n1,2\n3," + "🐝" * 500_000)]:
        document = read_document(upload_file(name, text.encode(), by=team.owner.membership)[0], Deadline(30))
        pages = [document.page(number) for number in range(1, len(document.pages) + 1)]
        assert max(len(jsontext.dumps(page).encode()) for page in pages) < MAX_RESULT_BYTES / 2
        assert sum(page.get("text", "").count(text[-1]) for page in pages) == text.count(text[-1])


def test_pdf_text_is_marked_with_its_pages(read):
    assert read("a.pdf", pdf("Honey", "Wax"))["text"] == "[PDF page 1]\nHoney\n\n[PDF page 2]\nWax"


def test_a_pdf_keeps_its_columns_and_what_was_typed_into_its_form(read):
    # Each `Td` moves on from where the last text began.
    rows = "Debit) Tj 100 0 Td (Credit) Tj -100 -14 Td (5) Tj 100 -14 Td (7"
    writer = PdfWriter(clone_from=io.BytesIO(pdf(rows)))
    field = {"/FT": NameObject("/Tx"), "/T": TextStringObject("Payee"), "/V": TextStringObject("Zoë")}
    fields = [writer._add_object(DictionaryObject({NameObject(key): value for key, value in field.items()}))]
    writer.root_object[NameObject("/AcroForm")] = DictionaryObject(
        {NameObject("/Fields"): ArrayObject(fields)}
    )
    _, header, debit, credit, *form = read("a.pdf", saved(writer.write))["text"].split("\n")
    assert debit.index("5") < len("Debit") < credit.index("7") <= len(header)
    assert form == ["", "[PDF form fields]", "Payee: Zoë"]


def test_a_pdf_page_is_extracted_again_only_for_text_that_its_layout_omits(monkeypatch):
    writer = PdfWriter(
        clone_from=io.BytesIO(pdf("Honey", "Wax) Tj 0 1 -1 0 50 50 Tm (Turned", "Jar", "Logo"))
    )
    _, _, page, logo = writer.pages
    form = DecodedStreamObject()
    form.set_data(logo.get_contents().get_data())
    form.update({NameObject("/Subtype"): NameObject("/Form"), NameObject("/Resources"): logo["/Resources"]})
    page["/Resources"][NameObject("/XObject")] = DictionaryObject(
        {NameObject("/X"): writer._add_object(form)}
    )
    content = DecodedStreamObject()
    content.set_data(page.get_contents().get_data() + b"/X Do")
    page.replace_contents(content)
    extracted, extract = [], PageObject.extract_text
    monkeypatch.setattr(
        PageObject,
        "extract_text",
        lambda page, **how: extracted.append(page.page_number) or extract(page, **how),
    )
    [read] = pdf_pages(saved(writer.write))
    assert "Turned" in read["text"] and read["text"].count("Logo") == 2
    assert extracted == [0, 1, 1, 2, 2, 3]


def word_xml(tag, inside, attributes=""):
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inside}</w:{tag}>")


def test_word_clauses_have_the_numbers_that_word_shows(read):
    document = docx.Document()
    forms = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("upperRoman", "%4")]
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{3 if at in (0, 3) else 1}"/>'
        f'<w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate(forms)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    rules = document.part.numbering_part.element
    rules.insert(0, word_xml("abstractNum", levels, 'w:abstractNumId="90"'))
    for list_id, more in ((91, ""), (92, restart)):
        rules.append(word_xml("num", f'<w:abstractNumId w:val="90"/>{more}', f'w:numId="{list_id}"'))

    def number(element, depth, list_id=91):
        inside = f'<w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/>'
        element.get_or_add_pPr().append(word_xml("numPr", inside))
        return element

    number(document.styles["Heading 1"].element, 0)
    document.add_heading("Fees", 1)
    for depth in (1, 2, 2, 3, 3):
        number(document.add_paragraph("x")._p, depth)
    number(document.add_paragraph()._p, 1).pPr.append(word_xml("rPr", "<w:del/>"))
    number(document.add_table(1, 1).cell(0, 0).paragraphs[0]._p, 1)
    number(document.add_paragraph("x")._p, 2)
    number(document.add_heading("Unnumbered", 1)._p, 0, 0)
    document.add_heading("Term", 1)
    for depth in (0, 1, 0):
        number(document.add_paragraph("x")._p, depth, 92)
    assert read("a.docx", saved(document.save))["text"].split("\n\n") == [
        *["# 3. Fees", "3.1 x", "(a) x", "(b) x", "III x", "IV x", "| 3.2 |\n| --- |", "(a) x"],
        *["# Unnumbered", "# 4. Term", "1. x", "1.1 x", "2. x"],
    ]


def test_word_footnotes_are_marked_and_follow_the_body(read):
    document, notes = docx.Document(), ""
    for note_id, text, note in ((7, "Net", "Before tax."), (2, "Due", "In 30 days.")):
        document.add_paragraph(text).add_run()._r.append(
            word_xml("footnoteReference", "", f'w:id="{note_id}"')
        )
        notes = f'<w:footnote w:id="{note_id}"><w:p><w:r><w:t>{note}</w:t></w:r></w:p></w:footnote>{notes}'
    content = f"<w:footnotes {nsdecls('w')}>{notes}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, content)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    expected = "Net[^1]\n\nDue[^2]\n\n[^1]: Before tax.\n\n[^2]: In 30 days."
    assert read("a.docx", saved(document.save))["text"] == expected


def test_formatting_that_changes_the_meaning_is_kept(read):
    document = docx.Document()
    paragraph = document.add_paragraph("10")
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" jars at ")
    paragraph.add_run("$5").font.strike = True
    table = document.add_table(2, 1)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "North"
    assert (
        read("a.docx", saved(document.save))["text"] == "10^6 jars at ~~$5~~\n\n| North |\n| --- |\n| North |"
    )
    book = openpyxl.Workbook()
    book.active.append(["zip", "worked"])
    book.active.append([2134, timedelta(hours=30, minutes=5)])
    book.active["A2"].number_format = "00000"
    assert read("a.xlsx", saved(book.save))["rows"] == [{"zip": "02134", "worked": "30:05:00"}]


def test_word_tables_stay_in_their_place(read):
    document = docx.Document()
    document.add_heading("Stock", 1)
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Item", "Count", "Jar | large", "5"], strict=True):
        cell.text = text
    document.add_paragraph("Order more", "List Bullet")
    expected = "# Stock\n\n| Item | Count |\n| --- | --- |\n| Jar \\| large | 5 |\n\n- Order more"
    assert read("stock.docx", saved(document.save))["text"] == expected


def test_each_sheet_of_a_workbook_has_its_pages(read):
    book = openpyxl.Workbook()
    for row in (
        ["Stock in January"],
        [],
        ["item", "day", "count"],
        ["Jar", datetime(2027, 1, 2), "=2+3"],
        ["Lid"],
    ):
        book.active.append(row)
    book.create_sheet("Empty")
    prices = book.create_sheet("Prices")
    prices.append(["price"])
    prices.append([0.1 + 0.2])
    first = read("stock.XLSX", saved(book.save))
    assert first["title"] == "Stock in January"
    assert first["rows"] == [
        {"item": "Jar", "day": "2027-01-02", "count": "=2+3"},
        {"item": "Lid", "day": None, "count": None},
    ]
    assert first["sheets"] == [{"name": "Sheet", "first_page": 1}, {"name": "Prices", "first_page": 2}]
    assert read("stock.XLSX", page=2)["rows"] == [{"price": 0.3}]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("locked.pdf", pdf("Honey", password="secret"), "password"),
        ("scan.pdf", pdf(""), "scan"),
        ("cut.xlsx", b"PK\3\4 and no more", "damaged"),
        ("photo.png", b"\x89PNG\r\n\x1a\n\0\0", "not text"),
        ("open.csv", b'a,b\n1,"2\n3,4\n', "line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_names_the_cause(read, name, content, cause):
    assert cause in read(name, content)["message"]


def test_a_compressed_bomb_is_refused(read):
    def write(buffer):
        with (
            zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("word/document.xml", "w") as member,
        ):
            for _ in range(210):
                member.write(bytes(1024 * 1024))

    assert read("bomb.docx", saved(write))["code"] == "too_large"
    assert read("bomb.pdf", pdf(" " * 1000, repeat=100_000))["code"] == "too_large"


def test_a_slow_file_stops_at_the_deadline(team):
    file, _ = upload_file("slow.pdf", pdf("Honey", repeat=500_000), by=team.owner.membership)
    with pytest.raises(CallError) as failure:
        read_document(file, Deadline(0.5))
    assert failure.value.code == "timeout"

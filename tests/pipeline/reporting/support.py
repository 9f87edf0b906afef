"""Text extraction for each report format, using libraries independent of the writers."""

import html
import io
import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import openpyxl
import pytest

WORD_NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def read_docx_paragraphs(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        root = ElementTree.fromstring(archive.read("word/document.xml"))
    return [
        "".join(text.text or "" for text in paragraph.iter(f"{WORD_NAMESPACE}t"))
        for paragraph in root.iter(f"{WORD_NAMESPACE}p")
    ]


def read_xlsx_cells(content):
    workbook = openpyxl.load_workbook(io.BytesIO(content))
    return [cell for sheet in workbook for row in sheet.iter_rows() for cell in row if cell.value is not None]


def count_pdf_pages(content):
    return len(re.findall(rb"/Type\s*/Page\b", content))


def extract_document_text(suffix, content):
    """Return the text of `content` without whitespace, since each format wraps lines differently."""
    if suffix == "docx":
        text = "".join(read_docx_paragraphs(content))
    elif suffix == "xlsx":
        text = "".join(str(cell.value) for cell in read_xlsx_cells(content))
    elif suffix == "html":
        text = html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", content.decode(), flags=re.DOTALL))
    elif shutil.which("pdftotext"):
        text = subprocess.run(
            ["pdftotext", "-raw", "-", "-"], input=content, capture_output=True, check=True
        ).stdout.decode()
    else:
        pytest.skip("reading a PDF needs pdftotext")
    return remove_whitespace(text)


def remove_whitespace(text):
    return "".join(text.split())

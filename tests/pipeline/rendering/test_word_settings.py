import io
import zipfile

import docx

from pipeline.reporting.export import generate_report_files
from pipeline.reporting.settings import ReportPlan


def test_word_report_uses_current_mode_and_chinese_theme_fonts(event):
    docx_bytes = generate_report_files(event.load_results(), ("docx",), ReportPlan("briefing"))["docx"]
    settings = docx.Document(io.BytesIO(docx_bytes)).settings.element
    assert settings.xpath("w:compat/w:compatSetting[@w:name='compatibilityMode']/@w:val") == ["15"]
    assert settings.xpath("w:themeFontLang/@w:eastAsia") == ["zh-CN"]
    assert b'w:eastAsia="en-US"' not in zipfile.ZipFile(io.BytesIO(docx_bytes)).read("word/styles.xml")

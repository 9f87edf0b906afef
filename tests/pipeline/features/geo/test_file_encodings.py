import codecs
import csv
import io
import os
import subprocess
import sys
import zipfile

import geopandas
import polars as pl
import pytest
import shapely

from pipeline.core.csv_format import encode_csv
from pipeline.core.paths import PROJECT_ROOT
from pipeline.features.geo.boundary_files import read_boundaries

ASCII_LOCALE = {"LC_ALL": "C", "LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def parse_csv(content):
    assert content.startswith(codecs.BOM_UTF8)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", "\r=1", "＝1+1", "4912345678901234"])
@pytest.mark.parametrize("categorical", [False, True])
def test_csv_escapes_unsafe_headers_and_cells(text, categorical):
    table = pl.DataFrame({text: [text]}, {text: pl.Categorical if categorical else pl.String})
    assert parse_csv(encode_csv(table)) == [[f"'{text}"], [f"'{text}"]]


def test_csv_preserves_numbers_and_ordinary_text():
    table = pl.DataFrame({"名称": ["武汉，a=b", None], "z": [-1.5, 2.0], "adcode": ["420100", "110000"]})
    expected = [["名称", "z", "adcode"], ["武汉，a=b", "-1.5", "420100"], ["", "2.0", "110000"]]
    assert parse_csv(encode_csv(table)) == expected


def test_product_code_has_one_csv_writer():
    paths = [path for package in ("pipeline", "pages") for path in (PROJECT_ROOT / package).rglob("*.py")]
    writers = {path.name for path in paths if ".write_csv(" in path.read_text("utf-8")}
    assert writers == {"csv_format.py", "compare.py"}  # compare.py prints a summary to stdout


@pytest.mark.parametrize("file_name", ["export.csv", "汛情.csv"])
def test_analyze_succeeds_in_an_ascii_locale(file_name, tmp_path):
    export_path = tmp_path / file_name
    export_path.write_text("用户昵称,微博正文,发布时间\n虚构,小区门口积水到小腿了,2023-07-30 08:15\n", "utf-8")
    command = [sys.executable, "-m", "pipeline.cli", "analyze", export_path, "--out", tmp_path, "--until", "import"]
    process = subprocess.run(command, cwd=PROJECT_ROOT, env=os.environ | ASCII_LOCALE, capture_output=True)
    assert process.returncode == 0, process.stderr
    assert pl.read_parquet(tmp_path / "posts.parquet")["source"].to_list() == [file_name]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("names", [["江洲镇"], ["郑州"], ["东区", "西区", "洪山街道"], ["East"]])
def test_shapefile_without_cpg_keeps_its_names(encoding, names, tmp_path):
    polygons = [shapely.box(114 + index, 30, 115 + index, 31) for index in range(len(names))]
    geopandas.GeoDataFrame({"名称": names}, geometry=polygons, crs=4326).to_file(tmp_path / "a.shp", encoding=encoding)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for suffix in ("shp", "shx", "dbf", "prj"):
            archive.write(tmp_path / f"a.{suffix}", f"a.{suffix}")
    assert read_boundaries(tmp_path / "a.zip", "a.zip")["name"].to_list() == names

"""Reading an analyst's boundaries (GeoJSON, GeoPackage or a zipped shapefile) and writing results as a GeoPackage."""

import json
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import geopandas
import numpy as np
import polars as pl
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...core.admin_units import ADMIN_LEVELS, load_units
from ...core.errors import UserError
from ...storage.readers import limits
from ...storage.readers.compression import open_zip
from ...storage.staging import create_staging_directory
from .algorithms.contiguity import compute_centre, find_adjacent_shapes
from .shapes import find_counties, load_outlines, load_unit_shapes, parse_outlines
from .zones import ZONE_SCHEMA

MAX_ZONE_COUNT = 3000
_NAME_HEADER_PATTERN = re.compile(r"(?i).*name.*|.*名称?|省|市|县|乡|镇|mc|xzqmc")
_CODE_HEADER_PATTERN = re.compile(r"(?i)adcode|.*code|gb|pac|xzqdm|.*代码|.*编码")
_SHAPEFILE_MAGIC = b"\x00\x00\x27\x0a"
#: Simplification tolerances, as fractions of the file's extent and of the median feature size.
_FILE_TOLERANCE, _FEATURE_TOLERANCE = 1 / 900, 1 / 25


def _check_zone_count(file_name: str, zone_count: int) -> None:
    if zone_count > MAX_ZONE_COUNT:
        raise UserError("geo.files.boundaries.count", file=file_name, n=zone_count, limit=MAX_ZONE_COUNT)


def _check_layer(file_name: str, path: Path, layer: str | None = None) -> None:
    """Check the feature count in the layer's metadata before any geometry is loaded."""
    metadata = pyogrio.read_info(path, layer=layer, encoding="latin1")
    if "Polygon" in (metadata["geometry_type"] or ""):
        _check_zone_count(file_name, metadata["features"])


def _detect_dbf_encoding(dbf_path: Path) -> str:
    """Return the encoding of a dBASE table's field names and records: UTF-8 if they are valid in it, or GB18030."""
    content = dbf_path.read_bytes()
    header_length = int.from_bytes(content[8:10], "little")
    # Each 32-byte field descriptor starts with an 11-byte name. The rest of the header is binary.
    field_names = [content[offset : offset + 11] for offset in range(32, header_length - 32, 32)]
    try:
        b"".join([*field_names, content[header_length:]]).decode("utf-8")
    except UnicodeDecodeError:
        return "gb18030"
    return "utf-8"


def _read_shapefile(path: Path, file_name: str) -> geopandas.GeoDataFrame:
    with path.open("rb") as source, open_zip(file_name, source) as archive, create_staging_directory() as directory:
        members = {PurePosixPath(member.filename.lower()): member for member in archive.infolist()}
        shp_path = next(name for name in members if name.suffix == ".shp" and not name.name.startswith("."))
        for suffix in (".shp", ".shx", ".dbf", ".prj", ".cpg"):
            if member := members.get(shp_path.with_suffix(suffix)):
                limits.check_size(file_name, member.file_size, limits.DOCUMENT_BYTES)
                with archive.open(member) as member_file, Path(directory, f"shapes{suffix}").open("wb") as output_file:
                    shutil.copyfileobj(member_file, output_file)
        with Path(directory, "shapes.shp").open("rb") as file:
            if file.read(4) != _SHAPEFILE_MAGIC:
                raise ValueError("not a shapefile")
        _check_layer(file_name, Path(directory, "shapes.shp"))
        dbf_path = Path(directory, "shapes.dbf")
        needs_detection = dbf_path.exists() and shp_path.with_suffix(".cpg") not in members
        encoding = _detect_dbf_encoding(dbf_path) if needs_detection else None
        return geopandas.read_file(Path(directory, "shapes.shp"), encoding=encoding)


def _read_geopackage(path: Path, file_name: str) -> geopandas.GeoDataFrame:
    with create_staging_directory() as directory:
        copy_path = shutil.copy(path, Path(directory, "shapes.gpkg"))
        layer = next(
            name
            for name, geometry_type in pyogrio.list_layers(copy_path)
            if geometry_type and re.search("Polygon|Unknown", geometry_type)
        )
        _check_layer(file_name, Path(copy_path), layer)
        return geopandas.read_file(copy_path, layer=layer)


def _read_features(path: Path, file_name: str) -> geopandas.GeoDataFrame:
    """Read the features of a shapefile, GeoPackage or GeoJSON file, detected by its content.

    GDAL also opens formats that reference other files and hosts, so it receives only content of a verified format.
    """
    limits.check_size(file_name, path.stat().st_size, limits.DOCUMENT_BYTES)
    with path.open("rb") as file:
        magic_bytes = file.read(16)
    if magic_bytes.startswith(b"PK"):
        return _read_shapefile(path, file_name)
    if magic_bytes.startswith(b"SQLite format 3"):
        return _read_geopackage(path, file_name)
    encoded = path.read_bytes()
    _check_zone_count(file_name, min(encoded.count(b'Polygon"'), encoded.count(b'"Feature"')))
    content = json.loads(encoded)
    code = re.search(r"EPSG:+(\d+)", json.dumps(content.get("crs")))
    return geopandas.GeoDataFrame.from_features(content.get("features") or [content], int(code[1]) if code else None)


def _read_polygons(path: Path, file_name: str) -> geopandas.GeoDataFrame:
    try:
        frame = _read_features(path, file_name)
        frame = frame[frame.geom_type.isin(["Polygon", "MultiPolygon"])]
        frame = frame.to_crs(4326) if frame.crs else frame
    except (
        *(ValueError, LookupError, TypeError, AttributeError, StopIteration, RuntimeError),
        *(zipfile.BadZipFile, shapely.errors.ShapelyError, DataSourceError, DataLayerError),
    ) as error:
        raise UserError("geo.files.boundaries.unreadable", file=file_name) from error
    if not frame.empty and not (np.abs(frame.total_bounds) <= (180, 90, 180, 90)).all():
        raise UserError("geo.files.boundaries.no_projection", file=file_name)
    frame = frame.set_geometry(frame.geometry.force_2d().make_valid(method="structure", keep_collapsed=False))
    frame = frame[~frame.is_empty].reset_index(drop=True)
    if not 0 < len(frame) <= MAX_ZONE_COUNT:
        raise UserError("geo.files.boundaries.count", file=file_name, n=len(frame), limit=MAX_ZONE_COUNT)
    return frame


def _select_attribute(frame: geopandas.GeoDataFrame, header_pattern: re.Pattern[str]) -> list[str]:
    """Return the attribute matching `header_pattern` with the most distinct values, as text; blank if missing."""
    columns = [frame[name].astype("string").fillna("") for name in frame.columns if header_pattern.fullmatch(str(name))]
    return list(max(columns, key=lambda column: column.nunique())) if columns else [""] * len(frame)


def _match_admin_unit(name: str, code: str, code_by_name: Mapping[str, str]) -> str | None:
    """Return the adcode of the bundled unit that matches `code`, or else an unambiguous `name`."""
    if digits := re.fullmatch(r"(?:156)?(\d{6})(?:0{3}|0{6})?(?:\.0)?", code):
        return digits[1] if any(digits[1] in load_units(level) for level in ADMIN_LEVELS) else None
    return code_by_name.get(name)


def _find_covered_units(shapes: Any) -> list[list[str]]:
    """Return, per zone, the counties and prefectures with over half of their area inside it."""
    covered_codes: list[list[str]] = [[] for _ in shapes]
    for level in ("prefecture", "county"):
        codes, unit_shapes = list(load_outlines(level)), load_unit_shapes(level)
        zone_indices, unit_indices = shapely.STRtree(unit_shapes).query(shapes, "intersects")
        covered_mask = (
            shapely.area(shapely.intersection(shapes[zone_indices], unit_shapes[unit_indices]))
            > shapely.area(unit_shapes[unit_indices]) / 2
        )
        for zone_index, unit_index in zip(zone_indices[covered_mask], unit_indices[covered_mask], strict=True):
            covered_codes[zone_index].append(codes[unit_index])
    return covered_codes


def _encode_outline(shape: shapely.Geometry) -> str:
    rings = [
        [shapely.get_coordinates(ring).round(4).tolist() for ring in shapely.get_rings(part)]
        for part in shapely.get_parts(shape)
    ]
    return json.dumps(rings, separators=(",", ":"))


def read_boundaries(path: Path, file_name: str) -> pl.DataFrame:
    """Read the file's polygons into a table with `ZONE_SCHEMA`, ignoring lines and points."""
    frame = _read_polygons(path, file_name)
    shapes = frame.geometry.to_numpy()
    west, south, east, north = frame.total_bounds
    median_size = np.sqrt(np.median(shapely.area(shapes)))
    tolerance = min(max(east - west, north - south) * _FILE_TOLERANCE, median_size * _FEATURE_TOLERANCE)
    simplify = shapely.coverage_simplify if shapely.coverage_is_valid(shapes) else shapely.simplify
    simplified_shapes = simplify(shapes, tolerance)
    name_code_pairs = {
        (name, admin_unit.adcode)
        for level in ADMIN_LEVELS
        for admin_unit in load_units(level).values()
        for name in (admin_unit.name, admin_unit.short_name)
    }
    name_counts = Counter(name for name, _ in name_code_pairs)
    code_by_name = {name: code for name, code in name_code_pairs if name_counts[name] == 1}
    names, codes = _select_attribute(frame, _NAME_HEADER_PATTERN), _select_attribute(frame, _CODE_HEADER_PATTERN)
    lon, lat = (pl.Series(axis) for axis in zip(*map(compute_centre, shapes), strict=True))
    return pl.DataFrame(
        {
            "zone": [f"zone{zone_index}" for zone_index in range(len(frame))],
            "name": [name[:40] or str(zone_index + 1) for zone_index, name in enumerate(names)],
            "outline": [_encode_outline(shape) for shape in simplified_shapes],
            "lon": lon,
            "lat": lat,
            "county": find_counties(lon, lat),
            # Buffer the shapes so that neighbours separated by a sliver count as adjacent.
            "neighbours": [
                [f"zone{zone_index}" for zone_index in neighbour_indices]
                for neighbour_indices in find_adjacent_shapes(
                    shapely.buffer(simplified_shapes, tolerance / 2, quad_segs=1)
                )
            ],
            "covers": _find_covered_units(shapely.make_valid(simplified_shapes)),
            "replaces": [_match_admin_unit(name, code, code_by_name) for name, code in zip(names, codes, strict=True)],
        },
        ZONE_SCHEMA,
    )


def encode_geopackage(layers: Mapping[str, pl.DataFrame]) -> bytes:
    """Encode each non-empty table as a WGS 84 layer, with geometry from `outline` or `line` (lists of points)."""
    with create_staging_directory() as directory:
        path = Path(directory, "centres.gpkg")
        for name, table in layers.items():
            if table.is_empty():
                continue
            if "line" in table:
                shapes = [shapely.LineString(points) for points in table["line"].to_list()]
            else:
                shapes = list(parse_outlines(table["outline"].to_list()))
            attributes = table.drop("line", "outline", strict=False).cast({pl.Date: pl.String}).to_dict(as_series=False)
            geopandas.GeoDataFrame(attributes, geometry=shapes, crs=4326).to_file(
                path, layer=name, promote_to_multi=True
            )
        return path.read_bytes()

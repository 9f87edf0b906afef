"""Figures that institutions report, such as deaths and evacuations, and the one in force for each measure."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median_low

from ..as_of import get_report_time
from ..schema import CASUALTY_MEASURES, Toll
from .cues import DENIAL
from .documents import Document
from .figures import MEASURE_WORDS
from .subject import Subject, get_region
from .toll_reports import EVENT_SUFFIX, collect_reports, extract_no_casualty_report

_REVISION = re.compile("更正|修正|订正|下调|核减|经(?:最终|进一步|再次|重新)核[实定查]")
#: A higher figure needs this many reports per later report of any lower figure.
_MIN_RISE_SUPPORT = 0.25
_MAX_REGIONAL_COUNT, _MIN_REPEAT_COUNT = 2, 3
_MIN_NO_CASUALTY_SOURCE_COUNT = 2
_RUMOUR = re.compile(f"{DENIAL}|谣言|造谣")


def _is_local_incident(toll: Toll, death_toll: Toll) -> bool:
    """Return whether `toll` is an undated count of casualties below `death_toll`, in another area and another post."""
    is_elsewhere = bool(toll.area and death_toll.area) and toll.area != death_toll.area and toll.row != death_toll.row
    is_earlier = toll.time.date() < death_toll.time.date()
    is_minor = toll.measure in ("missing", "injured", "ill") and toll.value < death_toll.value
    return is_minor and is_elsewhere and is_earlier and not toll.as_of


def _count_later_reports(reports: Sequence[Toll], other_reports: Sequence[Toll]) -> int:
    first_time = min(map(get_report_time, reports))
    return sum(get_report_time(item) > first_time for item in other_reports)


def _is_same_area(reports: Sequence[Toll], other_reports: Sequence[Toll]) -> bool:
    areas, other_areas = ({item.area for item in items} for items in (reports, other_reports))
    if "" in areas | other_areas or not areas.isdisjoint(other_areas):
        return True
    # A province's figure supersedes that of one of its cities.
    return any(get_region(area) in areas for area in other_areas)


def _is_outlier(reports: Sequence[Toll], all_totals: Iterable[Sequence[Toll]]) -> bool:
    """Return whether many later reports give a lower figure for the same area than the equal `reports`."""
    return any(
        len(reports) < _MIN_RISE_SUPPORT * _count_later_reports(reports, others)
        for others in all_totals
        if others[0].value < reports[0].value and _is_same_area(reports, others)
    )


def _is_revision(reports: Sequence[Toll], previous_reports: Sequence[Toll], revised_rows: set[int]) -> bool:
    """Return whether the lower figure of `reports` supersedes the previous one, instead of being local or outdated."""
    if not _is_same_area(reports, previous_reports):
        return False
    if any(item.row in revised_rows for item in reports):
        return True
    # The number of missing people falls as they are found.
    is_plausible = reports[0].measure == "missing" or (
        len(reports) > 1 and reports[0].value > previous_reports[0].value / 2
    )
    return is_plausible and len(reports) > _count_later_reports(reports, previous_reports)


def _select_series(reports: Sequence[Toll], revised_rows: set[int]) -> list[list[Toll]]:
    """Return the reports of each successive total of one measure; the last total is the one in force.

    Values are ordered by their median report time, so a late copy of an old figure does not displace a newer one.
    """
    reports_by_value: dict[float, list[Toll]] = defaultdict(list)
    for report in reports:
        reports_by_value[report.value].append(report)
    series: list[list[Toll]] = []
    for equal_reports in sorted(
        reports_by_value.values(), key=lambda items: (median_low(map(get_report_time, items)), items[0].value)
    ):
        is_lower = bool(series) and equal_reports[0].value < series[-1][0].value
        if is_lower and not _is_revision(equal_reports, series[-1], revised_rows):
            continue
        if not _is_outlier(equal_reports, reports_by_value.values()):
            series.append(equal_reports)
    return series


def _select_latest(reports: Sequence[Toll], revised_rows: set[int]) -> list[Toll]:
    """Return the first report of the total in force among `reports`, as a list that is empty if there is none."""
    return [replace(items[0], is_latest=True) for items in _select_series(reports, revised_rows)[-1:]]


def _find_regional_tolls(reports: Sequence[Toll], death_toll: Toll, revised_rows: set[int]) -> list[Toll]:
    """Return the deaths in force in the other provinces, if `death_toll` is that of one province."""
    main_region = get_region(death_toll.area)
    if main_region is None or EVENT_SUFFIX.search(death_toll.area):
        return []
    reports_by_region: dict[str | None, list[Toll]] = defaultdict(list)
    for report in reports:
        if report.measure == "dead" and (region := get_region(report.area)) not in (None, main_region):
            reports_by_region[region].append(report)
    tolls = [toll for items in reports_by_region.values() for toll in _select_latest(items, revised_rows)]
    return sorted(tolls, key=lambda toll: -toll.value)[:_MAX_REGIONAL_COUNT]


def _find_unverified_tolls(
    reports: Sequence[Toll], official_tolls: Sequence[Toll], documents: Sequence[Document]
) -> list[Toll]:
    """Return the casualty figures without a source that are later and higher than the official ones, if any.

    A figure needs a news item, or several posts if no institution gave one. A denied figure never counts.
    """
    news_rows = {document.row for document in documents if document.is_news}
    denials = " ".join(document.text for document in documents if _RUMOUR.search(document.text))
    counts = Counter((report.measure, report.value) for report in reports)
    tolls = []
    for measure in CASUALTY_MEASURES:
        earlier_tolls = [toll for toll in official_tolls if toll.measure == measure]
        if official_tolls and measure != "dead":
            continue
        tolls += _select_latest(
            [
                report
                for report in reports
                if report.measure == measure and not re.search(rf"(?<!\d){report.value:g}[余多]?[人名死]", denials)
                if report.row in news_rows or (not earlier_tolls and counts[measure, report.value] >= _MIN_REPEAT_COUNT)
                if all(report.value > toll.value and get_report_time(report) > toll.time for toll in earlier_tolls)
            ],
            set(),
        )
    return tolls


def _find_no_casualty_tolls(documents: Sequence[Document], subject: Subject) -> list[Toll]:
    """Return the latest statement that there are no casualties, as a list that is empty unless it is in force.

    One institution's statement may concern a local incident, and one from before the busiest day may be outdated.
    """
    reports = list(filter(None, (extract_no_casualty_report(document, subject) for document in documents)))
    if len({report.institution for report in reports}) < _MIN_NO_CASUALTY_SOURCE_COUNT:
        return []
    latest = max(reports, key=lambda report: (bool(report.as_of), get_report_time(report)))
    peak_date = max(subject.daily_counts, key=subject.daily_counts.__getitem__)
    return [latest] if get_report_time(latest).date() >= peak_date else []


def find_tolls(documents: Sequence[Document], subject: Subject) -> tuple[list[Toll], list[Toll]]:
    """Return the successive official totals, and the additional ones: other provinces', unverified, or none."""
    revised_rows = {document.row for document in documents if _REVISION.search(document.text)}
    official_reports, other_reports = collect_reports(documents, subject)
    tolls = _select_totals(official_reports, revised_rows)
    death_toll = next((toll for toll in tolls if toll.is_latest and toll.measure == "dead"), None)
    regional_tolls = _find_regional_tolls(official_reports, death_toll, revised_rows) if death_toll else []
    if not any(report.measure in CASUALTY_MEASURES for report in (*official_reports, *other_reports)):
        return tolls, _find_no_casualty_tolls(documents, subject)
    return tolls, regional_tolls + _find_unverified_tolls(other_reports, tolls, documents)


def _select_totals(reports: Sequence[Toll], revised_rows: set[int]) -> list[Toll]:
    """Return the successive totals of each measure, in the order of `MEASURE_WORDS` and then of time."""
    reports_by_measure = {measure: [item for item in reports if item.measure == measure] for measure in MEASURE_WORDS}
    all_series = [
        series for reports in reports_by_measure.values() if (series := _select_series(reports, revised_rows))
    ]
    # A post that gives several of the figures in force is preferred as their source.
    latest_counts = Counter(toll.row for series in all_series for toll in series[-1])
    tolls = []
    for *earlier_totals, latest_reports in all_series:
        tolls += [min(reports, key=lambda toll: (toll.is_cited, toll.time)) for reports in earlier_totals]
        latest = min(latest_reports, key=lambda toll: (-latest_counts[toll.row], toll.is_cited, toll.time))
        tolls.append(replace(latest, is_latest=True))
    death_toll = next((toll for toll in tolls if toll.is_latest and toll.measure == "dead"), None)
    local_measures = {
        toll.measure for toll in tolls if toll.is_latest and death_toll and _is_local_incident(toll, death_toll)
    }
    return [toll for toll in tolls if toll.measure not in local_measures]

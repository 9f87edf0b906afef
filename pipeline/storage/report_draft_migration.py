"""The format 2 migration of report drafts, from whole-text fields keyed by stage number to edits keyed by period."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

#: The optional sections of format 1.
_SECTION_NAMES = (
    "changes", "trend", "stages", "tone", "regions", "topics", "words", "concerns", "help", "spread", "response",
    "outlook", "whatif", "antecedents", "methods",
)  # fmt: skip


def _read_stage_periods(stages_directory: Path | None) -> dict[int, dict[str, str]]:
    if stages_directory:
        with suppress(pl.exceptions.PolarsError, OSError):
            stages = pl.read_parquet(stages_directory / "stages.parquet", columns=["stage", "start", "end"], glob=False)
            return {stage: {"start": start.isoformat(), "end": end.isoformat()} for stage, start, end in stages.rows()}
    return {}


def _convert_plan(plan: dict[str, Any]) -> dict[str, Any]:
    """Return a draft's fields. The edits have no digest, so they are flagged until the analyst confirms them."""
    draft: dict[str, Any] = {"title": plan.get("title", ""), "issue": plan.get("issue", ""), "paragraphs": {}}
    if plan.get("sections") is not None:
        draft["section_visibility"] = {name: name in plan["sections"] for name in _SECTION_NAMES}
    if plan.get("judgement"):
        draft["paragraphs"]["summary/judgement"] = {"text": plan["judgement"]}
    if plan.get("advice"):
        draft["replaced_sections"] = ["advice"]
        draft["paragraphs"]["advice/custom-0"] = {"text": plan["advice"]}
    return draft


def convert_report_drafts(sections: dict[str, str], stages_directory: Path | None) -> None:
    """Replace `report_drafts` by `report_edits` in place.

    `stages_directory` holds the published stages, from which a stage number's period is read. Without it the draft
    retains the number.
    """
    if "report_drafts" not in sections:
        return
    periods, drafts = _read_stage_periods(stages_directory), {}
    for key, stored_draft in json.loads(sections.pop("report_drafts")).get("drafts", {}).items():
        kind, stage, language = key.split(".")
        draft = {"kind": kind, "language": language, **_convert_plan(stored_draft.get("plan", {}))}
        if kind == "stage":
            drafts[f"{kind}.{language}.{stage}"] = draft | periods.get(int(stage), {"stage": int(stage)})
        else:
            drafts[f"{kind}.{language}"] = draft
    sections["report_edits"] = json.dumps({"drafts": drafts}, ensure_ascii=False)

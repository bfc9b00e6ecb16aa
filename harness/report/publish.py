"""Making a study's report: ``report.md``, its figures, ``results.json`` and ``results.csv``."""

import csv
import importlib.metadata
import io
import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from clmcheck.metrics.statistics import holm

from .. import __version__
from ..verdicts.baseline import FORMAT
from ..verdicts.findings import Exclusion, Findings
from ..verdicts.result import Result, strict_json
from .document import Document
from .drawing import Picture, draw
from .folder import FIGURES, REPORT, RESULTS, SIGNATURE, TABLE, replace_files
from .grid import ordered
from .pictures import pictures


@dataclass(frozen=True)
class Lead:
    """What a caller puts at the head of a report.

    Attributes
    ----------
    command
        Makes the report again.
    preface
        Markdown that follows the answer.
    page
        Markdown that stands in for the whole of ``report.md``, whose long tables are then left to
        ``results.csv``.
    pictures
        The figures that those show, by the names of their files.
    fields
        More fields for ``results.json``.
    """

    command: str
    preface: str = ""
    page: str | None = None
    pictures: Mapping[str, Picture] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)


def _json(head: Mapping[str, Any], results: Sequence[Result]) -> bytes:
    """One line for each field and each result, which keeps a baseline's diffs readable."""

    def line(value: Any) -> str:
        return json.dumps(strict_json(value), allow_nan=False)

    fields = "".join(f" {line(key)}: {line(value)},\n" for key, value in head.items())
    rows = ",\n  ".join(line(vars(result)) for result in results)
    return f'{{\n{fields} "results": [\n  {rows}\n ]\n}}\n'.encode()


def as_csv(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """A table for a spreadsheet, in which no text can be taken for a formula."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return "" if value != value else f"{value:.6g}"
        return f"'{value}" if isinstance(value, str) and value[:1] in tuple("=+-@\t\r") else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*rows[0], SIGNATURE])
    writer.writerows([*map(cell, row.values()), ""] for row in rows)
    return text.getvalue().encode()


def versions() -> dict[str, str]:
    """Of everything that shapes the figures."""
    libraries = ("numpy", "scipy", "numba", "hypothesis")
    own = {"clmcheck": __version__, "Python": platform.python_version()}
    return own | {name: importlib.metadata.version(name) for name in libraries}


def publish(
    folder: Path,
    findings: Findings,
    settings: Mapping[str, Any],
    overlay: Sequence[Any] | None,
    lead: Lead,
) -> Path:
    """Write the report of `findings` in `folder`. Returns the path of its text."""
    results, made_by = ordered(findings), versions()
    adjusted = holm([result.p_value for result in results]).tolist()
    shown = dict(lead.pictures)
    text = lead.page
    if text is None:
        shown |= pictures(results, findings, overlay)
        text = Document(
            results=results,
            holm={(r.level, r.id): p for r, p in zip(results, adjusted, strict=True)},
            findings=findings,
            settings=settings,
            versions=made_by,
            figures=shown,
            command=lead.command,
            preface=lead.preface,
        ).render()
    excluded = sorted(findings.of(Exclusion), key=lambda exclusion: exclusion.scenario)
    head = {
        "format": FORMAT,
        "about": SIGNATURE,
        "versions": made_by,
        "settings": settings,
        "figures": list(shown),
        "excluded": list(map(asdict, excluded)),
        "holm": adjusted,
        **lead.fields,
    }
    files = {f"{FIGURES}/{n}": draw(picture, folder / FIGURES / n) for n, picture in shown.items()}
    files[RESULTS] = _json(head, results)
    files[TABLE] = as_csv([result.single_figures() for result in results])
    files[REPORT] = f"<!-- {SIGNATURE} -->\n\n{text}".encode()
    replace_files(folder, files)
    return folder / REPORT

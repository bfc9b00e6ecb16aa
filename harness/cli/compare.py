"""``clmcheck compare``: which of two measures is better, on the same scenarios."""

from argparse import ArgumentParser, Namespace

from tabulate import tabulate

from ..options import DESIGN
from ..report import terminal
from ..scoring.metric import metric_id
from ..study import Study
from ..verdicts.comparison import BETTER, REFERENCE, UNDECIDED, WORSE, Comparison
from ..verdicts.levels import LEVELS
from ..verdicts.result import number
from . import FAILED
from .arguments import add_options, options_of, registry_here


def add_arguments(parser: ArgumentParser) -> None:
    """The measures, and the options of their study."""
    where = "a name, module:function or file.py:function"
    parser.add_argument("reference", metavar="A", help=f"the measure to compare with: {where}")
    parser.add_argument("others", metavar="B", nargs="+", help="the measure to compare, or several")
    add_options(parser, "level", "span", "output", "scenarios", "disturbance", "rule", *DESIGN)
    add_options(parser, "responses", "scheduler", "timeout")


def _table(level: str, rows: list[Comparison]) -> str:
    effect = LEVELS[level].effect
    cells = [
        [
            f"{row.span:g} s",
            row.output,
            row.measure,
            number(row.effect),
            row.verdict,
            "" if row.outcome == REFERENCE else row.figures,
            row.outcome,
        ]
        for row in rows
    ]
    headers = ["span", "output", "measure", effect, "verdict", "difference (95% interval)", ""]
    heading = f"{level.capitalize()} level: {LEVELS[level].question}"
    better = "higher" if LEVELS[level].direction > 0 else "lower"
    return f"{heading} A {better} {effect} is better.\n" + tabulate(
        cells, headers, disable_numparse=True
    )


def _tally(rows: list[Comparison]) -> str:
    better, worse, undecided = (
        sum(row.outcome == outcome for row in rows) for outcome in (BETTER, WORSE, UNDECIDED)
    )
    return (
        f"{rows[0].measure} is better than {rows[0].reference} in {better} of {len(rows)}"
        f" combinations, worse in {worse}, and undecided in {undecided}."
    )


def _placed(note: str, row: Comparison) -> str:
    """A note, with its row unless it is about the whole measure."""
    if note.startswith(row.measure):
        return note
    return f"{metric_id(row.span, row.output, row.measure)}: {note}"


def run(given: Namespace) -> int:
    """Print each level's table. The status is 1 only if a measure misbehaved."""
    measures = [given.reference, *given.others]
    study = Study(progress=True, registry=registry_here(), measure=measures, **options_of(given))
    rows = study.comparisons()
    print(terminal.design(study.describe()), end="\n\n")
    for level in dict.fromkeys(row.level for row in rows):
        own = [row for row in rows if row.level == level]
        print(_table(level, own))
        for name in dict.fromkeys(row.measure for row in own if row.outcome != REFERENCE):
            compared = [row for row in own if row.measure == name]
            print(compared[0].reason if len(compared) == 1 else _tally(compared))
        print()
    for note in dict.fromkeys(_placed(note, row) for row in rows for note in row.notes):
        print(note)
    return FAILED if any(row.verdict == "error" for row in rows) else 0

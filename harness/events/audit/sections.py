"""The Markdown that both reports share."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

import numpy as np

from ...report.markup import bullets, code, table, text
from ..loads import LeftOut
from ..validation.checking import CheckedLoad
from ..validation.played import Played
from ..validation.request import Inputs, Request
from ..validation.sight import SUBJECTS
from .answers import UNBALANCED

_FILTERS = {0.0: "no filter, as in plain samples", 2.0: "the two-cycle filter of the P class"}


def answer(sentences: Sequence[str]) -> str:
    """A paragraph, with its first sentence in bold."""
    return f"**{text(sentences[0])}** {text(' '.join(sentences[1:]))}"


def short_names(sources: Iterable[str]) -> dict[str, str]:
    """Each file's name without its folder, unless two would then be the same."""
    names = {source: PurePath(source).name for source in sources}
    return names if len(set(names.values())) == len(names) else {s: s for s in names}


def recordings(events: Sequence[Played], names: Mapping[str, str]) -> str:
    """A table of what each recording holds."""
    headers = ["Recording", "Frames/s", "Length, s", "Before: MW", "Mvar", "Lowest V, pu"]
    headers += ["Unbalance, pu", "Noise", "Wander in 1 s"]
    rows = [
        [
            text(names[event.recording.source]),
            f"{event.recording.rate:.4g}",
            f"{np.ptp(event.times):.1f}",
            f"{event.before.real:.4g}",
            f"{event.before.imag:.3g}",
            f"{event.lowest:.3f}",
            "not known" if (u := event.recording.unbalance) is None else f"{u:.3f}",
            f"{event.white:.2%}",
            f"{event.wander:.2%}",
        ]
        for event in events
    ]
    legend = (
        "Noise is the scatter of one frame, and wander is the load's own drift, both as shares of"
        " its apparent power. Unbalance is the largest negative-sequence voltage; above"
        f" {UNBALANCED} pu, the phases differ in ways that the model cannot follow."
    )
    return f"{table(headers, rows)}\n\n{legend}"


def largest_gap(event: Played, model: str) -> str:
    """Where `model` is furthest from the recording, as a table's cell."""
    gaps = event.recorded - event.powers[model]
    if np.isnan(gaps).all():
        return "the model cannot start"
    frame = int(np.nanargmax(abs(gaps)))
    gap, age = gaps[frame], event.times[frame] - event.recording.start
    size = f"{gap.real:+.3g} MW" if abs(gap.real) > abs(gap.imag) else f"{gap.imag:+.3g} Mvar"
    return f"{size} at {age:.2f} s"


def sight(load: CheckedLoad) -> str:
    """A table of the mistakes that the recordings would have shown."""
    seen, values, rows = load.sight, load.model.constants, []
    for subject, names in SUBJECTS.items():
        for name in names:
            sides = [f"{seen.below[name]:.3g} or less"] if name in seen.below else []
            sides += [f"{seen.above[name]:.3g} or more"] if name in seen.above else []
            shown = "; ".join(sides) or "**none**"
            rows.append([subject.capitalize(), name, f"{values[name]:.4g}", shown])
    legend = (
        "Had the load differed from the model in one constant alone, these are the nearest values"
        " that would have stood out. Where there is none, the recordings say nothing about it."
    )
    headers = ["Subject", "Constant", "In the model", "True values that would have shown"]
    return f"{legend}\n\n{table(headers, rows)}"


def _assumed(event: Played, is_stated: bool) -> list[str]:
    recording, notes = event.recording, list(event.recording.notes)
    notes.append(f"Its event begins after {recording.start:.3f} s.")
    notes.append(f"Its grid is taken to be of {recording.nominal_frequency:g} Hz.")
    if recording.window is None:
        kind = _FILTERS.get(event.cycles, f"a triangular filter of {event.cycles:g} cycles")
        notes.append(f"It is {'said' if is_stated else 'taken'} to have {kind}.")
    if recording.angle is None:
        notes.append(
            "It has no voltage angle. Motors respond to that, so a wide allowance is made for it."
        )
    return notes


def assumptions(
    events: Sequence[Played],
    left_out: Sequence[LeftOut],
    request: Request,
    names: Mapping[str, str],
) -> str:
    """A list of all that was repaired, assumed or left out. What all files share is said once."""
    notes = {e.recording.source: _assumed(e, request.window is not None) for e in events}
    lists = list(notes.values())
    shared = [n for n in lists[0] if all(n in each for each in lists)] if len(lists) > 1 else []
    lines = [f"Every recording: {' '.join(shared)}"] if shared else []
    for source, own in notes.items():
        if rest := [note for note in own if note not in shared]:
            lines.append(f"{names[source]}: {' '.join(rest)}")
    lines += [f"{names[each.source]} is left out: {each.cause}." for each in left_out]
    return bullets(map(text, lines))


def record(request: Request, inputs: Inputs, versions: Mapping[str, str]) -> list[str]:
    """The closing sections: what belongs to no load, the files, the versions and the command."""
    parts = []
    if inputs.strays:
        parts += ["## Left out", bullets(text(each) + "." for each in inputs.strays)]
    files = [[text(name), digest] for name, digest in inputs.digests.items()]
    parts += ["## Record", table(["File", "SHA-256"], files)]
    if any(name.lower().endswith((".cfg", ".dat")) for name in inputs.digests):
        parts.append("A COMTRADE digest is of its two files: the configuration, and then the data.")
    return [
        *parts,
        "Versions: " + ", ".join(f"{name} {number}" for name, number in versions.items()) + ".",
        "This command makes the report again:",
        code(request.command),
    ]

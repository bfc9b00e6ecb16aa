"""Writing the folder of an audit record: all of it or none."""

import importlib.metadata
import json
import platform
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from clmcheck.sim.errors import InputError

from ... import __version__
from ...report import folder as folders
from ...report.folder import FIGURES, LOADS, REPORT, SIGNATURE
from ...report.markup import text
from ..validation.checking import CheckedLoad
from ..validation.fitting import FittedLoad
from ..validation.parallel import run_all
from ..validation.request import Inputs, Request
from ..wording import printable
from . import answers, documents, entries, sections

FORMAT = 1
FITTED = "fitted.dyr"
_LONGEST_TITLE = 110  # characters


class _Drawing(NamedTuple):
    load: str
    title: str
    kind: str  # the name of a function in ``figures``
    arguments: tuple[Any, ...]  # those before the title


def prepare(request: Request) -> None:
    """Find out now whether the report can be written, and set an earlier one aside."""
    if (folder := request.folder) is None:
        return
    folders.check_folder(
        folder, (REPORT, LOADS, FITTED) if request.job == "fit" else (REPORT, LOADS)
    )
    if (folder / folders.RESULTS).exists():
        raise InputError(f"{folder} holds the report of a study; name another folder")
    is_input = request.dyr and Path(request.dyr).resolve() == (folder / FITTED).resolve()
    if is_input and request.job == "fit":
        raise InputError(f"the fit would replace its own start, {request.dyr}; name another folder")
    folders.set_aside(folder)


def _draw(drawings: Sequence[_Drawing], workers: int | None) -> list[bytes]:
    if not drawings:
        return []
    # Matplotlib takes long to import, so that is done only now, and once for all workers.
    from ...report.figures import png_of
    from . import figures

    tasks: dict[int, Callable[[], bytes]] = {}
    for k, drawing in enumerate(drawings):
        arguments = (*drawing.arguments, printable(drawing.title)[:_LONGEST_TITLE])
        tasks[k] = partial(png_of, getattr(figures, drawing.kind), arguments, SIGNATURE)
    return list(run_all(tasks, "figures", workers).values())


def _write(
    request: Request,
    inputs: Inputs,
    drawings: Sequence[_Drawing],
    document: Callable[[documents.Figures], list[str]],
    loads: Sequence[entries.Entry],
    more: Mapping[str, bytes],
) -> Path | None:
    if (folder := request.folder) is None:
        return None
    files, shown = dict(more), dict[str, list[str]]()
    names = [f"{request.job}-{k + 1}.png" for k in range(len(drawings))]
    for name, drawing, image in zip(names, drawings, _draw(drawings, request.workers), strict=True):
        files[f"{FIGURES}/{name}"] = image
        shown.setdefault(drawing.load, []).append(f"![{text(drawing.title)}]({FIGURES}/{name})")

    made_by = {"clmcheck": __version__, "Python": platform.python_version()}
    made_by |= {name: importlib.metadata.version(name) for name in ("numpy", "scipy", "numba")}
    summary = {
        "format": FORMAT,
        "about": SIGNATURE,
        "command": request.command,
        "versions": made_by,
        "tolerance": request.tolerance,
        "files": inputs.digests,
        "figures": names,
        "left_out": entries.left_out(inputs.strays),
        "loads": loads,
    }
    # A model that cannot start has an infinite error, and JSON has only null for that.
    strict = json.loads(json.dumps(summary), parse_constant=lambda _: None)
    files[LOADS] = (json.dumps(strict, indent=1) + "\n").encode()
    parts = [f"<!-- {SIGNATURE} -->", *document(shown), *sections.record(request, inputs, made_by)]
    files[REPORT] = ("\n\n".join(parts) + "\n").encode(errors="backslashreplace")
    folders.replace_files(folder, files)
    return folder / REPORT


def check(request: Request, inputs: Inputs, loads: Sequence[CheckedLoad]) -> Path | None:
    """Write the report of ``check``, if the request asks for one. Returns the path of its text."""
    names, drawings = sections.short_names(inputs.digests), []
    for load in loads:
        for event in load.events:
            title = f"{answers.title(load.load)}, {names[event.played.recording.source]}"
            title += f": misfit {event.misfit:.2f}"
            drawings.append(_Drawing(load.load, title, "event", (event.played,)))
    document = partial(documents.check, loads, request, names)
    return _write(request, inputs, drawings, document, [entries.checked(x) for x in loads], {})


def fit(request: Request, inputs: Inputs, loads: Sequence[FittedLoad]) -> Path | None:
    """Write the report of ``fit``, if the request asks for one. Returns the path of its text."""
    names, drawings = sections.short_names(inputs.digests), []
    for load in loads:
        if load.fit is None:
            continue
        name = answers.title(load.load)
        drawings.append(
            _Drawing(load.load, f"{name}: the fit", "summary", (load.constants, load.predictions))
        )
        for role, events in ("fitted to", load.fit.events), ("predicted", load.fit.predictions):
            for played in events:
                title = f"{name}, {names[played.recording.source]} ({role})"
                drawings.append(_Drawing(load.load, title, "event", (played,)))
    document = partial(documents.fit, loads, request, names)
    records = {FITTED: entries.dyr(loads).encode()}
    return _write(request, inputs, drawings, document, [entries.fitted(x) for x in loads], records)

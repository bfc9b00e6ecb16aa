"""Whether a PSS/E case will run, and what would be adjusted, found without compiling anything."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .case import Case
from .errors import InputError, UnsupportedError
from .powerflow import AS_STORED, PowerFlow, solve_power_flow
from .readers.omissions import names_in
from .readers.psse import read_case
from .readers.text import FilePath
from .simulator import Simulator

_SHOWN = 8  # lines under one heading, unless all are asked for
_LONGEST_LINE = 300  # characters; likewise
_AT_LIMIT = 1e-3  # pu; Q this little beyond a limit is not worth a mention


@dataclass(frozen=True)
class Inspection:
    """What ``inspect_case`` found. Printing it gives the text of ``clmcheck inspect``.

    Attributes
    ----------
    case
        The case as it would be simulated, without anything that is unsupported.
    refusals
        The errors that would stop a study; none if the case will run.
    flow
        Its power flow, or None if there is no solution.
    adjustments
        What would be adjusted unasked, a sentence each.
    load_buses
        The buses whose loads can be composite, or None if the case does not get so far.
    static_loads
        For each load that is always static, as ``bus:id``, the reason.
    """

    case: Case
    refusals: tuple[InputError, ...]
    flow: PowerFlow | None = None
    adjustments: tuple[str, ...] = ()
    load_buses: tuple[int, ...] | None = None
    static_loads: dict[str, str] = field(default_factory=dict)

    @property
    def runs(self) -> bool:
        """Whether the case starts as it is."""
        return not self.refusals

    def __str__(self) -> str:
        return self.text()

    def text(self, *, everything: bool = False, prefix: str | None = None) -> str:
        """The findings in words. Long lists are cut short, unless `everything` is asked for.

        Advice is spelled for a command whose options start with `prefix`, or else for Python.
        """
        left_out = any(isinstance(error, UnsupportedError) for error in self.refusals)
        sections = {
            "Size": _size(self.case),
            "Models": _models(self.case),
            "Power flow": _movement(self.case, self.flow) if self.flow else (),
            "Loads": self._loads(),
            "Adjusted": self.adjustments,
            "Ignored, as asked": () if left_out else self.case.ignored,
        }
        parts = [f"{self.case.name} {'will run' if self.runs else 'will not run as it is'}."]
        for error in self.refusals:
            heading, *lines = (str(error) if prefix is None else error.spelled(prefix)).split("\n")
            whole = everything or isinstance(error, UnsupportedError)
            parts.append("\n".join([heading, *(lines if whole else _cut(lines))]))
        if left_out:
            parts.append("What follows describes the case with those left out.")
        for heading, found in sections.items():
            if lines := [f"  {line}" for line in found]:
                whole = everything or heading == "Models"
                parts.append("\n".join([f"{heading}:", *(lines if whole else _cut(lines))]))
        return "\n\n".join(parts)

    def _loads(self) -> Iterator[str]:
        if self.load_buses is None:
            return
        buses = ", ".join(map(str, self.load_buses)) or "none"
        yield f"Buses whose loads can be composite, {len(self.load_buses):,} in all: {buses}"
        by_reason = defaultdict(list)
        for name, reason in self.static_loads.items():
            by_reason[reason].append(name)
        for reason, names in by_reason.items():
            yield f"Always static, since {reason}: {', '.join(names)}"


def inspect_case(raw: FilePath, dyr: FilePath, ignore: str | Iterable[str] = ()) -> Inspection:
    """Read a case and start it, going as far as it allows. The arguments are ``read_case``'s.

    Raises
    ------
    InputError
        Only if the files cannot be read at all. Other refusals are part of the result.
    """
    ignore = names_in(ignore)
    refusals: list[InputError] = []
    try:
        case = read_case(raw, dyr, ignore)
    except UnsupportedError as unsupported:
        refusals.append(unsupported)
        try:
            case = read_case(raw, dyr, [*ignore, *unsupported.names])
        except InputError:  # too little is left, as when the swing machine's model is unsupported
            raise unsupported from None
    found = Inspection(case, tuple(refusals), adjustments=case.remarks)
    try:
        found = replace(found, flow=solve_power_flow(case))
        simulator = Simulator(case)
    except InputError as refusal:
        return replace(found, refusals=(*refusals, refusal))
    static = {
        case.loads[position].name: reason
        for position, reason in sorted(simulator.loads.refusals.items())
    }
    # Limits that point to wrong data come first, so that a list cut short still shows them.
    controls = sorted(simulator.adjustments, key=lambda control: not control.suspect)
    return replace(
        found,
        adjustments=(*case.remarks, *(control.sentence for control in controls)),
        load_buses=simulator.load_buses,
        static_loads=static,
    )


def _cut(lines: Sequence[str]) -> list[str]:
    """The first few of `lines`, each shortened, and a count of the rest."""
    kept = ["  " + textwrap.shorten(line, _LONGEST_LINE, placeholder=" ...") for line in lines]
    if len(kept) > _SHOWN:
        kept[_SHOWN - 1 :] = [f"  ... and {len(kept) - _SHOWN + 1:,} more"]
    return kept


def _size(case: Case) -> Iterator[str]:
    areas = Counter(bus.area for bus in case.buses if not bus.internal)
    generation = sum(machine.power.real for machine in case.machines) * case.base_mva
    drawn = [load.nominal.real * case.base_mva for load in case.loads if load.nominal.real > 0]
    yield f"{areas.total():,} buses and {len(case.branches):,} branches, at {case.frequency:g} Hz"
    yield f"{len(case.machines):,} machines generate {generation:,.0f} MW"
    yield f"{len(drawn):,} loads draw {sum(drawn):,.0f} MW"
    yield "Buses by area: " + ", ".join(f"{areas[area]:,} in {area}" for area in sorted(areas))


def _models(case: Case) -> Iterator[str]:
    powers = defaultdict(list)
    for machine in case.machines:
        for record in machine.models:
            powers[record.model].append(machine.power.real)
    for load in case.loads:
        if load.composite:
            powers[load.composite.model].append(load.nominal.real)
    for model, each in sorted(powers.items()):
        yield f"{model:<9}{len(each):>6,}{sum(each) * case.base_mva:>10,.0f} MW"


def _movement(case: Case, flow: PowerFlow) -> Iterator[str]:
    """Yield how the power flow differs from the one in the file."""
    buses = [bus for bus in case.buses if not bus.internal]
    solved = flow.voltage[[case.index[bus.number] for bus in buses]]
    stored = np.array([bus.voltage for bus in buses])
    moved, turned = np.abs(np.abs(solved) - np.abs(stored)), np.abs(np.angle(solved / stored))
    if max(moved.max(), turned.max()) < AS_STORED:
        yield "It opens at the stored solution"
    else:
        yield "The file's voltages are not a solution, so the case was solved again"
    yield (
        f"Voltages moved by up to {moved.max():.2g} pu, at bus {buses[moved.argmax()].number}, "
        f"and angles by up to {np.degrees(turned.max()):.2g} degrees"
    )
    made_up = flow.generation.real.sum() - sum(machine.power.real for machine in case.machines)
    yield f"The swing bus's output changed by {made_up * case.base_mva:+z,.1f} MW"
    lowest, highest = np.abs(solved).argmin(), np.abs(solved).argmax()
    yield (
        f"Voltages run from {abs(solved[lowest]):.3f} pu at bus {buses[lowest].number} "
        f"to {abs(solved[highest]):.3f} pu at bus {buses[highest].number}"
    )
    if beyond := [
        machine.name
        for machine, q in zip(case.machines, flow.generation.imag, strict=True)
        if not machine.q_min - _AT_LIMIT <= q <= machine.q_max + _AT_LIMIT
    ]:
        yield f"Machines that start beyond a reactive limit: {', '.join(beyond)}"

"""A case from a PSS/E RAW file and its DYR file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..case import Bus, Case, Load, Machine
from ..errors import InputError
from .dynamics import Dynamics
from .dyr import read_entries
from .omissions import Omissions
from .raw import RawCase, read_raw
from .step_ups import note_ignored_step_ups, with_step_ups
from .text import FilePath

MOST_NETTED = 0.2  # of generation: what machines with no dynamic model may carry


def read_case(raw: FilePath, dyr: FilePath, ignore: str | Iterable[str] = ()) -> Case:
    """Read a grid and its dynamic models.

    Parameters
    ----------
    raw : path
        A RAW file of revision 29 to 36.
    dyr : path
        Its DYR file.
    ignore : str or iterable of str
        What to leave out, in any letter case: DYR models, machines as ``bus:id``, and the names
        that the refusal of a case gives. ``Case.ignored`` lists what they matched.

    Returns
    -------
    Case
        A machine that is left out, or has no dynamic model, is a negative load with the id
        ``GEN<id>``, after the file's own loads. ``Case.remarks`` says what was adjusted unasked.

    Raises
    ------
    InputError
        For the first mistake, with its file, line and field, or for everything unsupported.
    """
    omissions = Omissions(ignore)
    grid = read_raw(raw, omissions)
    note_ignored_step_ups(grid.case, grid.machine_rows, omissions)
    dynamics = Dynamics(grid, omissions)
    entries = list(read_entries(dyr))
    if not entries:
        raise InputError(f"{dyr}: the file holds no records")
    for entry in entries:
        dynamics.add(entry)

    loads = dynamics.equip_loads()
    equipped = [dynamics.equip_machine(machine) for machine in grid.case.machines]
    modelled = {machine.name for machine in equipped if dynamics.can_run(machine)}
    machines = [m for m in equipped if m.name in modelled and not omissions.ignores(m.name)]
    loads += _net(equipped, modelled, grid, omissions)
    ignored = omissions.settle()

    case = replace(
        grid.case,
        buses=_with_kinds(raw, grid.case.buses, machines),
        loads=tuple(loads),
        machines=tuple(machines),
        ignored=ignored,
        remarks=tuple(omissions.remarks),
    )
    return with_step_ups(case, grid.machine_rows, omissions)


def _with_kinds(
    raw: FilePath, buses: Sequence[Bus], machines: Sequence[Machine]
) -> tuple[Bus, ...]:
    """Return `buses`, with each that keeps none of its machines made a load bus."""
    plants = {machine.bus for machine in machines}
    swings = [bus.number for bus in buses if bus.kind == "slack"]
    if plants.isdisjoint(swings):
        raise InputError(
            f"{raw}: swing bus {swings[0]} has no machine in service with a generator model; "
            "give it one, or set IDE = 3 at another plant"
        )
    return tuple(
        bus if bus.kind == "PQ" or bus.number in plants else replace(bus, kind="PQ")
        for bus in buses
    )


def _net(
    machines: Sequence[Machine], modelled: set[str], grid: RawCase, omissions: Omissions
) -> list[Load]:
    """Return a negative load for each machine that is ignored or is not among the `modelled`."""
    megawatts = {m.name: m.power.real * grid.case.base_mva for m in machines}
    bare = [name for name in megawatts if name not in modelled and not omissions.ignores(name)]
    carried = sum(abs(megawatts[name]) for name in bare)
    share = carried / (sum(map(abs, megawatts.values())) or 1)
    unasked = share <= MOST_NETTED and not omissions.ignores("NOMODEL")
    if bare and unasked:
        listed = ", ".join(f"{name} ({megawatts[name]:,.0f} MW)" for name in bare)
        omissions.remarks.append(
            f"Machines with no dynamic model are netted as loads, {len(bare):,} of them with "
            f"{carried:,.0f} MW or {share:.1%} of generation: {listed}"
        )
    reason = f"that is {share:.0%} of generation, where up to {MOST_NETTED:.0%} is netted unasked"
    omissions.explain("NOMODEL", reason)

    loads = []
    for machine in machines:
        name, source = machine.name, grid.machine_rows[machine.bus, machine.id].source
        models = ", ".join(record.model for record in machine.models)
        without = f", without its {models}" if models else ""
        if omissions.ignores(name):
            omissions.add(name, source, f"machine {name} is a negative load{without}")
        elif name in modelled:
            continue
        elif not unasked:
            what = f"machine {name} has no usable generator model, so is a negative load{without}"
            omissions.add("NOMODEL", source, what, megawatts[name])
        loads.append(Load(machine.bus, f"GEN{machine.id}", -machine.power))
    return loads

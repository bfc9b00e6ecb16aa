"""The records of a DYR file, filed under the machines and loads that they describe."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import get_args

from ..case import Load, Machine, Record
from ..errors import InputError
from ..models import MODELS
from ..models.base import Kind
from .dyr import SCOPES, Entry, is_composite, read_composite
from .fields import identifier
from .omissions import Omissions
from .raw import RawCase
from .raw_injections import Key
from .text import parse_number

_Target = tuple[str, int, str]  # a scope, the number of its bus or group, and a load id or "*"

_KINDS = get_args(Kind)
_LOAD_MODEL = re.compile(rf".{{4}}({'|'.join(SCOPES)})(U\d)?")  # such as CLODBL or CMLDZNU2


class Dynamics:
    """Takes a DYR file's records one by one, and then equips the grid with them."""

    def __init__(self, grid: RawCase, omissions: Omissions) -> None:
        self.grid, self.omissions = grid, omissions
        self.running = {(machine.bus, machine.id): machine for machine in grid.case.machines}
        self.loads = {(load.bus, load.id): load for load in grid.case.loads}
        self.idle_loads = set(grid.load_groups) - set(self.loads)
        self.models: dict[Key, dict[str, Record]] = defaultdict(dict)
        self.composites: dict[_Target, Record] = {}
        self.first_versions: set[Record] = set()  # the composites that were CMLDBLU1

    @cached_property
    def targets(self) -> set[_Target]:
        """Everything that a composite record could name, in service or not."""
        return {target for key in self.grid.load_groups for target in self._targets(key)}

    def add(self, entry: Entry) -> None:
        """File a record, or note it as unsupported or ignored."""
        if self._is_idle(entry):
            _check_single(entry)
        elif self.omissions.ignores(entry.model):
            self._leave_out(entry)
        elif entry.model in MODELS:
            self._add_machine_model(entry)
        elif is_composite(entry):
            self._add_composite(entry)
        elif self._is_of_ignored_machine(entry):
            _check_single(entry)
        else:
            self._leave_out(entry)

    def equip_loads(self) -> list[Load]:
        """Return the grid's loads, each with the narrowest composite record that covers it."""
        loads = []
        for key, load in self.loads.items():
            records = (self.composites.get(target) for target in self._targets(key))
            narrowest = next(filter(None, records), None)
            loads.append(replace(load, composite=narrowest) if narrowest else load)
        if count := sum(load.composite in self.first_versions for load in loads):
            self.omissions.remarks.append(
                f"CMLDBLU1 is run as CMLDBLU2 with Frcel = 1, at {count:,} of the loads. PSS/E's "
                "CMLDBLU1 differs in its feeder's compensation, its motors' power factor and its "
                "behaviour at low voltage"
            )
        return loads

    def equip_machine(self, machine: Machine) -> Machine:
        """Return `machine` with its models."""
        models = self.models[machine.bus, machine.id]
        return replace(machine, models=tuple(models[kind] for kind in _KINDS if kind in models))

    def can_run(self, machine: Machine) -> bool:
        """Tell whether `machine` has a model that injects its power, and not only controls."""
        return not {"generator", "converter"}.isdisjoint(self.models[machine.bus, machine.id])

    def _targets(self, load: Key) -> Iterator[_Target]:
        """Yield everything that a record could name to cover a load, narrowest first."""
        if load not in self.grid.load_groups:  # distributed generation
            return
        bus, name = load
        numbers = {"bus": bus, **self.grid.load_groups[load], "all": 0}
        for scope in SCOPES.values():
            yield scope, numbers[scope], name
            yield scope, numbers[scope], "*"

    def _owner(self, entry: Entry) -> tuple[str, Key]:
        """Return what a record names, "machine", "load" or "group", and its number and id."""
        number = parse_number(entry.head.field("BUS"))
        if not number.is_integer():
            return "group", (0, "")
        key = int(number), entry.head.id("ID")
        # A load can have the same bus and id as a machine; a load model's name ends in its scope.
        if entry.model not in MODELS and (scope := _LOAD_MODEL.fullmatch(entry.model)):
            return "load" if SCOPES[scope[1]] == "bus" else "group", key
        return "machine", key

    def _is_idle(self, entry: Entry) -> bool:
        """Tell whether a record belongs to one machine or load that is out of service."""
        kind, key = self._owner(entry)
        if kind == "machine":
            return key in self.grid.machine_rows and key not in self.running
        return kind == "load" and key in self.idle_loads

    def _is_of_ignored_machine(self, entry: Entry) -> bool:
        kind, key = self._owner(entry)
        machine = self.running.get(key) if kind == "machine" else None
        return machine is not None and self.omissions.ignores(machine.name)

    def _leave_out(self, entry: Entry) -> None:
        _check_single(entry)
        head = entry.head
        owner = " ".join(filter(None, (head.field("BUS"), identifier(head.field("ID")))))
        what = f"model {entry.model} of {owner}"
        self.omissions.add(entry.model, head.source, what, self._megawatts(entry))

    def _megawatts(self, entry: Entry) -> float:
        """Return the stored power of the one machine or load that a record names, or else 0."""
        kind, key = self._owner(entry)
        power = 0j
        if kind == "machine" and key in self.running:
            power = self.running[key].power
        elif kind == "load" and (load := self.loads.get(key)):
            power = load.nominal
        return power.real * self.grid.case.base_mva

    def _add_machine_model(self, entry: Entry) -> None:
        head, model = entry.head, MODELS[entry.model]
        bus, name = head.integer("BUS"), head.id("ID")
        if (bus, name) not in self.running:
            raise head.error("ID", f"{self.grid.case.name} has no machine {bus}:{name}")
        record = entry.record(model.parameters._fields)
        first = self.models[bus, name].setdefault(model.kind, record)
        if first is not record:
            raise head.error(
                "MODEL",
                f"machine {bus}:{name} already has the {model.kind} {first.model} ({first.source})",
            )

    def _add_composite(self, entry: Entry) -> None:
        head = entry.head
        scope, record = read_composite(entry)
        number, name = 0 if scope == "all" else head.integer("BUS"), head.id("ID")
        what = f"load {name!r}" + ("" if scope == "all" else f" in {scope} {number}")
        if (scope, number, name) not in self.targets:
            raise head.error("ID", f"{self.grid.case.name} has no {what}")
        if (first := self.composites.setdefault((scope, number, name), record)) is not record:
            raise head.error("MODEL", f"{what} already has a composite model ({first.source})")
        if entry.model.endswith("U1"):
            self.first_versions.add(record)


def _check_single(entry: Entry) -> None:
    """Refuse a record about to be passed over if, lacking a slash, it has swallowed the next."""
    start = entry.head.positions["MODEL"] + 1
    for field, source in zip(entry.fields[start:], entry.sources[start:], strict=True):
        if identifier(field) in MODELS or identifier(field) == "USRLOD":
            raise InputError(f"{source}: the {entry.model} record before this one has no slash")

"""The three-area IEEE Reliability Test System at peak load, from the tables in ``data/``."""

import cmath
import csv
import math
from functools import cache
from importlib.resources import files
from typing import Literal, cast

from .case import Branch, Bus, Case, Load, Machine, Record

BASE_MVA = 100.0

_Row = dict[str, str]  # a line of a table, by column


@cache
def rts96() -> Case:
    """Return RTS-96: 73 buses, 120 branches, 51 loads and 45 machines, at 60 Hz.

    Each machine has GENROU and SEXS records, and all but the three condensers have TGOV1.
    """
    buses = _table("buses")
    dynamics = {row["group"]: row for row in _table("dynamics")}
    loads = (Load(int(row["bus"]), "1", _power(row, "p_load_mw", "q_load_mvar")) for row in buses)
    return Case(
        name="RTS-96",
        base_mva=BASE_MVA,
        frequency=60.0,
        buses=tuple(_bus(row) for row in buses),
        branches=tuple(_branch(row) for row in _table("branches")),
        loads=tuple(load for load in loads if load.power),
        machines=tuple(_machine(row, dynamics[row["group"]]) for row in _table("machines")),
    )


def _table(name: str) -> list[_Row]:
    text = (files("clmcheck.sim") / "data" / f"rts96_{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(line for line in text.splitlines() if not line.startswith("#")))


def _power(row: _Row, real: str, reactive: str) -> complex:
    return complex(float(row[real]), float(row[reactive])) / BASE_MVA


def _bus(row: _Row) -> Bus:
    return Bus(
        number=int(row["bus"]),
        kind=cast(Literal["PQ", "PV", "slack"], row["type"]),
        voltage=cmath.rect(float(row["vm_pu"]), math.radians(float(row["va_deg"]))),
        shunt=1j * float(row["b_shunt_mvar"]) / BASE_MVA,
        area=int(row["bus"]) // 100,
    )


def _branch(row: _Row) -> Branch:
    half_charging = 0.5j * float(row["b_pu"])
    return Branch(
        from_bus=int(row["from_bus"]),
        to_bus=int(row["to_bus"]),
        circuit=row["circuit"],
        impedance=complex(float(row["r_pu"]), float(row["x_pu"])),
        tap=float(row["tap_from"]),
        shunt_from=half_charging,
        shunt_to=half_charging,
        transformer=row["kind"] == "transformer",
    )


def _machine(row: _Row, dynamics: _Row) -> Machine:
    models = []
    for model in ("GENROU", "SEXS", "TGOV1"):
        cells = [cell for column, cell in dynamics.items() if column.startswith(f"{model}.")]
        if any(cells):
            models.append(Record(model, tuple(map(float, cells)), f"RTS-96, {row['group']}"))
    return Machine(
        bus=int(row["bus"]),
        id=row["machine_id"],
        power=_power(row, "p_mw", "q_mvar"),
        q_min=float(row["q_min_mvar"]) / BASE_MVA,
        q_max=float(row["q_max_mvar"]) / BASE_MVA,
        v_set=float(row["v_set_pu"]),
        regulated_bus=int(row["bus"]),
        base_mva=float(row["mbase_mva"]),
        impedance=1j * float(dynamics["GENROU.Xd_pp"]),
        models=tuple(models),
    )

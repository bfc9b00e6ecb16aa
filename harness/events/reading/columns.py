"""The role of every column of a table: from its headings together, and from ``--columns``."""

import re
import shlex
from collections import defaultdict
from dataclasses import replace

import numpy as np

from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.channel_table import Table
from clmcheck.sim.readers.comtrade import Comtrade

from .headings import Role, role_of, unit_in

Roles = dict[int, Role]  # by the column's position

PHASES, LINES = ("A", "B", "C"), ("AB", "BC", "CA")
_PHASE_NAMES = ("ABC", "RYB", "RST", "123")
_COLUMNS_SHOWN = 12


def rank_as_header(titles: list[str]) -> int:
    """Return how many different things a row names, which is highest for the header."""
    return len({role for title in titles if (role := role_of(title))})


def roles_of(table: Table, columns: str) -> Roles:
    """Return the role of each column that has one, with its phase as one of PHASES or LINES."""
    roles = _read(table.titles)
    if isinstance(table, Comtrade):
        described = _read(table.descriptions)
        if len(set(described.values())) == len(described):
            roles = max(roles, described, key=_count_phases)
    named = _named(table, columns)
    kept = {
        position: role
        for position, role in roles.items()
        if position not in named and not any(_replaces(new, role) for new in named.values())
    }
    roles = _with_phases(_with_low_buses(kept) | named)
    has_time = any(role.quantity == "time" for role in roles.values())
    if roles and not has_time and 0 not in roles and not table.titles[0]:
        roles[0] = Role("time")  # as pandas writes its index
    return roles


def _count_phases(roles: Roles) -> int:
    return sum(bool(role.phase) for role in _with_phases(roles).values())


def _read(titles: list[str]) -> Roles:
    names = {re.sub(r"\s*[(\[].*", "", title.upper()) for title in titles}
    roles = {}
    for position, title in enumerate(titles):
        # Va is an angle beside Vm, and a phase beside Vb.
        if match := re.fullmatch(r"([^(\[]*)[aA](\s*[(\[].*)?", title):
            stem = match[1].upper()
            if f"{stem}M" in names and f"{stem}B" not in names:
                title = f"{match[1]} angle{match[2] or ''}"
        if role := role_of(title):
            roles[position] = role
    return roles


def _named(table: Table, columns: str) -> Roles:
    """Return the roles that ``--columns`` gives. Each key is read as a heading is."""
    named: Roles = {}
    titles = [" ".join(title.upper().split()) for title in table.titles]
    # A comma starts the next item only if a key follows it, since headings hold commas too.
    for item in filter(str.strip, re.split(r",(?=[^,=]*=)", columns)):
        key, _, column = (text.strip() for text in item.partition("="))
        role = role_of(key)
        if not role or not column:
            raise InputError(
                f"--columns: {item!r} is not KEY=HEADING or KEY=NUMBER, with a key such as time, "
                "V, Vang, I, Iang, P, Q, F, VA, VAang, P[kW] or QL:103"
            )
        wanted = " ".join(column.upper().split())
        found = [n for n, title in enumerate(titles) if title == wanted]
        found = found or [n for n, title in enumerate(titles) if title.startswith(wanted + " [")]
        if not found and column.isdecimal() and 1 <= int(column[:9]) <= len(titles):
            found = [int(column) - 1]
        if len(found) != 1 or found[0] in named:
            problem = "must be named once, by its number" if found else "is not one of its columns"
            raise InputError(
                f"{table.source}: {column!r} in --columns {problem}; {_its_columns(table)}"
            )
        if not role.unit:
            role = replace(role, unit=unit_in(table.titles[found[0]], role))
        named[found[0]] = replace(role, form="named")
    return named


def _replaces(named: Role, read: Role) -> bool:
    """Tell whether a column that the user named takes the place of one that was recognised."""
    if named.place and named.place != read.place:
        return False
    if {named.quantity, read.quantity} in ({"I", "PL"}, {"I", "QL"}):
        return True
    return named.channel == read.channel and named.part == read.part


def _with_low_buses(roles: Roles) -> Roles:
    """Take the digits of P1, P2 and so on for buses, unless they can be three phases' or one's."""
    powers = [role for role in roles.values() if role.quantity in ("PL", "QL") and not role.form]
    digits = {role.phase for role in powers if role.phase.isdecimal() and not role.place}
    has_buses = any(role.place.isdecimal() and not role.phase for role in powers)
    if not digits or (digits in ({"1"}, {"3"}, {"1", "2", "3"}) and not has_buses):
        return roles
    return {
        position: replace(role, place=role.phase, phase="")
        if role.phase.isdecimal() and not role.place
        else role
        for position, role in roles.items()
    }


def _with_phases(roles: Roles) -> Roles:
    """Settle what each phase's letter or digit means, which depends on the others beside it."""
    groups: dict[tuple[str, str], Roles] = defaultdict(dict)
    for position, role in roles.items():
        groups[role.quantity, role.place][position] = role
    settled: Roles = {}
    for (quantity, _), group in groups.items():
        phases = {role.phase for role in group.values()}
        names = {"": "", **{line: line for line in LINES}}
        if letters := next((each for each in _PHASE_NAMES if set(each) <= phases), None):
            names |= dict(zip(letters, PHASES, strict=True))
        else:
            # V1 with no V3 is the positive sequence, and V0 and V2 are the other two.
            names |= {"1": "", "A": "A", "B": "B", "C": "C"}
            if quantity in ("PL", "QL") and phases == {"3"}:  # a relay's three-phase total
                names["3"] = ""
        for position, role in group.items():
            if role.phase in names:
                settled[position] = replace(role, phase=names[role.phase])
    return dict(sorted(settled.items()))


def ask_for_columns(table: Table, roles: Roles) -> str:
    """Return the end of a message: the columns, and ``--columns`` filled in with a best guess."""
    guess: dict[str, int] = {}
    for position, role in roles.items():
        key = {"PL": "P", "QL": "Q"}.get(role.quantity, role.quantity) + role.phase
        key += {"angle": "ang", "real": "re", "imaginary": "im"}.get(role.part, "")
        if role.quantity not in ("status", "P", "Q"):
            guess.setdefault(key, position)
    if "time" not in guess and 0 not in guess.values():
        guess = {"time": 0} | guess
    free = [n for n in range(len(table.titles)) if n not in roles and n not in guess.values()]
    free = free[:_COLUMNS_SHOWN]
    columns = {
        position: values[~np.isnan(values)]
        for position, values in zip(free, table.numbers(free), strict=True)
        if len(np.unique(values[~np.isnan(values)])) > 2
    }
    for position, values in list(columns.items()):
        if any(np.abs(values - nominal).max() < 1.5 for nominal in (50, 60)):
            guess.setdefault("F", position)
            del columns[position]
    missing = [key for key in "VPQ" if not any(known.startswith(key) for known in guess)]
    if any(re.fullmatch("I.?(ang|im)", key) for key in guess):
        missing = [key for key in missing if key == "V"]
    in_pu = [position for position, values in columns.items() if 0.9 < np.median(values) < 1.1]
    if "V" in missing and in_pu:
        columns = {in_pu[0]: columns[in_pu[0]]} | columns
    guess |= dict(zip(missing, columns, strict=False))
    items = [f"{key}={_reference(table, position)}" for key, position in guess.items()]
    items += [f"{key}=?" for key in missing if key not in guess]
    return (
        f"{_its_columns(table)}. Say what they hold; a guess, to be checked, is "
        f"--columns {shlex.quote(','.join(items))}"
    )


def _reference(table: Table, position: int) -> str:
    title = table.titles[position]
    is_plain = title and table.titles.count(title) == 1 and not re.search(r"[,=]|^\d+$", title)
    return title if is_plain and title.isprintable() else str(position + 1)


def _its_columns(table: Table) -> str:
    if not any(table.titles):
        return f"it has {len(table.titles)} columns and no header row"
    shown = [f"{n} {title[:60]!r}" for n, title in enumerate(table.titles[:_COLUMNS_SHOWN], 1)]
    if (more := len(table.titles) - len(shown)) > 0:
        shown.append(f"and {more} more")
    return f"its columns are {', '.join(shown)}"

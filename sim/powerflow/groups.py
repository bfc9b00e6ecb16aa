"""The machines that regulate one bus form a *group*, which shares its reactive output.

While a group regulates, that bus's magnitude is known and the group's output is an unknown; at a
limit the two change places. Local control is the case of a group that sits on its own bus.
"""

import numpy as np
from numpy.typing import NDArray

from ..case import Case, Machine

Reals = NDArray[np.float64]


class Groups:
    """The machines on PV and slack buses, grouped by the bus that they regulate.

    With `as_stored`, a limit that a machine's stored Q lies beyond is moved out to that Q.

    Attributes
    ----------
    members, group : int arrays (members,)
        Each member's position in ``case.machines``, and its group.
    bus, v_set, slack : arrays (groups,)
        The regulated bus's position, its set-point in pu, and whether it is a slack bus.
    stored, room_up, room_down : float arrays (members,)
        A member's stored Q, and how far that can rise and fall, pu.
    lowest, highest : float arrays (groups,)
        How far a group's Q can move from the stored one, pu.
    share : float array (members,)
        A member's part of its group's rating.
    """

    def __init__(self, case: Case, *, as_stored: bool) -> None:
        kinds = {bus.number: bus.kind for bus in case.buses}
        self.members = np.flatnonzero([kinds[machine.bus] != "PQ" for machine in case.machines])
        machines = [case.machines[member] for member in self.members]

        # A plant follows its first machine. Only a slack bus's own plant holds its voltage.
        targets: dict[int, int] = {}
        leaders: dict[int, Machine] = {}
        for machine in machines:
            local = "slack" in (kinds[machine.bus], kinds[machine.regulated_bus])
            targets.setdefault(machine.bus, machine.bus if local else machine.regulated_bus)
            leaders.setdefault(targets[machine.bus], machine)
        numbers = {target: number for number, target in enumerate(leaders)}

        self.group = np.array([numbers[targets[m.bus]] for m in machines], dtype=np.intp)
        self.bus = np.array([case.index[target] for target in leaders], dtype=np.intp)
        self.v_set = np.array([leader.v_set for leader in leaders.values()])
        self.slack = np.array([kinds[target] == "slack" for target in leaders], dtype=bool)

        stored = np.array([machine.power.imag for machine in machines])
        q_min = np.array([machine.q_min for machine in machines])
        q_max = np.array([machine.q_max for machine in machines])
        if as_stored:
            q_min, q_max = np.minimum(q_min, stored), np.maximum(q_max, stored)
        self.stored = np.where(self.slack[self.group], stored, np.clip(stored, q_min, q_max))
        self.room_up = np.maximum(q_max - self.stored, 0)
        self.room_down = np.maximum(self.stored - q_min, 0)
        self.highest, self.lowest = self.total(self.room_up), -self.total(self.room_down)
        rating = np.array([machine.base_mva for machine in machines])
        self.share = rating / self.total(rating)[self.group]

    def total(self, values: Reals) -> Reals:
        """Sum `values` (members,) over each group."""
        return np.bincount(self.group, values, len(self.bus)).astype(np.float64)

    def outputs(self, change: Reals) -> tuple[Reals, Reals]:
        """Return each member's Q, and its slope, when its group's Q has moved by ``change``.

        A change is shared in proportion to the room left, so all members reach their limits
        together. What lies past the limits is shared by rating.
        """
        within = np.clip(change, self.lowest, self.highest)[self.group]
        excess = change[self.group] - within
        room = np.where(within >= 0, self.room_up, self.room_down)
        group_room = self.total(room)[self.group]
        slope = np.where(group_room > 0, room / group_room, self.share)
        q = self.stored + slope * within + self.share * excess
        return q, np.where(excess == 0, slope, self.share)

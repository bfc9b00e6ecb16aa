"""What a column holds, from the words of its heading.

Exports agree on their words, such as V, Mag and MW, and on little else. So a heading is split into
words, each known word says one thing about the column, and the rest name the place.
"""

import re
from dataclasses import dataclass, replace

from clmcheck.sim.readers.channel_names import ACTIVE_UNITS, REACTIVE_UNITS, parse_heading

#: The units that each part of a quantity may have, with the factor to s, V, A, MW, Mvar or Hz.
#: The factor of pu and of cycles is not in the heading, and stands as 1.
UNITS: dict[str, dict[str, float]] = {
    "time": {"S": 1, "MS": 1e-3, "US": 1e-6, "NS": 1e-9, "CYCLES": 1, "MIN": 60},
    "V": {"V": 1, "KV": 1e3, "PU": 1, "%": 0.01},
    "I": {"A": 1, "KA": 1e3, "PU": 1},
    "angle": {"DEG": 1, "RAD": 57.29577951308232},
    "PL": ACTIVE_UNITS | {"PU": 1},
    "QL": REACTIVE_UNITS | {"PU": 1},
    "P": ACTIVE_UNITS | {"PU": 1},
    "Q": REACTIVE_UNITS | {"PU": 1},
    "F": {"HZ": 1, "MHZ": 1e-3, "PU": 1},
}
_SPELLINGS = {
    "S": "SEC SECS SECOND SECONDS",
    "MS": "MSEC MILLISECOND MILLISECONDS MILLIS",
    "US": "USEC MICROSECOND MICROSECONDS \N{GREEK CAPITAL LETTER MU}S",
    "NS": "NANOSECONDS",
    "V": "VOLT VOLTS VRMS",
    "KV": "KVRMS KILOVOLTS",
    "A": "AMP AMPS AMPERE AMPERES ARMS",
    "DEG": "DEGREE DEGREES \N{DEGREE SIGN} \N{REPLACEMENT CHARACTER}",
    "RAD": "RADS RADIAN RADIANS",
    "W": "WATT WATTS",
    "VAR": "VARS",
    "KVAR": "KVARS",
    "MVAR": "MVARS MVR MX",
    "HZ": "HERTZ",
    "PU": "PERUNIT",
}
_UNIT_OF = {unit: unit for units in UNITS.values() for unit in units}
_UNIT_OF |= {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}


def _meanings(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, group in words.items() for word in group.split()}


_QUANTITIES = _meanings(
    V="VOLTAGE VOLTAGES VOLT",
    I="CURRENT CURRENTS CURR",
    PL="P PL PLOAD PTOT PTOTAL ACTIVE",
    QL="Q QL QLOAD QTOT QTOTAL REACTIVE",
    F="F FREQ FRQ FQ FREQUENCY",
    time="TIME TIMESTAMP TIMESTAMPS DATETIME DATE STAMP EPOCH SOC UTC TICKS",
    status="STATUS STAT QUALITY FLAG FLAGS VALID",
)
_PARTS = _meanings(
    magnitude="M MAG MAGN MAGNITUDE RMS PM PHM AMPLITUDE ABS",
    angle="ANG ANGL ANGLE PA PHA THETA PHI ARG",
    real="RE REAL",
    imaginary="IM IMAG IMAGINARY",
)
_POSITIVE = {"+", "POS", "POSITIVE", "PS", "POSSEQ"}
_PHASE = r"L?[0-4]|[ABC]N|AB|BC|CA|[ABCRYSTN]"
_PART = "|".join(sorted(_PARTS, key=len, reverse=True))
# VA, V1MAG, IL2, VPOS and VAM, or SEL's VAYPM, in which Y is the terminal.
_PHASOR = re.compile(
    rf"(?P<kind>[VUI])(?P<phase>{_PHASE}|POS|PH?|\+)??"
    rf"(?:(?<=[ABC012])(?P<terminal>[LSTUWXYZ]?)PM|(?P<part>{_PART}))?"
)
_MICRO_PMU = re.compile(rf"(?P<kind>[LC])(?P<phase>[123])(?P<part>{_PART})?")
_POWER = re.compile(r"(?P<kind>[PQ])(?P<phase>[ABC123]|L[123])")
# openPDC's point tags, such as GPA_SHELBY-PM1:V, GPA_SHELBY-PA1:VH and TVA_CUMB-BUS1:ABBVH
_OPENPDC = re.compile(r"(?P<place>.+):(?:ABB|SEL|ARB|MAC)?(?P<signal>VH?|IH?|D?F|S|ZH?)")
_OPENPDC_SIGNALS = {"VH": "V ANGLE", "IH": "I ANGLE", "S": "STATUS", "Z": "IMPEDANCE"}
_OPENPDC_SIGNALS |= {"ZH": "IMPEDANCE", "V": "V MAG", "I": "I MAG"}
_RUN_TOGETHER = re.compile(r"(V|ANG|F|PL|QL|P|Q)(\d{2,}|[5-9])|(BUS)(\d+)|([VUIPQF])(AVG|MEAS)")
_ALIASES = {"U12": "VAB", "U23": "VBC", "U31": "VCA", "MW3": "MW", "MVAR3": "MVAR", "VT": "V"}
_FILLERS = {"POWER", "PHASE", "PH", "SEQ", "SEQUENCE", "TOTAL", "TOT", "3PH", "3P", "PHASOR"}
_FILLERS |= {"LOAD", "VALUE", "MEASURED", "LN", "LL", "DEVIATION", "DEV", "IN", "AVG", "MEAS"}
# A heading with one of these holds something that is of no use here.
_OTHER = re.compile(
    r"\b(SAG|SWELL|APPARENT|FACTOR|PF|ROCOF|DFDT|DF|DFREQ|THD|HARMONIC|UNBALANCE|NEG|NEGATIVE|ZERO|"
    r"NEUTRAL|RESIDUAL|MIN|MAX|NOMINAL|BASE|SETPOINT|REF|GEN|SHUNT|IMPEDANCE|BREAKER|ENERGY|[KM]?WH|[KM]VA|"
    r"HZ S|AREA|\d+ TO \d+|RATE|ZONE)\b"
)
_PSSE_OTHER = re.compile(r" *[A-Z]{3,4} +\d+ ?\[[^\]]*\d\.\d+\]")  # SPD 101[NUC-A 21.600]1
# A status with one of these tells of the event, and not of the data.
_EVENT_MARKS = {"TRIGGER", "TRIG", "FAULT", "EVENT", "TRIP", "ALARM", "DIP", "SWITCH", "CB"}
_LONGEST_HEADING = 200


@dataclass(frozen=True)
class Role:
    """What a column holds.

    Attributes
    ----------
    quantity : str
        "time", "status", "V", "I", "F", "PL" or "QL"; or "P" or "Q", of a branch.
    place : str
        A bus number, a branch, or the heading's other words.
    phase : str
        As the heading has it, such as "A", "L1" as "1", or "AB". Empty for positive sequence.
    part : str
        Of a phasor: "magnitude", "angle", "real" or "imaginary".
    unit : str
        In capitals, or empty if none is stated.
    share : str
        The id of one of the loads that add up to a bus's.
    form : str
        "ours" or "simulator" for a heading in one of those exact forms, "named" for a role that
        the user gave, and else empty.
    """

    quantity: str
    place: str = ""
    phase: str = ""
    part: str = "magnitude"
    unit: str = ""
    share: str = ""
    form: str = ""

    @property
    def units(self) -> dict[str, float]:
        """The units that such a column may have, each with its factor."""
        return UNITS.get("angle" if self.part == "angle" else self.quantity, {})

    @property
    def is_exact(self) -> bool:
        """Whether the heading is ours or a simulator's, and so leaves nothing to guess."""
        return self.form in ("ours", "simulator")

    @property
    def channel(self) -> str:
        """The quantity of the channel that is made from the column."""
        return "ANG" if (self.quantity, self.part) == ("V", "angle") else self.quantity


# Headings that mean something only if there is no more to them.
_ALONE = {"POWER": Role("PL"), "PHASE": Role("V", part="angle")}
_ALONE |= dict.fromkeys(("T", "TS", "T S", "T MS", "ELAPSED"), Role("time"))


def role_of(title: str) -> Role | None:
    """Return what a heading names, or None if it is nothing that a recording needs."""
    if exact := parse_heading(title):
        is_stated = exact.simulated or title.rstrip().endswith((")", "]"))
        unit = _UNIT_OF.get(exact.unit, exact.unit) if is_stated else ""
        if exact.quantity == "time":
            return Role("time", unit=unit if unit in UNITS["time"] else "")
        form = "simulator" if exact.simulated else "ours"
        role = Role(exact.quantity, exact.name.partition(":")[2], unit=unit, share=exact.part)
        if exact.quantity == "ANG":
            role = replace(role, quantity="V", part="angle")
        return replace(role, form=form)
    if len(title) > _LONGEST_HEADING or _PSSE_OTHER.match(title):
        return None
    title, unit = _without_unit(title)
    words = _words(title)
    return None if _OTHER.search(" ".join(words)) else _role_of_words(words, unit)


def unit_in(title: str, role: Role) -> str:
    """Return the unit that a heading gives to a column of a known role, or "" if it gives none."""
    title, bracketed = _without_unit(title)
    spelled = [_UNIT_OF.get(word, "") for word in reversed(_words(title)) if len(word) > 1]
    return next((unit for unit in [bracketed, *spelled] if unit in role.units), "")


def _without_unit(title: str) -> tuple[str, str]:
    """Return a heading without the unit that it has in brackets, and that unit."""
    title = re.sub(r"(?i)\bp\.u\b\.?|\bper[ _-]unit\b", "pu", title)
    for match in reversed(list(re.finditer(r"[(\[]([^()\[\]]*)[)\]]", title))):
        text = re.sub(r"\s|\b(RMS|L-?[LN])\b", "", match[1].upper())
        if text in _UNIT_OF:
            return title[: match.start()] + " " + title[match.end() :], _UNIT_OF[text]
    return title, ""


def _words(title: str) -> list[str]:
    if tag := _OPENPDC.fullmatch(title.strip()):
        place = re.sub(r"-P[MA](\d+)$", r" PHASOR\1", tag["place"])
        title = f"{place} {_OPENPDC_SIGNALS.get(tag['signal'], tag['signal'])}"
    title = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z]{2})|(?<=Seq)", " ", title)  # VoltageAngle
    title = re.sub(r"(?i)\b(3|three)[ _-]?phase\b", " ", title)
    title = re.sub(r"(?i)(?<![a-z0-9])(real)(?=[ _-]*power)", "active", title)
    words = re.findall(r"[^\W_]+\+?|[+%\N{DEGREE SIGN}]", title.upper())
    return [part for word in words for part in _split(_ALIASES.get(word, word))]


def _split(word: str) -> tuple[str, ...]:
    """Return a word, or the two that are run together in one such as QL208 or Vavg."""
    match = _RUN_TOGETHER.fullmatch(word)
    return tuple(filter(None, match.groups())) if match else (word,)


def _signal(word: str) -> Role | None:
    """Return the role that one word names by itself."""
    if word in _QUANTITIES:
        return Role(_QUANTITIES[word], part="")
    if match := _POWER.fullmatch(word):
        return Role(match["kind"] + "L", phase=match["phase"], part="")
    if match := _PHASOR.fullmatch(word):
        phase = "" if match["phase"] in (None, "P", "PH", *_POSITIVE) else match["phase"]
        part = _PARTS.get(match["part"], "")
        return Role("I" if match["kind"] == "I" else "V", match["terminal"] or "", phase, part)
    return None


def _main_word(words: list[str], unit: str) -> tuple[int, Role] | None:
    """Return the word that says which quantity a heading names, or -1 if only its unit does."""
    signals = [(n, role) for n, word in enumerate(words) if (role := _signal(word))]
    # Beside another signal, Im is a part of it and not a current, and so is PA.
    signals = [(n, role) for n, role in signals if words[n] not in _PARTS] or signals
    for quantity in ("status", "time"):  # "Voltage quality", "Time quality"
        if found := [(n, role) for n, role in signals if role.quantity == quantity]:
            return found[0]
    fitting = [(n, r) for n, r in signals if unit in UNITS[r.quantity] or unit in UNITS["angle"]]
    if signals:
        # In "Feeder F current", the lone letter is part of a name.
        return max(fitting or signals, key=lambda found: (len(words[found[0]]) > 1, found[0]))
    for n, word in enumerate(words):
        match = _MICRO_PMU.fullmatch(word)
        if match and (match["part"] or _PARTS.keys() & words) and unit not in ("W", "VAR"):
            is_current = unit in ("A", "KA") or match["kind"] == "C"
            part = _PARTS.get(match["part"], "")
            return n, Role("I" if is_current else "V", phase=match["phase"], part=part)
    spelled = [_UNIT_OF[word] for word in words if word in _UNIT_OF and len(word) > 1]
    for each in [unit, *reversed(spelled)]:
        for quantity in ("V", "I", "PL", "QL", "F", "time"):
            is_telling = each not in ("PU", "%") and (quantity != "time" or len(words) == 1)
            if each in UNITS[quantity] and is_telling:
                return -1, Role(quantity, part="")
    if any(_PARTS.get(word) == "angle" for word in words):
        return -1, Role("V", part="")
    return (0, _ALONE[" ".join(words)]) if " ".join(words) in _ALONE else None


def _role_of_words(words: list[str], unit: str) -> Role | None:
    if not (main := _main_word(words, unit)):
        return None
    position, role = main
    phase, part = role.phase, role.part
    place: list[str] = []
    is_phasor = role.quantity in ("V", "I")
    units = role.units | (UNITS["angle"] if is_phasor else {})
    for n, word in enumerate(words):
        before = words[n - 1] if n else ""
        # A lone letter or digit after a name, as in "Station A" or "Bus 1", is part of that name.
        ends_name = (bool(place) and before == place[-1]) or before == "LOAD"
        is_phase = re.fullmatch(_PHASE, word) and (len(word) > 1 or not ends_name)
        repeated = _signal(word)
        if n == position:
            continue
        if is_phasor and word in _PARTS:
            part = _PARTS[word] if part in ("", "magnitude") else part
        elif is_phase and not phase and role.quantity not in ("F", "time", "status"):
            phase = word
        elif _UNIT_OF.get(word) in units and not (word == "KV" and ends_name and n < position):
            unit = unit or _UNIT_OF[word]
        elif repeated and repeated.quantity == role.quantity:
            phase, part = phase or repeated.phase, part or repeated.part
        elif word not in _FILLERS and word not in _POSITIVE and word not in _PARTS:
            place.append(word)
    if is_phasor and (unit in UNITS["angle"] or (not part and words[-1:] == ["PHASE"])):
        part = "angle"
    if role.quantity == "status" and _EVENT_MARKS.intersection(words):
        return None
    if role.quantity == "time":
        return Role("time", unit=unit if unit in units else "")
    phase = phase.removeprefix("L")
    phase = phase.removesuffix("N") or phase
    return Role(role.quantity, _place([*place, role.place]), phase, part or "magnitude", unit)


def _place(words: list[str]) -> str:
    """Return a bus's number if the words give one, and else the words."""
    name = " ".join(words).strip()
    match = re.fullmatch(r"(?:BUS )?(\d+)", name)
    return match[1] if match else name

"""The sections of a RAW file and the order of their fields, in revisions 29 to 36."""

from .fields import layout

_SECTIONS = (
    "system-wide",
    "bus",
    "load",
    "fixed shunt",
    "voltage droop",
    "generator",
    "rating set",
    "branch",
    "switching device",
    "transformer",
    "area",
    "two-terminal DC",
    "VSC DC",
    "impedance correction",
    "multi-terminal DC",
    "multi-section line",
    "zone",
    "inter-area transfer",
    "owner",
    "FACTS",
    "switched shunt",
    "GNE",
    "induction machine",
)
REQUIRED_SECTIONS = _SECTIONS[: _SECTIONS.index("area")]


def sections_of(revision: int) -> list[str]:
    """Return the sections that a revision may have, in its order."""
    sections = list(_SECTIONS)
    if revision < 36:
        sections.remove("voltage droop")
        sections.remove("rating set")
    if revision <= 30:
        sections.remove("fixed shunt")  # they are fields of the bus records
        sections.remove("switched shunt")
        sections.insert(sections.index("impedance correction"), "switched shunt")
    return sections


def layouts_of(revision: int) -> dict[str, dict[str, int]]:
    """Return each record's fields, up to the last that is used."""

    def since(first: int, names: str) -> str:
        return names if revision >= first else ""

    if revision <= 30:
        bus = "I NAME BASKV IDE GL BL AREA ZONE VM VA OWNER"
    else:
        bus = "I NAME BASKV IDE AREA ZONE OWNER VM VA"
    rates = " ".join(f"RATE{n}" for n in range(1, 13 if revision >= 34 else 4))
    names = {
        "bus": bus,
        "load": "I ID STAT AREA ZONE PL QL IP IQ YP YQ OWNER SCALE INTRPT "
        + since(34, "DGENP DGENQ DGENF"),
        "fixed shunt": "I ID STAT GL BL",
        "generator": f"I ID PG QG QT QB VS IREG {since(35, 'NREG')} MBASE ZR ZX RT XT GTAP STAT "
        f"RMPCT PT PB {since(35, 'BASLOD')} O1 F1 O2 F2 O3 F3 O4 F4 WMOD WPF "
        + since(36, "DROOPNAME"),
        "branch": f"I J CKT R X B {since(34, 'NAME')} {rates} GI BI GJ BJ STAT",
        "switching device": f"I J CKT X {since(36, 'RATINGS') or rates} STAT",
        "transformer": "I J K CKT CW CZ CM MAG1 MAG2 NMETR NAME STAT "
        "O1 F1 O2 F2 O3 F3 O4 F4 VECGRP ZCOD",
        "impedances": "R1-2 X1-2 SBASE1-2 R2-3 X2-3 SBASE2-3 R3-1 X3-1 SBASE3-1 VMSTAR ANSTAR",
        "winding": f"WINDV NOMV ANG {rates} COD CONT {since(35, 'NODE')} RMA RMI VMA VMI NTP TAB",
        "two-terminal DC": "NAME MDC",
        "VSC DC": "NAME MDC",
        "impedance correction": "I",
        "multi-terminal DC": "NAME NCONV NDCBS NDCLN MDC",
        "FACTS": "NAME I J MODE",
        "switched shunt": f"I {since(35, 'ID')} MODSW {since(32, 'ADJM STAT')} VSWHI VSWLO "
        f"SWREG {since(35, 'NREG')} {since(30, 'RMPCT')} RMIDNT BINIT {since(36, 'NAME')}",
        "GNE": "NAME MODEL NTERM",
        "GNE status": "STAT",
        "induction machine": "I ID STAT",
    }
    return {section: layout(fields) for section, fields in names.items()}

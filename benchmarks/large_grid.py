"""ACTIVSg2000: a run against ANDES's, compiling, and a study's time and memory.

The case's files are read from the folder that CLMCHECK_REFERENCE_DATA names.
"""

import logging
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from interfaces import STUDY, Release, Usage
from timing import cpu_seconds

SECONDS = 3
FAULTED_LOAD = 100  # its place among the load buses
# ANDES replaces the first five with other models, and cannot start the last two in this case.
NOT_IN_ANDES = ("GENSAL", "GGOV1", "SCRX", "EXPIC1", "ESAC6A", "EXAC2", "ESAC1A")


def files() -> tuple[Path, Path]:
    """The RAW and the DYR file."""
    folder = Path(os.environ["CLMCHECK_REFERENCE_DATA"]).resolve() / "cases"
    return folder / "activsg2000.raw", folder / "activsg2000.dyr"


def usages(release: Release) -> Iterator[tuple[str, Usage]]:
    """Whole processes, of a `release` that has compiled nothing yet."""
    raw, dyr = files()
    simulate = f"-m clmcheck simulate --case={raw} --dyr={dyr} --seconds=0.1 --out=a.csv"
    subset = f"{simulate} --ignore=IEEEST,GGOV1,EXAC2"
    study = f"{STUDY} --clm-case={raw} --clm-dyr={dyr}"
    for work, arguments in {
        "first run, nothing compiled": simulate,
        "first run with a subset of its models": subset,
        "the same again": subset,
        "study of 20 scenarios at 3 s": f"{study} --clm-scenarios=20 --clm-span=3",
        "study of 2 scenarios at 30 s": f"{study} --clm-scenarios=2 --clm-span=30",
    }.items():
        yield f"ACTIVSg2000, {work}", release.time(arguments)


def _write_shared_models(case: Any, path: Path) -> None:
    from clmcheck.sim.models import MODELS

    with path.open("w") as file:
        for machine in case.machines:
            records = {
                MODELS[r.model].kind: r for r in machine.models if r.model not in NOT_IN_ANDES
            }
            if "generator" not in records:  # it stays a static generator
                continue
            if "exciter" not in records:
                records.pop("stabiliser", None)
            for record in records.values():
                values = " ".join(f"{value:.10g}" for value in record.values)
                print(f"{machine.bus} '{record.model}' {machine.id} {values} /", file=file)


def _in_andes(case: Any, fault: Any) -> Any:
    """The case and the fault in ANDES, with the models that both have, ready to run."""
    import andes

    logging.getLogger("andes").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder:
        _write_shared_models(case, dyr := Path(folder) / "shared.dyr")
        system = andes.load(
            str(files()[0]), addfile=str(dyr), setup=False, no_output=True, default_config=True
        )
    start, end = fault.switchings
    system.add("Fault", {"bus": fault.bus, "tf": start, "tc": end, "xf": fault.impedance.imag})
    system.setup()
    for model in system.models.values():
        for limiter in model.discrete.values():
            # ANDES fails when it tries to widen a limit that is a plain number.
            if isinstance(getattr(getattr(limiter, "upper", None), "v", None), int | float):
                limiter.allow_adjust = False
    system.PFlow.run()
    tds = system.TDS
    # Its test for a loss of synchronism trips at once on this case's wide spread of angles.
    tds.config.criteria = 0
    tds.config.tf, tds.config.tstep, tds.config.no_tqdm = SECONDS, 1 / 120, 1
    tds.init()
    return system


def compare() -> list[tuple[str, str, float, float]]:
    """Rows of (work, peer, our CPU seconds, the peer's CPU seconds)."""
    from solver import BATCH, time_of_a_run

    from clmcheck.sim import Fault, Simulator, read_case

    case = read_case(*files())
    fault = Fault(Simulator(case).load_buses[FAULTED_LOAD])
    peer = _in_andes(case, fault)
    theirs = cpu_seconds(peer.TDS.run)
    if peer.dae.t < SECONDS:
        raise RuntimeError(f"ANDES stopped at {peer.dae.t} s")
    work = f"One {SECONDS} s ACTIVSg2000 fault with 309 composite loads, in a batch of {BATCH}"
    ours = time_of_a_run(case, fault, SECONDS)
    return [(work, "ANDES, fewer controls and no composite loads", ours, theirs)]

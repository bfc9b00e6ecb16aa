"""A simulated event, and writers that save one load of it as different recorders would."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from clmcheck.events.loads import read_loads
from clmcheck.events.options import Reading
from clmcheck.sim import pmu
from clmcheck.sim.disturbances import Fault
from clmcheck.sim.readers.channels import write_run
from clmcheck.sim.rts96 import rts96
from clmcheck.sim.simulator import Simulator
from clmcheck.sim.system import System

NOMINAL_KV = 138
START = datetime(2024, 5, 6, 10, 0, 0)
ROTATION = np.exp(-2j * np.pi / 3 * np.arange(3))[:, None]


@dataclass
class Recorders:
    """One load's true voltage (complex, pu) and power (MW + j Mvar), finely sampled."""

    times: np.ndarray
    voltage: np.ndarray
    power: np.ndarray
    frequency: float = 60

    @classmethod
    def of(cls, times, channels, bus):
        """From the channels of a run of 600 frames/s or more."""
        voltage = channels[f"V:{bus}"] * np.exp(1j * np.radians(channels[f"ANG:{bus}"]))
        return cls(times, voltage, channels[f"PL:{bus}"] + 1j * channels[f"QL:{bus}"])

    def phasors(self, times, window):
        """Phase A's volts and amperes at some times, through a triangular window."""
        volts = self.voltage * NOMINAL_KV * 1e3 / np.sqrt(3)
        amperes = np.conj(self.power * 1e6 / (3 * volts))
        weights = pmu.weights(self.times, times, window)
        return weights @ volts, weights @ amperes

    def frames(self, rate):
        """Times, volts and amperes, as a PMU of the P class reports them."""
        times = np.arange(int(self.times[-1] * rate + 1e-6) + 1) / rate
        return times, *self.phasors(times, 2 / self.frequency)

    def our_csv(self, path, rate=60, bus=103):
        times, V, current = self.frames(rate)
        S = 3e-6 * V * current.conj()
        columns = {
            "V": np.abs(V) * np.sqrt(3) / (NOMINAL_KV * 1e3),
            "ANG": np.degrees(np.unwrap(np.angle(V))),
            "PL": S.real,
            "QL": S.imag,
        }
        write_run(path, times, {f"{name}:{bus}": values for name, values in columns.items()})
        return path

    def pmu_export(self, path, rate=60):
        """Three phases in volts and amperes, with dates and times to the millisecond."""
        times, V, current = self.frames(rate)
        columns = {
            "Timestamp": [
                (START + timedelta(seconds=t)).isoformat(" ", "milliseconds") for t in times
            ]
        }
        columns["SUB 7:Status"] = ["0"] * len(times)
        for kind, phasors in {"V": V * ROTATION, "I": current * ROTATION}.items():
            for phase, phasor in zip("ABC", phasors, strict=True):
                columns[f"SUB 7:{kind}{phase}PM:Magnitude"] = np.abs(phasor).round(4)
                columns[f"SUB 7:{kind}{phase}PM:Angle"] = np.degrees(np.angle(phasor)).round(5)
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return path

    def waveforms(self, rate):
        """Times, and the three voltages and three currents (6, samples)."""
        times = np.arange(int(self.times[-1] * rate) + 1) / rate
        carrier = np.sqrt(2) * np.exp(2j * np.pi * self.frequency * times) * ROTATION
        return times, np.vstack([(x * carrier).real for x in self.phasors(times, 0)])

    def comtrade(self, path, rate=1920, binary=False, names=("VA", "VB", "VC", "IA", "IB", "IC")):
        """COMTRADE 1999 with 16-bit samples, the currents in secondary amperes. `path` is .cfg."""
        times, waves = self.waveforms(rate)
        waves[:3] /= 1e3
        waves[3:] /= 400
        steps = np.abs(waves).max(axis=1) / 32000
        lines = ["SUB 7,DFR,1999", "6,6A,0D"]
        for n, (name, step) in enumerate(zip(names, steps, strict=True)):
            unit, ratio = ("kV", "1200,1,P") if n < 3 else ("A", "2000,5,S")
            lines.append(f"{n + 1},{name},{'ABC'[n % 3]},,{unit},{step},0,0,-32767,32767,{ratio}")
        lines += [f"{self.frequency}", "1", f"{rate},{len(times)}"]
        lines += [f"{START:%d/%m/%Y,%H:%M:%S.%f}"] * 2 + ["BINARY" if binary else "ASCII", "1"]
        path.write_text("\r\n".join(lines) + "\r\n")
        counts = np.column_stack([np.arange(len(times)) + 1, np.rint(times * 1e6)])
        samples = np.rint(waves.T / steps)
        if binary:
            records = [counts.astype("<u4", order="C"), samples.astype("<i2", order="C")]
            path.with_suffix(".dat").write_bytes(
                np.hstack([r.view("u1") for r in records]).tobytes()
            )
        else:
            np.savetxt(path.with_suffix(".dat"), np.hstack([counts, samples]), "%d", ",")
        return path


@pytest.fixture(scope="session")
def recorders():
    """The class, for tests that bring an event of their own."""
    return Recorders


@pytest.fixture(scope="session")
def fault():
    """Times at 600 frames/s, the truth's channels, and those of a model that is wrong at 208."""
    systems = [System((103, 110, 208)), System((103, 110))]
    run = Simulator(rts96()).run(systems, Fault(112, 1.0, 0.1), seconds=4.5, rate=600)
    return run.times, *run.channels()


@pytest.fixture(scope="session")
def sag(fault):
    """The recorders of the composite load at bus 103, which the fault takes to 0.55 pu."""
    return Recorders.of(fault[0], fault[1], 103)


@pytest.fixture
def read(tmp_path):
    """Save a table or a text as a CSV file, and read its loads."""

    def read(table, **options):
        text = table if isinstance(table, str) else pd.DataFrame(table).to_csv(index=False)
        (tmp_path / "sag.csv").write_text(text, encoding="utf-8")
        return read_loads([tmp_path / "sag.csv"], Reading(**options))

    return read


@pytest.fixture(scope="session")
def truth(sag):
    """Times, volts, amperes and MVA at 60 frames/s, off the nominal frequency so angles wrap."""
    t, V, current = sag.frames(60)
    turn = np.exp(2j * np.pi * (0.45 + 0.03 * t))
    return t, V * turn, current * turn, 3e-6 * V * current.conj()


@pytest.fixture
def plain(truth):
    """That load as a table of V, P and Q."""
    t, V, _, S = truth
    powers = {"Active Power (kW)": 1e3 * S.real, "Reactive Power (kvar)": 1e3 * S.imag}
    return pd.DataFrame({"Time": t, "Voltage (kV)": abs(V) / 1e3} | powers)


@pytest.fixture(scope="session")
def assert_is_true(truth):
    """Assert that a load, as it was read, is that one."""
    t, V, _, S = truth

    def assert_is_true(load):
        np.testing.assert_allclose(load.times - load.times[0], t, atol=1e-6)
        np.testing.assert_allclose(load.voltage, abs(V / V[0]), atol=1e-6)
        np.testing.assert_allclose(load.power, S, atol=1e-4)
        assert load.start - load.times[0] == pytest.approx(59 / 60)

    return assert_is_true

"""One event as a search has it: the recording, and a way to predict it. The truth is not here."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from clmcheck.metrics.measure import Floats, Timing
from clmcheck.sim.system import System

from ..runs.delivery import Delivery, quantities_for
from ..runs.outputs import output_named
from ..runs.playback import Playback, Powers, reader
from ..runs.simulated import Simulated
from ..scenarios.scenario import Scenario
from ..scoring.isolation import Caller
from ..scoring.registry import is_builtin


class RecordedEvent:
    """Event number `event` of scenario number `index`, recorded for `seconds`.

    Attributes
    ----------
    failure : Failure or None
        Why the true run ended early. Then there is nothing to fit to.
    delivery : Delivery
    """

    def __init__(
        self,
        experiment: Simulated,
        index: int,
        scenario: Scenario,
        event: int,
        seconds: float,
        outputs: Collection[str],
    ) -> None:
        self._experiment, self._seconds = experiment, seconds
        self._modelled = (scenario.disturbance, *scenario.others)[event]
        quantities = quantities_for(experiment, outputs)
        truth = experiment.true_run(index, scenario, seconds, quantities, event)
        self.failure = truth.failure
        self.delivery = Delivery(experiment, index, truth, self._modelled, event)
        self._playbacks: dict[int, Playback] = {}

    def measured(self, output: str) -> Floats:
        """The recorded traces (channels, ..., frames)."""
        return output_named(output).traces(self.delivery.measured)

    def on_grid(self, systems: Sequence[System], output: str) -> Floats:
        """What `systems` predict, (systems, channels, ..., frames). A run that fails is all NaN."""
        experiment, formula = self._experiment, output_named(output)
        runs = experiment.simulate(systems, self._modelled, self._seconds, formula.quantities)
        frames, resting = len(self.delivery.timing.times), experiment.frames(self._modelled.at)

        def read(quantity: str) -> Floats:
            channels = self.delivery.channels(quantity)
            traces = runs.read(quantity, channels)
            if traces.shape[-1] < frames:  # every run failed
                return np.full((len(systems), len(channels), frames), np.nan)
            # At rest, systems differ only by rounding: a measure could read that, and no PMU could.
            traces[..., :resting] = np.round(traces[..., :1], 6)
            traces[np.isnan(traces[:, 0, -1])] = np.nan
            return self.delivery.with_gaps(traces, channels)

        return formula.traces(read)

    def playback(self, bus: int) -> Playback:
        """The recording at `bus`, ready to be played into models of its load."""
        if bus not in self._playbacks:
            self._playbacks[bus] = Playback(self._experiment, self.delivery, bus)
        return self._playbacks[bus]

    def played(self, bus: int, powers: Powers, output: str) -> Floats:
        """The traces (models, 1, ..., frames) of models that draw `powers` (models, frames)."""
        read = reader(self.delivery, [self.playback(bus)], powers[:, None])
        return output_named(output).traces(read)

    def measured_at(self, bus: int, output: str) -> Floats:
        """The recorded traces of one bus, (1, ..., frames)."""
        return self.measured(output)[[self.delivery.buses.index(bus)]]

    @cached_property
    def sags(self) -> dict[int, float]:
        """Each recorded bus's lowest voltage, pu."""
        lowest = self.delivery.measured("V").min(axis=1).tolist()
        return dict(zip(self.delivery.buses, lowest, strict=True))


def summed_errors(caller: Caller, measured: Floats, simulated: Floats, timing: Timing) -> Floats:
    """Each model's error (models,), summed over channels; infinite if it could not be run."""
    ran = ~np.isnan(simulated.reshape(len(simulated), -1)[:, -1])
    errors = np.full(len(simulated), np.inf)
    if ran.any():
        usable = simulated if ran.all() else simulated[ran]
        count = len(usable)
        if len(measured) == 1 and not is_builtin(caller.measure):
            # It is called once for each system, so the models go as channels.
            measured, usable = np.repeat(measured, count, axis=0), usable.swapaxes(0, 1)
        found = caller.errors(measured, usable, timing, [len(timing.times)])
        errors[ran] = found.reshape(count, -1).sum(axis=1)
    return errors

"""Time the paper's five measures against dtaidistance, numpy and scipy."""

from collections.abc import Callable
from functools import partial

import numpy as np
from dtaidistance import dtw_cc
from scipy.spatial.distance import cdist
from timing import least_cpu_seconds

from clmcheck.metrics.builtin import BUILTIN
from clmcheck.metrics.measure import Floats

#: Maps (channels, frames) and (systems, channels, frames) to errors of shape (systems, channels).
Peer = Callable[[Floats, Floats], Floats]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.vecdot(a, b))


def _numpy_euclidean(x: Floats, y: Floats) -> Floats:
    gaps = y - x
    return np.sqrt(_dot(gaps, gaps))


def _numpy_manhattan(x: Floats, y: Floats) -> Floats:
    gaps = y - x
    return np.asarray(np.abs(gaps, out=gaps).sum(axis=-1))


def _numpy_cosine(x: Floats, y: Floats) -> Floats:
    """The textbook form, which is the quickest, though it cancels on nearly equal traces."""
    return 1 - _dot(x, y) / np.sqrt(_dot(x, x) * _dot(y, y))


def _numpy_correlation(x: Floats, y: Floats) -> Floats:
    return _numpy_cosine(x - x.mean(axis=-1, keepdims=True), y - y.mean(axis=-1, keepdims=True))


def _by_system(peer: Peer, x: Floats, y: Floats) -> Floats:
    """Smaller temporaries stay in the processor's cache."""
    return np.array([peer(x, traces) for traces in y])


def _scipy(metric: str, x: Floats, y: Floats) -> Floats:
    columns = [cdist(x[c : c + 1], y[:, c], metric)[0] for c in range(len(x))]  # type: ignore[call-overload]
    return np.transpose(columns)


def _dtaidistance(pruning: bool, x: Floats, y: Floats) -> Floats:
    """Call its C routine directly, which leaves out its Python overhead."""
    distance = partial(dtw_cc.distance, use_pruning=pruning)
    return np.array([list(map(distance, x, traces)) for traces in y])


def _simple(form: Peer, metric: str) -> list[tuple[str, Peer]]:
    return [
        ("numpy", form),
        ("numpy", partial(_by_system, form)),
        ("scipy", partial(_scipy, metric)),
    ]


PEERS: dict[str, list[tuple[str, Peer]]] = {
    "euclidean": _simple(_numpy_euclidean, "euclidean"),
    "manhattan": _simple(_numpy_manhattan, "cityblock"),
    "dtw": [
        ("dtaidistance", partial(_dtaidistance, False)),
        ("dtaidistance, pruned", partial(_dtaidistance, True)),
    ],
    "cosine": _simple(_numpy_cosine, "cosine"),
    "correlation": _simple(_numpy_correlation, "correlation"),
}


def compare(measured: Floats, simulated: Floats) -> list[tuple[str, str, float, float]]:
    """Time each of the paper's measures, and the quickest of its peers, on the same traces.

    Both sides score one span, the whole trace. A study gets its shorter spans of DTW from the
    same table at no cost, which this does not count.

    Parameters
    ----------
    measured : ndarray, shape (channels, frames)
    simulated : ndarray, shape (systems, channels, frames)

    Returns
    -------
    list of (work, peer, our CPU seconds, the peer's CPU seconds)
    """
    x, y = (np.array(traces, dtype=np.float64, order="C") for traces in (measured, simulated))
    rows = []
    for name, peers in PEERS.items():
        ours = partial(BUILTIN[name].errors, x, y, None, [x.shape[-1]])
        ours()  # compiles, or loads from the cache
        with np.errstate(all="ignore"):  # the peers divide by zero on flat traces
            seconds, peer = min(
                (least_cpu_seconds(partial(form, x, y), 0.2), peer) for peer, form in peers
            )
        work = f"{name}, {len(x) * len(y)} pairs of {x.shape[-1]} frames"
        rows.append((work, peer, least_cpu_seconds(ours, 0.2), seconds))
    return rows

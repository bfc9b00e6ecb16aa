"""``clmcheck recommend``: rank the metrics, and confirm the best."""

from argparse import ArgumentParser, Namespace

from ..options import DESIGN
from ..recommend import page, recommend
from ..spelling import shown_path
from .arguments import add_options, options_of, registry_here


def add_arguments(parser: ArgumentParser) -> None:
    """The options of the study that ranks the metrics."""
    add_options(
        parser,
        *("level", "span", "scenarios", "disturbance", "report", "scheduler", "timeout", *DESIGN),
        output="the outputs to rank (default: all, and PL+QL)",
        measure="the measures to rank (default: all)",
    )


def run(given: Namespace) -> int:
    """Print the recommendations, and write their report."""
    advice = recommend(progress=True, registry=registry_here(), **options_of(given))
    print("\n\n".join([*page.answer(advice, bold=""), *page.threshold(advice)]))
    print(f"\nReport: {shown_path(page.write(advice))}")
    return 0

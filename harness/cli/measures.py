"""``clmcheck measures``: list the measures that have a name."""

from argparse import ArgumentParser, Namespace

from tabulate import tabulate

from .arguments import registry_here


def add_arguments(parser: ArgumentParser) -> None:
    """This command has none."""


def run(given: Namespace) -> int:
    """Print each measure with what it claims to ignore."""
    registry, rows = registry_here(), []
    for name in registry.names():
        found = registry.find(name)[1]
        rows.append([name, ", ".join(sorted(found.invariances)), found.summary])
    print(tabulate(rows, ["measure", "invariant to", "what it is"], disable_numparse=True))
    return 0

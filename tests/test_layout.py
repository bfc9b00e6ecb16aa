"""The folders show the flow of data: each imports only from those before it."""

import ast
import graphlib
import importlib.util
import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HOMES = {"harness": "clmcheck", "metrics": "clmcheck.metrics", "sim": "clmcheck.sim"}
FLOW = [
    *(
        "sim",
        "metrics",
        "errors",
        "loading",
        "options",
        "parsing",
        "scenarios",
        "strategies",
        "uniform",
    ),
    *("runs", "scoring", "fitting", "work", "verdicts", "report", "selection", "settings"),
    *("spelling", "scorebook", "study", "recommend", "events", "plugin", "cli", "__main__"),
]


def module_of(path):
    top, *rest = path.relative_to(ROOT).with_suffix("").parts
    return ".".join([HOMES[top], *rest]).removesuffix(".__init__")


FILES = {module_of(path): path for top in HOMES for path in (ROOT / top).rglob("*.py")}


def statements(node):
    """Every statement that can run, at any depth."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.If) and "TYPE_CHECKING" in ast.unparse(child.test)):
            yield child
            yield from statements(child)


def imports_of(module):
    path, found = FILES[module], set()
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in statements(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
            found |= {name if name in FILES else base for name in names}
    return found


IMPORTS = {module: imports_of(module) for module in FILES}


def step(module):
    return FLOW.index(module.split(".")[1]) if "." in module else -1


def test_each_folder_imports_only_from_those_before_it():
    backward = [
        (module, other)
        for module, others in IMPORTS.items()
        for other in others & FILES.keys()
        if step(other) > step(module)
    ]
    assert backward == []


def test_no_import_goes_round_in_a_circle():
    graph = {module: others & FILES.keys() for module, others in IMPORTS.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)


@pytest.mark.parametrize(
    ("library", "home"), [("pytest", "clmcheck.plugin"), ("llvmlite", "clmcheck.sim.engine")]
)
def test_a_library_stays_in_its_folder(library, home):
    users = [m for m, others in IMPORTS.items() if library in {o.split(".")[0] for o in others}]
    assert users
    assert [module for module in users if not module.startswith(home)] == []


def test_the_measures_take_nothing_from_the_simulator_but_its_engine():
    taken = {o for m, others in IMPORTS.items() if ".metrics" in m for o in others if ".sim" in o}
    assert all(module.startswith("clmcheck.sim.engine") for module in taken)


def test_a_report_runs_nothing():
    taken = {o for m, others in IMPORTS.items() if m.startswith("clmcheck.report") for o in others}
    running = ("clmcheck.runs.traces", "clmcheck.runs.simulated", "clmcheck.sim.simulator")
    assert not taken.intersection(running)


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert sorted(listed) == sorted(m for m, path in FILES.items() if path.stem == "__init__")


def test_the_oldest_versions_tried_are_those_declared():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    tried = (ROOT / "tests/oldest.txt").read_text().splitlines()[1:]
    assert tried == [requirement.replace(">=", "==") for requirement in declared]


def test_every_link_in_the_docs_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("reports/*/report.md")]:
        prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []

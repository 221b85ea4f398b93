"""Writes docs/faults.md from faults/.

With a folder of reports as its argument, it first copies their counts into faults/runs.toml.
"""

import re
import sys
import tomllib
from collections import Counter
from pathlib import Path

import tomlkit

from tosa_conformance.verifier.reports.jsonl import read_report

ROOT = Path(__file__).parent.parent
DATA = ROOT / "faults"
RUNS, PAGE = DATA / "runs.toml", ROOT / "docs/faults.md"

CLASSES = {
    "wrong-or-crash": "Wrong result or crash on a valid graph",
    "missing-validation": "Missing validation",
    "semantics": "Difference of semantics",
}
NO_FAULT = "draft"  # the backend follows another draft of the specification than we do
OUTCOMES = ("pass", "accepted", "wrong", "crash", "timeout", "rejected-valid", "accepted-invalid")


def projects() -> list[dict]:
    """Each with its faults, which get its version unless they state their own."""
    paths = sorted(set(DATA.glob("*.toml")) - {RUNS})
    found = [tomllib.loads(path.read_text("utf-8")) | {"key": path.stem} for path in paths]
    for project in found:
        for fault in project["fault"]:
            fault.setdefault("version", project.get("version"))
            fault["name"] = f"{project['key']}-{fault['id']}"
    return found


def runs() -> list[dict]:
    return tomllib.loads(RUNS.read_text("utf-8"))["run"]


def shrunk_case(fault: dict) -> Path:
    return DATA / "cases" / f"{fault['name']}.mlir"


def table(heads: list[str], rows: list[list]) -> str:
    cells = ([f"{each:,}" if isinstance(each, int) else each for each in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *cells))


def table_of_classes(current: list[dict]) -> str:
    rows = []
    for project in current:
        counts = Counter(fault["class"] for fault in project["fault"])
        anchor = re.sub(r"[^\w-]", "", project["name"].lower().replace(" ", "-"))
        rows.append([f"[{project['name']}](#{anchor})", *map(counts.__getitem__, CLASSES)])
    totals = [sum(column) for column in list(zip(*rows, strict=True))[1:]]
    return table(["Project", *CLASSES.values()], [*rows, ["All", *totals]])


def table_of_runs() -> str:
    rows = []
    for run in runs():
        counts = [run["counts"].get(outcome, 0) for outcome in OUTCOMES]
        total = sum(run["counts"].values())
        page = run.get("page", f"backends.md#{run['backend']}")
        backend = f"[{run['backend']}]({page})"
        rows.append([backend, run["about"], total, *counts, total - sum(counts)])
    return table(["Backend", "Run", "Cases", *map(str.capitalize, OUTCOMES), "Declined"], rows)


def table_of_faults(faults: list[dict]) -> str:
    rows = []
    for fault in faults:
        path = shrunk_case(fault)
        cases = [f"[shrunk](../{path.relative_to(ROOT).as_posix()})"] if path.exists() else []
        cases += [f"`{fault['case']}`"] if "case" in fault else ["none in the suite"]
        rows.append([fault["rule"], fault["finding"], fault["version"], ", ".join(cases)])
    return table(["Rule", "What happens", "Version", "Case"], rows)


def page_of_faults() -> str:
    every = projects()
    parts = [
        "# Faults of real backends",
        "A fault is one root cause, however many cases meet it. "
        "[The measurements](../benchmarks/README.md#faults-in-real-backends) explain the classes "
        "and the runs. `scripts/catalogue.py` writes this page from the files in `faults/`.",
        table_of_classes([project for project in every if not project.get("fixed")]),
    ]
    for project in every:
        parts += [f"## {project['name']}", project["about"]]
        for key, title in (CLASSES | {NO_FAULT: "Differences between drafts"}).items():
            if faults := [fault for fault in project["fault"] if fault["class"] == key]:
                parts += [f"**{title}**", table_of_faults(faults)]
    return "\n\n".join([*parts, "## Runs", table_of_runs()]) + "\n"


def record_counts(folder: Path) -> None:
    document = tomlkit.parse(RUNS.read_text("utf-8"))
    for run in document["run"]:
        if (path := folder / f"{run['report']}.jsonl").exists():
            counts = Counter(str(result.outcome) for result in read_report(path).results)
            run["counts"] = tomlkit.inline_table()
            run["counts"].update(sorted(counts.items()))
    RUNS.write_text(tomlkit.dumps(document), encoding="utf-8")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        record_counts(Path(argument))
    PAGE.write_text(page_of_faults(), encoding="utf-8")

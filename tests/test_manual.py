"""The manual: its tutorial runs, its references are current, and its links lead somewhere."""

import re
import shutil
import subprocess

import pytest
import references
from support import ROOT, WITH_SCRIPTS, short_and_long

import tosa_conformance as tosa
from tosa_conformance.generators.specs.groups import possible_tags
from tosa_conformance.generators.specs.reader import load_specs
from tosa_conformance.testcase.tags import KNOWN_TAGS

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "benchmarks/README.md"]
NEXT = "-- next command --"


def steps_of(page, *, installs):
    """Each command, and the lines that it should print."""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page, re.S | re.M):
        if language == "toml":
            yield f"cat > pyproject.toml <<'END'\n{text}END", []
        elif language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            yield f"text=$(<mine.py); echo \"${{text/'{old}'/'{new}'}}\" > mine.py", []
        elif language == "sh" and installs:
            yield text, []
        elif language == "console":
            for step in re.split(r"^\$ ", text, flags=re.M)[1:]:
                command, *lines = step.splitlines()
                yield command, [line for line in lines if line != "..."]


@pytest.mark.parametrize("installs", short_and_long(False, True))
def test_the_tutorial(tmp_path, installs):
    ignored = shutil.ignore_patterns(".*", "output", "build", "*.egg-info", "__pycache__")
    clone = shutil.copytree(ROOT, tmp_path / "clone", ignore=ignored)
    steps = list(steps_of((ROOT / "docs/tutorial.md").read_text(), installs=installs))
    script = "".join(f"{step}\ncode=$?; echo '{NEXT}'; (exit $code)\n" for step, _ in steps)
    environment = WITH_SCRIPTS | {"PIP_COMPILE": "no"}
    done = subprocess.run(
        ["bash", "-c", script], cwd=clone, env=environment, capture_output=True, text=True
    )
    for (command, lines), printed in zip(steps, done.stdout.split(NEXT)[:-1], strict=True):
        for line in lines:
            found = any(each.startswith(line) for each in printed.splitlines())
            assert found, f"{command} did not print {line!r}:\n{printed}\n{done.stderr}"
    assert (clone / "output/tutorial/report.html").exists()
    assert (clone / ".venv/bin/tosa-conformance").exists() == installs


def test_the_references_are_current():
    for path, text in references.pages().items():
        assert path.read_text("utf-8") == text, "run scripts/references.py"


def test_every_tag_is_described():
    groups = [group for spec in load_specs([], lambda op: True) for group in spec.groups]
    assert set().union(*map(possible_tags, groups)) - {""} <= set(KNOWN_TAGS)
    with pytest.raises(tosa.InputError, match="did you mean 'nan-mode'"):
        tosa.cases(tosa.Selection(tags="nanmode"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles
            }

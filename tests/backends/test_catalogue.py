from importlib.util import find_spec

import catalogue
import pytest

import tosa_conformance
from tosa_conformance.verifier.gate.expectations import SHIPPED

FAULTS = [fault for project in catalogue.projects() for fault in project["fault"]]
ON_VALID_GRAPHS = ("wrong-or-crash", "semantics")
CHOOSE_KERNELS_BY_PROCESSOR = ("litert", "onnxruntime", "openvino")


def test_the_page_of_faults_is_current():
    is_current = catalogue.PAGE.read_text("utf-8") == catalogue.page_of_faults()
    assert is_current, "run scripts/catalogue.py"


def test_the_package_has_no_expectation_file_that_it_does_not_load():
    assert list((catalogue.ROOT / "verifier").rglob("known*.toml")) == list(SHIPPED.values())


def test_every_fault_has_a_rule_a_version_and_a_class():
    assert len({fault["name"] for fault in FAULTS}) == len(FAULTS)
    for fault in FAULTS:
        assert fault["rule"] and fault["finding"] and fault["version"], fault["name"]
        assert fault["class"] in (*catalogue.CLASSES, catalogue.NO_FAULT)


def test_each_fault_on_a_valid_graph_has_a_shrunk_case_and_no_case_is_left_over():
    wanted = {catalogue.shrunk_case(each) for each in FAULTS if each["class"] in ON_VALID_GRAPHS}
    assert set((catalogue.DATA / "cases").iterdir()) == wanted


@pytest.mark.long
def test_the_case_of_a_fault_is_invalid_only_for_missing_validation():
    faults = [each for each in FAULTS if "case" in each and each["class"] in catalogue.CLASSES]
    selection = tosa_conformance.Selection([fault["case"] for fault in faults])
    dynamic = tosa_conformance.Selection(tags=["dynamic-shape"])
    cases = {
        case.id: case for each in (selection, dynamic) for case in tosa_conformance.cases(each)
    }
    for fault in faults:
        is_invalid = cases[fault["case"]].verdict == "error"
        assert is_invalid == (fault["class"] == "missing-validation"), fault["name"]


@pytest.mark.long
@pytest.mark.parametrize(
    ("backend", "module"),
    [
        ("arm-ref", "tosa_tools"),
        ("litert", "ai_edge_litert"),
        ("onert", "onert"),
        ("openvino", "openvino"),
        ("onnxruntime", "onnxruntime"),
        ("vela", "ethosu"),
    ],
)
def test_each_fault_still_shows_in_its_case(backend, module):
    if not find_spec(module):  # importing OpenVINO would send usage data
        pytest.skip(f"needs {module}")
    (project,) = (each for each in catalogue.projects() if each["key"] == backend)
    faults = [
        each for each in project["fault"] if "timeout" not in each.get("outcomes", ["timeout"])
    ]
    found = {}
    for kernels in {each.get("kernels") for each in faults}:
        ids = [each["case"] for each in faults if each.get("kernels") == kernels]
        options = {"kernels": kernels} if kernels else {}
        report = tosa_conformance.verify(backend, tosa_conformance.Selection(ids), options=options)
        found |= {each.id: each.outcome for each in report.results}
    assert len(faults) > 3
    gone = [each["name"] for each in faults if found[each["case"]] not in each["outcomes"]]
    assert len(gone) <= (len(faults) // 4 if backend in CHOOSE_KERNELS_BY_PROCESSOR else 0), gone

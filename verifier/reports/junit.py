"""The report as JUnit XML. It has a failure exactly when the gate fails."""

from collections.abc import Sequence
from xml.etree import ElementTree

from tosa_conformance.formats.text import printable
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Status


def render(reports: Sequence[Report]) -> str:
    root = ElementTree.Element("testsuites")
    for report in reports:
        _add_suite(root, report)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def _child(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    texts = {name: printable(str(value)) for name, value in attributes.items()}
    return ElementTree.SubElement(parent, tag, texts)


def _add_suite(root: ElementTree.Element, report: Report) -> None:
    suite = _child(root, "testsuite", name=report.header.backend_name, errors=0)
    for result in report.results:
        name = f"tosa.{result.op.lower()}"
        case = _child(suite, "testcase", classname=name, name=result.id, time=result.seconds)
        text = summary.explanation(result)
        headline = f"{result.outcome}: {result.reason or text.partition(chr(10))[0]}"
        if result.status.fails:
            failure = _child(case, "failure", type=result.outcome, message=headline)
            failure.text = printable(f"{text}\n{summary.rerun_command(report, result)}")
        elif result.status is not Status.OK:
            _child(case, "skipped", message=headline)
    if not report.passed and not report.failures:
        gate = _child(suite, "testcase", classname="tosa", name="gate")
        _child(gate, "failure", message=summary.verdict(report))
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("skipped", str(len(suite.findall("*/skipped"))))

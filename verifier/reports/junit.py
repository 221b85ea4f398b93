"""The report as JUnit XML. It has a failure or an error exactly when the gate does not pass."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from tosa_conformance.formats.text import printable
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Result, Status

# GitLab reads no file over 30 MB, and the bare outcomes of the standard tier take half of that.
_FAILURE_BYTES, _OTHER_BYTES = 4 << 20, 2 << 20


class _Room:
    """For the texts of one kind of case. Past it, a case has only its outcome."""

    def __init__(self, size: int) -> None:
        self.left = size

    def takes(self, text: str) -> bool:
        self.left -= len(escape(text, {'"': "&quot;"}).encode())
        return self.left >= 0


def render(reports: Sequence[Report]) -> str:
    root, rooms = ElementTree.Element("testsuites"), (_Room(_FAILURE_BYTES), _Room(_OTHER_BYTES))
    for report in reports:
        _add_suite(root, report, *rooms)
    ElementTree.indent(root, " ")
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def _child(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    texts = {name: printable(str(value)) for name, value in attributes.items()}
    return ElementTree.SubElement(parent, tag, texts)


def _add_suite(root: ElementTree.Element, report: Report, failures: _Room, others: _Room) -> None:
    suite = _child(root, "testsuite", name=report.header.backend_name)
    for result in report.results:
        name = f"tosa.{result.op.lower()}"
        case = _child(suite, "testcase", classname=name, name=result.id, time=result.seconds)
        if result.status.fails:
            headline = _headline(result)
            text = f"{summary.explanation(result)}\n{summary.rerun_command(report, result)}"
            if failures.takes(headline + (text := printable(text))):
                _child(case, "failure", type=result.outcome, message=headline).text = text
            else:
                _child(case, "failure", type=result.outcome)
        elif result.status is not Status.OK:
            tag, headline = (
                "error" if result.status is Status.OPEN else "skipped",
                _headline(result),
            )
            _child(case, tag, message=headline if others.takes(headline) else result.outcome)
    if (
        report.failing_crashes
        or not report.is_finished
        or not (report.passed or report.failures or report.open)
    ):
        gate = _child(suite, "testcase", classname="tosa", name="gate")
        crashes = (f"after {each.id}: {each.message}" for each in report.failing_crashes[:20])
        _child(gate, "failure", message=summary.verdict(report)).text = printable(
            "\n".join(crashes)
        )
    suite.set("tests", str(len(suite)))
    for key, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
        suite.set(key, str(len(suite.findall(f"*/{tag}"))))


def _headline(result: Result) -> str:
    first_line = summary.explanation(result).partition("\n")[0]
    return printable(f"{result.outcome}: {result.reason or first_line}")

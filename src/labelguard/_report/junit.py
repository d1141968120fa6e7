"""JUnit XML: one test case for each finding. Warnings pass, except under `--strict`."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from labelguard._base.wording import printable
from labelguard._model.results import ReportData, locate
from labelguard._report.sections import verdict, with_cause
from labelguard._rules import RULES


def render(report: ReportData) -> str:
    counts = {"tests": str(len(report.findings) + 1), "failures": str(len(report._failures)), "errors": "0"}
    root = Element("testsuites", counts, name="labelguard")
    suite = SubElement(root, "testsuite", counts, name="labelguard")
    # One case always passes, because a suite without any case counts as a broken report.
    ran = SubElement(suite, "testcase", classname="labelguard", name="the labels were read")
    SubElement(ran, "system-out").text = verdict(report)
    seen: Counter[str] = Counter()
    for finding in report.findings:
        name = printable(f"{finding.rule}: {locate(finding) or 'the dataset'}")
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name} ({seen[name]})"
        case = SubElement(suite, "testcase", classname=f"labelguard.{finding.rule}", name=name)
        details = f"{printable(with_cause(report, finding))}\n{RULES[finding.rule].remedy}"
        if finding.severity == "error" or report._strict:
            SubElement(case, "failure", type=finding.rule, message=printable(finding.message)).text = details
        else:
            SubElement(case, "system-out").text = details
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'

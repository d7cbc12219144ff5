"""A pytest plugin that ends a run with one line for each reason why tests were skipped."""

from collections import Counter

import pytest


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    # After the list of failures, so that these lines come last.
    yield
    reasons = Counter(_reason(report) for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} skipped: {reason}", yellow=True)


def _reason(report):
    _file, _line, message = report.longrepr
    return message.removeprefix("Skipped: ")

"""The report of a training or an evaluation, as lines to print."""

from typing import Any

from app.cli.session import table_lines

_MOST_SUSPECTS = 20
_WORST_LANDMARKS = 5


def report_lines(report: dict[str, Any]) -> list[str]:
    notes = [note for note in report["notes"] if note != report.get("problem")]  # that one is the error
    return [*report.get("summary", []), *_worst_landmarks(report), *_suspects(report), *notes]


def _worst_landmarks(report: dict[str, Any]) -> list[str]:
    if not report.get("error"):
        return []
    worst = sorted(report["landmarks"], key=lambda each: -each["percent_of_span"])[:_WORST_LANDMARKS]
    rows = [(each["name"], f"{each['pixels']:.2f}", f"{each['percent_of_span']:.2f}") for each in worst]
    return table_lines(("worst landmarks", "capped mean px", "% of span"), rows)


def _suspects(report: dict[str, Any]) -> list[str]:
    lines = [f"Check {each['image']}: {each['detail']}" for each in report.get("suspects", [])]
    if len(lines) > _MOST_SUSPECTS:
        lines[_MOST_SUSPECTS:] = [f"and {len(lines) - _MOST_SUSPECTS} more labels, which --json lists."]
    return lines

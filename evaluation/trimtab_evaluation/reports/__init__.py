"""An evaluation's results, as JSON for programs and one self-contained HTML page for people."""

from trimtab_evaluation.reports.writing import Section, write_report

__all__ = ["Section", "write_report"]

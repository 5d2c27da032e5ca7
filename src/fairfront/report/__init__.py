"""A run as one offline page, and as figures for a paper. Nothing here imports torch."""

from fairfront.report.figures import write_figures
from fairfront.report.page import write_report

__all__ = ["write_figures", "write_report"]

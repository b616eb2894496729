"""Showing results: in a terminal, in a notebook, and as a folder of CSV, JSON and HTML."""

from verify.report.folder import destination, prepare
from verify.report.meter import Progress, progress
from verify.report.page import result_html
from verify.report.report import Report
from verify.report.terminal import print_summary, result_text

__all__ = ["Progress", "Report", "destination", "prepare", "print_summary", "progress", "result_html", "result_text"]

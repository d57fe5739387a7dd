"""`report.html`: one self-contained page on how far a model can be trusted."""

from ray_buddha.evaluation.report.page import render_report

__all__ = ["render_report"]

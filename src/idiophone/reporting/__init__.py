"""Figures, the report page and the closing summary, all made from written tables."""

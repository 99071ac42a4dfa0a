"""Figures as functions of results, shared by pages, the report and movie export."""

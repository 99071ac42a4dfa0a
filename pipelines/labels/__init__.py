"""Decisions, people, queues, import and export."""

"""Decisions, people, queues, agreement, import and export."""

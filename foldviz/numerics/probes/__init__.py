"""Batched probes, their scores and intervals, and verdicts."""

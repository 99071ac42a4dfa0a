"""Data that ships with FEE Workbench; installed as the package `fee_assets`."""

"""Optic flow."""

"""Readers, archive access and exporters."""

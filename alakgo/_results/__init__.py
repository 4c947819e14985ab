"""Typed results. Each is tagged with the `kind` of its JSON, and its `str` is a command's text."""

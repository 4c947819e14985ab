"""`generate`, `import_sgf` and `export`."""

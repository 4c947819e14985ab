"""The command line. It only parses and prints; `alakgo._api` does the work."""

"""Go: boards, rules, scoring, encoding, SGF and GTP. Private: programs should use `alakgo`."""

"""SGF: `sources` finds files, `decoding` and `parsing` open them, `record` and `replay` read the
games in them, and `writing` goes the other way."""

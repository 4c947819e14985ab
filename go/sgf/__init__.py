"""SGF: `archives` finds files, `decoding` and `parsing` open them, and `record` and `replay` read
the games in them. `writing` goes the other way, and `editing` and `originals` add to a record."""

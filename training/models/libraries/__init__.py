"""Models of other libraries: their files, and how they are asked.

`interface` knows a model only by what it can do, so it imports no library. The other modules read
files, and refuse any that would run code.
"""

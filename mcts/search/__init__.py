"""Monte Carlo tree search. Read `tree`, `selection`, `simulation` and `driver`, in that order."""

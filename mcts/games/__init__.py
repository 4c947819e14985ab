"""Small games that exercise the contract."""

"""Datasets, models, learned policies and the arena, for any game under the contract.

Private: programs should use `alakgo`.
"""

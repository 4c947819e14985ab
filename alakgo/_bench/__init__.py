"""The workloads of `bench`."""

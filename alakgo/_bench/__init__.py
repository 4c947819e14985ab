"""The workloads of `bench`, and their timing."""

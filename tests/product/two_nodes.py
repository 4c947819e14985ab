"""Holds a Ray cluster of two nodes on loopback, until its standard input is closed."""

import sys

from ray.cluster_utils import Cluster

cluster = Cluster()
node = {"num_cpus": 1, "num_gpus": 0, "node_ip_address": "127.0.0.1", "include_dashboard": False}
_, second = (cluster.add_node(**node) for _ in range(2))
print("ready", cluster.address, second.all_processes["raylet"][0].process.pid, flush=True)
sys.stdin.read()
cluster.shutdown()

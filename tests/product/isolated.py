"""Runs a command in this network namespace, and prints how often it tried to reach outside.

The namespace has only loopback, so the kernel counts each such try as a packet with no route. A
question to a name server on loopback counts as a datagram to a closed port.
"""

import fcntl
import socket
import struct
import subprocess
import sys
from pathlib import Path

SET_FLAGS, UP = 0x8914, 1

assert [name for _, name in socket.if_nameindex()] == ["lo"], "this namespace has a way out"
with socket.socket() as handle:
    fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
subprocess.run(sys.argv[1:], check=True)

rows = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
counts = {
    names[0].rstrip(":") + name: value
    for names, values in zip(rows[::2], rows[1::2], strict=True)
    for name, value in zip(names, values, strict=True)
}
if (version_6 := Path("/proc/net/snmp6")).exists():
    counts |= dict(map(str.split, version_6.read_text().splitlines()))
watched = "IpOutNoRoutes", "Ip6OutNoRoutes", "UdpNoPorts", "Udp6NoPorts"
print(sum(int(counts.get(name, 0)) for name in watched))

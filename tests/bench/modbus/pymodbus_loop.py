"""Polls meters as modbus_bench.cpp does, and prints the microseconds of CPU that a poll takes.

usage: pymodbus_loop.py SECONDS PERIOD_SECONDS PORT...
"""

import sys
import threading
import time

from pymodbus.client import ModbusTcpClient

REQUESTS = [(2999, 62), (3203, 4)]
METERS_ON_A_BEAT = 8


def poll(port, period, lead, polls):
    client = ModbusTcpClient("127.0.0.1", port=port)
    due = time.monotonic() - lead
    while True:
        for first, count in REQUESTS:
            assert len(client.read_holding_registers(first, count, slave=1).registers) == count
        polls[port] += 1
        due += period
        if period > 0:
            time.sleep(max(due - time.monotonic(), 0))


def main(seconds, period, *ports):
    polls = {int(port): 0 for port in ports}
    for index, port in enumerate(polls):
        lead = float(period) * (index - index % METERS_ON_A_BEAT) / len(polls)
        threading.Thread(target=poll, args=(port, float(period), lead, polls), daemon=True).start()
    time.sleep(0.375)
    cpu, counted = time.process_time(), sum(polls.values())
    time.sleep(float(seconds))
    print((time.process_time() - cpu) * 1e6 / (sum(polls.values()) - counted))


main(*sys.argv[1:])

"""Processes whose output can be waited for, and a lossy link between them."""

import heapq
import os
import random
import re
import select
import socket
import subprocess
import tempfile
import threading
import time
import unittest

PATIENCE = 120


class Program:
    def __init__(self, command, folder, environment, transcript):
        self.transcript = transcript
        self.command, self.output, self.ended = command, "", False
        self.changed = threading.Condition()
        self.process = subprocess.Popen(
            command, cwd=folder, env=environment, text=True, errors="replace",
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                with self.changed:
                    self.output += line
                    self.changed.notify_all()
        with self.changed:
            self.ended = True
            self.changed.notify_all()

    def says(self, pattern):
        """Waits for a line that matches, and gives its first group, or else all of the match."""
        find = lambda: re.search(pattern, self.output, re.MULTILINE)
        with self.changed:
            self.changed.wait_for(lambda: find() or self.ended, PATIENCE)
        found = find()
        assert found, f"{self.command} never said {pattern!r}\n{self.transcript()}"
        return found[1 if found.groups() else 0]

    def ends(self, status=0):
        with self.changed:
            self.changed.wait_for(lambda: self.ended, PATIENCE)
        assert self.ended, f"{self.command} does not end\n{self.transcript()}"
        assert self.process.wait() == status, f"{self.command}: {self.process.returncode}\n{self.transcript()}"
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Test(unittest.TestCase):
    """Has a folder of its own, outside the checkout, and leaves no process behind."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.programs = folder.name, []

    def transcript(self):
        return "".join(f"$ {' '.join(it.command)}\n{it.output}" for it in self.programs)

    def start(self, *command, home="home", **variables):
        environment = {**os.environ, "INSTEP_HOME": f"{self.folder}/{home}", **variables}
        program = Program([str(word) for word in command], self.folder, environment, self.transcript)
        self.programs.append(program)
        self.addCleanup(program.kill)
        return program

    def link(self):
        link = LossyLink()
        self.addCleanup(link.close)
        return link

    def one_hash(self, *programs):
        hashes = {program.ends().says(r"^hash (\w{64})$") for program in programs}
        self.assertEqual(len(hashes), 1, self.transcript())
        return hashes.pop()


def udp_socket():
    made = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    made.bind(("127.0.0.1", 0))
    return made


class LossyLink:
    """Stands in front of a player. Each way, it loses 5% of packets and delays the rest 30 to 50 ms."""

    def __init__(self):
        self.front, self.chance = udp_socket(), random.Random(1)
        with udp_socket() as free:
            self.player = free.getsockname()
        self.listen, self.advertise = "%s:%d" % self.player, "%s:%d" % self.front.getsockname()
        self.options = ["--listen", self.listen, "--advertise", self.advertise]
        self.lost = self.passed = 0
        self.is_open = True
        self.thread = threading.Thread(target=self._forward, daemon=True)
        self.thread.start()

    def _forward(self):
        backs, callers, due = {}, {}, []
        while self.is_open:
            wait = max(0, due[0][0] - time.monotonic()) if due else 0.1
            for ready in select.select([self.front, *callers], [], [], wait)[0]:
                packet, sender = ready.recvfrom(65536)
                if ready is self.front and sender not in backs:
                    backs[sender] = udp_socket()
                    callers[backs[sender]] = sender
                way = (backs[sender], self.player) if ready is self.front else (self.front, callers[ready])
                if self.chance.random() < 0.05:
                    self.lost += 1
                    continue
                self.passed += 1
                heapq.heappush(due, (time.monotonic() + self.chance.uniform(0.03, 0.05), self.passed, packet, way))
            while due and due[0][0] <= time.monotonic():
                _, _, packet, (through, to) = heapq.heappop(due)
                through.sendto(packet, to)
        for each in [self.front, *callers]:
            each.close()

    def close(self):
        self.is_open = False
        self.thread.join()

"""The tests of `run`, which builds their programs in $BUILT."""

import os

from support import Test

BUILT = os.environ["BUILT"]


class Wine(Test):
    def windows(self, program, *arguments):
        # Wine's own processes must not keep the output open, so `run` has started them already.
        return self.start("wine", f"{BUILT}/{program}", *arguments, INSTEP_HOME="home")

    def test_the_dll_plays_against_the_static_library(self):
        host = self.windows("coins.exe", "host", "127.0.0.1:0")
        guest = self.windows("coins-static.exe", "join", host.says(r"^ticket (\S+)"))
        end = self.one_hash(host, guest)
        self.windows("coins.exe", "verify", guest.says("^replay (.+)")).ends().says(end[:16])

    def test_windows_plays_against_linux(self):
        host = self.start(f"{BUILT}/coins-linux", "host", "127.0.0.1:0")
        self.one_hash(host, self.windows("coins.exe", "join", host.says(r"^ticket (\S+)")))

    def test_the_check_passes(self):
        self.windows("coins.exe", "check").ends()

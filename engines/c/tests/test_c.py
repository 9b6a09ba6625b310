"""The tests that `.ci/c` runs. It builds their programs in $BUILT, and names the rest."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support import Test

HERE = Path(__file__).resolve().parent
BUILT = Path(os.environ["BUILT"])
COINS = BUILT / "coins"
LOOPBACK = "127.0.0.1:0"
# Rust's idle threads hold pointers into their blocks, which valgrind calls "possibly lost".
VALGRIND = ["valgrind", "--quiet", "--error-exitcode=9", "--fair-sched=yes", "--leak-check=full",
            "--show-leak-kinds=definite,indirect", "--errors-for-leak-kinds=definite,indirect"]


class Emulator(Test):
    def frontend(self, *arguments, name="player"):
        return self.start(BUILT / "frontend", os.environ["CORE"], os.environ["ROM"], *arguments,
                          "--name", name, home=name)

    def test_a_crash_and_a_spectator_on_a_lossy_link(self):
        to_ann, to_bob = self.link(), self.link()
        ann = self.frontend("host", 1800, *to_ann.options, name="ann")
        join = ["join", ann.says(r"^ticket (\S+)"), *to_bob.options]
        bob = self.frontend(*join, name="bob")
        bob.says(r"^tick 1[2-9]\d has")
        bob.kill()
        ann.says("^seat 1 fell silent")
        bob = self.frontend(*join, name="bob")
        ann.says("^seat 1 is back")
        cat = self.frontend("watch", join[1], name="cat")
        end = self.one_hash(ann, bob, cat)

        self.assertGreater(int(cat.says(r"^started at (\d+)")), 120)
        for player in ann, bob:
            self.assertGreater(int(player.says(r"^rollbacks (\d+)")), 0)
        for program in ann, bob, cat:
            program.says("^desyncs 0")
        self.assertGreater(to_ann.lost + to_bob.lost, 20)

        tick, live = re.findall(r"^tick (\d+) has (\w+)", bob.output, re.MULTILINE)[-3]
        review = self.frontend("replay", ann.says("^replay (.+)"), "--seek", tick).ends()
        review.says(f"^it verifies: 1800 ticks, hash {end[:16]}$")
        review.says(f"^tick 1800 has {end}\ntick {tick} has {live}$")
        print(f"\nlost {to_ann.lost + to_bob.lost} of {to_ann.passed + to_bob.passed} packets;",
              "rollbacks:", *(player.says(r"^rollbacks (\d+)") for player in (ann, bob)))

    def test_a_poked_byte_is_named(self):
        ann = self.frontend("host", 240, *self.link().options, name="ann")
        bob = self.frontend("join", ann.says(r"^ticket (\S+)"), "--poke", "100:1900", name="bob")
        self.one_hash(ann, bob)
        for player in ann, bob:
            line = player.says(r"^desync: tick 100, seat 1: byte 1900 is (\d+, the others have \d+)")
            odd, kept = map(int, re.findall(r"\d+", line))
            self.assertEqual(odd ^ kept, 0x5A)

    def test_the_check_passes(self):
        self.frontend("check", 600).ends().says("600 ticks")


class Coins(Test):
    def test_a_match_is_clean_under_the_sanitizers_and_its_replay_under_valgrind(self):
        host = self.start(BUILT / "coins-sanitized", "host", LOOPBACK)
        guest = self.start(BUILT / "coins-sanitized", "join", host.says(r"^ticket (\S+)"))
        end = self.one_hash(host, guest)
        self.start(*VALGRIND, COINS, "verify", guest.says("^replay (.+)")).ends().says(end[:16])

    def test_misuse_is_refused_and_clean_under_valgrind(self):
        self.start(*VALGRIND, BUILT / "misuse").ends().says("every misuse was refused")

    def test_an_evening_is_clean_under_the_sanitizers(self):
        self.start(BUILT / "evening").ends().says("the evening went well")

    def test_the_check_passes_and_names_planted_faults(self):
        planted = lambda fault: self.start(BUILT / "planted", fault)
        self.start(COINS, "check").ends()
        planted("load").ends(1).says(r"players\[0\]\.score is \d+, but \d+ after a restore from bytes")
        planted("again").ends(1).says(r"tick 9: coin_x is \d+, but \d+")
        planted("fail").ends(1).says("`step` failed: all buttons at once")
        planted("address").ends(1).says(r"tick 0: .*in a second run")
        planted("address-with-hash").ends()


class CSharp(Test):
    def dotnet(self, name, *arguments):
        return self.start("dotnet", BUILT / "csharp" / f"{name}.dll", *arguments)

    def test_a_match_against_c_allocates_nothing(self):
        link = self.link()
        c = self.start(COINS, "host", link.listen, link.advertise)
        sharp = self.dotnet("Coins", "join", c.says(r"^ticket (\S+)"))
        end = self.one_hash(c, sharp)
        self.assertEqual(c.says(r"(\d+) coins found"), sharp.says(r"(\d+) coins found"))
        c.says("sharp says: good luck from C#")
        sharp.says("host says: good luck from C")
        self.assertGreater(int(sharp.says(r"^(\d+) steady frames allocated 0 bytes")), 100)
        self.assertGreater(int(sharp.says(r"^rollbacks (\d+)")), 0)
        self.dotnet("Coins", "verify", c.says("^replay (.+)")).ends().says(end[:16])
        print("\n" + sharp.says(r"^.*steady.*\nrollbacks.*"))

    def test_the_rest_of_the_binding(self):
        self.dotnet("Coins", "check").ends()
        self.dotnet("Tests").ends().says("the binding works")


class Installed(Test):
    """Builds a copy of the example against a copy of the prefix, with no other help."""

    def setUp(self):
        super().setUp()
        self.prefix = shutil.copytree(BUILT / "prefix", f"{self.folder}/prefix", symlinks=True)
        shutil.copytree(HERE / "../examples/coins", self.folder, dirs_exist_ok=True)

    def shell(self, script):
        self.start("bash", "-ec", script, PKG_CONFIG_PATH=f"{self.prefix}/lib/pkgconfig").ends()

    def play(self, shared, static, library_path=""):
        host = self.start(shared, "host", LOOPBACK, LD_LIBRARY_PATH=library_path)
        self.one_hash(host, self.start(static, "join", host.says(r"^ticket (\S+)"), LD_LIBRARY_PATH=""))
        needs = lambda program: subprocess.check_output(["readelf", "-d", program], cwd=self.folder, text=True)
        self.assertIn("libinstep.so.0", needs(shared))
        self.assertNotIn("libinstep", needs(static))

    def test_pkg_config(self):
        self.shell("cc *.c -o shared $(pkg-config --cflags --libs instep)")
        self.shell("cc *.c -o static $(pkg-config --cflags --libs --static instep | sed s/-linstep/-l:libinstep.a/)")
        self.shell("c++ -fsyntax-only -Wall -Wextra -pedantic -Werror -xc++ coins.h $(pkg-config --cflags instep)")
        self.play("./shared", "./static", f"{self.prefix}/lib")

    def test_cmake(self):
        self.shell("cmake -B build -DCMAKE_PREFIX_PATH=$PWD/prefix && cmake --build build")
        self.play("build/coins", "build/coins-static")

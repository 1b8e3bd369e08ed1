"""Drives the terminal front end through a pseudo-terminal, and reads its screen with the pyte emulator.

usage: terminal.py PATH_TO_BANK [--picture FILE.svg]
"""

import html
import os
import pty
import select
import subprocess
import sys
import time
import unittest
from pathlib import Path

import pyte

PROGRAM = sys.argv.pop(1)


class Bank:
    def __init__(self):
        self.master, slave = pty.openpty()
        self.process = subprocess.Popen([PROGRAM], stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)

    def text(self):
        return "\n".join(self.screen.display)

    def press(self, keys, until=(), gone=()):
        """Types, and waits until the screen shows all of `until` and none of `gone`."""
        os.write(self.master, keys.encode())
        limit = time.monotonic() + 60
        while not all(word in self.text() for word in until) or any(word in self.text() for word in gone):
            assert time.monotonic() < limit, f"wanted {until} without {gone}, and saw:\n{self.text()}"
            while select.select([self.master], [], [], 0.05)[0]:
                self.stream.feed(os.read(self.master, 65536))

    def start(self):
        self.press("", until=["$1000", "Harbour branch", "▀▀▀▀"], gone=["····", "Updated"])

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)


class TerminalTests(unittest.TestCase):
    def setUp(self):
        self.bank = Bank()
        self.addCleanup(self.bank.close)
        self.bank.start()
        self.press = self.bank.press

    def tearDown(self):
        self.press("\x03")
        self.assertEqual(self.bank.process.wait(30), 0)

    def test_fifty_commands_offline_give_one_banner(self):
        self.press("nm", until=["You're offline", "(50 waiting)"])
        self.press("n", until=["50 of 50", "Prompts so far: 1"], gone=["offline"])

    def test_fifty_commands_to_a_broken_server_give_one_dialog(self):
        self.press("sm", until=["Can't reach the server", "(50 waiting)", "[Enter] Retry"])
        self.press("s\n", until=["50 of 50", "Prompts so far: 1"], gone=["Retry"])

    def test_fifty_commands_signed_out_give_one_login_even_with_a_wrong_password(self):
        self.press("xm", until=["Please sign in", "(50 waiting)"])
        self.press("me\nwrong", until=["User name: me   Password: *****"], gone=["wrong"])
        self.press("\n", until=["isn't right"])
        self.press("me\ntide\n", until=["50 of 50", "Prompts so far: 1"], gone=["Please sign in"])

    def test_cancel_fails_them_all(self):
        self.press("sm", until=["(50 waiting)"])
        self.press("c", until=[" 0 of 50", "Prompts so far: 1"], gone=["Retry"])

    def test_an_expired_token_and_a_lost_reply_pass_unseen(self):
        self.press("elt", until=["$990", "$260"], gone=["not yet sent"])
        # These go after the read that follows the transfer, so the balances are the server's own by then.
        self.press("m", until=["50 of 50", "$990", "$260", "Prompts so far: 0"])

    def test_a_refused_transfer_is_taken_back_and_can_be_dismissed(self):
        self.press("t" * 101, until=["The balance is too low", "$0", "$1250"], gone=["not yet sent", "$-10"])
        self.press("d", until=["$0", "$1250"], gone=["too low"])

    def test_offline_the_news_stays_and_transfers_wait(self):
        self.press("nrtt", until=["2 not yet sent ($20)", "$980", "News  Updated just now", "Harbour branch", "▀▀▀▀"])
        self.press("n", until=["$980", "$270"], gone=["not yet sent", "Updated", "offline"])


def draw(file):
    bank = Bank()
    try:
        bank.start()
        bank.press("srttm", until=["Can't reach the server", "2 not yet sent", "News  Updated"])
    finally:
        bank.close()
    names = {"brown": "e5c07b", "cyan": "56b6c2", "blue": "2f5fa8", "red": "b3392f", "brightblack": "8b929e"}

    def colour(name):
        return "#" + names.get(name, name if set(name) <= set("0123456789abcdef") else "e6e6e6")

    shapes = []
    for y in range(24):
        for x in range(80):
            cell, left, top = bank.screen.buffer[y][x], 8 + x * 9, 8 + y * 18
            if cell.bg != "default":
                shapes.append(f'<path d="M{left} {top}h9v18h-9z" fill="{colour(cell.bg)}"/>')
            if cell.data == "▀":
                shapes.append(f'<path d="M{left} {top}h9v9h-9z" fill="{colour(cell.fg)}"/>')
            elif cell.data != " ":
                shapes.append(f'<text x="{left}" y="{top + 14}" fill="{colour(cell.fg)}">{html.escape(cell.data)}</text>')
    Path(file).write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 736 430" font-family="monospace" font-size="15" '
        f'shape-rendering="crispEdges"><rect width="736" height="430" fill="#1b1e24"/>{"".join(shapes)}</svg>\n'
    )


if sys.argv[1:2] == ["--picture"]:
    draw(sys.argv[2])
else:
    unittest.main()

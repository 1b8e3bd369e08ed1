"""Drives `notes` against its own server, as `make notes` runs it. Usage: terminal.py PROGRAM"""

import json
import queue
import subprocess
import sys
import threading
import time
import unittest

PROGRAM = sys.argv.pop(1)


class NotesTests(unittest.TestCase):
    def setUp(self):
        self.process = subprocess.Popen([PROGRAM, "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.lines = queue.SimpleQueue()
        self.reader = threading.Thread(target=lambda: [self.lines.put(line) for line in self.process.stdout])
        self.reader.start()
        self.addCleanup(self.close)
        self.screen = {"phase": "", "rows": []}
        self.until(lambda: self.screen["phase"] == "fresh")

    def tearDown(self):
        self.process.stdin.close()
        self.assertEqual(self.process.wait(30), 0)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.reader.join()
        self.process.stdout.close()

    def do(self, *lines):
        self.process.stdin.write("".join(line + "\n" for line in lines).encode())
        self.process.stdin.flush()

    def until(self, holds):
        deadline = time.monotonic() + 30
        while not holds():
            try:
                self.screen = json.loads(self.lines.get(timeout=max(deadline - time.monotonic(), 0)))
            except queue.Empty:
                self.fail(f"The screen stayed {self.screen}")

    def top(self, **fields):
        self.until(lambda: fields.items() <= self.screen["rows"][0].items())

    def test_writes_made_while_the_server_is_down_land_in_order(self):
        self.do("down", "add Eggs", "edit new1 Six eggs", "like new1", "comment new1 Large")
        self.top(row="new1", text="Six eggs", likes=1, comments=1, status="waiting")
        self.do("up")
        self.top(status="saved")
        self.do("theirs", "refresh")
        self.top(row="new1", text="Six eggs (changed by someone else)", likes=1, comments=1, status="saved")

    def test_more_brings_the_rest(self):
        self.assertEqual((len(self.screen["rows"]), self.screen["hasMore"]), (5, True))
        self.do("more")
        self.until(lambda: len(self.screen["rows"]) == 7 and not self.screen["hasMore"])

    def test_an_event_shows_a_change_with_no_refresh(self):
        for count in (1, 2):  # The first might show through the read that follows the stream's opening.
            self.do("theirs", "announce")
            self.top(text="Milk" + " (changed by someone else)" * count)

    def test_a_change_during_an_outage_shows_after_the_reconnection(self):
        self.do("theirs", "announce")
        self.top(text="Milk (changed by someone else)")
        self.do("down", "theirs", "up")
        self.top(text="Milk" + " (changed by someone else)" * 2)

    def test_a_conflict_waits_for_keep(self):
        self.do("theirs", "edit 7 Oat milk")
        self.top(text="Oat milk", status="refused")
        self.do("keep 7")
        self.top(text="Oat milk", status="saved")

    def test_a_like_with_a_lost_reply_is_in_doubt_until_it_is_dropped(self):
        self.do("lose", "like 7")
        self.top(likes=1, status="inDoubt")
        self.do("drop 7", "refresh")
        self.top(likes=1, status="saved")

    def test_text_is_kept_as_typed_whatever_the_line_ends_with(self):
        self.do("\ufeffadd  Crème  \"brûlée\" \U0001f36e\r")
        self.top(text="Crème  \"brûlée\" \U0001f36e", status="saved")


class MistakeTests(unittest.TestCase):
    def run_notes(self, *arguments, lines=""):
        return subprocess.run([PROGRAM, *arguments], input=lines, capture_output=True, text=True, timeout=30, check=False)

    def test_a_bad_action_is_named_and_the_rest_go_on(self):
        result = self.run_notes(lines="shout\nlike 99\nadd\nadd Eggs\x1b[2J\n")
        self.assertEqual(result.returncode, 0)
        for message in ('"shout" is no action', 'There is no row "99"', "The text is missing"):
            self.assertIn(message, result.stderr)
        self.assertIn("new1  Eggs [2J", result.stdout)

    def test_quitting_while_requests_are_running_is_clean(self):
        for _ in range(30):
            result = self.run_notes("--json", lines="add Eggs\n")
            self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_bad_command_line_gives_the_usage(self):
        result = self.run_notes("--server", "http://127.0.0.1:1")
        self.assertEqual(result.returncode, 2)
        self.assertIn("usage: notes", result.stderr)


unittest.main()

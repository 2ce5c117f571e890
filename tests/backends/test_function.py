import asyncio
import os
import re
import sqlite3
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec
import pytest

from evcore import Answer, Case, ToolCall
from evcore.backends.chat import Request
from evcore.backends.concurrency import wait_for
from evcore.backends.function import Function
from evcore.backends.transcript import Transcript
from evcore.cases import Step
from evcore.errors import InputError, UnreachableError
from evcore.processes import contained
from evcore.processes.reads import Reads
from evcore.project.functions import name_of
from tests.support.processes import gone, until

APP = """
import asyncio, ctypes, os, re, subprocess, threading, time

def plain(code):
    return str(eval(code))

async def waiting(code):
    result = eval(code)
    return str(await result if asyncio.iscoroutine(result) else result)
"""
BACKTRACKS = "re.match('(a+)+$', 'a' * 60 + 'b')"


@pytest.fixture(autouse=True)
def app(folder):
    (folder / "app.py").write_text(APP)


@contextmanager
def opened(name, timeout=20, concurrency=8):
    function = Function(name if isinstance(name, str) else name_of(name), timeout, concurrency, Reads())
    try:
        yield function
    finally:
        wait_for(function.aclose())


def request(text):
    return Request([{"role": "user", "content": text}], case=Case("1", text))


def ask(function, *texts):
    """All at once. Each reply's text, or its error's."""

    async def together():
        return await asyncio.gather(*map(function.chat, map(request, texts)), return_exceptions=True)

    return [repr(each) if isinstance(each, Exception) else each.text for each in wait_for(together())]


@pytest.mark.parametrize(("name", "concurrency"), [("plain", 8), ("plain", 1), ("waiting", 8)])
def test_a_crash_is_the_error_of_its_own_case(name, concurrency):
    with opened(f"app:{name}", concurrency=concurrency) as function:
        first, exited, second, crashed = ask(
            function, "time.sleep(0.05) or 1", "os._exit(0)", "2", "ctypes.string_at(0)"
        )
    assert (first, second) == ("1", "2")
    assert "ended its process (exit code 0)" in exited and "Segmentation fault" in crashed


@pytest.mark.parametrize(("name", "hang"), [("waiting", "time.sleep(60)"), ("plain", BACKTRACKS)])
def test_a_call_that_blocks_all_others_fails_alone(name, hang):
    innocent = "asyncio.sleep(0.1, 1)" if name == "waiting" else "time.sleep(0.1) or 1"
    with opened(f"app:{name}", timeout=0.6) as function:
        assert ask(function, innocent, hang, "2") == ["1", "CallError('no reply within 0.6 s (tried 2 times)')", "2"]


def test_hung_calls_time_out_side_by_side_and_their_threads_do_not_pile_up():
    with opened("app:plain", timeout=0.5) as function:
        [before], started = ask(function, "os.getpid()"), time.monotonic()
        assert ask(function, *["time.sleep(60)"] * 20, "1") == ["TimeoutError()"] * 20 + ["1"]
        assert time.monotonic() - started < 5
        assert ask(function, "os.getpid()") != [before] and gone(int(before))


def test_waiting_behind_an_earlier_call_is_not_held_against_a_call():
    with opened("app:waiting", timeout=0.6) as function:
        assert ask(function, *["time.sleep(0.2) or 1"] * 5) == ["1"] * 5


def test_a_function_that_always_crashes_is_given_up(monkeypatch):
    monkeypatch.setattr(contained, "_HOPELESS_STREAK", 2)
    with opened("app:plain", concurrency=1) as function:
        assert all("one call after another" in error for error in ask(function, *["os._exit(1)"] * 500)[2:])
        with pytest.raises(UnreachableError):
            wait_for(function.chat(request("1")))


def test_it_leaves_nothing_behind(folder, capfd):
    with opened("app:plain") as function:
        child, *_ = ask(
            function,
            "subprocess.Popen(['sleep', '60']).pid",
            "threading.Thread(target=time.sleep, args=[60], daemon=False).start()",
            "os.chdir('/')",
            "os.write(1, b'noise')",
        )
    until(lambda: gone(int(child)), 5)
    assert (Path.cwd(), *capfd.readouterr()) == (folder, "", "noise")


def test_its_files_are_flushed_and_a_namesake_of_pythons_own_does_no_harm(folder):
    Path("queue.py").write_text("raise SystemExit")
    Path("logs.py").write_text("log = open('log', 'w')\ndef ask(text): return str(log.write(text))")
    with opened("logs:ask") as function:
        ask(function, "kept")
    assert Path("log").read_text() == "kept"


def test_an_import_that_ends_its_process_is_bad_input():
    Path("app.py").write_text("import os; os._exit(0)")
    with opened("app:plain") as function, pytest.raises(InputError, match=r"'app:plain' ended its process"):
        wait_for(function.fingerprint())


def test_the_fingerprint_is_of_the_code_that_ran(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)

    def write(text):
        Path("words.py").write_text(f"WORD = {text!r}")
        os.utime("words.py", (1e9, 1e9))  # so that its bytecode would pass for new

    Path("app.py").write_text("words = __import__('words')\ndef ask(text): return words.WORD")
    write("old")
    with opened("app:ask") as first, opened("app:ask") as second:
        old = wait_for(first.fingerprint())
        write("new")
        assert ask(first, "") + ask(second, "") == ["old", "new"]
        assert wait_for(first.fingerprint()) == old != wait_for(second.fingerprint())


def test_an_answer_is_kept_whole():
    given = Answer(
        "Oslo",
        [ToolCall("search", {"q": "capital"}, result="Oslo")],
        ["Oslo is the capital."],
        ["norway.md"],
        reasoning="Let me see.",
        cut_off=True,
        expects_json=True,
        skill="geography",
        latency_ms=12.5,
        prompt_tokens=30,
        completion_tokens=4,
        model_calls=3,
        steps=[Step("tool", "search", "capital", "Oslo", 1, 2)],
        fault="repeats itself",
    )
    with opened(lambda text: given if text else Answer("Oslo", prompt_tokens="many")) as function:
        transcript = Transcript(function.chat)
        wait_for(transcript.ask(request("?"), "answer"))
        assert "prompt_tokens" in ask(function, "")[0]
    kept = transcript.answer(expects_json=False)
    assert msgspec.structs.replace(kept, steps=kept.steps[1:]) == given


class Bot:
    def __init__(self):
        self.lock, self.heard = threading.Lock(), []

    def ask(self, text, end=""):
        with self.lock:
            self.heard.append(text)
        return text + end

    async def __call__(self, text):
        return self.ask(text)


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize(
    "form",
    [
        lambda bot: bot,
        lambda bot: bot.ask,
        lambda bot: partial(bot.ask, end=""),
        lambda bot: lambda text: bot(text),
        lambda bot: lambda text: asyncio.run(bot(text)),
    ],
)
def test_any_callable_runs_in_this_process_even_inside_a_loop(form, concurrency):
    async def cell():
        with opened(form(bot), concurrency=concurrency) as function:
            return ask(function, "a", "b")

    bot = Bot()
    assert asyncio.run(cell()) == sorted(bot.heard) == ["a", "b"]


def test_calls_overlap():
    together = threading.Barrier(8, timeout=20)
    with opened(lambda text: together.wait()) as function:
        assert sorted(ask(function, *"abcdefgh")) == list("01234567")


def test_what_is_tied_to_its_thread_is_called_there():
    Path("app.py").write_text("import sqlite3\ndb = sqlite3.connect('')\ndef ask(q): return db.execute(q).fetchone()")
    db = sqlite3.connect("")
    for name in ("app:ask", lambda sql: db.execute(sql).fetchone()):
        with opened(name) as function:
            assert ask(function, "select 1", "select 2") == ["[1]", "[2]"]
            assert "took turns" in function.notes.pop()


def test_a_passed_function_is_timed_too():
    released = threading.Event()

    async def blocking(text):
        return text or released.wait(60)

    def backtracking(text):
        return text or re.match("(a+)+$", "a" * 60 + "b")

    for passed, concurrency in ((blocking, 8), (lambda text: text or released.wait(60), 8), (backtracking, 1)):
        with opened(passed, 0.2, concurrency) as function:
            late, next_one = ask(function, "", "next")
        assert re.search("Timeout|Late|no reply", late) and next_one == "next"
    released.set()


def test_a_passed_function_does_not_leave_us_in_another_folder(folder):
    with opened(lambda text: os.chdir("/") or text) as function:
        ask(function, "a")
    assert Path.cwd() == folder

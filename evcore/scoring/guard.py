"""Running a scorer in a process of its own. Nothing less stops a regular expression that holds the interpreter."""

import os
import signal
import subprocess
import sys
import weakref
from contextlib import suppress
from multiprocessing import Pipe

import msgspec

from evcore.cases import Score
from evcore.scoring.calling import Pair, timed_out
from evcore.scoring.scorers import Scorer
from evcore.scoring.worker import GRACE, Job

_START_SECONDS = 120
_STDERR = 2
_results = msgspec.json.Decoder(tuple[int, Score])


class Guard:
    """Starts its process at the first need, and another after each one that hung or died."""

    def __init__(self, scorer: Scorer, timeout: float) -> None:
        self._job = Job(scorer.target, scorer.options, scorer.scale, scorer.libraries, timeout)
        self._kill: weakref.finalize[..., Guard] | None = None
        self._unusable: Score | None = None

    def score(self, pairs: list[Pair]) -> list[Score]:
        scores: dict[int, Score] = {}
        while waiting := [index for index in range(len(pairs)) if index not in scores]:
            failure = self._run({index: pairs[index] for index in waiting}, scores)
            if self._unusable:
                return [scores.get(index, self._unusable) for index in range(len(pairs))]
            unfinished = [index for index in waiting if index not in scores]
            if failure and self._at_once > 1 and len(unfinished) > 1:
                # Any of the calls in flight may be the culprit, so each gets a turn alone.
                scores |= {index: self.score([pairs[index]])[0] for index in unfinished[: self._at_once]}
            elif failure:
                scores[unfinished[0]] = failure
        return [scores[index] for index in range(len(pairs))]

    def close(self) -> None:
        if self._kill:
            self._kill()
            self._kill = None
            self._pipe.close()

    def _run(self, pairs: dict[int, Pair], scores: dict[int, Score]) -> Score | None:
        """Fills `scores` until all are there, or returns why the process stopped."""
        if self._unusable or not (self._kill or self._start()):
            return None
        patience = self._job.timeout + GRACE * (self._at_once > 1)
        try:
            self._pipe.send(pairs)
            for _ in pairs:
                if not self._pipe.poll(patience):
                    self.close()
                    return timed_out(self._job.timeout)
                index, score = _results.decode(self._pipe.recv_bytes())
                scores[index] = score
        except (EOFError, OSError):
            self.close()
            return Score(None, f"the scorer ended its process (exit code {self._process.returncode})")
        return None

    def _start(self) -> bool:
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-P", "-m", "evcore.scoring.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=_STDERR,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                start_new_session=True,
            )
        self._kill = weakref.finalize(self, _kill, self._process)
        greeting: int | str = f"it took over {_START_SECONDS} s"
        try:
            self._pipe.send(self._job)
            if self._pipe.poll(_START_SECONDS):
                greeting = self._pipe.recv()
        except (EOFError, OSError):
            greeting = "its process ended"
        if isinstance(greeting, str):
            self.close()
            self._unusable = Score(None, f"the scorer could not be loaded: {greeting}")
            return False
        self._at_once: int = greeting
        return True


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()

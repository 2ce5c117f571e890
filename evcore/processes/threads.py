"""Calling a user's code on a thread of this process, so that the caller can still give up on it."""

import asyncio
import contextvars
import inspect
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")

_errands: SimpleQueue[Callable[[], None]] = SimpleQueue()
_calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
_idle = threading.Semaphore(0)


class LateError(TimeoutError):
    """Ours, and not one that the function raised."""


class _Interruption(BaseException):
    """It passes the function's own `except Exception`."""


async def in_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """An executor's threads are joined at exit, so one hung call would keep the process alive."""
    loop = asyncio.get_running_loop()
    done = loop.create_future()

    def settle(result: Any, error: BaseException | None) -> None:
        if not done.cancelled():
            done.set_result((result, error))

    def call() -> None:
        try:
            ending: tuple[Any, BaseException | None] = function(*arguments), None
        except BaseException as error:
            ending = None, error
        with suppress(RuntimeError):  # a call that was given up may outlive its loop
            loop.call_soon_threadsafe(settle, *ending)

    _calls.put(partial(contextvars.copy_context().run, call))
    if not _idle.acquire(blocking=False):
        threading.Thread(target=_take_calls, name="evcore-users-code", daemon=True).start()
    result, error = await done
    if error is not None:
        raise error
    return await asyncio.wrap_future(_begin(result)) if inspect.isawaitable(result) else result


def _take_calls() -> NoReturn:
    while True:
        _calls.get()()
        _idle.release()


def finished(result: Any) -> Any:
    """A lambda or a decorator may return what is still to be awaited."""
    if not inspect.isawaitable(result):
        return result
    future = _begin(result)
    try:
        return future.result()
    finally:
        future.cancel()


def _begin(work: Awaitable[T]) -> Future[T]:
    """Not on evcore's own loop, which it could block."""
    return asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, None), users_loop())


@cache
def users_loop() -> asyncio.AbstractEventLoop:
    """One loop for the process, so that a function's async clients stay usable from one run to the next."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=_keep_running, args=[loop], name="evcore-users-code", daemon=True).start()
    return loop


def _keep_running(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        with suppress(SystemExit, KeyboardInterrupt):  # from a task that the function started
            loop.run_forever()


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def interruptibly(seconds: float, work: Callable[[], T]) -> T:
    """For the main thread, where a signal stops even a regular expression. Raises LateError.

    A notebook's running loop is hidden meanwhile, so that the work may start one of its own.
    """

    def interrupt(*_: object) -> NoReturn:
        raise _Interruption

    loop, started = asyncio._get_running_loop(), time.monotonic()
    handler = signal.signal(signal.SIGALRM, interrupt)
    theirs, interval = signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        with suppress(_Interruption):
            try:
                asyncio._set_running_loop(None)
                signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8), 0.1)
                result = work()
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
            if time.monotonic() - started < seconds:  # or else a bare `except` has swallowed the interruption
                return result
        raise LateError
    finally:
        asyncio._set_running_loop(loop)
        signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)
        signal.setitimer(signal.ITIMER_REAL, theirs and max(theirs - (time.monotonic() - started), 1e-3), interval)


def on_main_thread(work: Callable[[], T]) -> T:
    """Have the main thread do it while it waits in `result_of`."""
    outcome: Future[T] = Future()
    context = contextvars.copy_context()

    def errand() -> None:
        try:
            outcome.set_result(context.run(work))
        except BaseException as error:
            outcome.set_exception(error)
            if isinstance(error, KeyboardInterrupt):
                raise

    _errands.put(errand)
    return outcome.result()


def result_of(future: Future[T]) -> T:
    if is_main_thread():
        future.add_done_callback(lambda _: _errands.put(lambda: None))
        while not future.done():
            _errands.get()()
    return future.result()

"""The order in which cases are asked: those whose prompts begin alike together, so that a server reads that once."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain
from os.path import commonprefix
from zlib import crc32

import msgspec

_BLOCK = 64
_GROWTH = 32
"""A block is at least this share, inverted, of the text before it. So a prompt of any length has a short key."""
_HASH = 4

Placed = tuple[int, int | None]
"""A case's position, and the replica that is to answer it. None where any may."""
_Keys = dict[int, bytes]
_encode = msgspec.json.Encoder().encode


def asking_order(prompts: Iterable[tuple[int, object]], replicas: int = 1) -> list[Placed]:
    """Takes each case's position and prompt, as JSON's types. Cases that join no earlier one keep their order."""
    keys = {position: _key(_encode(prompt)) for position, prompt in prompts}
    everyone = list(keys)
    # Keeping a much larger group on one replica would leave the others idle.
    groups = _groups(everyone, keys, _shared(everyone, keys), largest=1.5 * len(keys) / replicas)
    if replicas == 1:
        return [(position, None) for group in groups for position in group]
    return _deal(groups, replicas)


def _key(prompt: bytes) -> bytes:
    """The hashes of its whole blocks."""
    key, start = b"", 0
    while (end := start + max(_BLOCK, start // _GROWTH)) <= len(prompt):
        key += crc32(prompt[start:end]).to_bytes(_HASH)
        start = end
    return key


def _shared(cases: list[int], keys: _Keys) -> int:
    """The length of the start that all their keys have in common."""
    return len(commonprefix([keys[case] for case in cases])) // _HASH * _HASH  # noqa: RUF071


def _groups(cases: list[int], keys: _Keys, depth: int, largest: float) -> Iterator[list[int]]:
    """The cases share their keys up to `depth`. One block more can be chance, such as an equal first letter."""
    branches: dict[bytes | int, list[int]] = {}
    for case in cases:
        branches.setdefault(keys[case][depth : depth + _HASH] or case, []).append(case)
    for branch in branches.values():
        if len(branch) == 1:
            yield branch
            continue
        shared = _shared(branch, keys)
        within = _groups(branch, keys, shared, largest)
        yield from [[*chain(*within)]] if shared > depth + _HASH and len(branch) <= largest else within


def _deal(groups: Iterable[list[int]], replicas: int) -> list[Placed]:
    """Each group goes to the replica that has least to do, and the replicas take turns."""
    loads = [(0, replica) for replica in range(replicas)]
    dealt = []
    for group in sorted(groups, key=len, reverse=True):
        load, replica = loads[0]
        heapq.heapreplace(loads, (load + len(group), replica))
        dealt += [(turn, replica, position, len(group) > 1) for turn, position in enumerate(group, load)]
    return [(position, replica if bound else None) for _, replica, position, bound in sorted(dealt)]

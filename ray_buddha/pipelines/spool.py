"""Results that wait on disk for their turn, so that memory does not grow with their number."""

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """Items by number, in a temporary file."""

    def __init__(self) -> None:
        self._offsets: dict[int, int] = {}

    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __contains__(self, number: int) -> bool:
        return number in self._offsets

    def put(self, number: int, item: Item) -> None:
        self._offsets[number] = self._file.seek(0, os.SEEK_END)
        pickle.dump(item, self._file)

    def pop(self, number: int) -> Item:
        self._file.seek(self._offsets.pop(number))
        item: Item = pickle.load(self._file)
        return item


def in_order(numbered: Iterable[tuple[int, Item]]) -> Iterator[Item]:
    """Items that are numbered from 0 and come in any order, each as soon as its turn comes."""
    turn = 0
    with Spool[Item]() as early:
        for number, item in numbered:
            if number != turn:
                early.put(number, item)
                continue
            yield item
            while (turn := turn + 1) in early:
                yield early.pop(turn)

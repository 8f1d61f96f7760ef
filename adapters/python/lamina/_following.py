"""Marks a viewer's stacks as changed when their arrays are written without a call of `mark_changed`."""

from __future__ import annotations

import sys
import threading
from typing import Any, Sequence

from ._native import Handle, check, library
from ._notebook import ipython_shell

_POLL_INTERVAL_S = 0.05


def _has_version(array: Any) -> bool:
    """PyTorch counts the in-place operations on a tensor and its views, unless it was made in inference mode."""
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())) and not array.is_inference()


def _mark_changed(stack: Handle) -> None:
    # Not `Stack.mark_changed`, which would take this thread's current stream for the writer's.
    check(library.lamina_stack_mark_box_changed(stack, None))


class ChangeFollower:
    """Follows until `stop()`.

    Args:
        sources: Stacks, each with the array that it was made of. Those of PyTorch are polled.
        after_each_cell: Stacks that count as changed whenever IPython has run a cell.
    """

    def __init__(self, sources: Sequence[tuple[Handle, Any]], after_each_cell: Sequence[Handle]) -> None:
        self._stopped = threading.Event()
        self._after_each_cell = after_each_cell
        self._shell = ipython_shell() if after_each_cell else None
        if self._shell is not None:
            self._shell.events.register("post_run_cell", self._on_cell_end)
        tensors = [(stack, array) for stack, array in sources if _has_version(array)]
        self._thread = threading.Thread(target=self._poll, args=(tensors, [one._version for _, one in tensors]),
                                        name="lamina-follower", daemon=True) if tensors else None
        if self._thread is not None:
            self._thread.start()

    def _on_cell_end(self, result: object) -> None:
        for stack in self._after_each_cell:
            _mark_changed(stack)

    def _poll(self, tensors: Sequence[tuple[Handle, Any]], seen: list[int]) -> None:
        while not self._stopped.wait(_POLL_INTERVAL_S):
            for i, (stack, tensor) in enumerate(tensors):
                # PyTorch counts an operation after it has queued it, so the next read comes after the write.
                version = tensor._version
                if version != seen[i]:
                    seen[i] = version
                    _mark_changed(stack)

    def stop(self) -> None:
        self._stopped.set()
        if self._shell is not None:
            self._shell.events.unregister("post_run_cell", self._on_cell_end)
        if self._thread is not None:
            self._thread.join()

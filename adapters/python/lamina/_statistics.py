"""`statistics`, which measures labels."""

from __future__ import annotations

import json
import os
from ctypes import byref, c_void_p
from typing import Any, Iterator

from . import _structs
from ._errors import InvalidArgument
from ._files import Path
from ._native import Handle, call_with_warnings, check, encode, int32, library, take_text
from ._segmentation import Labels, Selectors, as_segmentation, as_stack
from ._stack import Stack

_JSON, _CSV, _TEXT, _DVH_CSV = range(4)


class Statistics:
    """A row for each label, as a dict with the keys of `lamina stats --json`. Printing it gives a table.

    `statistics["liver"]` and `statistics[5]` find a row by its name or its label. `pandas.DataFrame(statistics.rows)`
    takes them all.

    Attributes:
        unit: The unit of the scan's values.
        length_unit: "mm", or "px" if the voxel size is unknown.
        dvh_step: For a dose, the distance between the entries of each row's "dvh".
    """

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        content = json.loads(self.to_json())
        self.rows: list[dict[str, Any]] = content["labels"]
        self.unit: str = content["unit"]
        self.length_unit: str = content["length_unit"]
        self.dvh_step: float | None = content.get("dvh_step")

    def _text(self, form: int) -> str:
        text = c_void_p()
        check(library.lamina_statistics_to_text(self._handle, form, byref(text)))
        return take_text(text)

    def to_json(self) -> str:
        return self._text(_JSON)

    def to_csv(self) -> str:
        return self._text(_CSV)

    def save(self, path: Path) -> None:
        """Writes .csv or .json. The file appears whole or not at all."""
        name = os.fsencode(path)
        form = {b".csv": _CSV, b".json": _JSON}.get(os.path.splitext(name)[1].lower())
        if form is None:
            raise InvalidArgument("statistics are written as CSV or JSON; end the name in .csv or .json")
        check(library.lamina_statistics_save(self._handle, form, encode(name)))

    def save_dvh(self, path: Path) -> None:
        """Writes the dose-volume histograms as CSV."""
        check(library.lamina_statistics_save(self._handle, _DVH_CSV, encode(os.fsencode(path))))

    def __getitem__(self, label: int | str) -> dict[str, Any]:
        for row in self.rows:
            if row["name" if isinstance(label, str) else "label"] == label:
                return row
        raise KeyError(f"{label!r} is not among {[row['name'] or row['label'] for row in self.rows]}")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return self._text(_TEXT).rstrip("\n")


def statistics(scan: Stack | Any, labels: Labels, *, reference: Labels | None = None,
               only_labels: Selectors | None = None, peak: bool | None = None, dose: bool | None = None,
               threads: int = 0) -> Statistics:
    """Measures each label's volume and place, and the scan's values in it. Each may be on its own grid.

    What may make the numbers mislead comes as a `ScanWarning`. Ctrl-C ends it.

    Args:
        scan: A stack, an image of nibabel or SimpleITK, or `None` for no values.
        labels: A `Segmentation`, a label map, or an array with the shape of `numpy.asarray(scan)`.
        reference: Labels to compare with, for Dice and surface distances.
        only_labels: The labels to take, as for `Segmentation.find`.
        peak: Whether to find the greatest mean within 1 ml; by default for a PET.
        dose: Whether to make dose-volume histograms; by default for an RT dose.
    """
    own = as_segmentation(labels, scan)
    measured = None if scan is None else as_stack(scan)._handle
    choices = {None: 0, True: 1, False: -1}
    options = _structs.StatisticsOptions(scan=measured.address if measured else None, peak=choices[peak],
                                         dose=choices[dose], threads=int32(threads))
    if reference is not None:
        # Named, as the array keeps its stacks alive and the struct keeps only the array's memory.
        addresses, options.reference_count = as_segmentation(reference, scan)._addresses()
        options.reference = addresses
    own._choose(options, only_labels)
    result = Handle(library.lamina_statistics_release)
    call_with_warnings(options, library.lamina_statistics_create, *own._addresses(), byref(options), result.result)
    return Statistics(result)

"""`Channels`, the stacks of one image that are drawn together, each in its colour."""

from __future__ import annotations

import re
from ctypes import byref
from dataclasses import dataclass, field
from typing import Any, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _structs
from ._errors import InvalidArgument
from ._layout import numbers
from ._native import check, encode, library
from ._stack import Stack


@dataclass
class Channel:
    """One channel, and how it is drawn. Change any attribute but `stack`."""

    stack: Stack
    name: str = ""
    #: As "#RRGGBB".
    color: str = "#FFFFFF"
    #: The values from no light to full light. `None` takes the file's, or else chooses them from the voxels.
    range: tuple[float, float] | None = None
    #: Below 1, faint values show more.
    gamma: float = 1
    visible: bool = True
    _file_range: tuple[float, float] = field(default=(0, 0), init=False, repr=False)

    def _style(self) -> dict[str, Any]:
        """Its keys in a scene, or in the style of a volume."""
        style: dict[str, Any] = {"channel": {"color": self.color, "gamma": self.gamma}}
        if self.range is not None:
            style["window"] = dict(zip(("min", "max"), numbers(self.range, (2,), "range").tolist()))
        return style

    def _store(self, index: int) -> None:
        """Puts the name, the colour and the range into the stack, where legends, files and the viewer find them."""
        low, high = self._file_range if self.range is None else numbers(self.range, (2,), "range").tolist()
        if self.range is not None and low >= high:
            raise InvalidArgument(f"the range {self.range} does not rise")
        # The stack remembers what was stored, as two images may share one stack.
        stack, stored = self.stack, (index, self.name, self.color, low, high)
        if stack._stored_channel == stored:
            return
        if not re.fullmatch("#[0-9a-fA-F]{6}", self.color):
            raise InvalidArgument(f"{self.color!r} is not a colour of the form #RRGGBB")
        info = _structs.ChannelInfo(name=encode(self.name), index=index, color=int(self.color[1:], 16), low=low,
                                    high=high)
        check(library.lamina_stack_set_channel(stack._handle, byref(info)))
        stack._stored_channel = stored


def _one_for_each(values: Sequence[Any] | None, count: int, name: str) -> list[Any]:
    if values is not None and (isinstance(values, str) or len(values) != count):
        raise InvalidArgument(f"{name} must have one entry for each of the {count} channels")
    return [None] * count if values is None else list(values)


def _split_channels(data: Any, axes: str | None) -> tuple[list[Any], str]:
    """A 3D array for each channel, without a copy, and their axes."""
    if isinstance(data, (list, tuple)):
        arrays = list(data)
        own = (axes or ("yx" if arrays and getattr(arrays[0], "ndim", 3) == 2 else "zyx")).replace("c", "")
    else:
        axes = axes or ("cyx" if data.ndim == 3 else "czyx")
        if len(axes) != data.ndim or sorted(axes) not in (list("cxy"), list("cxyz")):
            raise InvalidArgument(f"axes must name the array's {data.ndim} axes, such as 'czyx', 'zcyx' or 'yxc'")
        at = axes.index("c")
        arrays, own = [data[(slice(None),) * at + (index,)] for index in range(data.shape[at])], axes.replace("c", "")
    if "z" in own:
        return arrays, own
    return [array[None] for array in arrays], "z" + own


class Channels:
    """The channels of one image. `render`, `figure`, `movie`, `view` and `save` take it in place of a stack.

    By default all channels show, as a maximum-intensity projection from above. `image[0]` and `image["DAPI"]` give a
    `Channel`, whose look you may change.

    Args:
        data: An array with an axis of channels, or a list of arrays or stacks. Each is used as `Stack` uses it.
        axes: The array's axes; by default "czyx", or "cyx" for three. With channels last, as in "yxc", give `copy`.
        spacing_um: The voxel size along x, y and z, in micrometres.
        names, colors, ranges: One for each channel; see `Channel`.
        options: As for `Stack`.
    """

    def __init__(self, data: Any, *, axes: str | None = None, spacing_um: ArrayLike | None = None,
                 names: Sequence[str] | None = None, colors: Sequence[str] | None = None,
                 ranges: Sequence[tuple[float, float] | None] | None = None, **options: Any) -> None:
        arrays, own_axes = _split_channels(data, axes)
        count = len(arrays)
        if count == 0:
            raise InvalidArgument("an image needs a channel")
        if spacing_um is not None:
            if "spacing_mm" in options:
                raise InvalidArgument("give spacing_um or spacing_mm, and not both")
            options["spacing_mm"] = numbers(spacing_um, (3,), "spacing_um") / 1000
        described = zip(arrays, _one_for_each(names, count, "names"), _one_for_each(colors, count, "colors"),
                        _one_for_each(ranges, count, "ranges"))
        self._channels = [
            Channel(array if isinstance(array, Stack) else Stack(array, axes=own_axes, **options), name or "",
                    color or f"#{library.lamina_default_channel_color(index, count):06X}", limits)
            for index, (array, name, color, limits) in enumerate(described)]
        if not options.keys() & {"spacing_mm", "affine"}:
            for array, channel in zip(arrays, self._channels):
                if not isinstance(array, Stack):
                    check(library.lamina_stack_mark_spacing_unknown(channel.stack._handle))
        self._store()

    @classmethod
    def _of(cls, channels: list[Channel]) -> Channels:
        image = cls.__new__(cls)
        image._channels = channels
        return image

    def _store(self) -> None:
        for index, channel in enumerate(self._channels):
            channel._store(index)

    def _shown(self) -> list[Channel]:
        self._store()
        shown = [channel for channel in self._channels if channel.visible]
        if not shown:
            raise InvalidArgument("no channel is visible")
        return shown

    def __len__(self) -> int:
        return len(self._channels)

    def __iter__(self) -> Iterator[Channel]:
        return iter(self._channels)

    def __getitem__(self, key: int | str) -> Channel:
        if not isinstance(key, str):
            return self._channels[key]
        found = [channel for channel in self._channels if channel.name.lower() == key.lower()]
        if len(found) != 1:
            raise KeyError(f"{len(found)} channels are named {key!r}; there are {[one.name for one in self]}")
        return found[0]

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        """A copy of all voxels, as `[c, z, y, x]`."""
        if copy is False:
            raise ValueError("the channels are no single array, so they must be copied")
        return np.stack([np.asarray(channel.stack, dtype) for channel in self])

    def __repr__(self) -> str:
        return f"<lamina.Channels, {len(self)} of {self[0].stack.shape} {self[0].stack.dtype}>"


def unfold_channels(image: Channels, options: dict[str, Any], *, has_scene: bool) -> Stack:
    """Returns the first visible channel, and adds the others and their looks to the options of a render."""
    first, *others = image._shown()
    given = list(options.get("volumes", ()))
    given_styles = list(options.get("volume_styles") or [{}] * len(given))
    shared = options.pop("channel", {})
    styles = [channel._style() for channel in (first, *others)]
    for style in styles:
        style["channel"].update(shared)
        if options.get("transform") is not None:
            style["transform"] = options["transform"]
    options["volumes"] = [(channel.stack, options.get("mask")) for channel in others] + given
    options["volume_styles"] = styles[1:] + given_styles
    options.update({**styles[0], **options})
    if not options.keys() & {"mode", "plane"} and not has_scene and options.get("preset") is None:
        options["mode"] = "mip"
        options["camera"] = {"projection": "orthographic", **options.get("camera", {})}
    return first.stack

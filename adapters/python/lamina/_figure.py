"""`figure`, `contact_sheet` and `movie`, which draw annotated pictures."""

from __future__ import annotations

import os
from ctypes import byref
from typing import Any, Mapping, Sequence

from . import _structs
from ._channels import Channels, unfold_channels
from ._errors import InvalidArgument
from ._files import Path
from ._layers import VolumeLayer, set_layers
from ._native import (
    Handle, address_array, call_with_warnings, create, encode, handle_of, int32, interruptible, library, text_array)
from ._picture import Picture
from ._render import Renderer, default_renderer
from ._scene import Scene, choose_scene
from ._segmentation import Labels, Selectors, as_segmentation, as_stack
from ._stack import Stack


def _styles_of(scene: Scene) -> dict[int, dict[str, Any]]:
    return {style["label"]: style for style in scene.to_dict()["labels"]["styles"]}


def _showing_only(scene: Scene, labels: list[int]) -> Scene:
    styles = _styles_of(scene)
    shown = [{**styles.get(label, {"label": label}), "visible": True} for label in labels]
    return scene.replace(labels={"others_visible": False, "styles": shown})


def _with_color(scene: Scene, labels: list[int], color: str) -> Scene:
    styles = _styles_of(scene)
    styles.update({label: {**styles.get(label, {"label": label}), "color": color} for label in labels})
    return scene.replace(labels={"styles": list(styles.values())})


class _Request:
    """The arguments of `figure`, as the C API takes them."""

    def __init__(self, stack: Stack, scene: Scene | None, *, panels: str | Sequence[str] = (),
                 columns: int | None = None, dpi: float | None = None, annotate: bool = False,
                 scale_bar: bool = False, color_bar: bool = False, orientation: bool = False, caption: str = "",
                 legend: bool = True, split_channels: bool = False,
                 labels: Labels | None = None, only_labels: Selectors | None = None,
                 label_outline: bool | float = False, label_opacity: float | None = None,
                 label_colors: Mapping[int | str, str] | None = None, preset: str | None = None,
                 mask: Stack | None = None, fused: Stack | None = None, volumes: Sequence[VolumeLayer] = (),
                 volume_styles: Sequence[dict[str, Any]] | None = None, renderer: Renderer | None = None,
                 **fields: Any) -> None:
        listed = panels.split(",") if isinstance(panels, str) else panels
        self.figure = _structs.FigureOptions(
            panels=text_array(listed), caption=encode(caption), dpi=float(dpi or 0), columns=int32(columns or 0),
            has_size="size" in fields, scale_bar=bool(scale_bar or annotate), color_bar=bool(color_bar or annotate),
            orientation=bool(orientation or annotate), no_legend=not legend, split_channels=bool(split_channels))
        labels = None if labels is None else as_segmentation(labels, stack)
        self.layers = _structs.FrameOptions()
        self._stacks = set_layers(self.layers, stack, mask, labels, fused, volumes)
        self.renderer = handle_of(renderer or default_renderer(), Renderer)

        if volume_styles is not None:
            fields["volumes"] = volume_styles
        own = choose_scene(stack, scene, preset, fields, has_layers=fused is not None or bool(volumes))
        if label_outline:
            width_px = None if label_outline is True else label_outline
            own = own.replace(labels={"outline": True}, outline_width_px=width_px)
        if label_opacity is not None:
            own = own.replace(labels={"opacity": label_opacity})
        if only_labels is not None or label_colors:
            if labels is None:
                raise InvalidArgument("only_labels and label_colors choose among labels, and there are none")
            for selector, color in (label_colors or {}).items():
                own = _with_color(own, labels.find(selector), color)
            if only_labels is not None:
                own = _showing_only(own, labels.find(only_labels))
        self.scene = own._handle

    def draw(self, stack: Stack) -> Picture:
        def run(stop: int | None) -> Handle:
            self.layers.stop = stop
            return create(library.lamina_draw_figure, library.lamina_picture_release, self.renderer,
                          stack._handle, self.scene, byref(self.layers), byref(self.figure))

        return Picture(interruptible(run), self.figure.dpi or None)


def _main_stack(given: Stack | Channels | Any, scene: Scene | None, options: dict[str, Any]) -> Stack:
    if not isinstance(given, Channels):
        return as_stack(given)
    options.setdefault("scale_bar", True)
    return unfold_channels(given, options, has_scene=scene is not None)


def figure(stack: Stack | Channels | Any, scene: Scene | None = None, **options: Any) -> Picture:
    """Draws panels of a scene, with one colour bar beside them and a legend of the labels below. Ctrl-C ends it.

    What may make the picture mislead comes as a `ScanWarning`.

    Args:
        panels: Texts of the form "KIND[:CONTENT][@MM][=TITLE]". The kinds are axial, coronal, sagittal, mip, 3d and
            view; the contents are scan, fused and both. With none, the figure has the scene alone.
        columns: The panels in a row.
        dpi: Makes the text 8 points high on paper, and goes into the file. Without `size`, panels are 170 mm wide.
        scale_bar, color_bar, orientation: Each draws that annotation, and `annotate` all three. `Channels` have a
            scale bar unless it is `False`.
        caption: A line of text at the top.
        legend: `False` leaves out the list of the labels and the channels.
        split_channels: Draws each panel once for each channel, and then merged.
        only_labels: The labels to show, as for `Segmentation.find`.
        label_outline: Draws smooth edges of the labels on slices and projections. A number is their width in pixels.
        label_opacity: From 0 to 1.
        label_colors: For each label, name or pattern, its colour as "#RRGGBB".
        renderer: The `Renderer` to draw with; by default the one that `render` uses.
        options: `preset`, `mask`, `labels`, `fused`, `volumes`, `volume_styles` and the scene's fields, as for
            `Renderer.render`.
    """
    stack = _main_stack(stack, scene, options)
    return _Request(stack, scene, **options).draw(stack)


def contact_sheet(stack: Stack | Channels | Any, scene: Scene | None = None, **options: Any) -> Picture:
    """Three slices and the 3D view in one picture. The slices pass through the labels. See `figure` for the options."""
    if options.keys() & {"panels", "columns"}:
        raise InvalidArgument("a contact sheet has its own panels; use lamina.figure for others")
    stack = _main_stack(stack, scene, options)
    request = _Request(stack, scene, **options)
    request.figure.contact_sheet = True
    return request.draw(stack)


def movie(path: Path, stack: Stack | Sequence[Stack] | Any, scene: Scene | None = None, *, motion: str | None = None,
          frames: int | None = None, fps: float | None = None, contact_sheet: bool = False, **options: Any) -> None:
    """Writes a movie of a figure as .mp4 or .gif, with ffmpeg. The file appears whole or not at all.

    Args:
        stack: One stack or `Channels`, or a list of time frames. Channels look as in the first.
        motion: "turntable", which is the default for one stack; "sweep", which moves a slice; or "time".
        frames: By default 100, or one for each voxel of a sweep.
        fps: By default 25, or 10 for "time".
        contact_sheet: Makes each frame a contact sheet.
        options: As for `figure`.
    """
    times = list(stack) if isinstance(stack, Sequence) else [stack]
    if not times:
        raise InvalidArgument("a movie needs a stack")
    if isinstance(times[0], Channels):
        if any(not isinstance(one, Channels) or len(one) != len(times[0]) for one in times):
            raise InvalidArgument("each time frame must have the channels of the first")
        stacks = [channel.stack for one in times for channel, first in zip(one, times[0]) if first.visible]
    else:
        times = stacks = [as_stack(one) for one in times]
    request = _Request(_main_stack(times[0], scene, options), scene, **options)
    request.figure.contact_sheet = bool(contact_sheet)
    own = _structs.MovieOptions(path=encode(os.fsencode(path)), frames_per_second=float(fps or 0),
                                motion=encode(motion or ("time" if len(times) > 1 else "turntable")),
                                frames=int32(frames or 0), channels=len(stacks) // len(times))
    call_with_warnings(request.layers, library.lamina_write_movie, request.renderer,
                       address_array([one._handle for one in stacks]), len(stacks), request.scene,
                       byref(request.layers), byref(request.figure), byref(own))

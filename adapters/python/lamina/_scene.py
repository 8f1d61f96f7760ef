"""`Scene`, the immutable description of how to draw a stack."""

from __future__ import annotations

import json
from ctypes import byref, c_double, c_void_p
from typing import Any, Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _structs
from ._errors import InvalidArgument
from ._layers import VolumeLayer, set_layers
from ._layout import numbers
from ._native import Handle, check, create, encode, handle_of, int32, library, take_text
from ._segmentation import Labels
from ._stack import Stack
from ._xray import XrayPose

#: Words of the command line and of `figure` that are no keys of a scene, each with what to use instead.
_ELSEWHERE = {
    "zoom": 'camera={"zoom": ...}', "target": 'camera={"target_mm": ...}', "distance": 'camera={"distance_mm": ...}',
    "fov": 'camera={"field_of_view_deg": ...}', "ortho": 'camera={"projection": "orthographic"}',
    **dict.fromkeys(("azimuth", "elevation", "roll", "azimuth_deg", "elevation_deg", "roll_deg"),
                    "Scene.orbit(azimuth_deg, elevation_deg, roll_deg), and pass that scene"),
    **dict.fromkeys(("only_labels", "label_outline", "label_opacity", "label_colors", "panels", "annotate", "scale_bar",
                     "color_bar", "caption"), "lamina.figure, which takes it"),
}


def _json_default(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InvalidArgument(f"a scene cannot hold a {type(value).__name__}")


def _with_named_window(style: Any) -> Any:
    """A scene's or a volume's keys, with a `window` that is a pair turned into its JSON object."""
    window = style.get("window") if isinstance(style, dict) else None
    if isinstance(window, (tuple, list)) and len(window) == 2:
        return {**style, "window": dict(zip(("width", "level"), window))}
    return style


def _to_json(fields: dict[str, Any]) -> str:
    for name in fields:
        if name in _ELSEWHERE:
            raise InvalidArgument(f"a scene has no key {name!r}; use {_ELSEWHERE[name]}")
    keys = dict(_with_named_window(fields))
    if isinstance(keys.get("volumes"), (tuple, list)):
        keys["volumes"] = [_with_named_window(style) for style in keys["volumes"]]
    if keys.get("xray_pose") is not None and not isinstance(keys["xray_pose"], dict):
        keys["xray_pose"] = dict(zip(XrayPose._fields, numbers(keys["xray_pose"], (4, 3), "xray_pose")))
    if "fusion" in keys:
        keys["fusion"] = _with_named_window(keys["fusion"])
    return json.dumps(keys, default=_json_default)


def _make(make: Callable[..., int], *arguments: Any) -> Scene:
    scene = Scene.__new__(Scene)
    scene._handle = create(make, library.lamina_scene_release, *arguments)
    return scene


class Scene:
    """The camera, mode, transfer function, light and cuts. It never changes; its methods return new scenes.

    Args:
        preset: "auto"; for CT "bone", "clean-bone", "soft-tissue", "muscle", "skin", "vessels", "angiography", "lung"
            or "airways"; or "mr-brain", "mr-angiography" or "pet".
        fields: As for `replace`.
    """

    def __init__(self, preset: str = "auto", **fields: Any) -> None:
        self._handle: Handle = _make(library.lamina_scene_preset, encode(preset)).replace(**fields)._handle

    @staticmethod
    def for_stack(stack: Stack) -> Scene:
        """The preset that suits the stack, with the window left for each mode to choose."""
        return _make(library.lamina_scene_for_stack, handle_of(stack, Stack))

    @staticmethod
    def from_json(text: str, base: Scene | None = None) -> Scene:
        """Reads what `to_json` or `lamina render --save-scene` wrote. Keys that it leaves out are those of `base`."""
        return _make(library.lamina_scene_from_json, None if base is None else handle_of(base, Scene), encode(text))

    def to_json(self) -> str:
        text = c_void_p()
        check(library.lamina_scene_to_json(self._handle, byref(text)))
        return take_text(text)

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self.to_json()))

    def replace(self, *, view: str | None = None, **fields: Any) -> Scene:
        """A copy with other values for JSON keys, such as `mode="mip"`, `size=(800, 600)` or `camera={"zoom": 2}`.

        `view` is the side of the patient that faces the camera: "anterior", "posterior", "left", "right", "superior" or
        "inferior". A `window` is `{"min": 0, "max": 10}`, or a pair of width and level. `xray_pose` may be an
        `XrayPose`, or a (4, 3) array.
        """
        scene = self if view is None else _make(library.lamina_scene_look_from, self._handle, encode(view))
        if not fields:
            return scene
        return _make(library.lamina_scene_from_json, scene._handle, encode(_to_json(fields)))

    def slice(self, stack: Stack, plane: str | int | ArrayLike, position_mm: float | None = None) -> Scene:
        """A copy that draws one slice of the stack.

        Args:
            plane: "axial", "coronal" or "sagittal"; the normal of an oblique plane; or the number of one of the stack's
                own slices.
            position_mm: z if axial, y if coronal, x if sagittal. By default the slice is through the camera's target.
        """
        source = handle_of(stack, Stack)
        if isinstance(plane, (int, np.integer)):
            scene = _make(library.lamina_scene_look_at_slice, self._handle, source, int32(plane))
        elif isinstance(plane, str):
            scene = _make(library.lamina_scene_look_at_plane, self._handle, encode(plane), None)
        else:
            normal = _structs.Triple(*numbers(plane, (3,), "plane"))
            scene = _make(library.lamina_scene_look_at_plane, self._handle, None, normal)
        if position_mm is None:
            return scene
        return _make(library.lamina_scene_move_to, scene._handle, source, c_double(position_mm))

    def orbit(self, azimuth_deg: float, elevation_deg: float = 0, roll_deg: float = 0) -> Scene:
        """A copy with the camera orbited to the right and upwards, and the picture turned clockwise."""
        return _make(library.lamina_scene_orbit, self._handle, c_double(azimuth_deg), c_double(elevation_deg),
                     c_double(roll_deg))

    def resolved(self, stack: Stack, *, mask: Stack | None = None, labels: Labels | None = None,
                 fused: Stack | None = None, volumes: Sequence[VolumeLayer] = ()) -> Scene:
        """A copy with every automatic setting fixed from the current voxels, so that it is steady between frames."""
        options = _structs.FrameOptions()
        layers = set_layers(options, stack, mask, labels, fused, volumes)
        scene = _make(library.lamina_scene_resolve, self._handle, handle_of(stack, Stack), byref(options))
        del layers
        return scene

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scene) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __reduce__(self) -> tuple[Any, ...]:
        return Scene.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        fields = self.to_dict()
        return f"<lamina.Scene, {fields['mode']} at {fields['size'][0]} x {fields['size'][1]}>"


#: The fields that say how values are drawn. With any of them, a scan does not open in its usual way.
_LOOK = {"mode", "plane", "transfer_function", "isosurface", "lighting", "cinematic", "color_map", "inverted",
         "channel", "lights", "shadows"}


def choose_scene(stack: Stack, scene: Scene | None, preset: str | None, fields: dict[str, Any], *,
                 has_layers: bool) -> Scene:
    """The scene that the arguments of `Renderer.render` describe."""
    if scene is not None and preset is not None:
        raise InvalidArgument("give a scene or a preset, and not both")
    if preset is not None:
        scene = Scene(preset)
    elif scene is None:
        is_open = not has_layers and not fields.keys() & _LOOK
        scene = _make(library.lamina_scene_opening, stack._handle) if is_open else Scene.for_stack(stack)
    handle_of(scene, Scene)
    if "plane" in fields:
        scene = scene.slice(stack, fields.pop("plane"), fields.pop("position_mm", None))
    return scene.replace(**fields) if fields else scene

"""`Renderer` and `render`, which draw a stack with a scene."""

from __future__ import annotations

import functools
from ctypes import byref, c_char_p, c_int32, c_uint64
from typing import Any, Sequence

from numpy.typing import ArrayLike

from . import _structs
from ._channels import Channels, unfold_channels
from ._device import Device, device_of
from ._errors import DeviceError
from ._frame import BACKENDS, Frame
from ._layers import VolumeLayer, set_layers
from ._native import (
    Handle, Resource, check, enum_index, create, decode, handle_of, int32, interruptible, library, warn_caller)
from ._scene import Scene, choose_scene
from ._segmentation import Labels, as_stack
from ._stack import Stack
from ._upload import STRATEGIES
from ._xray import pose_batch

_DEFAULT_FRAME_OPTIONS = bytes(_structs.FrameOptions())


def _emit_warnings(frame: Handle) -> None:
    text = c_char_p()
    check(library.lamina_frame_get_warnings(frame, byref(text)))
    warn_caller(decode(text.value))


class Renderer(Resource):
    """Draws stacks. It keeps each on the GPU while that stack lives, and sends only what was marked as changed.

    Args:
        backend: "auto" takes the GPU if there is one and it can hold the stack, and else the CPU; "cuda" raises
            instead. Or "cpu", or the slow "reference".
        device: A GPU other than the first usable one.
        strategy: As for an `Uploader`.
        threads: The most threads to use; 0 for all cores.
    """

    def __init__(self, backend: str = "auto", *, device: Device | int | None = None, strategy: str = "auto",
                 threads: int = 0) -> None:
        options = _structs.RendererOptions(backend=enum_index(backend, BACKENDS, "back end"), threads=int32(threads),
                                           strategy=enum_index(strategy, STRATEGIES, "strategy"))
        try:
            opened = device_of(device) if backend in ("auto", "cuda") else None
            options.device = opened._handle.address if opened else None
        except DeviceError:
            if device is not None:
                raise
        self._live_handle = create(library.lamina_renderer_create, library.lamina_renderer_release, byref(options))

    def _choice(self) -> tuple[str, str]:
        handle, backend, reason = self._handle, c_int32(), c_char_p()
        check(library.lamina_renderer_get_backend(handle, byref(backend), byref(reason)))
        return BACKENDS[backend.value], decode(reason.value)

    @property
    def backend(self) -> str:
        """The back end that this renderer tries first."""
        return self._choice()[0]

    @property
    def reason(self) -> str:
        """Why `backend` was chosen."""
        return self._choice()[1]

    def upload(self, stack: Stack) -> int:
        """Brings the stack up to date on the GPU ahead of a frame, and returns the bytes that were sent."""
        sent = c_uint64()
        check(library.lamina_renderer_upload(self._handle, handle_of(stack, Stack), byref(sent)))
        return sent.value

    def render(self, stack: Stack | Channels | Any, scene: Scene | None = None, *, preset: str | None = None,
               mask: Stack | None = None, labels: Labels | None = None, fused: Stack | None = None, depth: bool = False,
               refine: Frame | None = None, volumes: Sequence[VolumeLayer] = (),
               volume_styles: Sequence[dict[str, Any]] | None = None, values: bool = False,
               poses: ArrayLike | None = None, previous: Frame | None = None, **fields: Any) -> Frame:
        """Draws a stack or `Channels`, and reads their arrays only during the call. Ctrl-C ends it.

        What may make the picture mislead, such as labels that lie outside the stack, comes as a `ScanWarning`. An image
        of nibabel or SimpleITK may stand for any stack, but is then uploaded again by each call.

        Args:
            scene: With neither this nor `preset`, the preset that suits the stack. A PET opens as an inverted MIP.
            mask: Hides the stack where it is 0.
            labels: A `Segmentation`, a label map, or an array with the shape of `numpy.asarray(stack)`. The scene's
                `labels` says how they look.
            fused: A second volume, such as PET on CT.
            depth: Gives the frame its `depth`.
            refine: For "cinematic", an earlier frame with fewer samples, to go on from.
            previous: For "cinematic" while the camera moves, the last frame. Its light is used again if nothing else
                has changed, so fewer samples do.
            volumes: Up to 32 more stacks, each on its own grid. An entry may be a pair of a stack and its mask.
            volume_styles: The look and the transform of each of `volumes`. It replaces the `volumes` of the scene.
            values: Gives the frame its `values()`. For "slice", "mip", "minip", "mean" and "xray".
            poses: For "xray", a list of `XrayPose` or an (n, 4, 3) array. Draws one radiograph for each pose, and gives
                the frame's planes a first axis of poses.
            fields: Change the scene, as for `Scene.replace`. `plane` and `position_mm` draw a slice, as for
                `Scene.slice`.
        """
        if isinstance(stack, Channels):
            fields.update(preset=preset, mask=mask, volumes=volumes, volume_styles=volume_styles)
            first = unfold_channels(stack, fields, has_scene=scene is not None)
            return self.render(first, scene, labels=labels, fused=fused, depth=depth, refine=refine, values=values,
                               poses=poses, previous=previous, **fields)
        stack = as_stack(stack)
        source = stack._handle
        if volume_styles is not None:
            fields["volumes"] = volume_styles
        chosen = choose_scene(stack, scene, preset, fields, has_layers=fused is not None or bool(volumes))._handle
        options = _structs.FrameOptions.from_buffer_copy(_DEFAULT_FRAME_OPTIONS)
        options.depth, options.values = bool(depth), bool(values)
        # These keep the addresses valid, even if another thread closes their objects.
        extras = set_layers(options, stack, mask, labels, fused, volumes)
        for name, earlier in (("refine", refine), ("previous", previous)):
            if earlier is not None:
                extras.append(handle_of(earlier, Frame))
                setattr(options, name, extras[-1].address)
        if poses is not None:
            batch = pose_batch(poses)
            options.poses_mm, options.pose_count = batch.ctypes.data, int32(len(batch))

        def draw(stop: int | None) -> Handle:
            options.stop = stop
            return create(library.lamina_render, library.lamina_frame_release, self._handle, source, chosen,
                          byref(options))

        frame = interruptible(draw)
        _emit_warnings(frame)
        return Frame(frame, value_planes=1 + options.volume_count if values else 0)


@functools.lru_cache(maxsize=None)
def default_renderer() -> Renderer:
    return Renderer()


def render(stack: Stack | Channels | Any, scene: Scene | None = None, **options: Any) -> Frame:
    """`Renderer.render`, on a renderer that is made at the first call and then kept."""
    return default_renderer().render(stack, scene, **options)

"""Uploads stacks of CT, MR and microscope slices to the GPU, and ray-casts them; without a GPU, on the CPU.

>>> stack = lamina.Stack(slices, spacing_mm=(0.7, 0.7, 1.25))  # copies nothing
>>> picture = numpy.asarray(lamina.render(stack, preset="bone", size=(800, 600)))

Any thread may use any object, and the GIL is released while Lamina works. An object is freed when Python drops it, at
`close()`, or at the end of a `with` block.
"""

from ._alignment import Alignment, align, moved
from ._channels import Channel, Channels
from ._curve import Curve, Station, straighten
from ._device import Device, MemoryStatistics, MemoryUse
from ._download import Downloader, DownloadReport, to_host
from ._errors import (
    DeviceError,
    DeviceLost,
    DeviceUnavailable,
    Error,
    FileError,
    InvalidArgument,
    OutOfDeviceMemory,
    ScanWarning,
    Unsupported,
)
from ._figure import contact_sheet, figure, movie
from ._files import Attribute, Catalog, Level, Series, load, load_channels, phantom
from ._frame import Frame, FrameReport, Plane
from ._layers import table_mask
from ._layout import Geometry
from ._native import library as _library
from ._picture import Picture
from ._region import Region, Stroke, grow
from ._render import Renderer, render
from ._resample import resample
from ._save import convert, save
from ._scene import Scene
from ._segmentation import Segmentation, load_labels
from ._stack import Edit, Stack
from ._statistics import Statistics, statistics
from ._surfaces import Mesh, Surfaces, isosurface, surfaces
from ._tensor import Tensor
from ._to_device import to_device
from ._upload import DeviceVolume, Registration, Texture, Ticket, Uploader, UploadReport, upload
from ._viewer import Viewer, view
from ._xray import XrayPose, c_arm_pose

__version__: str = _library.lamina_version().decode()

__all__ = [
    "Alignment", "Attribute", "Catalog", "Channel", "Channels", "Curve", "Device", "DeviceError", "DeviceLost",
    "DeviceUnavailable", "DeviceVolume", "DownloadReport", "Downloader", "Edit", "Error", "FileError", "Frame",
    "FrameReport", "Geometry", "InvalidArgument", "Level", "MemoryStatistics", "MemoryUse", "Mesh", "OutOfDeviceMemory",
    "Picture", "Plane", "Region", "Registration", "Renderer", "ScanWarning", "Scene", "Segmentation", "Series", "Stack",
    "Station", "Statistics", "Stroke", "Surfaces", "Tensor", "Texture", "Ticket", "Unsupported", "UploadReport",
    "Uploader", "Viewer", "XrayPose", "align", "c_arm_pose", "contact_sheet", "convert", "figure", "grow", "isosurface",
    "load", "load_channels", "load_labels", "moved", "movie", "phantom", "render", "resample", "save", "statistics",
    "straighten", "surfaces", "table_mask", "to_device", "to_host", "upload", "view",
]

"""ctypes mirrors of the C API's structs: `StackInfo` is `lamina_stack_info`, and so on."""

from ctypes import (
    POINTER, Structure, c_char, c_char_p, c_double, c_float, c_int32, c_size_t, c_ssize_t, c_uint32, c_uint64, c_void_p,
    sizeof)
from typing import Any


class Struct(Structure):
    _fields_ = [("struct_size", c_size_t)]

    def __init__(self, **fields: Any) -> None:
        super().__init__(sizeof(self), **fields)


def _fields(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


Triple = c_double * 3


class Slice(Struct):
    _fields_ = _fields(data=c_void_p, row_stride_bytes=c_ssize_t, slope=c_double, intercept=c_double, release=c_void_p,
                       owner=c_void_p)


class Geometry(Struct):
    _fields_ = _fields(spacing_mm=Triple, origin_mm=Triple, x_axis=Triple, y_axis=Triple, z_axis=Triple,
                       slice_positions_mm=POINTER(c_double))


class StackInfo(Struct):
    _fields_ = _fields(voxel_type=c_int32, width=c_int32, height=c_int32, depth=c_int32, modality=c_char_p,
                       unit=c_char_p)


class Box(Struct):
    _fields_ = _fields(first=c_int32 * 3, count=c_int32 * 3)


class ResampleOptions(Struct):
    _fields_ = _fields(spacing_mm=Triple, size=c_int32 * 3, interpolation=c_int32, orientation=c_char_p, like=c_void_p,
                       smooth=c_int32, has_outside_value=c_int32, outside_value=c_double, has_voxel_type=c_int32,
                       voxel_type=c_int32, max_bytes=c_uint64, stop=c_void_p, threads=c_int32, reserved=c_int32,
                       uploader=c_void_p)


class OpenOptions(Struct):
    _fields_ = _fields(threads=c_int32, confined=c_int32, spacing_mm=Triple, stop=c_void_p, cache_bytes=c_uint64)


class SeriesInfo(Struct):
    _fields_ = _fields(description=c_char_p, format=c_char_p, modality=c_char_p, voxel_type=c_int32, width=c_int32,
                       height=c_int32, depth=c_int32, frames=c_int32, spacing_mm=Triple, warnings=c_char_p,
                       has_palette=c_int32, channel_count=c_int32, level_count=c_int32, times=c_int32)


class LoadOptions(Struct):
    _fields_ = _fields(series=c_int32, frame=c_int32, threads=c_int32, suv=c_int32, map_large_files=c_int32,
                       stop=c_void_p, decoder_command=POINTER(c_char_p), palette_indices=c_int32, level=c_int32,
                       box_first=c_int32 * 3, box_count=c_int32 * 3, as_needed=c_int32, reserved=c_int32)


class ChannelInfo(Struct):
    _fields_ = _fields(name=c_char_p, index=c_int32, color=c_uint32, low=c_double, high=c_double)


class LevelInfo(Struct):
    _fields_ = _fields(size=c_int32 * 3, chunk=c_int32 * 3, spacing_mm=Triple)


class SaveOptions(Struct):
    _fields_ = _fields(stop=c_void_p, threads=c_int32, reserved=c_int32, zarr_version=c_char_p)


class DeviceInfo(Struct):
    _fields_ = _fields(index=c_int32, compute_capability=c_int32, name=c_char_p, memory_bytes=c_uint64)


class MemoryStatistics(Struct):
    _fields_ = _fields(live_bytes=c_uint64, cached_bytes=c_uint64, peak_bytes=c_uint64, allocations=c_uint64,
                       reuses=c_uint64, budget_bytes=c_uint64)


class UploadOptions(Struct):
    _fields_ = _fields(strategy=c_int32, threads=c_int32, gpu_is_busy=c_int32, reserved=c_int32)


class VolumeOptions(Struct):
    _fields_ = _fields(capacity=c_int32, double_buffered=c_int32)


class UploadReport(Struct):
    _fields_ = _fields(strategy=c_int32, slices=c_int32, bytes_in=c_uint64, bytes_on_wire=c_uint64, total_ms=c_double,
                       staging_ms=c_double, waiting_ms=c_double, copying_ms=c_double, reason=c_char_p,
                       bottleneck=c_char_p)


class Texture(Struct):
    _fields_ = _fields(linear=c_uint64, nearest=c_uint64, linear_scale=c_double, array=c_void_p, ready_event=c_void_p,
                       voxel_type=c_int32, width=c_int32, height=c_int32,
                       depth=c_int32, is_regular=c_int32, to_grid=c_double * 4 * 3)


class BufferInfo(Struct):
    _fields_ = _fields(data=c_void_p, element_type=c_int32, channels=c_int32, width=c_int32, height=c_int32,
                       depth=c_int32, reserved=c_int32, row_stride_bytes=c_ssize_t, slice_stride_bytes=c_ssize_t,
                       column_stride_bytes=c_ssize_t)


class Conversion(Struct):
    _fields_ = _fields(rescaled=c_int32, has_clamp=c_int32, low=c_float, high=c_float, mean=c_float, deviation=c_float)


class DeviceStackOptions(Struct):
    _fields_ = _fields(stream=c_void_p, slope=c_double, intercept=c_double, rescales=c_void_p, modality=c_char_p,
                       unit=c_char_p)


class DownloadOptions(Struct):
    _fields_ = _fields(strategy=c_int32, threads=c_int32)


class DownloadRequest(Struct):
    _fields_ = _fields(volume=c_void_p, buffer=c_void_p, first_z=c_int32, count=c_int32, stream=c_void_p, out=c_void_p,
                       out_bytes=c_size_t, slices=c_void_p, row_strides_bytes=c_void_p)


class DownloadReport(Struct):
    _fields_ = _fields(strategy=c_int32, threads=c_int32, bytes_out=c_uint64, bytes_on_wire=c_uint64, total_ms=c_double,
                       writing_ms=c_double, waiting_ms=c_double, reason=c_char * 256, bottleneck=c_char * 256)


class RendererOptions(Struct):
    _fields_ = _fields(backend=c_int32, strategy=c_int32, threads=c_int32, device=c_void_p)


class VolumeLayer(Struct):
    _fields_ = _fields(stack=c_void_p, mask=c_void_p)


class CArm(Struct):
    _fields_ = _fields(isocenter_mm=Triple, primary_angle_deg=c_double, secondary_angle_deg=c_double,
                       source_to_isocenter_mm=c_double, source_to_detector_mm=c_double, pixel_mm=c_double)


class FrameOptions(Struct):
    _fields_ = _fields(mask=c_void_p, labels=c_void_p, fused=c_void_p, depth=c_int32, stop=c_void_p, refine=c_void_p,
                       far_depth_mm=c_void_p, volumes=POINTER(VolumeLayer), volume_count=c_int32, values=c_int32,
                       poses_mm=c_void_p, pose_count=c_int32, more_label_count=c_int32, more_labels=POINTER(c_void_p),
                       previous=c_void_p)


class FrameInfo(Struct):
    _fields_ = _fields(width=c_int32, height=c_int32, backend=c_int32, device_index=c_int32, reason=c_char_p,
                       warnings=c_char_p, bytes_in=c_uint64, upload_ms=c_double, prepare_ms=c_double,
                       cast_ms=c_double, pose_count=c_int32, level=c_int32)


class ViewerOptions(Struct):
    _fields_ = _fields(port=c_int32, backend=c_int32, address=c_char_p, labels=c_void_p, fused=c_void_p,
                       decoder_command=POINTER(c_char_p), more_channels=POINTER(c_void_p),
                       more_labels=POINTER(c_void_p))


class LabelOptions(Struct):
    _fields_ = _fields(scan=c_void_p, table=c_char_p, stop=c_void_p, decoder_command=POINTER(c_char_p), threads=c_int32,
                       confined=c_int32)


class StatisticsOptions(Struct):
    _fields_ = _fields(scan=c_void_p, reference=POINTER(c_void_p), labels=POINTER(c_int32), reference_count=c_int32,
                       label_count=c_int32, peak=c_int32, dose=c_int32, stop=c_void_p, threads=c_int32,
                       reserved=c_int32)


class SurfaceOptions(Struct):
    _fields_ = _fields(labels=POINTER(c_int32), label_count=c_int32, has_smoothing=c_int32, smoothing=c_double,
                       decimation=c_double, stop=c_void_p, threads=c_int32, reserved=c_int32)


class Mesh(Struct):
    _fields_ = _fields(name=c_char_p, label=c_int32, color=c_uint32, points_mm=c_void_p, triangles=c_void_p,
                       point_count=c_uint64, triangle_count=c_uint64, volume_ml=c_double)


class FigureOptions(Struct):
    _fields_ = _fields(panels=POINTER(c_char_p), caption=c_char_p, dpi=c_double, contact_sheet=c_int32, columns=c_int32,
                       has_size=c_int32, scale_bar=c_int32, color_bar=c_int32, orientation=c_int32,
                       no_legend=c_int32, split_channels=c_int32)


class PictureInfo(Struct):
    _fields_ = _fields(width=c_int32, height=c_int32, pixels=c_void_p, warnings=c_char_p)


class PictureFileOptions(Struct):
    _fields_ = _fields(dpi=c_double, quality=c_int32, reserved=c_int32)


class MovieOptions(Struct):
    _fields_ = _fields(path=c_char_p, motion=c_char_p, frames_per_second=c_double, frames=c_int32, channels=c_int32)


class AlignOptions(Struct):
    _fields_ = _fields(start=POINTER(c_double), stop=c_void_p, progress=c_void_p, context=c_void_p, threads=c_int32,
                       reserved=c_int32)


class Station(Struct):
    _fields_ = _fields(point_mm=Triple, tangent=Triple, right=Triple, down=Triple)


class StraightenOptions(Struct):
    _fields_ = _fields(width_mm=c_double, spacing_mm=c_double, angle_deg=c_double, stop=c_void_p, nearest=c_int32,
                       threads=c_int32)


class RegionStep(Struct):
    _fields_ = _fields(points_mm=POINTER(c_double), point_count=c_int32, action=c_int32, radius_mm=c_double,
                       has_low=c_int32, has_high=c_int32, low=c_double, high=c_double, share_of_maximum=c_double,
                       normal=Triple)


class RegionOptions(Struct):
    _fields_ = _fields(stop=c_void_p, cropped=c_int32, reserved=c_int32)


class Attribute(Struct):
    _fields_ = _fields(tag=c_uint32, depth=c_int32, name=c_char_p, vr=c_char_p, value=c_char_p)

"""Tensors, with no framework. The double's memory is the host's, so NumPy can stand in for a framework there."""

import ctypes
import gc
import itertools
import pickle
import weakref

import numpy as np
import pytest

import lamina
from conftest import alpha_through, fog, open_device


class Foreign:
    """A framework's array that has only the CUDA array interface: a NumPy-style view of a tensor's memory."""

    def __init__(self, tensor, view=lambda array: array, read_only=False):
        self.tensor = tensor
        base = np.zeros(tensor.shape, tensor.dtype)
        seen = view(base)
        address = tensor.__cuda_array_interface__["data"][0] + seen.ctypes.data - base.ctypes.data
        self.__cuda_array_interface__ = {"version": 3, "data": (address, read_only), "shape": seen.shape,
                                         "strides": seen.strides, "typestr": seen.dtype.str}


class ByDlpack:
    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


@pytest.fixture
def gpu(device, monkeypatch):
    """Makes `device` the default one, as the CUDA array interface names none."""
    plain = lamina._device_array.device_of
    monkeypatch.setattr(lamina._device_array, "device_of", lambda given: plain(device if given is None else given))
    return device


def ramp(shape, dtype=np.int16):
    return (np.arange(np.prod(shape)) * 7 % 251).astype(dtype).reshape(shape)


def test_without_a_gpu_to_device_says_so():
    try:
        lamina.Device()
    except lamina.DeviceUnavailable:
        for out in (None, np.zeros((2, 3, 4), np.int16)):
            with pytest.raises(lamina.DeviceUnavailable):
                lamina.to_device(ramp((2, 3, 4)), out=out)
    else:
        assert lamina.to_device(ramp((2, 3, 4))).shape == (2, 3, 4)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_an_array_in_any_memory_order_becomes_a_contiguous_tensor_of_z_y_x(device, order):
    array = ramp((5, 6, 7)).transpose(order)[::-1, :, ::-1]
    for data, expected in ((array, array), (lamina.Stack(array, axes="xyz"), array.T)):
        tensor = lamina.to_device(data, device=device)
        assert tensor.dtype == np.int16 and tensor.device.index == device.index
        assert tensor.__cuda_array_interface__["strides"] == np.ascontiguousarray(expected).strides
        np.testing.assert_array_equal(lamina.to_host(tensor), expected)


def test_the_headers_of_many_arrays_are_read_as_numpy_reports_them():
    alike = lamina._addresses.addresses_if_alike
    arrays = [ramp((6, 8))[::-1, 1:5] for _ in range(9)]
    assert alike(arrays, writable=True).tolist() == [array.ctypes.data for array in arrays]
    assert alike([pickle.loads(pickle.dumps(ramp((2, 3)))) for _ in range(3)]) is not None
    assert alike([np.array(1), np.array(2)]) is not None and alike([]) is None
    frozen = arrays[0][:]
    frozen.flags.writeable = False
    assert alike([*arrays, frozen]) is not None and alike([*arrays, frozen], writable=True) is None
    for other in (arrays[0][1:], arrays[0].copy(), arrays[0].view(np.uint16), arrays[0][None], None, object(), 7,
                  np.ma.array(arrays[0])):
        assert alike([*arrays, other]) is None and alike([other, *arrays]) is None


def test_slices_are_rescaled_clamped_and_normalised(device):
    slices = [image.copy() for image in ramp((3, 8, 20), np.uint16)]
    rescales = np.array([(2, -100), (0.5, 0), (-1, 50)])
    stack = lamina.Stack(slices, rescale=rescales)
    values = np.array(slices) * rescales[:, :1, None] + rescales[:, 1:, None]
    for options, expected in (({}, values),
                              ({"clamp": (-28, 100), "normalize": True}, (values.clip(-28, 100) + 28) / 128),
                              ({"normalize": (4, 8), "dtype": "float64"}, (values - 4) / 8)):
        found = lamina.to_host(lamina.to_device(stack, rescaled=True, device=device, **options))
        assert found.dtype == options.get("dtype", "float32")
        np.testing.assert_array_equal(found, expected)


def test_float16_rounds_and_reads_as_numpy_does(device):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    exact = halves[np.isfinite(halves)].astype(np.float32)
    ties = (exact[:-1] + exact[1:]) / 2
    values = np.concatenate([exact, ties, np.nextafter(ties, np.float32(9e9)), np.nextafter(ties, np.float32(-9e9)),
                             np.float32([65519.9, 65520, -7e4, np.inf, np.nan])])
    values = np.resize(values, (4, 256, 256))
    with np.errstate(over="ignore"):
        expected = values.astype(np.float16)
    tensor = lamina.to_device(values, np.float16, device=device)
    assert lamina.to_host(tensor).tobytes() == expected.tobytes()
    np.testing.assert_array_equal(lamina.Stack(tensor).to_numpy(rescaled=False), expected.astype(np.float32))


def test_colour_keeps_its_last_axis_and_stacks_fill_a_batch(device):
    colour = ramp((2, 4, 9, 3), np.uint8)
    np.testing.assert_array_equal(lamina.to_host(lamina.to_device(colour, "float32", device=device)), colour)
    assert lamina.Stack(lamina.to_device(colour, device=device)).to_numpy().tobytes() == colour.tobytes()
    arrays = [ramp((3, 4, 5), np.uint8), np.asfortranarray(-ramp((3, 4, 5)))]
    batch = lamina.to_device([lamina.Stack(array) for array in arrays], device=device)
    assert batch.dtype == np.int16
    np.testing.assert_array_equal(lamina.to_host(batch), arrays)


VIEWS = [lambda a: a[1:4, 2:6, 3:8], lambda a: a[::2, 1::2, ::-2], lambda a: a.T[1:4, 2:6, None, :5]]


@pytest.mark.parametrize("view", VIEWS)
def test_a_strided_destination_gets_its_own_elements_and_no_others(gpu, view):
    expected = np.full((6, 8, 10), -5, np.float32)
    tensor = lamina.to_device(expected, device=gpu)
    out = Foreign(tensor, view)
    assert lamina.to_device(ramp((3, 4, 5)), out=out) is out
    view(expected)[...] = ramp(view(expected).shape)
    np.testing.assert_array_equal(lamina.to_host(tensor), expected)


def test_any_view_comes_back_into_any_view(gpu):
    random = np.random.default_rng(1)
    voxels = ramp((4, 6, 120), np.float32)
    tensor = lamina.to_device(voxels, device=gpu)

    def random_view(shape):
        order, steps = random.permutation(len(shape)), random.choice([1, 1, 1, -1, 2], len(shape))
        return lambda array: array.reshape(shape).transpose(order)[tuple(np.s_[::step] for step in steps)]

    for shape in [(2880,), (24, 120), (4, 6, 120), (4, 6, 40, 3), (2, 2, 1, 6, 120), (2, 2, 3, 2, 120)] * 6:
        view = random_view(shape)
        expected = view(voxels)
        source = Foreign(tensor, view)
        np.testing.assert_array_equal(lamina.to_host(source), expected)
        order = random.permutation(expected.ndim)
        padded = np.full([expected.shape[axis] + 1 for axis in order], -1, np.float32).transpose(np.argsort(order))
        out = padded[tuple(np.s_[1:] for _ in order)]
        lamina.to_host(source, list(out) if expected.ndim > 1 and random.random() < 0.5 else out)
        np.testing.assert_array_equal(out, expected)
        assert (padded == -1).sum() == padded.size - expected.size
    assert lamina.to_host(Foreign(tensor, lambda array: array[1, 2, 3, ...])) == voxels[1, 2, 3]
    assert lamina.to_host(Foreign(tensor, lambda array: array[:0])).shape == (0, 6, 120)


@pytest.mark.parametrize("array", [ramp((3, 4, 5)), np.asfortranarray(ramp((3, 4, 5))), ramp((3, 4, 5, 3), np.uint8)])
def test_a_volume_comes_back_into_slices_of_any_order(device, array):
    volume = lamina.upload(lamina.Stack(array), device=device)
    np.testing.assert_array_equal(lamina.to_host(volume), array)
    for orders in ("CCC", "CFC"):
        out = [np.zeros(array.shape[1:], array.dtype, order) for order in orders]
        report = lamina.Downloader(device, strategy="packed").download(volume, out)
        assert (report.strategy, report.bytes_out) == ("packed", array.nbytes)
        np.testing.assert_array_equal(out, array)


def test_an_uploader_sends_a_tensor_only_the_changes_and_to_device_sends_all(gpu):
    array = ramp((6, 4, 8))
    stack, uploader = lamina.Stack(array), lamina.Uploader(gpu)
    pooled = lamina.to_device(stack, device=gpu)
    for tensor in (pooled, lamina.Tensor(Foreign(lamina.to_device(stack, device=gpu)))):
        uploader.upload(stack, tensor).wait()
        lamina.to_host(tensor)
        array[2] += 1
        stack.mark_changed(2)
        assert uploader.upload(stack, tensor).report().bytes_in == 64
        np.testing.assert_array_equal(lamina.to_host(tensor), array)
        tensor.mark_overwritten()
        assert uploader.upload(stack, tensor).report().bytes_in == array.nbytes
        array += 1
        np.testing.assert_array_equal(lamina.to_host(lamina.to_device(stack, out=tensor)), array)


def test_out_is_complete_for_the_consumers_that_it_has_already():
    tensor = lamina.to_device(np.zeros((4, 64, 64), np.int16), device=open_device("double"))
    address = tensor.__cuda_array_interface__["data"][0]
    seen = np.ctypeslib.as_array((ctypes.c_int16 * 4 * 64 * 64).from_address(address))
    lamina.to_device(np.ones((4, 64, 64), np.int16), out=tensor)
    assert seen.all()


def test_the_default_type_keeps_the_values_and_no_upload_narrows_them_unasked(device):
    voxels = ramp((2, 3, 4))
    np.testing.assert_array_equal(lamina.to_host(lamina.to_device(voxels, clamp=(0.5, 3.5), device=device)),
                                  voxels.clip(0.5, 3.5))
    assert lamina.to_device(voxels, clamp=(1, np.inf), device=device).dtype == np.int16
    np.testing.assert_array_equal(lamina.to_host(lamina.to_device(voxels / 2, device=device)), voxels / 2)
    narrow = lamina.to_device(voxels, "int8", device=device)
    with pytest.raises(lamina.InvalidArgument, match="cannot keep int16"):
        lamina.Uploader(device).upload(lamina.Stack(voxels), narrow)
    with pytest.raises(lamina.InvalidArgument, match="a list cannot hold CUDA arrays"):
        lamina.to_device([narrow, narrow])
    with pytest.raises(TypeError, match="to_host"):
        np.asarray(narrow)


def test_a_report_covers_all_parts_of_a_download_and_a_closed_stack_holds_no_memory(gpu):
    before = gpu.memory().by_purpose["volumes"].live_bytes
    with lamina.resample(lamina.Stack(ramp((6, 4, 300), np.float32)), device=gpu) as stack:
        cropped = Foreign(stack.tensor, lambda array: array.reshape(2, 3, 4, 300)[:, :2])
        assert lamina.Downloader(gpu).download(cropped, np.empty((2, 2, 4, 300), "f4")).bytes_out == 19_200
        del cropped
    assert gpu.memory().by_purpose["volumes"].live_bytes == before


def test_wrong_arguments_are_named_before_anything_is_written(gpu):
    voxels = ramp((3, 4, 5))
    tensor = lamina.to_device(voxels, device=gpu)
    new = voxels + 1
    for options, cause in (({"out": Foreign(tensor, lambda array: array[1:])}, r"do not fit a tensor of shape \(2, 4"),
                           ({"out": Foreign(tensor, read_only=True)}, "read-only"),
                           ({"out": Foreign(tensor, lambda array: np.broadcast_to(array[0], (3, 4, 5)))}, "repeats"),
                           ({"out": np.zeros_like(voxels)}, "GPU memory"),
                           ({"out": tensor, "dtype": "float32"}, "out holds int16, and dtype asks for float32"),
                           ({"out": tensor, "rescaled": True}, "cannot keep float32"),
                           ({"dtype": np.complex64}, "cannot hold complex64"),
                           ({"normalize": True}, "give clamp"),
                           ({"normalize": (0, 0)}, "deviation"),
                           ({"out": tensor, "clamp": (5, 1)}, "low end first")):
        with pytest.raises(lamina.InvalidArgument, match=cause):
            lamina.to_device(new, device=gpu, **options)
    with pytest.raises(lamina.InvalidArgument, match="is on GPU"):
        lamina.to_device(new, out=tensor, device=open_device("double"))
    with pytest.raises(lamina.InvalidArgument, match="a batch cannot have both"):
        lamina.to_device([lamina.Stack(new), lamina.Stack(new[1:])], device=gpu)
    np.testing.assert_array_equal(lamina.to_host(tensor), voxels)

    good, frozen = np.zeros((4, 5), np.int16), np.zeros((4, 5), np.int16)
    frozen.flags.writeable = False
    for out, cause in (([good, good], "out has 2 slices"), ([good, good, frozen], "slice 2 of out is read-only"),
                       ([good, good, good.astype("f4")], "float32, and must be"), ([good, good, None], "NoneType"),
                       (np.zeros((3, 5, 4), np.int16), r"must be \(3, 4, 5\)"), (tensor, "in host memory")):
        with pytest.raises(lamina.InvalidArgument, match=cause):
            lamina.to_host(tensor, out)
    assert not good.any()
    with pytest.raises(lamina.InvalidArgument, match="GPU memory"):
        lamina.to_host(voxels)


@pytest.mark.parametrize("dtype", ["int16", "float16", "bfloat16", "int64", "float64"])
def test_a_stack_on_the_gpu_is_drawn_and_follows_its_tensor(device, dtype):
    tensor = lamina.to_device(np.full((8, 8, 8), 100, np.uint8), dtype, device=device)
    stack = lamina.Stack(ByDlpack(tensor), spacing_mm=(1, 2, 1))
    assert stack.device.index == device.index and stack.shape == (8, 8, 8)
    for backend in ("cuda", "cpu"):
        assert np.asarray(lamina.Renderer(backend, device=device).render(stack, fog()))[1, 1, 3] == alpha_through(16)
    renderer = lamina.Renderer(device=device)
    renderer.render(stack, fog())
    lamina.to_device(np.zeros((8, 8, 8), np.uint8), dtype, out=tensor).wait()
    stack.mark_changed()
    assert np.asarray(renderer.render(stack, fog()))[1, 1, 3] == 0


def test_a_stack_on_the_gpu_has_the_axes_of_its_array_and_keeps_it_alive(gpu):
    voxels = ramp((4, 5, 6))
    foreign = Foreign(lamina.to_device(voxels, device=gpu), lambda array: array.transpose(2, 0, 1)[:, ::-1])
    alive, seen = weakref.ref(foreign), voxels.transpose(2, 0, 1)[:, ::-1]
    options = dict(axes="xyz", spacing_mm=(1, 2, 3), rescale=[(z + 1, -z) for z in range(5)])
    stack, twin = lamina.Stack(foreign, **options), lamina.Stack(seen, copy=True, **options)
    del foreign
    assert stack.geometry == twin.geometry and stack.shape == twin.shape
    np.testing.assert_array_equal(stack.to_numpy(), twin.to_numpy())
    np.testing.assert_array_equal(lamina.to_host(lamina.to_device(stack, rescaled=True)), twin.to_numpy())
    np.testing.assert_array_equal(lamina.to_host(stack.tensor), seen)
    with stack.edit() as edit, pytest.raises(lamina.InvalidArgument, match="a stack on a GPU"):
        edit.append(seen[0])
    with pytest.raises(lamina.InvalidArgument, match="neither 3D"):
        lamina.Stack(Foreign(alive().tensor, lambda array: array[None]))
    del stack, edit
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("axes", ["zyx", "xyz"])
def test_resample_on_a_gpu_leaves_the_cpus_result_there(device, axes):
    stack = lamina.Stack(np.asfortranarray(ramp((9, 10, 12))), axes=axes, spacing_mm=(1, 1, 2))
    expected = lamina.resample(stack, 1.5)
    found = lamina.resample(stack, 1.5, device=device)
    assert found.device.index == device.index and found.geometry == expected.geometry and expected.device is None
    on_host = lamina.to_host(found.tensor)
    np.testing.assert_allclose(on_host if axes == "zyx" else on_host.T, expected.to_numpy(), atol=1e-3)
    assert lamina.resample(found, like=stack).device is None


def test_a_capsule_keeps_the_memory_until_its_consumer_drops_it(device):
    tensor = lamina.to_device(ramp((2, 3, 4)), "bfloat16", device=device)
    before = device.memory().by_purpose["volumes"].live_bytes
    capsule = tensor.__dlpack__(stream=1)
    described = lamina._device_array._DLTensor.from_address(lamina._device_array._capsule_pointer(capsule, b"dltensor"))
    assert (described.device_type, described.code, described.bits) == (2, 4, 16)
    assert ctypes.cast(described.shape, ctypes.POINTER(ctypes.c_int64))[:3] == [2, 3, 4]
    tensor.close()
    assert device.memory().by_purpose["volumes"].live_bytes == before
    del capsule, described
    lamina._dlpack.free_abandoned()
    assert device.memory().by_purpose["volumes"].live_bytes == before - 48


def test_a_clamp_of_stored_numbers_warns_unless_it_was_chosen(device):
    ct = lamina.Stack(np.full((1, 1, 1), 1524, np.int16), rescale=(1, -1024))

    def clamped(**options):
        return lamina.to_host(lamina.to_device(ct, "float32", clamp=(-1000, 1000), device=device, **options)).item()

    with pytest.warns(lamina.ScanWarning, match="rescaled=True"):
        assert clamped() == 1000
    assert (clamped(rescaled=False), clamped(rescaled=True)) == (1000, 500)

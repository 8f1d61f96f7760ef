import gc
import weakref

import numpy as np
import pytest

import lamina
from conftest import alpha_through, fog, open_device

MIB = 2**20


class Cycle:
    def __init__(self, payload):
        self.payload, self.itself = payload, self


@pytest.mark.parametrize("kind, slices, budget", [("double", 1, 4 * MIB), ("cuda", 500, 2048 * MIB)])
def test_a_thousand_volumes_in_reference_cycles_fit_a_budget_for_eight(kind, slices, budget):
    device = open_device(kind, hollow=True)
    stack = lamina.Stack(np.ones((slices, 512, 512), np.int16))
    device.set_budget(budget)
    gc.collect()
    gc.freeze()
    gc.disable()
    try:
        for _ in range(1000):
            Cycle(lamina.upload(stack, device=device))
            use = device.memory().device
            assert use.live_bytes + use.cached_bytes <= budget
    finally:
        gc.enable()
        gc.unfreeze()
        gc.collect()
        device.set_budget(None)


def test_a_renderer_collects_before_it_turns_to_the_cpu_and_an_upload_raises_with_the_numbers(device):
    stack = lamina.Stack(np.full((32, 32, 32), 100, np.uint8))
    gc.collect()
    device.set_budget(48 * 1024)
    held = lamina.upload(stack, device=device)
    with pytest.raises(MemoryError, match="no room for 32 KiB .* 48 KiB"):
        lamina.upload(stack, device=device)
    renderer = lamina.Renderer(device=device)
    assert renderer.render(stack, fog()).report().backend == "cpu"
    Cycle(held)
    del held
    assert renderer.render(stack, fog()).report().backend == "cuda"


def test_a_ticket_and_a_registration_keep_the_arrays_alive(device):
    array = np.arange(64 * 64 * 9, dtype=np.uint16).reshape(9, 64, 64).copy()
    expected, alive = array.copy(), weakref.ref(array)
    volume = lamina.DeviceVolume()
    with lamina.Stack(array, spacing_mm=(2, 2, 2)) as stack:
        registration = lamina.Registration(stack, device)
        ticket = lamina.Uploader(device, strategy="gather").upload(stack, volume)
    del array
    assert ticket.texture().to_grid @ (4, 6, 8, 1) == pytest.approx((2, 3, 4))
    np.testing.assert_array_equal(volume.download(), expected)
    ticket.close()
    assert alive() is not None
    registration.close()
    assert alive() is None


def test_a_pinned_array_is_read_in_place_and_goes_back_to_the_pool(device):
    array = device.pinned_empty((2, 8, 8), np.float32)
    array[:] = 3
    assert lamina.Uploader(device).upload(lamina.Stack(array), lamina.DeviceVolume()).report().strategy == "gather"
    assert device.memory().by_purpose["slices"].live_bytes == 512
    del array
    assert device.memory().by_purpose["slices"].live_bytes == 0
    assert device.trim() >= 512


@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_a_frame_reaches_a_framework_without_leaving_the_device(framework):
    device = open_device("cuda")
    module = pytest.importorskip(framework)
    renderer = lamina.Renderer("cuda", device=device)
    frame = renderer.render(lamina.Stack(np.full((8, 8, 8), 100, np.int16)), fog(), depth=True)
    tensor, again, depth = module.from_dlpack(frame), module.from_dlpack(frame), module.from_dlpack(frame.depth)
    frame.close()
    renderer.render(lamina.Stack(np.zeros((8, 8, 8), np.int16)), fog(), depth=True).wait()
    addresses = [one.__cuda_array_interface__["data"][0] for one in (tensor, again)]
    assert addresses[0] == addresses[1]
    assert int(tensor[1, 1, 3]) == alpha_through(8) and tuple(depth.shape) == (3, 3)


def test_a_cupy_kernel_samples_the_texture_on_its_own_stream():
    device = open_device("cuda")
    cupy = pytest.importorskip("cupy")
    kernel = cupy.RawKernel("""extern "C" __global__ void read(cudaTextureObject_t texture, float* out) {
        *out = tex3D<float>(texture, 1.5f, 0.5f, 1.0f); }""", "read")
    stack = lamina.Stack(np.arange(8, dtype=np.float32).reshape(2, 2, 2))
    for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)):
        with stream, lamina.Uploader(device).upload(stack, lamina.DeviceVolume(), stream=stream) as ticket:
            out = cupy.zeros(1, cupy.float32)
            kernel((1,), (1,), (np.uint64(ticket.texture().linear), out))
            ticket.protect_until_done(stream)
            assert float(out[0]) == 3

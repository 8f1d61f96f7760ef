"""A program written against release 1.0. Its argument is steps.nrrd, whose slice z lies at 8 z mm and holds 100 z."""

import sys

import numpy as np

import lamina

assert lamina.__version__.startswith("1.")
with lamina.Catalog(sys.argv[1], confined=True) as catalog:
    assert (catalog.series[0].shape, catalog.series[0].spacing_mm) == ((4, 2, 2), (16, 16, 8))
scan = lamina.load(sys.argv[1], series=0, frame=0, map_large_files=False)
assert list(scan.to_numpy()[:, 0, 0]) == [0, 100, 200, 300]
frame = lamina.render(scan, mode="mip", view="superior", size=(3, 3), window=(1020, 510), depth=True)
assert np.asarray(frame)[1, 1, 0] == 75 and np.isfinite(np.asarray(frame.depth)[1, 1])
assert frame.to_png().startswith(b"\x89PNG") and frame.report().warnings == ()

voxels, place = np.zeros((2, 2, 3), np.float32), scan.geometry
stack = lamina.Stack(voxels, axes="xyz", spacing_mm=(2, 2, 2), origin_mm=place.origin_mm, direction=place.direction,
                     rescale=(1, -50), modality="CT", unit="HU")
voxels[...] = 100
stack.mark_changed(np.s_[:, :, :])
scene = lamina.Scene("bone", size=(3, 3), background="transparent", camera={"projection": "orthographic"},
                     transfer_function={"opacity": [(0, 0), (0, 0.5)]}).orbit(azimuth_deg=90).resolved(stack)
assert lamina.Scene.from_json(scene.to_json(), base=lamina.Scene.for_stack(stack)) == scene
with lamina.Renderer("auto", threads=1) as renderer:
    # Each of 4 mm lets half the light through.
    alpha = np.asarray(renderer.render(stack, scene, mask=stack, labels=None, fused=None))[1, 1, 3]
    assert abs(alpha - 255 * 15 / 16) <= 1

growing = lamina.Stack([np.zeros((2, 2), np.uint8)], slice_positions_mm=[(0, 0, 0)])
with growing.edit() as edit:
    edit.append(np.ones((2, 2), np.uint8), position_mm=(0, 0, 5))
assert growing.geometry.slice_positions_mm[1] == (0, 0, 5)
with lamina.Viewer(growing) as viewer:
    assert viewer.url.startswith("http://127.0.0.1:")

try:
    device = lamina.Device()
except lamina.DeviceUnavailable:
    pass
else:
    volume = lamina.DeviceVolume(capacity=4)
    assert lamina.Uploader(device, strategy="packed").upload(stack, volume).report().bytes_in == voxels.nbytes
    assert device.memory().device.live_bytes >= volume.device_bytes
print("kept")

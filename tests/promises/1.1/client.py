"""A program written against release 1.1. Its argument is steps.nrrd; README.md describes its inputs."""

import sys
import warnings
from pathlib import Path

import numpy as np

import lamina


def is_near(values, expected, margin=0.01):
    return np.allclose(values, expected, rtol=0, atol=margin)


scan = lamina.load(sys.argv[1])
assert is_near(scan.affine, np.diag([-5, -5, 2, 1])) and np.asarray(scan)[7, 0, 0] == 700

# Volumes, values and radiographs.
frame = lamina.render(scan, plane="axial", position_mm=6, size=(1, 1), values=True, volumes=[(scan, None)],
                      volume_styles=[{"transform": {"translation_mm": (0, 0, 3)}}])
assert is_near([np.asarray(frame.values(volume)).item() for volume in (0, 1)], [50 * 6, 50 * (6 - 3)])
poses = [lamina.c_arm_pose(isocenter_mm=(7.5, 7.5, 7)), lamina.c_arm_pose(90, isocenter_mm=(7.5, 7.5, 10))]
radiographs = lamina.render(scan, mode="xray", size=(1, 1), values=True, poses=poses).values()
# 20 mm of 350 HU, and of 500 HU.
assert radiographs.shape == (2, 1, 1) and is_near(np.ravel(radiographs), [20 * 1.35, 20 * 1.5])

# Resampling. The four new slices lie at 1, 5, 9 and 13 mm.
coarse = lamina.resample(scan, size=(2, 2, 4), interpolation="linear", dtype="int16")
lamina.save("coarse.nii.gz", coarse)
assert list(lamina.load("coarse.nii.gz").to_numpy()[:, 0, 0]) == [50, 250, 450, 650]

# Labels, their statistics and their surfaces.
labels = lamina.load_labels("block.seg.nrrd", scan)
assert labels.names == {3: "block"} and labels.find("bl*") == [3]
lower_half = np.asarray(labels.maps[0]) * (np.arange(8) < 4)[:, None, None]
table = lamina.statistics(scan, labels, reference=lower_half, only_labels="block", dose=True)
row = table["block"]
assert is_near([row[key] for key in ("voxels", "volume_ml", "mean", "std", "dice", "hausdorff", "d50")],
               [16, 0.8, 350, 12500**0.5, 2 / 3, 4, 350])
assert row["dvh"][round(350 / table.dvh_step)] == 0.5 and (table.unit, table.length_unit) == ("", "mm")
assert table.rows == [row] and table.to_csv().startswith("label,name,voxels,")
[mesh] = lamina.surfaces(labels, only_labels=3, smoothing=0.2, decimation=0)
# A closed surface with no hole has two more points than half its triangles.
assert is_near(mesh.volume_ml, 0.8) and len(mesh.points_mm) == len(mesh.triangles) / 2 + 2
upper = lamina.isosurface(scan, 350, smoothing=0)
upper.save("upper.glb")
assert is_near(upper[0].points_mm[:, 2].min(), 350 / 50) and Path("upper.glb").read_bytes().startswith(b"glTF")

# Figures. A fifth of the label's red lies over the grey of 300, which is 75.
picture = lamina.figure(scan, labels=labels, only_labels="block", label_colors={3: "#FF0000"}, label_opacity=0.2,
                        label_outline=False, panels="axial@6=", columns=1, legend=False, annotate=False,
                        scale_bar=False, color_bar=False, orientation=False, caption="", split_channels=False,
                        size=(201, 201), dpi=150, window={"min": 0, "max": 1020}, renderer=lamina.Renderer())
assert is_near(np.asarray(picture)[100, 100], [60 + 51, 60, 60, 255], 1) and picture.dpi == 150
picture.save("figure.png")
assert lamina.Catalog("figure.png").series[0].shape == (1, 201, 201) and picture.shape == (201, 201, 4)
assert lamina.contact_sheet(scan, size=(64, 48)).shape == (48, 64, 4)
with lamina.Viewer(scan, labels=labels) as viewer:
    viewer.mark_changed()

# Channels and pyramids. 700 is 100 of 255 in the first channel's range, and 200 in the second's.
image = lamina.Channels(np.stack([np.asarray(scan)] * 2), spacing_um=(5, 5, 2), names=["actin", "DAPI"],
                        colors=["#FF0000", "#00FF00"], ranges=[(0, 1785), (0, 892.5)])
with warnings.catch_warnings():
    warnings.simplefilter("ignore", lamina.ScanWarning)
    lamina.save("two.ome.zarr", image, zarr_version="0.5")
    lamina.convert("two.ome.zarr", "box.ome.zarr", time=0, box=np.s_[4:6])
[series] = lamina.Catalog("two.ome.zarr", cache_bytes=1 << 24).series
assert (series.channels, series.times, series.levels[0].shape) == (("actin", "DAPI"), 1, (8, 4, 4))
assert list(np.asarray(lamina.load_channels("box.ome.zarr", level=0))[1, :, 0, 0]) == [400, 500]
stored = lamina.load_channels("channel.ome.zarr")["DAPI"]
assert stored.color == "#0000FF" and np.array_equal(stored.stack, scan)
image = lamina.load_channels("two.ome.zarr")
assert is_near(np.asarray(lamina.render(image, size=(1, 1)))[0, 0], [100, 200, 0, 255], 1)
image["actin"].visible = False
assert is_near(np.asarray(lamina.render(image, size=(1, 1)))[0, 0], [0, 200, 0, 255], 1)

# Alignment. The moved middle goes back to (15, 15, 15).
z, y, x = np.indices((16, 16, 16))
lumps = (2000 * np.exp(-(x - 6)**2 / 9 - (y - 8)**2 / 20 - (z - 7)**2 / 5)
         + 1200 * np.exp(-((x - 11)**2 + (y - 5)**2 + (z - 10)**2) / 4))
fixed = lamina.Stack(lumps, spacing_mm=(2, 2, 2), copy=True)
found = lamina.align(fixed, lamina.moved(fixed, {"translation_mm": (3, -2, 1)}), start=np.eye(4))
assert is_near(found.matrix @ (18, 13, 16, 1), (15, 15, 15, 1), 0.5) and found.angle_deg < 2

# Curves. z goes from 2 to 10 mm along 10 mm.
curve = lamina.Curve([(3, 7, 2), (9, 7, 10)])
assert is_near(curve.length_mm, 10) and is_near(curve.at(5).point_mm, (6, 7, 6))
straight = lamina.straighten(scan, curve, width_mm=4, spacing_mm=1)
middle = lamina.render(straight, plane="axial", position_mm=-5, size=(1, 1), values=True).values()
assert is_near(middle, 50 * 6)

# Regions: the four slices above half of 700, less the erased voxel.
region = lamina.grow(scan, (5, 5, 12), share_of_maximum=0.5, radius_mm=100,
                     strokes=[lamina.Stroke([(5, 5, 12)], 1, erases=True)])
assert region.threshold == 350 and np.asarray(region).sum() == 4 * 16 - 1

assert lamina.Attribute(0x00080060, "Modality", "CS", "CT", 0) in lamina.Catalog("slice.dcm").attributes(slice=0)


class HostTensor:
    """Offers `voxels` only through DLPack, as a framework's tensor in host memory does."""

    def __dlpack__(self, **options):
        return voxels.__dlpack__(**options)

    def __dlpack_device__(self):
        return voxels.__dlpack_device__()


voxels = np.zeros((2, 2, 2), np.float32)
shared = lamina.Stack(HostTensor())
voxels[...] = 5
assert shared.device is None and shared.to_numpy().min() == 5

try:
    tensor = lamina.to_device(scan, "float16", rescaled=True, clamp=(0, 400), normalize=True)
except lamina.DeviceUnavailable:
    pass
else:
    assert list(lamina.to_host(tensor)[:, 0, 0]) == [0, 0.25, 0.5, 0.75, 1, 1, 1, 1]
    assert lamina.Stack(tensor).device.index == tensor.device.index
print("kept")

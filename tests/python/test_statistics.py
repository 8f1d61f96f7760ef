import csv
import io

import nibabel
import numpy as np
import pytest
from scipy import ndimage, spatial

import lamina
from arrays import AFFINE

RAS_TO_LPS = np.array([-1, -1, 1])


def blobs(seed, shape=(23, 17, 12)):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2)
    return np.digitize(smooth, np.quantile(smooth, [0.3, 0.5, 0.8])).astype(np.uint8)


def values_like(values):
    return pytest.approx([values.mean(), values.std(), values.min(), values.max(), np.median(values)], rel=1e-5)


def values_in(row):
    return [row[key] for key in ("mean", "std", "min", "max", "median")]


@pytest.mark.parametrize("seed, dtype", list(enumerate([np.int16, np.uint16, np.uint8, np.int8, np.float32])))
def test_numbers_are_numpys_on_any_threads(seed, dtype):
    # Label 2 is so large that a histogram of 16-bit numbers is made for it, and label 3 is not.
    labels = blobs(seed, (36, 25, 20))
    voxels = np.random.default_rng(seed).uniform(-3e4, 3e4, labels.shape)
    voxels = voxels.astype(dtype) if dtype == np.float32 else voxels.astype(int).astype(dtype)
    scan = lamina.Stack(voxels, affine=AFFINE, rescale=(-0.5, 7))
    result = lamina.statistics(scan, lamina.Stack(labels, affine=AFFINE))
    assert [row["label"] for row in result] == [1, 2, 3]
    for row in result:
        inside = labels == row["label"]
        centres = nibabel.affines.apply_affine(AFFINE, np.argwhere(inside)) * RAS_TO_LPS
        half = np.abs(AFFINE[:3, :3]).sum(axis=1) / 2
        assert (row["voxels"], row["volume_ml"]) == (inside.sum(), pytest.approx(inside.sum() * 6e-3))
        assert values_in(row) == values_like(voxels[inside].astype(float) * -0.5 + 7)
        np.testing.assert_allclose(row["centroid"], centres.mean(axis=0), atol=1e-6)
        np.testing.assert_allclose(row["box"], [centres.min(axis=0) - half, centres.max(axis=0) + half], atol=1e-6)
    assert lamina.statistics(scan, lamina.Stack(labels, affine=AFFINE), threads=1).rows == result.rows


def test_values_are_of_the_scans_voxels_whose_centres_are_in_the_label():
    labels, upright = blobs(1), nibabel.affines.from_matvec(np.diag([1.13, 1.91, 2.3]), (-8.0317, -25.0713, 25.13))
    voxels = np.random.default_rng(0).normal(size=(45, 26, 20)).astype(np.float32)
    voxels[::5] = np.nan
    places = nibabel.affines.apply_affine(np.linalg.inv(AFFINE) @ upright, np.moveaxis(np.indices(voxels.shape), 0, 3))
    on_scan = ndimage.map_coordinates(labels, np.moveaxis(places, 3, 0), order=0, mode="grid-constant")
    for row in lamina.statistics(lamina.Stack(voxels, affine=upright), lamina.Stack(labels, affine=AFFINE)):
        assert row["voxels"] == (labels == row["label"]).sum()
        assert values_in(row) == values_like(voxels[(on_scan == row["label"]) & np.isfinite(voxels)].astype(float))


def test_tilted_and_uneven_slices_count_by_their_thickness():
    heights = np.array([0, 1, 2, 5, 8])
    thickness = np.array([1, 1, 2, 3, 3])
    positions = [(0, 0.5 * z, z) for z in heights]
    voxels = np.broadcast_to(np.array([10, 20, 30, 40, 50], np.int16)[:, None, None], (5, 4, 4)).copy()
    [row] = lamina.statistics(*(lamina.Stack(array, spacing_mm=(2, 1, 1), slice_positions_mm=positions)
                                for array in (voxels, np.ones((5, 4, 4), np.uint8))))
    assert row["volume_ml"] == pytest.approx(32 * thickness.sum() / 1000)
    assert values_in(row) == values_like(np.repeat(voxels[:, 0, 0], thickness))


def test_the_peak_is_the_mean_of_the_best_millilitre():
    # Over a ball of radius r, the mean of a - d^2 is a - 0.6 r^2.
    places = (np.moveaxis(np.indices((31, 41, 41)), 0, 3) - (15, 20, 22)) * (1.5, 1, 1)
    voxels = (100 - (places**2).sum(axis=3)).astype(np.float32)
    scan = lamina.Stack(voxels, spacing_mm=(1, 1, 1.5), modality="PT")
    [row] = lamina.statistics(scan, lamina.Stack(voxels > 0, spacing_mm=(1, 1, 1.5)))
    assert (row["max"], row["peak"]) == (100, pytest.approx(100 - 0.6 * (3000 / 4 / np.pi)**(2 / 3), abs=0.5))


def test_each_label_of_an_uneven_scan_has_the_peak_of_its_own_slices():
    # Over a ball, the mean of a linear function is its value at the centre.
    heights = np.concatenate([np.arange(0, 20, 1.0), np.arange(20, 50, 2.0)])
    voxels = np.broadcast_to(heights[:, None, None], (35, 15, 15)).astype(np.float32)
    labels = np.zeros(voxels.shape, np.uint8)
    labels[10, 7, 7], labels[19, 7, 7], labels[28, 7, 7] = 1, 2, 3
    scan, labels = (lamina.Stack(array, slice_positions_mm=[(0, 0, z) for z in heights]) for array in (voxels, labels))
    assert [row["peak"] for row in lamina.statistics(scan, labels, peak=True)] == pytest.approx([10, 19, 36], abs=0.1)


def test_a_coarse_dose_that_rises_evenly_has_a_straight_histogram(tmp_path):
    # 1 Gy for each millimetre of x, and a label from 10 to 50 mm.
    dose = lamina.Stack(np.broadcast_to(np.arange(0, 65, 5, np.float32), (4, 4, 13)).copy(), spacing_mm=(5, 5, 5),
                        modality="RTDOSE", unit="Gy")
    label = lamina.Stack(np.ones((3, 3, 400), np.uint8), spacing_mm=(0.1, 1, 1), origin_mm=(10.05, 4, 4))
    result = lamina.statistics(dose, label)
    assert [result[1][key] for key in ("d98", "d95", "d50", "d2")] == pytest.approx([10.8, 12, 30, 49.2], abs=0.1)
    result.save_dvh(tmp_path / "dvh.csv")
    doses, percents = np.loadtxt(tmp_path / "dvh.csv", delimiter=",", skiprows=1).T
    np.testing.assert_allclose(percents, np.clip((50 - doses) * 2.5, 0, 100), atol=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_dice_and_distances_are_scipys(seed):
    ours, theirs = blobs(seed), np.roll(blobs(seed), (2, 1), (0, 2))
    reference = lamina.Stack(theirs, affine=AFFINE)
    for row in lamina.statistics(None, lamina.Stack(ours, affine=AFFINE), reference=reference):
        a, b = ours == row["label"], theirs == row["label"]
        edge_a, edge_b = (np.argwhere(mask & ~ndimage.binary_erosion(mask)) * (1, 2, 3) for mask in (a, b))
        both = np.concatenate([spatial.KDTree(edge_a).query(edge_b)[0], spatial.KDTree(edge_b).query(edge_a)[0]])
        assert row["dice"] == pytest.approx(2 * (a & b).sum() / (a.sum() + b.sum()))
        assert [row["mean_distance"], row["hausdorff_95"], row["hausdorff"]] == pytest.approx(
            [both.mean(), np.percentile(both, 95), both.max()], rel=1e-5)


def test_labels_are_paired_by_name_and_a_missed_one_has_a_row():
    ours = lamina.Segmentation(lamina.Stack(np.array([[[1, 1, 0, 0]]], np.uint8)), names={1: "liver"})
    theirs = lamina.Segmentation(lamina.Stack(np.array([[[0, 5, 5, 1]]], np.uint8)), names={5: "Liver", 1: "spleen"})
    rows = lamina.statistics(None, ours, reference=theirs)
    assert [(row["name"], row["voxels"], row["dice"]) for row in rows] == [("liver", 2, 0.5), ("spleen", 0, 0)]


def test_pairing_by_number_warns_if_only_one_side_has_names_and_a_mask_of_255_is_one_of_1():
    voxels = np.array([[[1, 2]]], np.uint8)
    with pytest.warns(lamina.ScanWarning, match="share no name"):
        lamina.statistics(None, lamina.Segmentation(lamina.Stack(voxels), names={1: "a", 2: "b"}),
                          reference=lamina.Stack(voxels))
    [row] = lamina.statistics(None, lamina.Stack(voxels // 2 * 255), reference=lamina.Stack(voxels // 2))
    assert row["dice"] == 1


def test_a_networks_array_lies_on_the_scan_and_an_empty_named_label_has_a_row():
    scan = lamina.Stack(np.arange(24, dtype=np.int16).reshape(2, 3, 4), affine=AFFINE)
    [row] = lamina.statistics(scan, (np.asarray(scan) > 19).astype(np.int64))
    assert (row["mean"], row["volume_ml"]) == (21.5, pytest.approx(0.024))
    named = lamina.Segmentation(lamina.Stack(np.ones((1, 1, 1), np.uint8)), names={1: "liver", 2: "spleen"})
    assert (lamina.statistics(None, named)["spleen"]["voxels"], named.names) == (0, {1: "liver"})


def test_a_label_outside_the_scan_or_absent_warns():
    scan, labels = lamina.Stack(np.ones((2, 2, 2), np.int16)), lamina.Stack(np.array([[[1, 1, 1, 2]]], np.uint8))
    with pytest.warns(lamina.ScanWarning, match="outside"):
        assert [row["mean"] for row in lamina.statistics(scan, labels)] == [1, None]
    with pytest.warns(lamina.ScanWarning, match="liver"):
        assert [row["label"] for row in lamina.statistics(None, labels, only_labels=["liver", 2])] == [2]


def test_without_a_voxel_size_lengths_are_in_pixels(tmp_path):
    (tmp_path / "labels.nrrd").write_bytes(b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 4 3 2\nencoding: raw\n\n"
                                           + b"\1" * 24)
    with pytest.warns(lamina.ScanWarning):
        labels = lamina.load_labels(tmp_path / "labels.nrrd")
    with pytest.warns(lamina.ScanWarning, match="in pixels"):
        result = lamina.statistics(None, labels)
    assert (result.length_unit, result[1]["volume_ml"], result[1]["centroid"]) == ("px", None, [1.5, 1, 0.5])
    assert "in pixels" in str(result)


def test_names_stay_text_in_a_spreadsheet():
    labels = lamina.Segmentation(lamina.Stack(np.array([[[1, 2]]], np.uint8)), names={1: "=1+1", 2: 'a,"é"'})
    rows = csv.DictReader(io.StringIO(lamina.statistics(None, labels).to_csv()))
    assert [row["name"] for row in rows] == ["'=1+1", 'a,"é"']

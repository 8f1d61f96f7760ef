import nibabel
import numpy as np
import pytest
from scipy import ndimage

import lamina
from arrays import AFFINE, ORDERS, noise


def by_scipy(voxels, affine, grid, order):
    """The [x, y, z] voxels on the grid of a stack. They reach half a voxel past their centres, with NaN beyond."""
    indices = np.indices(grid.to_numpy().T.shape)
    places = np.moveaxis(nibabel.affines.apply_affine(np.linalg.inv(affine) @ grid.affine, np.moveaxis(indices, 0, 3)),
                         3, 0)
    is_inside = np.all([(-0.5 <= along) & (along < count - 0.5) for along, count in zip(places, voxels.shape)], axis=0)
    assert is_inside.mean() > 0.2
    return np.where(is_inside, ndimage.map_coordinates(voxels.astype(float), places, order=order, mode="nearest"),
                    np.nan)


@pytest.mark.parametrize("order", ORDERS)
def test_spacing_and_size_are_along_x_y_and_z_in_any_memory_order(order):
    stack = lamina.Stack(ORDERS[order](noise()), affine=AFFINE)
    for result in lamina.resample(stack, (0.6, 4, 3.5)), lamina.resample(stack, size=(15, 4, 6)):
        assert (result.shape, result.dtype) == ((15, 4, 6), np.float32)
        np.testing.assert_allclose(result.affine[:3, :3], AFFINE[:3, :3] * (0.6, 2, 3.5 / 3), atol=1e-12)
        np.testing.assert_allclose(result.to_numpy().T, by_scipy(noise(), AFFINE, result, 1), atol=1e-3)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("interpolation, degree", [("nearest", 0), ("linear", 1)])
def test_like_and_orientation_agree_with_scipy(order, interpolation, degree):
    stack = lamina.Stack(ORDERS[order](noise()), affine=AFFINE)
    upright = nibabel.affines.from_matvec(np.diag([1.13, 0.91, 2.3]), (6.03, -17.07, 31.13))
    like = lamina.Stack(ORDERS[order](np.zeros((12, 11, 10), np.uint8)), affine=upright)
    options = dict(interpolation=interpolation, outside_value=np.nan)
    alike = lamina.resample(stack, like=like, **options)
    assert alike.shape == like.shape
    np.testing.assert_allclose(alike.affine, upright, atol=1e-12)
    turned = lamina.resample(stack, (1.13, 1.31, 1.71), orientation="PIR", **options)
    assert nibabel.aff2axcodes(turned.affine) == ("P", "I", "R")
    assert turned.geometry.spacing_mm == pytest.approx((1.13, 1.31, 1.71))
    for result in alike, turned:
        np.testing.assert_allclose(result.to_numpy().T, by_scipy(noise(), AFFINE, result, degree), atol=1e-3)


def test_smoothing_is_scipys_gaussian():
    voxels = noise((21, 21, 21))
    result = lamina.resample(lamina.Stack(voxels), 3, smooth=True).to_numpy()
    blurred = ndimage.gaussian_filter(voxels.astype(float), 1, truncate=3)[1::3, 1::3, 1::3]
    np.testing.assert_allclose(result[1:-1, 1:-1, 1:-1], blurred[1:-1, 1:-1, 1:-1], atol=1e-3)


def test_labels_keep_their_type_and_dtype_rounds():
    stack = lamina.Stack(np.array([[[1, 201]]], np.uint8), modality="SEG")
    labels = lamina.resample(stack, size=(4, 1, 1), interpolation="labels")
    assert (labels.dtype, labels.modality, labels.to_numpy().tolist()) == (np.uint8, "SEG", [[[1, 1, 201, 201]]])
    rounded = lamina.resample(stack, size=(4, 1, 1), dtype="int8")
    assert (rounded.dtype, rounded.to_numpy().tolist()) == (np.int8, [[[1, 51, 127, 127]]])


def test_a_grid_elsewhere_is_a_warning_and_bad_input_an_error():
    stack = lamina.Stack(noise())
    with pytest.warns(lamina.ScanWarning, match="blank") as notes:
        lamina.resample(stack, like=lamina.Stack(noise(), origin_mm=(99, 0, 0)))
    assert notes[0].filename == __file__
    for options, cause in [(dict(spacing_mm=0), "above 0"), (dict(spacing_mm=(1, 2)), "3 finite"),
                           (dict(size=(0, 0, 0)), "at least 1"), (dict(orientation="XYZ"), "three letters"),
                           (dict(spacing_mm=1, like=stack), "fixes the spacing"), (dict(interpolation="sinc"), "cubic"),
                           (dict(dtype=float), "cannot hold float64"), (dict(threads=-1), "threads")]:
        with pytest.raises(lamina.InvalidArgument, match=cause):
            lamina.resample(stack, **options)
    with pytest.raises(lamina.Unsupported, match="past the limit"):
        lamina.resample(stack, max_bytes=100)
    with pytest.raises(TypeError, match="lamina.Stack"):
        lamina.resample(noise(), 1)


def test_a_segmentation_stands_for_its_map_unless_it_has_several():
    one = lamina.Stack(np.full((4, 4, 4), 7, np.uint8))
    coarse = lamina.resample(lamina.Segmentation(one, names={7: "liver"}), 2)
    assert coarse.to_numpy().tolist() == np.full((2, 2, 2), 7).tolist()
    with pytest.raises(lamina.InvalidArgument, match="has 2 label maps"):
        lamina.resample(lamina.Segmentation([one, one]), 2)


def test_many_small_results_do_not_use_up_the_memory_mappings_of_the_process():
    def count_mappings():
        with open("/proc/self/maps") as maps:
            return len(maps.readlines())

    stack = lamina.Stack(np.zeros((8, 8, 8), np.float32))
    lamina.resample(stack, size=(28, 28, 28))
    before = count_mappings()
    kept = [(lamina.resample(stack, size=(28, 28, 28)), np.ones(2000)) for _ in range(300)]
    assert count_mappings() - before < len(kept) / 3

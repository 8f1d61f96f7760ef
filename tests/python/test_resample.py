import nibabel
import numpy as np
import pytest
from scipy import ndimage

import lamina

# Oblique, with another spacing along each axis, and mirrored.
AFFINE = np.array([[-0.6, 1.6, 0, 10], [0.8, 1.2, 0, -20], [0, 0, 3, 30], [0, 0, 0, 1]])
# The same [x, y, z] array, with its voxels in other orders in memory.
ORDERS = {"c": np.ascontiguousarray, "fortran": np.asfortranarray,
          "flipped": lambda array: np.asfortranarray(array[::-1])[::-1],
          "coronal": lambda array: np.ascontiguousarray(array.transpose(1, 2, 0)).transpose(2, 0, 1)}


def noise(shape=(9, 8, 7)):
    return np.random.default_rng(1).integers(-1000, 1000, shape).astype(np.int16)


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


def test_an_affine_places_voxels_in_ras_and_comes_back():
    for stack in lamina.Stack(noise(), affine=AFFINE), lamina.Stack(noise().T, axes="zyx", affine=AFFINE):
        assert (stack.geometry.origin_mm, stack.geometry.x_axis) == ((-10, 20, 30), pytest.approx((0.6, -0.8, 0)))
        np.testing.assert_allclose(stack.affine, AFFINE, atol=1e-12)
        np.testing.assert_array_equal(stack.to_numpy().T, noise())
    for options, cause in [(dict(affine=np.eye(3)), "4 x 4"), (dict(affine=np.diag([1, 0, 1, 1])), "singular"),
                           (dict(affine=AFFINE.T), "last row"), (dict(affine=AFFINE, origin_mm=(0, 0, 0)), "origin")]:
        with pytest.raises(lamina.InvalidArgument, match=cause):
            lamina.Stack(noise(), **options)
    with pytest.raises(lamina.Unsupported, match="unevenly"):
        lamina.Stack(noise((3, 2, 2)), slice_positions_mm=[(0, 0, 0), (0, 0, 1), (0, 0, 3)]).affine


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgz", "a.img"])
@pytest.mark.parametrize("dtype", ["<i2", ">i2", "<i4", "<f4"])
def test_a_nibabel_file_comes_with_its_values_and_its_place(tmp_path, name, dtype):
    image = nibabel.Nifti1Image(noise() / 7, AFFINE, nibabel.Nifti1Header(endianness=dtype[0]))
    image.set_data_dtype(dtype)
    nibabel.save(image, tmp_path / name)
    image = nibabel.load(tmp_path / name)
    stack = lamina.Stack(image)
    assert stack.shape == image.shape
    np.testing.assert_allclose(stack.to_numpy().T, image.get_fdata(), atol=1e-4)
    np.testing.assert_allclose(stack.affine, image.affine, atol=1e-9)


def test_a_nibabel_image_is_used_in_place_in_its_units_and_must_be_one_volume():
    voxels = noise()
    image = nibabel.Nifti1Image(voxels[..., None], AFFINE)
    image.header.set_xyzt_units("micron")
    stack = lamina.Stack(image)
    voxels[1, 2, 3] = 12345
    assert stack.to_numpy()[3, 2, 1] == 12345
    assert stack.geometry.spacing_mm == pytest.approx((0.001, 0.002, 0.003))
    np.testing.assert_array_equal(lamina.resample(image, like=image).to_numpy().T, voxels)
    with pytest.raises(lamina.InvalidArgument, match="pick one"):
        lamina.Stack(nibabel.Nifti1Image(noise((2, 2, 2, 2)), AFFINE))
    with pytest.raises(lamina.InvalidArgument, match="already says what spacing_mm"):
        lamina.Stack(image, spacing_mm=(1, 1, 1))


@pytest.mark.filterwarnings("ignore::DeprecationWarning:SimpleITK")
def test_a_simpleitk_image_comes_with_its_place_and_outlives_its_name():
    sitk = pytest.importorskip("SimpleITK")
    image = sitk.GetImageFromArray(noise())
    image.SetSpacing((1, 2, 3))
    image.SetOrigin((4, 5, 6))
    image.SetDirection((0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1))
    stack, place = lamina.Stack(image), image.TransformIndexToPhysicalPoint((1, 2, 3))
    assert lamina.Stack(image[:, :, 0]).shape == (1, 8, 7)
    with pytest.raises(lamina.InvalidArgument, match="2 components"):
        lamina.Stack(sitk.Compose(image, image))
    del image
    np.testing.assert_array_equal(stack.to_numpy(), noise())
    np.testing.assert_allclose((stack.affine @ (1, 2, 3, 1))[:3] * (-1, -1, 1), place)


@pytest.mark.parametrize("order", ORDERS)
def test_nibabel_reads_what_save_wrote_from_any_memory_order(tmp_path, order):
    frames = [lamina.Stack(ORDERS[order](noise()), affine=AFFINE, rescale=(slope, 5)) for slope in (1, 0.5)]
    with pytest.warns(lamina.ScanWarning, match="how much time") as notes:
        lamina.save(tmp_path / "a.nii.gz", frames)
    assert [note.filename for note in notes] == [__file__]
    image = nibabel.load(tmp_path / "a.nii.gz")
    np.testing.assert_array_equal(image.get_fdata(), np.stack([noise() + 5, noise() / 2 + 5], axis=-1))
    np.testing.assert_allclose(image.affine, AFFINE, atol=1e-5)


@pytest.mark.parametrize("order", ORDERS)
def test_save_keeps_the_names_of_labels_in_any_memory_order(tmp_path, order):
    voxels = (noise() > 0).astype(np.uint8)
    lamina.save(tmp_path / "a.seg.nrrd", lamina.Segmentation(lamina.Stack(ORDERS[order](voxels), affine=AFFINE),
                                                             names={1: "liver"}))
    again = lamina.load_labels(tmp_path / "a.seg.nrrd")
    assert again.names == {1: "liver"}
    np.testing.assert_array_equal(again.maps[0].to_numpy().T, voxels)


def test_a_segmentation_stands_for_its_map_unless_it_has_several():
    one = lamina.Stack(np.full((4, 4, 4), 7, np.uint8))
    coarse = lamina.resample(lamina.Segmentation(one, names={7: "liver"}), 2)
    assert coarse.to_numpy().tolist() == np.full((2, 2, 2), 7).tolist()
    with pytest.raises(lamina.InvalidArgument, match="has 2 label maps"):
        lamina.resample(lamina.Segmentation([one, one]), 2)


def test_render_takes_images_and_an_array_of_labels_as_figure_does():
    # Slice z holds 10 z, and the label is in the slice at 2 mm only.
    voxels = np.broadcast_to(10 * np.arange(4, dtype=np.int16), (3, 3, 4))
    image = nibabel.Nifti1Image(np.array(voxels), np.eye(4))
    frame = lamina.render(image, volumes=[image], mask=image, plane="axial", position_mm=2, size=(1, 1), values=True)
    assert [np.asarray(frame.values(volume)).item() for volume in (0, 1)] == pytest.approx([20, 20])
    red = lamina.Scene(size=(1, 1), window=(255, 127.5),
                       labels={"opacity": 1, "styles": [{"label": 1, "color": "#FF0000"}]})
    for position_mm, expected in (2, [255, 0, 0]), (3, [30, 30, 30]):
        frame = lamina.render(image, red, labels=(voxels.T == 20).astype(int), plane="axial", position_mm=position_mm)
        assert np.asarray(frame)[0, 0, :3].tolist() == expected


def test_numpy_reads_what_save_wrote(tmp_path):
    path, colors = tmp_path / "a.npy", noise((2, 3, 4, 3)).astype(np.uint8)
    stack = lamina.Stack(noise(), rescale=(2, 1))
    for given, expected in [(stack, 2 * noise() + 1), ([stack] * 2, [2 * noise() + 1] * 2),
                            (lamina.Stack(colors), colors), (nibabel.Nifti1Image(noise(), AFFINE), noise().T)]:
        with pytest.warns(lamina.ScanWarning, match="only the values"):
            lamina.save(path, given)
        assert np.load(path).dtype == np.float32
        np.testing.assert_array_equal(np.load(path), expected)
    with pytest.warns(lamina.ScanWarning) as notes:
        lamina.save(path, lamina.Stack(noise((2, 2, 2)), slice_positions_mm=[(0, 0, 0), (0, 1, 1)]))
    assert "tilted" in str(notes[-1].message)


def test_a_save_that_fails_names_the_cause_and_leaves_no_file(tmp_path):
    stack = lamina.Stack(noise())
    for name, given, error, cause in [("a.png", stack, lamina.InvalidArgument, "does not end in"),
                                      ("a.nii", [], lamina.InvalidArgument, "no voxels"),
                                      ("a.npy", [stack, lamina.Stack(noise()[1:])], lamina.InvalidArgument, "shapes"),
                                      ("nowhere/a.nii", stack, lamina.FileError, "nowhere"),
                                      ("a.nii", noise(), TypeError, "lamina.Stack")]:
        with pytest.raises(error, match=cause):
            lamina.save(tmp_path / name, given)
    assert list(tmp_path.iterdir()) == []

"""Affines, and the images of nibabel and SimpleITK as stacks."""

import nibabel
import numpy as np
import pytest

import lamina
from arrays import AFFINE, noise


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

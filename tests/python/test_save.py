"""`lamina.save`, whose files nibabel and NumPy read back."""

import nibabel
import numpy as np
import pytest

import lamina
from arrays import AFFINE, ORDERS, noise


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

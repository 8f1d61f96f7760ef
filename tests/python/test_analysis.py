"""Alignment, curves and regions, on scans whose values follow from formulas."""

import gc
import os
import weakref

import numpy as np
import pytest

import lamina

HAS_ALIGNMENT = os.environ.get("LAMINA_HAS_ALIGNMENT", "1") == "1"
#: The centres of the voxels of a cube from 0 to 60 mm, as [z, y, x, coordinate].
POINTS = np.stack(np.mgrid[:31, :31, :31][::-1], axis=-1) * 2.0


def cube(values, **options):
    return lamina.Stack(np.ascontiguousarray(values, np.float32), spacing_mm=(2, 2, 2), **options)


def blobs(points):
    centres = {(22, 24, 22): 120, (40, 26, 30): 60, (28, 40, 40): 40}
    return sum(100 * np.exp(-((points - centre) ** 2).sum(-1) / size) for centre, size in centres.items())


def turn_about_z(degrees, shift):
    matrix, cosine, sine = np.eye(4), np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix[:2, :2], matrix[:3, 3] = [[cosine, -sine], [sine, cosine]], shift
    return matrix


@pytest.mark.skipif(not HAS_ALIGNMENT, reason="this build has no ITK")
def test_a_known_motion_is_found_and_a_scene_takes_it():
    truth = turn_about_z(8, (7, -6, 4))
    fixed, moving = cube(blobs(POINTS)), cube(blobs(POINTS @ truth[:3, :3].T + truth[:3, 3]))
    found = lamina.align(fixed, moving)
    assert found.angle_deg == pytest.approx(8, abs=1)
    assert found.matrix @ (30, 30, 30, 1) == pytest.approx(truth @ (30, 30, 30, 1), abs=0.3)
    assert lamina.align(fixed, moving, start=truth).angle_deg == pytest.approx(8, abs=1)
    frame = lamina.render(fixed, plane="axial", position_mm=30, size=(16, 16), values=True, volumes=[moving],
                          volume_styles=[{"transform": found.transform}])
    assert np.nanmax(abs(np.asarray(frame.values(1)) - np.asarray(frame.values()))) < 6


@pytest.mark.skipif(not HAS_ALIGNMENT, reason="this build has no ITK")
def test_scans_with_nothing_in_common_give_a_warning():
    with pytest.warns(lamina.ScanWarning, match="check the alignment by eye"):
        lamina.align(cube(blobs(POINTS)), cube(np.random.default_rng(1).random((31, 31, 31))))


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
@pytest.mark.parametrize("flip", [1, -1])
def test_a_moved_stack_keeps_its_axes_and_its_arrays(order, flip):
    owner = np.arange(60, dtype=np.int16).reshape(3, 4, 5).copy()
    voxels, alive = owner[..., ::flip].transpose(order), weakref.ref(owner)
    stack = lamina.Stack(voxels, axes="xyz", spacing_mm=(1, 2, 3), origin_mm=(5, 6, 7), rescale=(2, 1))
    matrix, to_ras = turn_about_z(30, (1, 2, 3)), np.diag([-1, -1, 1, 1])
    expected = 2 * voxels.T + 1, to_ras @ matrix @ to_ras @ stack.affine
    alignment = lamina.Alignment(matrix)
    results = [lamina.moved(stack, form) for form in (matrix, alignment, alignment.transform)]
    del owner, voxels, stack
    gc.collect()
    assert alive() is not None
    for result in results:
        np.testing.assert_array_equal(result, expected[0])
        np.testing.assert_allclose(result.affine, expected[1], atol=1e-9)


def test_a_moved_stack_keeps_a_slice_that_its_source_replaced():
    slices = [np.full((4, 4), z, np.int16) for z in range(3)]
    stack, alive = lamina.Stack(slices), weakref.ref(slices[1])
    result = lamina.moved(stack, {"translation_mm": (1, 0, 0)})
    with stack.edit() as edit:
        edit.replace(1, np.full((4, 4), 9, np.int16))
    del slices
    assert alive() is not None
    assert np.asarray(result)[:, 0, 0].tolist() == [0, 1, 2]


def test_a_stack_on_a_gpu_can_be_moved(device):
    voxels = blobs(POINTS).astype(np.float32)
    result = lamina.moved(lamina.resample(cube(voxels), device=device), {"translation_mm": (1, 2, 3)})
    gc.collect()
    np.testing.assert_allclose(result, voxels, atol=1e-3)
    assert result.geometry.origin_mm == pytest.approx((1, 2, 3))


@pytest.mark.parametrize("transform, message", [
    (np.diag([2, 1, 1, 1]), "no rotation"), (turn_about_z(0, (1, 2, 3)).T, "transposing"), (np.eye(3), "4 x 4"),
    ({"translation": (1, 2, 3)}, "translation_mm")])
def test_what_is_no_rigid_transform_is_refused(transform, message):
    with pytest.raises(lamina.InvalidArgument, match=message):
        lamina.moved(cube(POINTS[..., 0]), transform)


@pytest.mark.parametrize("angle_deg", [0, 90])
def test_a_helix_has_its_length_and_each_voxel_the_value_at_its_station(angle_deg):
    turns = np.linspace(0, 2 * np.pi, 25)
    curve = lamina.Curve(np.array([30 + 20 * np.cos(turns), 30 + 20 * np.sin(turns), 10 + 20 * turns / np.pi]).T)
    assert curve.length_mm == pytest.approx(np.hypot(40 * np.pi, 40), abs=0.05)
    assert curve.at(curve.length_mm / 2).point_mm == pytest.approx((10, 30, 30), abs=0.01)
    slope = np.array([1, -2, 3])
    voxels = np.asarray(lamina.straighten(cube(POINTS @ slope), curve, width_mm=6, spacing_mm=1, angle_deg=angle_deg))
    assert voxels.shape[1:] == (7, 7)
    stations = [curve.at(distance) for distance in np.linspace(0, curve.length_mm, len(voxels))]
    expected = [(one.point_mm + 3 * (one.down if angle_deg else one.right)) @ slope for one in stations]
    np.testing.assert_allclose(voxels[:, 3, 6], expected, atol=0.05)


def test_a_mask_is_straightened_without_new_values_if_asked():
    mask, points = cube(5 * (POINTS[..., 2] > 30)), [(20, 20, 11), (33, 41, 50)]
    assert set(np.unique(lamina.straighten(mask, points, width_mm=10, nearest=True))) == {0, 5}
    assert len(np.unique(lamina.straighten(mask, points, width_mm=10))) > 2


def test_points_in_ras_give_a_warning_that_says_so():
    scan = cube(blobs(POINTS))
    with pytest.warns(lamina.ScanWarning, match="2 of the 2 points lie outside.*negate x and y"):
        lamina.straighten(scan, [(-20, -20, 10), (-20, -20, 40)])
    with pytest.warns(lamina.ScanWarning) as caught:
        lamina.grow(scan, (-22, -24, 22), low=50)
    assert any("negate x and y" in str(one.message) for one in caught)


@pytest.mark.parametrize("points, options, message", [
    ([1, 2, 3], {}, "shape"), ([(1, 2, 3)], {}, "different points"), ([(1, 2, 3), (1, 2, np.nan)], {}, "point"),
    ([(1, 2, 3), (4, 5, 6)], {"width_mm": 0}, "width_mm"), ([(1, 2, 3), (4, 5, 6)], {"spacing_mm": 0}, "spacing_mm")])
def test_wrong_curves_are_named(points, options, message):
    with pytest.raises(lamina.InvalidArgument, match=message):
        lamina.straighten(cube(POINTS[..., 0]), points, **options)


def distance_from(point):
    return np.linalg.norm(POINTS - point, axis=-1)


@pytest.mark.parametrize("options", [{"share_of_maximum": 0.4}, {"low": 10}, {"low": 10, "high": 30}])
@pytest.mark.parametrize("axes", ["zyx", "xyz"])
def test_a_grown_ball_is_measured_drawn_and_saved(tmp_path, options, axes):
    distance = distance_from((30, 28, 32))
    scan = cube(25 - (distance if axes == "zyx" else distance.T), axes=axes)
    region = lamina.grow(scan, (34, 28, 30), **options)
    assert region.threshold == pytest.approx(10)
    np.testing.assert_array_equal(region, distance <= 15)
    assert lamina.statistics(scan, region)[1]["volume_ml"] == pytest.approx(4 / 3 * np.pi * 1.5**3, rel=0.02)
    red, green, blue, _ = np.asarray(lamina.render(scan, labels=region, plane="axial", size=(9, 9)))[4, 4]
    assert not red == green == blue
    lamina.save(tmp_path / "ball.seg.nrrd", region)
    np.testing.assert_array_equal(lamina.load(tmp_path / "ball.seg.nrrd"), distance <= 15)


def test_strokes_correct_a_growth_in_order():
    distance, (x, y, z) = distance_from((30, 30, 30)), np.moveaxis(POINTS, -1, 0)
    strokes = [lamina.Stroke([(30, 30, 0), (30, 30, 60)], radius_mm=5, erases=True),
               lamina.Stroke([(30, 30, 50)], radius_mm=7, normal=(0, 0, 1))]
    region = lamina.grow(cube(distance), (30, 30, 30), high=11, strokes=strokes)
    from_axis = np.hypot(x - 30, y - 30)
    np.testing.assert_array_equal(region, (distance <= 11) & (from_axis > 5) | (from_axis <= 7) & (z == 50))
    assert region.threshold is None


def test_a_sphere_that_cuts_a_growth_short_gives_a_warning():
    with pytest.warns(lamina.ScanWarning, match="sphere"):
        region = lamina.grow(cube(POINTS[..., 0]), (30, 30, 30), low=0, radius_mm=9)
    np.testing.assert_array_equal(region, distance_from((30, 30, 30)) <= 9)


@pytest.mark.parametrize("options, message", [
    ({}, "low, high or share_of_maximum"), ({"low": 1, "share_of_maximum": 0.4}, "not both"),
    ({"share_of_maximum": 0}, "share"), ({"share_of_maximum": 40}, "share"),
    ({"low": 1, "radius_mm": 0}, "radius_mm")])
def test_wrong_growths_are_named(options, message):
    with pytest.raises(lamina.InvalidArgument, match=message):
        lamina.grow(cube(POINTS[..., 0]), (30, 30, 30), **options)

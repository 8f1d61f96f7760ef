import json
import struct

import numpy as np
import pytest
from scipy import ndimage

import lamina

RADIUS, CENTRE = 14, np.array([3.2, -4.1, 20.3])
BALL_MM3 = 4 / 3 * np.pi * RADIUS**3
UNEVEN = np.concatenate([np.arange(0, 20, 1.0), np.arange(20, 42, 2.0)])
# The step from one column to the next, and each slice's position.
GRIDS = {"plain": (1, [(-20, -25, z) for z in range(42)]),
         "mirrored": (-1, [(25, -25, z) for z in range(42)]),
         "descending": (1, [(-20, -25, z) for z in range(42, 0, -2)]),
         "uneven": (1, [(-20, -25, z) for z in UNEVEN]),
         "tilted": (1, [(-20, -29 + 0.2 * z, z) for z in UNEVEN])}


def depth_in_ball(grid, make=lambda depth: depth.astype(np.float32)):
    step, positions = GRIDS[grid]
    y, x = np.indices((44, 46))
    places = np.array(positions)[:, None, None] + np.stack([step * x, y, 0 * x], axis=2)
    return lamina.Stack(make(RADIUS - np.linalg.norm(places - CENTRE, axis=3)), slice_positions_mm=positions,
                        direction=np.diag([step, 1, 1]))


def signed_volume(corners):
    return np.linalg.det(corners.astype(float)).sum() / 6


def assert_closed(mesh):
    """Each edge is run along as often in one direction as in the other."""
    edges = np.stack([mesh.triangles, np.roll(mesh.triangles, 1, axis=1)], axis=2).reshape(-1, 2).tolist()
    assert edges and sorted(edges) == sorted([b, a] for a, b in edges)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("decimation", [0, 0.8])
def test_a_ball_is_closed_faces_outwards_and_has_its_volume(grid, decimation):
    [of_label] = lamina.surfaces(depth_in_ball(grid, lambda depth: depth > 0), decimation=decimation)
    [of_value] = lamina.isosurface(depth_in_ball(grid), 0, decimation=decimation)
    for mesh in of_label, of_value:
        assert_closed(mesh)
        assert len(mesh.triangles) == 2 * len(mesh.points_mm) - 4
        assert signed_volume(mesh.points_mm[mesh.triangles]) == pytest.approx(BALL_MM3, rel=0.02)
        assert mesh.volume_ml == pytest.approx(BALL_MM3 / 1000, rel=0.02)
        assert np.abs(np.linalg.norm(mesh.points_mm - CENTRE, axis=1) - RADIUS).max() < 0.75


def test_smoothing_takes_the_steps_away_and_decimation_the_triangles():
    ball = depth_in_ball("plain", lambda depth: depth > 0)
    [rough], [smooth], [small] = (lamina.surfaces(ball, **more) for more in ({"smoothing": 0}, {}, {"decimation": 0.8}))
    areas = [np.linalg.norm(np.cross(*np.diff(mesh.points_mm[mesh.triangles], axis=1).swapaxes(0, 1)), axis=1).sum() / 2
             for mesh in (rough, smooth)]
    assert areas[0] > 1.05 * areas[1] and areas[1] == pytest.approx(4 * np.pi * RADIUS**2, rel=0.02)
    assert len(small.triangles) == pytest.approx(0.2 * len(smooth.triangles), rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_any_labels_are_closed_also_at_the_faces_and_as_single_voxels(seed):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(12, 14, 16)), seed / 2)
    labels = np.digitize(smooth, np.quantile(smooth, [0.3, 0.6])).astype(np.uint8)
    labels[0, 0, 0] = 9
    meshes = lamina.surfaces(lamina.Stack(labels, spacing_mm=(1, 2, 3)))
    assert [mesh.label for mesh in meshes] == [1, 2, 9]
    for mesh in meshes:
        assert_closed(mesh)
        assert np.isfinite(mesh.points_mm).all() and signed_volume(mesh.points_mm[mesh.triangles]) > 0


def test_strong_smoothing_keeps_the_volume_of_a_label_with_thin_parts():
    voxels = np.zeros((30, 30, 30), np.uint8)
    voxels[2:12, 2:12, 2:12], voxels[20, 20, 5:23], voxels[25, 25, 25] = 1, 1, 1
    assert lamina.surfaces(lamina.Stack(voxels), smoothing=1)[0].volume_ml == pytest.approx(1.019, rel=0.02)


def test_stray_voxels_far_apart_are_each_an_octahedron_in_its_place():
    places = np.array([(0, 0, 0), (2, 2, 5), (5, 6, 9), (20, 3, 30), (29, 39, 49)])
    voxels = np.zeros((30, 40, 50), np.uint8)
    voxels[tuple(places.T)] = 1
    stack = lamina.Stack(voxels, spacing_mm=(1, 2, 3))
    corners_mm = (places[:, None, ::-1] + np.concatenate([np.eye(3), -np.eye(3)]) / 2).reshape(-1, 3) * (1, 2, 3)
    for [mesh] in lamina.surfaces(stack, smoothing=0), lamina.isosurface(stack, 0.5, smoothing=0):
        assert_closed(mesh)
        assert sorted(mesh.points_mm.tolist()) == sorted(corners_mm.tolist())
    [smoothed] = lamina.surfaces(stack)
    np.testing.assert_allclose(smoothed.points_mm.reshape(5, 6, 3).mean(axis=1), places[:, ::-1] * (1, 2, 3), atol=0.2)


def test_labels_with_one_name_get_a_file_each(tmp_path):
    voxels = np.arange(1, 4, dtype=np.uint8).reshape(1, 1, 3)
    labels = lamina.Segmentation(lamina.Stack(voxels), names={1: "rib", 2: "rib", 3: "rib_2"})
    lamina.surfaces(labels).save(tmp_path / "{name}.stl")
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["rib_1", "rib_2", "rib_2_2"]


def test_files_hold_the_meshes(tmp_path):
    voxels = np.zeros((9, 9, 9), np.uint8)
    voxels[1:4, 1:8, 1:8], voxels[5:8, 2:6, 2:6] = 1, 2
    labels = lamina.Segmentation(lamina.Stack(voxels), names={1: "../left lung"}, colors={2: "#FF0000"})
    meshes = lamina.surfaces(labels)
    corners = np.concatenate([mesh.points_mm[mesh.triangles] for mesh in meshes])
    for name in "all.stl", "all.PLY", "all.glb", "each/{name}.stl":
        meshes.save(tmp_path / name)
    assert len(list((tmp_path / "each").iterdir())) == 2

    facet = [("normal", "<3f4"), ("corners", "<(3,3)f4"), ("spare", "<u2")]
    facets = np.fromfile(tmp_path / "all.stl", facet, offset=84)
    np.testing.assert_array_equal(facets["corners"], corners)

    head, body = (tmp_path / "all.PLY").read_bytes().split(b"end_header\n")
    count = sum(len(mesh.points_mm) for mesh in meshes)
    assert f"element vertex {count}\n".encode() in head and b"binary_little_endian" in head
    points = np.frombuffer(body, [("at", "<3f4"), ("color", "3u1")], count)
    faces = np.frombuffer(body, [("count", "u1"), ("corners", "<3u4")], offset=points.nbytes)
    np.testing.assert_array_equal(points["at"][faces["corners"]], corners)
    assert points["color"][-1].tolist() == [255, 0, 0]

    glb = (tmp_path / "all.glb").read_bytes()
    magic, version, size, json_size = struct.unpack_from("<4sIII", glb)
    assert (magic, version, size) == (b"glTF", 2, len(glb))
    gltf = json.loads(glb[20:20 + json_size])
    assert [node["name"] for node in gltf["nodes"]] == ["../left lung", "label 2"]
    assert gltf["materials"][1]["pbrMetallicRoughness"]["baseColorFactor"] == [1, 0, 0, 1]

    def read(index, dtype, width):
        accessor = gltf["accessors"][index]
        start = 28 + json_size + gltf["bufferViews"][accessor["bufferView"]]["byteOffset"]
        start += accessor.get("byteOffset", 0)
        return np.frombuffer(glb, dtype, accessor["count"] * width, start).reshape(-1, 3)

    for mesh, entry in zip(meshes, gltf["meshes"]):
        [part] = entry["primitives"]
        metres = read(part["attributes"]["POSITION"], "<f4", 3)
        assert signed_volume(metres[read(part["indices"], "<u4", 1)]) == pytest.approx(mesh.volume_ml / 1e6, rel=1e-4)
        np.testing.assert_allclose(metres[:, 1] * 1000, mesh.points_mm[:, 2], atol=1e-4)


def test_mistakes_are_named(tmp_path):
    ball = depth_in_ball("plain")
    with pytest.raises(lamina.InvalidArgument, match="reach"):
        lamina.isosurface(ball, 99)
    with pytest.raises(lamina.InvalidArgument, match="smoothing"):
        lamina.isosurface(ball, 0, smoothing=2)
    with pytest.raises(lamina.InvalidArgument, match=r"\.stl"):
        lamina.isosurface(ball, 0).save(tmp_path / "ball.obj")

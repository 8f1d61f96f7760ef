"""OME-Zarr over HTTP, and which chunks a picture reads."""

import itertools
import threading
import time

import numpy as np
import pytest

import lamina
from file_server import Server
from stores import edit_json, noise, run, write_store

VOXELS = noise((2, 8, 16, 16))
CHUNK = "a.zarr/0/c/1/0/1/1"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Server(tmp_path) as running:
        yield running
        running.shutdown()


def read(url, **options):
    return np.stack([channel.stack.to_numpy() for channel in lamina.load_channels(url, **options)])


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_absent_chunks_are_filled_and_a_query_goes_with_each_request(server, version):
    voxels = VOXELS * (np.arange(16) >= 8)
    write_store(server.folder / "a b.zarr", [voxels.astype("u2")], version=version)
    assert np.array_equal(read(f"{server.url}/a b.zarr/?key=1"), voxels)
    assert all(path.endswith("?key=1") for path, _ in server.requests)


def test_the_program_finds_a_store_of_any_name_and_gives_it_no_token(server, monkeypatch):
    write_store(server.folder / "image", [VOXELS])
    assert "OME-Zarr" in run("info", f"{server.url}/image").stdout
    write_store(server.folder / "a.zarr", [VOXELS])
    server.requests.clear()
    monkeypatch.setenv("LAMINA_DICOMWEB_TOKEN", "secret")
    run("render", f"{server.url}/a.zarr", "-o", server.folder / "a.png", "--size", "32x32")
    assert server.chunks() and not any("Authorization" in headers for _, headers in server.requests)
    failure = run("info", server.url.replace("//", "//me:secret@") + "/none.zarr?key=secret", status=1).stderr
    assert "none.zarr" in failure and "secret" not in failure


def test_a_shard_is_read_by_ranges_or_once_if_the_server_ignores_those(server):
    voxels = noise((1, 8, 64, 64))
    shard = write_store(server.folder / "a.zarr", [voxels], shards=voxels.shape) / "0/c/0/0/0/0"
    assert np.array_equal(read(f"{server.url}/a.zarr", box=np.s_[:, 8:16, :16]), voxels[..., 8:16, :16])
    name = str(shard.relative_to(server.folder))
    assert server.counts[name] == 3 and server.sent[name] < shard.stat().st_size / 10
    server.sends_ranges = False
    assert np.array_equal(read(f"{server.url}/a.zarr"), voxels)
    assert server.counts[name] == 4


def test_a_wrong_range_is_refused(server):
    write_store(server.folder / "a.zarr", [VOXELS], shards=VOXELS.shape)

    def send_start(handler, name):
        if "=-" in handler.headers.get("Range", "=-"):
            return False
        return handler.send(206, b"0" * 8, Content_Range="bytes 1-8/999") or True

    server.interfere = send_start
    with pytest.raises(lamina.FileError, match="other bytes than were asked for"):
        read(f"{server.url}/a.zarr")


def break_off(handler):
    handler.send(200, b"abc", length=999)
    handler.close_connection = True


FAILURES = {"HTTP status 500": lambda handler: handler.send(500), "HTTP status 429": lambda handler: handler.send(429),
            "cannot be fetched": break_off}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_fetch_is_retried_and_then_reported_and_never_kept_as_empty(server, failure):
    write_store(server.folder / "a.zarr", [VOXELS])
    server.interfere = lambda handler, name: (
        name == CHUNK and server.counts[name] <= 6 and not FAILURES[failure](handler))
    image = lamina.load_channels(f"{server.url}/a.zarr")
    with pytest.raises(lamina.FileError, match=f"a.zarr needs 0/c/1/0/1/1, which .*{failure}.*tried 4 times"):
        lamina.render(image, size=(16, 16))
    assert server.counts[CHUNK] == 4
    assert np.array_equal(image[1].stack.to_numpy(), VOXELS[1])


def test_a_forbidden_chunk_and_a_silent_server_draw_nothing(server):
    write_store(server.folder / "a.zarr", [VOXELS])
    words = ["render", f"{server.url}/a.zarr", "-o", server.folder / "a.png"]
    server.interfere = lambda handler, name: name == CHUNK and not handler.send(403)
    assert "403" in run(*words, status=1).stderr
    released = threading.Event()
    server.interfere = lambda handler, name: name == CHUNK and released.wait(60)
    assert "has sent nothing for 1 s" in run(*words, "--timeout", 1, status=1).stderr
    released.set()
    assert not (server.folder / "a.png").exists()


def test_slow_chunks_are_fetched_side_by_side(server):
    write_store(server.folder / "a.zarr", [VOXELS])
    # No chunk of a channel is sent until all four are asked for.
    together = threading.Barrier(4, timeout=20)
    server.interfere = lambda handler, name: "/c/" in name and (together.wait(), time.sleep(0.05))[1]
    assert np.array_equal(read(f"{server.url}/a.zarr"), VOXELS)


def test_an_escape_in_a_path_stays_in_the_store(server):
    store = write_store(server.folder / "a.zarr", [VOXELS])
    edit_json(store / "zarr.json",
              lambda own: own["attributes"]["ome"]["multiscales"][0]["datasets"][0].update(path="%2e%2e/a.zarr/0"))
    with pytest.raises(lamina.FileError, match="lacks"):
        lamina.Catalog(f"{server.url}/a.zarr")
    assert server.requests[-1][0] == "/a.zarr/%252e%252e/a.zarr/0/zarr.json"


def chunk_names(level, *ranges):
    return {f"a.zarr/{level}/c/" + "/".join(map(str, place)) for place in itertools.product(*ranges)}


def test_a_picture_reads_only_the_chunks_in_view_at_the_level_of_its_pixels(server):
    levels = [noise((2, 32 >> level, 128 >> level, 128 >> level), seed=level) for level in range(3)]
    write_store(server.folder / "a.zarr", levels, chunks=(1, 8, 16, 16))
    words = ["render", f"{server.url}/a.zarr", "--size", "32x32"]
    run(*words, "-o", server.folder / "a.png")
    assert server.chunks() == chunk_names(2, range(2), [0], range(2), range(2))

    server.counts.clear()
    run(*words, "--slice", 15, "--zoom", 4 * 1.04, "--channel", 1, "-o", server.folder / "a.npy")
    assert server.chunks() == chunk_names(0, [1], [1], [3, 4], [3, 4])
    assert np.load(server.folder / "a.npy") == pytest.approx(levels[0][1, 15, 48:80, 48:80], abs=0.01)

    server.counts.clear()
    run(*words, "--movie", "sweep", "--movie-frames", 6, "--plane", "xz", "--zoom", 2.08, "-o", server.folder / "b.png")
    assert {name.split("/")[1] for name in server.chunks()} == {"1"}
    assert max(server.counts[name] for name in server.chunks()) == 1


def test_a_small_cache_gives_a_coarser_level_and_says_so(tmp_path):
    store = write_store(tmp_path / "a.zarr", [noise((1, 32, 64, 64)), noise((1, 16, 32, 32))], chunks=(1, 16, 32, 32))
    words = ["render", store, "-o", tmp_path / "a.png", "--size", "64x64", "--cache"]
    assert "level" not in run(*words, "1M").stderr
    assert "drew level 1; the pixels could show level 0" in run(*words, "256K").stderr
    assert "only one voxel in 2" in run(*words, "32K").stderr

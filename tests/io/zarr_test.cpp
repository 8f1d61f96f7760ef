// OME-Zarr stores that are built byte by byte from the specification: shards, the cache, and threads. tests/python has
// the comparisons with zarr-python.
#include <future>

#include "fixture.hpp"
#include "lamina/detail/ascii.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/save.hpp"
#include "servers.hpp"

namespace lamina::test {
namespace {

const std::string zarr_group = R"({"zarr_format": 3, "node_type": "group", "attributes": {"ome": {"version": "0.5",
  "multiscales": [{"axes": [{"name": "y", "type": "space", "unit": "micrometer"},
                            {"name": "x", "type": "space", "unit": "micrometer"}],
    "datasets": [{"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [2, 3]}]}]}]}}})";

// One shard of two chunks side by side, each of 2 x 2 bytes.
const std::string sharded_array = R"({"zarr_format": 3, "node_type": "array", "shape": [2, 4], "data_type": "uint8",
  "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 4]}}, "fill_value": 9,
  "chunk_key_encoding": {"name": "default"}, "codecs": [{"name": "sharding_indexed", "configuration": {
    "chunk_shape": [2, 2], "codecs": ["bytes"], "index_codecs": ["bytes", "crc32c"]}}]})";

// CRC-32C, bit by bit, as RFC 3720 defines it.
std::string with_crc32c(const std::string& bytes) {
  std::uint32_t sum = ~0U;
  for (const char byte : bytes) {
    sum ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) sum = sum >> 1U ^ ((sum & 1U) != 0 ? 0x82F63B78 : 0);
  }
  return bytes + stored_as<std::uint32_t>({static_cast<double>(~sum)});
}

// The second chunk is absent.
std::string shard_with(double offset, double count) {
  return "\1\2\3\4" + with_crc32c(stored_as<std::uint64_t>({offset, count}) + std::string(16, '\xFF'));
}

class Zarr : public IoTest {
 protected:
  [[nodiscard]] std::filesystem::path sharded_store(const std::string& shard,
                                                    const std::string& group = zarr_group) const {
    write("a.zarr/0/zarr.json", sharded_array);
    write("a.zarr/0/c/0/0", shard);
    return write("a.zarr/zarr.json", group).parent_path();
  }

  // Each voxel is the sum of its column, its row and its slice.
  [[nodiscard]] std::filesystem::path ramp_store(Extent extent) const {
    Stack stack = Stack::allocate(VoxelType::uint16, extent);
    {
      Edit edit = stack.edit();
      for (int z = 0; z < extent.depth; ++z) {
        for (int i = 0; std::uint16_t & voxel : edit.voxels<std::uint16_t>(z)) {
          voxel = static_cast<std::uint16_t>(i % extent.width + i / extent.width + z);
          ++i;
        }
      }
    }
    EXPECT_THAT(save(folder() / "ramp.zarr", stack), IsEmpty());
    return folder() / "ramp.zarr";
  }
};

TEST_F(Zarr, AShardGivesItsChunksAndTheFillValue) {
  const Stack stack = load(sharded_store(shard_with(0, 4))).stack;
  EXPECT_THAT(values_of(stack), ElementsAre(1, 2, 9, 9, 3, 4, 9, 9));
  EXPECT_THAT(center_of(stack, {3, 1, 0}), is_at(0.009, 0.002, 0));
  EXPECT_TRUE(stack.metadata().is_microscopy());
}

TEST_F(Zarr, ADamagedShardIsNamed) {
  const std::map<std::string, std::string> causes{{shard_with(0, 3), "holds 3 bytes, where a chunk has 4"},
                                                  {shard_with(38, 4), "past the end of its shard"},
                                                  {shard_with(0, 1e15), "impossible place or size"},
                                                  {replaced(shard_with(0, 4), "\xFF", "\xFE"), "wrong checksum"},
                                                  {"short", "too short for the index"}};
  for (const auto& [shard, cause] : causes) {
    const std::filesystem::path store = sharded_store(shard);
    EXPECT_THAT([&] { static_cast<void>(load(store)); },
                testing::ThrowsMessage<FileError>(testing::AllOf(HasSubstr("0/c/0/0"), HasSubstr(cause))));
  }
}

TEST_F(Zarr, MetadataReadsAlikeWithAByteOrderMarkAndOtherLineEnds) {
  const std::string group = "\xEF\xBB\xBF" + detail::replaced_all(zarr_group, "\n", "\r\n");
  EXPECT_EQ(load(sharded_store(shard_with(0, 4), group)).stack.extent(), (Extent{4, 2, 1}));
}

TEST_F(Zarr, ChannelsPastTheLimitBecomeTimePointsWithAWarning) {
  write("a.zarr/.zattrs", R"({"multiscales": [{"axes": ["c", "y", "x"], "datasets": [{"path": "0"}]}]})");
  write("a.zarr/0/.zarray",
        R"({"zarr_format": 2, "shape": [5000, 2, 2], "chunks": [1, 2, 2], "dtype": "|u1", "order": "C"})");
  const SeriesInfo info = Catalog::open(folder() / "a.zarr").series_at(0);
  EXPECT_EQ(info.times(), 5000);
  EXPECT_THAT(info.warnings, Contains(HasSubstr("5000 channels are past the limit of 4096")));
}

TEST_F(Zarr, AStoreThatAKilledWriterHadMovedAsideComesBackThoughTheNextWriterFails) {
  const std::filesystem::path store = ramp_store({3, 1, 1});
  std::filesystem::path hidden;
  const auto find_hidden = [&](const Progress& /*progress*/) {
    for (const auto& entry : std::filesystem::directory_iterator(folder())) {
      if (entry.path() != store) hidden = entry.path();
    }
  };
  static_cast<void>(save(store, load(store).stack, {.progress = find_hidden}));
  // This is what a writer leaves if it is killed between its two renames.
  ASSERT_TRUE(create_directory(hidden));
  rename(store, hidden / "old");

  const std::array<float, 1> no_label{0.5F};
  const Stack wrong = Stack::borrow(std::array{no_label.data()}, {1, 1}, {}, {}, {.labels = {LabelInfo{}}});
  EXPECT_THAT([&] { return save(store, wrong); }, throws<Unsupported>("a label is 0.5"));
  EXPECT_THAT(values_of(load(store).stack), ElementsAre(0, 1, 2));
  EXPECT_FALSE(exists(hidden));
}

TEST_F(Zarr, AMicroscopeUserIsToldOfUnitsAndOfConversion) {
  const Catalog catalog = Catalog::open(sharded_store(shard_with(0, 4)), {.spacing_mm = Vec3{3, 2, 1}});
  EXPECT_THAT(catalog.series_at(0).warnings, ElementsAre(HasSubstr("not in micrometres")));
  EXPECT_THAT([&] { return load(write("cells.CZI", "ZISRAWFILE")); }, throws<FileError>("with bioformats2raw"));
}

TEST_F(Zarr, AServerThatIgnoresRangesAndFailsOnceGivesTheSameVoxels) {
  const std::map<std::string, std::string> files{
      {"/a/zarr.json", zarr_group}, {"/a/0/zarr.json", sharded_array}, {"/a/0/c/0/0", shard_with(0, 4)}};
  std::atomic<bool> has_failed = false;
  const FakeServer server([&](const std::string& request) {
    const std::string path = request.substr(4, request.find(' ', 4) - 4);
    if (path == "/a/0/c/0/0" && !has_failed.exchange(true)) return FakeServer::reply(502);
    return files.contains(path) ? FakeServer::reply(200, files.at(path)) : FakeServer::reply(404);
  });
  EXPECT_THAT(values_of(load(server.url + "/a").stack), ElementsAre(1, 2, 9, 9, 3, 4, 9, 9));
  EXPECT_TRUE(is_zarr_url(server.url + "/a"));
  EXPECT_FALSE(is_zarr_url(server.url + "/b"));
}

TEST_F(Zarr, ThreadsReadTheRightVoxelsThroughACacheThatKeepsItsBound) {
  const Extent extent{600, 300, 17};
  const ChunkCache cache(2 << 20);
  const Catalog catalog = Catalog::open(ramp_store(extent), {.cache = cache});
  const std::shared_ptr<const Pyramid> pyramid = catalog.load({.as_needed = true}).stack.pyramid();
  EXPECT_EQ(cache.fetched_bytes(), 0);
  const auto browse = [&](int first) {
    for (int step = first; step < 36; step += 3) {
      const PyramidPart part{0, {{step * 97 % 500, step * 61 % 250, step % 15}, {100, 50, 2}}, {1 + step % 2, 1, 1}};
      const Snapshot read = pyramid->read(part, 0, {}).snapshot();
      const Index last{read.extent().width - 1, read.extent().height - 1, read.extent().depth - 1};
      const Vec3 place = read.placement().voxel_center_mm(last);
      EXPECT_EQ(read.value(last), std::round(place.x + place.y + place.z));
    }
  };
  std::array others{std::async(std::launch::async, browse, 1), std::async(std::launch::async, browse, 2)};
  browse(0);
  for (std::future<void>& other : others) other.get();
  EXPECT_LE(cache.held_bytes(), cache.bound_bytes());

  const PyramidPart corner{0, {{}, {9, 9, 9}}};
  static_cast<void>(pyramid->read(corner, 0, {}));
  const std::uint64_t fetched = cache.fetched_bytes();
  const PyramidPart beside{0, {{20, 20, 0}, {9, 9, 9}}};
  EXPECT_TRUE(pyramid->is_cached(beside));
  static_cast<void>(pyramid->read(beside, 0, {}));
  EXPECT_EQ(cache.fetched_bytes(), fetched);
}

TEST_F(Zarr, ACacheThatIsOneByteTooSmallForAPartAndItsChunkKeepsItsBound) {
  const std::filesystem::path store = ramp_store({16, 16, 4});
  const auto held_after_read = [&](std::uint64_t bound_bytes) {
    const ChunkCache cache(bound_bytes);
    const Stack stack = Catalog::open(store, {.cache = cache}).load({.as_needed = true}).stack;
    static_cast<void>(stack.pyramid()->read({0, {{}, {8, 8, 2}}}, 1, {}));
    return cache.held_bytes();
  };
  const std::uint64_t all_bytes = held_after_read(mebibyte);
  ASSERT_GE(all_bytes, (16 * 16 * 4 + 8 * 8 * 2) * sizeof(std::uint16_t));
  EXPECT_LT(held_after_read(all_bytes - 1), all_bytes);
}

TEST_F(Zarr, ACoarseLevelOfARampHasTheRampsValuesInItsOwnPlaces) {
  const Catalog catalog = Catalog::open(ramp_store({520, 8, 8}), {.spacing_mm = Vec3{2, 2, 2}});
  ASSERT_EQ(catalog.series()[0].levels.size(), 3);
  const Snapshot part = catalog.load({.level = 2, .box = Box{{100, 1, 0}, {3, 1, 2}}}).stack.snapshot();
  const Vec3 place = part.placement().voxel_center_mm({2, 0, 1}) / 2;
  EXPECT_THAT(place, is_at(409.5, 5.5, 5.5));
  EXPECT_NEAR(part.value({2, 0, 1}), place.x + place.y + place.z, 1);
  EXPECT_THROW(static_cast<void>(catalog.load({.level = 3})), InvalidArgument);
  EXPECT_THROW(static_cast<void>(catalog.load({.level = 2, .box = Box{{129, 0, 0}, {2, 1, 1}}})), InvalidArgument);
}

TEST_F(Zarr, ABoxOfAnyOtherFormatHasItsVoxelsAndItsPlace) {
  const std::string header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 4 3 5\nspacings: 1 2 3\nencoding: gzip\n\n";
  const Stack part = load_bytes(header + packed(stored_as<std::uint8_t>(counting(60)), Packing::gzip),
                                {.box = Box{{1, 2, 3}, {2, 1, 2}}})
                         .stack;
  EXPECT_THAT(values_of(part), ElementsAre(45, 46, 57, 58));
  EXPECT_THAT(center_of(part, {1, 0, 1}), is_at(2, 4, 12));
}

}  // namespace
}  // namespace lamina::test

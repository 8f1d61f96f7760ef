#include "writing/zarr_writer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "lamina/detail/workers.hpp"
#include "lamina/io.hpp"
#include "samples.hpp"
#include "strings.hpp"
#include "writing/downsample.hpp"
#include "writing/output_folder.hpp"
#include "writing/zarr_attributes.hpp"
#include "zarr/codecs.hpp"

namespace lamina::detail {
namespace {

// A tile is the box of chunks that is read at once.
constexpr std::int64_t tile_bytes = 64 << 20;
constexpr int chunk_depth = 32;
// The pyramid ends with a level that is no longer than this.
constexpr int coarsest_side = 256;

// A chunk has about half a million voxels, so a flat one is wider.
Extent chunk_for(Extent extent, std::int64_t most_slices) {
  const int depth = static_cast<int>(std::clamp<std::int64_t>(most_slices, 1, std::min(chunk_depth, extent.depth)));
  const int side = depth > 16 ? 128 : depth > 4 ? 256 : 512;
  return {std::min(side, extent.width), std::min(side, extent.height), depth};
}

// Halves the axes along which the voxels are shortest, so that they come near to being cubes.
Index factor_after(const Level& level) {
  const auto step = [](int count, double mm) { return count > 1 ? mm : INFINITY; };
  const Vec3 mm{step(level.extent.width, level.geometry.spacing_mm.x),
                step(level.extent.height, level.geometry.spacing_mm.y),
                step(level.extent.depth, level.geometry.spacing_mm.z)};
  const double longest = 1.9 * std::min({mm.x, mm.y, mm.z});
  return {mm.x < longest ? 2 : 1, mm.y < longest ? 2 : 1, mm.z < longest ? 2 : 1};
}

std::vector<Level> plan_levels(const ZarrInput& input) {
  const std::int64_t source_area = std::int64_t{input.level.chunk.width} * input.level.chunk.height;
  std::vector levels{input.level};
  levels.front().chunk = chunk_for(input.level.extent, 2 * tile_bytes / source_area / voxel_bytes(input.type));
  while (std::max({levels.back().extent.width, levels.back().extent.height, levels.back().extent.depth}) >
         coarsest_side) {
    const Level finer = levels.back();
    Level& level = levels.emplace_back(level_of_part(finer, {0, {{}, finer.extent}, factor_after(finer)}));
    Geometry& grid = level.geometry;
    const Vec3 shift = (grid.spacing_mm - finer.geometry.spacing_mm) / 2;
    grid.origin_mm = grid.origin_mm + grid.x_axis * shift.x + grid.y_axis * shift.y + grid.z_axis.value() * shift.z;
    level.chunk = chunk_for(level.extent, chunk_depth);
  }
  return levels;
}

// Whole chunks of the level that cover a chunk of its source, and more of them up to `bytes`.
Extent tile_for(const Level& level, Extent source_chunk, VoxelType type, std::int64_t bytes) {
  const auto covering = [](int own, int other) { return (other + own - 1) / own * own; };
  const auto [width, height, depth] = level.chunk;
  Extent tile{covering(width, source_chunk.width), covering(height, source_chunk.height),
              covering(depth, source_chunk.depth)};
  while (2 * tile.voxel_count() * static_cast<std::int64_t>(voxel_bytes(type)) <= bytes) {
    const bool can_widen = tile.width < level.extent.width && 2 * tile.width <= max_slice_side / 2;
    const bool can_heighten = tile.height < level.extent.height && 2 * tile.height <= max_slice_side / 2;
    if (!can_widen && !can_heighten && tile.depth >= level.extent.depth) break;
    (can_widen && (!can_heighten || tile.width <= tile.height) ? tile.width
     : can_heighten                                            ? tile.height
                                                               : tile.depth) *= 2;
  }
  return tile;
}

// OME-Zarr has no colour voxels.
ZarrInput with_colors_as_channels(ZarrInput input) {
  if (input.type != VoxelType::rgb8) return input;
  input.type = VoxelType::uint8;
  input.frames *= 3;
  const Window whole_range{UINT8_MAX, UINT8_MAX / 2.0};
  input.channels = {{0, "red", {255, 0, 0}, whole_range},
                    {1, "green", {0, 255, 0}, whole_range},
                    {2, "blue", {0, 0, 255}, whole_range}};
  input.read = [read = std::move(input.read)](int frame, const Box& box) {
    const Snapshot colors = read(frame / 3, box).snapshot();
    Stack channel = Stack::allocate(VoxelType::uint8, box.extent);
    Edit edit = channel.edit();
    for (int z = 0; z < box.extent.depth; ++z) {
      std::byte* next = edit.bytes(z).data();
      for (int y = 0; y < box.extent.height; ++y) {
        const std::byte* row = colors.slices()[z].row(y) + frame % 3;
        for (std::size_t x = 0; x < static_cast<std::size_t>(box.extent.width); ++x) *next++ = row[3 * x];
      }
    }
    return channel;
  };
  return input;
}

void floats_to_labels(std::span<std::byte> voxels) {
  // From here on, a float stands for several whole numbers.
  constexpr float first_inexact = 1 << 24;
  for (std::size_t at = 0; at < voxels.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &voxels[at], sizeof value);
    if (!(value >= 0 && value < first_inexact && value == std::floor(value)))
      throw Unsupported(text("a label is ", value, ", and only whole numbers below 2^24 can be kept apart"));
    const auto label = static_cast<std::uint32_t>(value);
    std::memcpy(&voxels[at], &label, sizeof label);
  }
}

class PyramidWriter {
 public:
  PyramidWriter(const std::filesystem::path& path, const ZarrInput& input, ZarrVersion version, IoJob& job)
      : folder_(path), input_(input), job_(job), image_{version,        input.type, 1,
                                                        input.channels, {},         plan_levels(input),
                                                        input.metadata} {
    image_.times = input.frames / image_.channel_count();
  }

  void write() {
    std::int64_t slices = 0;
    for (const Level& level : image_.levels) slices += std::int64_t{level.extent.depth} * input_.frames;
    job_.begin(Progress::Stage::saving, slices);
    write_metadata();
    image_.ranges.assign(image_.channels.size(), {INFINITY, -INFINITY});
    write_level(0, tile_for(image_.levels.front(), input_.level.chunk, input_.type, tile_bytes), input_.read);

    // Each level is made from the one before, as that was written, so that no level has to be in memory whole.
    const Catalog written = Catalog::open(folder_.unfinished(), {.threads = job_.threads, .stop = job_.stop()});
    for (int level = 1; level < std::ssize(image_.levels); ++level) {
      const Level& finer = image_.levels[level - 1];
      const Index factor = factor_after(finer);
      const auto read = [&](int frame, const Box& box) {
        const Index first{box.first.x * factor.x, box.first.y * factor.y, box.first.z * factor.z};
        const Box source{first,
                         {std::min(box.extent.width * factor.x, finer.extent.width - first.x),
                          std::min(box.extent.height * factor.y, finer.extent.height - first.y),
                          std::min(box.extent.depth * factor.z, finer.extent.depth - first.z)}};
        const LoadOptions part{
            .frame = frame, .threads = job_.threads, .stop = job_.stop(), .level = level - 1, .box = source};
        return downsampled(written.load(part).stack, factor, !input_.metadata.labels.empty(), job_.threads);
      };
      write_level(level, tile_for(image_.levels[level], {1, 1, 1}, input_.type, tile_bytes / 4), read);
    }
    for (auto& range : image_.ranges) range = range.first <= range.second ? range : std::pair(0.0, 0.0);
    write_metadata();
    folder_.commit();
  }

 private:
  void write_metadata() const {
    for (const auto& [name, json] : image_.metadata_files()) folder_.write(name, json);
  }

  void write_level(int index, Extent tile, const std::function<Stack(int, const Box&)>& read) {
    const Level& level = image_.levels[index];
    for (int frame = 0; frame < input_.frames; ++frame) {
      for (const Box& box : chunk_boxes({level.extent, {}, tile}, {0, {{}, level.extent}})) {
        const Snapshot voxels = read(frame, box).snapshot();
        const std::vector<Box> chunks = chunk_boxes(level, {0, box});
        parallel_for(
            chunks.size(), [&](std::size_t i) { write_chunk(index, frame, voxels, box.first, chunks[i]); },
            job_.threads);
        job_.advance(box.first.x == 0 && box.first.y == 0 ? box.extent.depth : 0);
      }
    }
  }

  // `origin` is the tile's first voxel.
  void write_chunk(int level, int frame, const Snapshot& tile, Index origin, const Box& box) {
    job_.advance(0);
    const Extent chunk = image_.levels[level].chunk;
    const std::size_t size = voxel_bytes(input_.type);
    std::vector<std::byte> plain(chunk.voxel_count() * size);
    std::pair<double, double> range{INFINITY, -INFINITY};
    for (int z = 0; z < box.extent.depth; ++z) {
      const Slice& slice = tile.slices()[box.first.z - origin.z + z];
      for (int y = 0; y < box.extent.height; ++y) {
        const std::span row(&plain[(std::size_t{1} * z * chunk.height + y) * chunk.width * size],
                            box.extent.width * size);
        std::memcpy(row.data(), slice.row(box.first.y - origin.y + y) + (box.first.x - origin.x) * size, row.size());
        if (level == 0 && !image_.ranges.empty()) widen(range, row);
      }
    }
    if (!image_.ranges.empty()) {
      const std::lock_guard lock(mutex_);
      auto& [low, high] = image_.ranges[frame % image_.ranges.size()];
      low = std::min(low, range.first);
      high = std::max(high, range.second);
    }
    if (image_.has_wide_labels()) floats_to_labels(plain);
    // A chunk of zeros is left out, as that is the fill value.
    if (!is_all_zero(plain)) folder_.write(image_.chunk_file(level, frame, box.first), encode_blosc(plain, size));
  }

  void widen(std::pair<double, double>& range, std::span<const std::byte> row) const {
    visit_voxel_type(input_.type, [&]<class T>(T /*zero*/) {
      if constexpr (std::is_arithmetic_v<T>) {
        T low = std::numeric_limits<T>::max();
        T high = std::numeric_limits<T>::lowest();
        for (const T value : std::span(reinterpret_cast<const T*>(row.data()), row.size() / sizeof(T))) {
          if (std::is_floating_point_v<T> && !std::isfinite(value)) continue;
          low = std::min(low, value);
          high = std::max(high, value);
        }
        if (low <= high) range = {std::min<double>(range.first, low), std::max<double>(range.second, high)};
      }
    });
  }

  OutputFolder folder_;
  const ZarrInput& input_;
  IoJob& job_;
  ZarrDescription image_;
  std::mutex mutex_;
};

}  // namespace

void write_ome_zarr(const std::filesystem::path& path, ZarrInput input, ZarrVersion version, IoJob& job) {
  const ZarrInput own = with_colors_as_channels(std::move(input));
  PyramidWriter(path, own, version, job).write();
}

}  // namespace lamina::detail

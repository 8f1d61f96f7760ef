#include "zarr/ome_image.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "input_limits.hpp"
#include "lamina/cores.hpp"
#include "lamina/detail/huge_pages.hpp"
#include "parts.hpp"
#include "read_errors.hpp"
#include "samples.hpp"
#include "series.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// A smaller part, such as one voxel's, is assembled again as quickly as it is found.
constexpr std::int64_t least_kept_voxels = 64;
// Listing more would take longer than any reading of a sparse store should.
constexpr double max_chunks_in_part = 1 << 24;

// Copies the voxels that a part takes from its chunks into one contiguous block.
class PartWriter {
 public:
  /// `strides` are those of x, y and z in a chunk.
  PartWriter(const PyramidPart& part, Extent extent, const ArrayMetadata& array, std::array<std::int64_t, 3> strides,
             std::byte* voxels)
      : part_(part),
        extent_(extent),
        type_(array.type),
        sample_bytes_(sample_bytes(type_)),
        voxel_bytes_(voxel_bytes(voxel_type_for(type_))),
        fill_value_(array.fill_value),
        strides_(strides),
        voxels_(voxels) {}

  /// `first` is the sample at the box's first voxel. Returns false if a value had to be rounded.
  bool copy(const Box& box, const std::byte* first) const {
    const std::size_t step = strides_[0] * part_.stride.x * sample_bytes_;
    std::vector<std::byte> gathered;
    bool is_exact = true;
    for_each_row(box, [&](Index offset, std::span<std::byte> row) {
      const std::size_t count = row.size() / voxel_bytes_;
      const std::byte* from =
          first + (offset.x * strides_[0] + offset.y * strides_[1] + offset.z * strides_[2]) * sample_bytes_;
      if (step != sample_bytes_) {
        gathered.resize(count * sample_bytes_);
        for (std::size_t x = 0; x < count; ++x)
          std::memcpy(&gathered[x * sample_bytes_], from + x * step, sample_bytes_);
        from = gathered.data();
      }
      is_exact = convert_samples(type_, {from, count * sample_bytes_}, row) && is_exact;
    });
    return is_exact;
  }

  void fill(const Box& box) const {
    // The block is all zeros, and its pages take no memory while they stay so.
    if (fill_value_ == 0) return;
    visit_voxel_type(voxel_type_for(type_), [&]<class T>(T voxel) {
      if constexpr (std::is_arithmetic_v<T>) {
        using Limits = std::numeric_limits<T>;
        voxel =
            static_cast<T>(std::isfinite(fill_value_) ? std::clamp<double>(fill_value_, Limits::lowest(), Limits::max())
                                                      : fill_value_);
        for_each_row(box, [&](Index /*offset*/, std::span<std::byte> row) {
          std::fill_n(reinterpret_cast<T*>(row.data()), row.size() / sizeof(T), voxel);
        });
      }
    });
  }

 private:
  // Calls `visit` with each row's first voxel, counted from the box's, and with its place in the block.
  template <class Visit>
  void for_each_row(const Box& box, const Visit& visit) const {
    // The first voxel in the block that lies at or after a voxel of the level.
    const auto taken = [](int voxel, int first, int stride) { return (voxel - first + stride - 1) / stride; };
    const Index first = part_.box.first;
    const Index stride = part_.stride;
    const Index begin{taken(box.first.x, first.x, stride.x), taken(box.first.y, first.y, stride.y),
                      taken(box.first.z, first.z, stride.z)};
    const Index end{taken(box.first.x + box.extent.width, first.x, stride.x),
                    taken(box.first.y + box.extent.height, first.y, stride.y),
                    taken(box.first.z + box.extent.depth, first.z, stride.z)};
    for (int z = begin.z; z < end.z; ++z) {
      for (int y = begin.y; y < end.y; ++y) {
        const std::size_t at = (std::size_t{1} * z * extent_.height + y) * extent_.width + begin.x;
        visit(Index{first.x + begin.x * stride.x - box.first.x, first.y + y * stride.y - box.first.y,
                    first.z + z * stride.z - box.first.z},
              std::span(voxels_ + at * voxel_bytes_, (end.x - begin.x) * voxel_bytes_));
      }
    }
  }

  const PyramidPart& part_;
  Extent extent_;
  SampleType type_;
  std::size_t sample_bytes_;
  std::size_t voxel_bytes_;
  double fill_value_;
  std::array<std::int64_t, 3> strides_;
  std::byte* voxels_;
};

// Lends each thread a buffer for one chunk, so that its pages are got only once.
class ChunkBuffers {
 public:
  [[nodiscard]] std::vector<std::byte> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return {};
    std::vector<std::byte> buffer = std::move(idle_.back());
    idle_.pop_back();
    return buffer;
  }

  void give_back(std::vector<std::byte> buffer) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(buffer));
  }

 private:
  std::mutex mutex_;
  std::vector<std::vector<std::byte>> idle_;
};

Extent extent_in(const ArrayIndex& sizes, const OmeAxes& axes, Extent most) {
  const auto along = [&](int axis, int limit) {
    return axis < 0 ? 1 : static_cast<int>(std::min<std::int64_t>(sizes[axis], limit));
  };
  return {along(axes.space[0], most.width), along(axes.space[1], most.height), along(axes.space[2], most.depth)};
}

Level checked_level(const ArrayMetadata& array, const OmeAxes& axes, const Geometry& geometry) {
  const Extent extent = extent_in(array.shape, axes, {INT32_MAX, INT32_MAX, INT32_MAX});
  if (std::max(extent.width, extent.height) > max_level_side || extent.depth > max_slice_count ||
      1.0 * extent.width * extent.height * extent.depth > 0x1p60) {
    throw Unsupported(
        text("is past the limit of ", max_level_side, " voxels a side, ", max_slice_count, " slices, or 2^60 voxels"));
  }
  static_cast<void>(checked_placement(geometry, {extent.width, extent.height, std::min(extent.depth, 2)}));
  return {extent, geometry, extent_in(array.chunk_shape, axes, extent)};
}

// Versions before 0.4 state no scales, so a level's voxels are as large as its size implies.
void infer_scale(Level& level, const Level& finest) {
  if (level.geometry != finest.geometry) return;
  const auto ratio = [](int fine, int coarse) { return std::max(1.0, std::round(1.0 * fine / coarse)); };
  const Vec3 spacing = finest.geometry.spacing_mm;
  level.geometry.spacing_mm = {spacing.x * ratio(finest.extent.width, level.extent.width),
                               spacing.y * ratio(finest.extent.height, level.extent.height),
                               spacing.z * ratio(finest.extent.depth, level.extent.depth)};
}

}  // namespace

OmeImageArrays::OmeImageArrays(const OmeMultiscale& image, std::shared_ptr<const ZarrStore> store,
                               std::vector<ZarrArray> arrays, const ChunkCache& cache)
    : axes_(image.axes),
      store_(std::move(store)),
      arrays_(std::move(arrays)),
      cache_(cache),
      key_(ChunkCacheState::of(cache).new_key()) {
  const ArrayMetadata& finest = arrays_.front().metadata;
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const ArrayMetadata& array = arrays_[i].metadata;
    if (std::ssize(array.shape) != axes_.count)
      throw_damaged("names ", axes_.count, " axes, and its level ", i, " has ", array.shape.size());
    const auto differs = [&](int axis) { return axis >= 0 && array.shape[axis] != finest.shape[axis]; };
    if (array.type != finest.type || differs(axes_.time) || differs(axes_.channel))
      throw_unsupported("has levels that differ in their type, channels or times");
    levels_.push_back(checked_level(array, axes_, image.datasets[i].geometry));
    infer_scale(levels_.back(), levels_.front());
    if (i > 0 && levels_[i].extent.voxel_count() > levels_[i - 1].extent.voxel_count())
      throw FileError(text("lists level ", i, " after a coarser one; put its \"datasets\" in order, the finest first"));
  }
  if (1.0 * times() * channels() > max_frames)
    throw Unsupported(text("has more than the limit of ", max_frames, " frames"));
}

VoxelType OmeImageArrays::voxel_type() const { return voxel_type_for(arrays_.front().metadata.type); }

int OmeImageArrays::size_along(int axis) const {
  return axis < 0 ? 1 : static_cast<int>(std::min<std::int64_t>(arrays_.front().metadata.shape[axis], INT32_MAX));
}

ArrayIndex OmeImageArrays::index_of(const Frame& frame, Index voxel) const {
  ArrayIndex index(axes_.count);
  for (const auto& [axis, number] :
       {std::pair(axes_.time, frame.time), std::pair(axes_.channel, frame.channel), std::pair(axes_.space[0], voxel.x),
        std::pair(axes_.space[1], voxel.y), std::pair(axes_.space[2], voxel.z)}) {
    if (axis >= 0) index[axis] = number;
  }
  return index;
}

ArrayIndex OmeImageArrays::chunk_at(const Frame& frame, int level, Index voxel) const {
  ArrayIndex place = index_of(frame, voxel);
  for (std::size_t axis = 0; axis < place.size(); ++axis) place[axis] /= arrays_[level].metadata.chunk_shape[axis];
  return place;
}

std::string OmeImageArrays::key_of(const Frame& frame) const { return text(key_, frame.time, " ", frame.channel); }

std::size_t OmeImageArrays::checked_bytes(const Frame& frame, const PyramidPart& part) const {
  check_part(frame.levels, part);
  const Level& level = frame.levels[part.level];
  const Extent extent = level_of_part(level, part).extent;
  const auto [width, height, depth] = part.box.extent;
  const std::uint64_t bytes = extent.voxel_count() * voxel_bytes(voxel_type());
  const double chunks = (1.0 * width / level.chunk.width) * height / level.chunk.height * depth / level.chunk.depth;
  const std::string limit = bytes > usable_memory_bytes() ? text("this machine's ", bytes_text(usable_memory_bytes()))
                            : std::max(extent.width, extent.height) > max_slice_side
                                ? text("the limit of ", max_slice_side, " voxels a side")
                            : chunks > max_chunks_in_part ? text("the limit of ", max_chunks_in_part, " chunks")
                                                          : "";
  if (limit.empty()) return bytes;
  throw Unsupported(text("would load ", extent.width, " x ", extent.height, " x ", extent.depth, " voxels of level ",
                         part.level, ", which take ", bytes_text(bytes), " and are past ", limit, "; choose a box",
                         frame.levels.size() > 1 ? text(", or a level up to ", frame.levels.size() - 1) : ""));
}

// Returns false if a value had to be rounded.
bool OmeImageArrays::fill(const Frame& frame, const PyramidPart& part, bool caches, std::byte* voxels,
                          IoJob& job) const {
  const ZarrArray& array = arrays_[part.level];
  const ArrayMetadata& metadata = array.metadata;
  const auto stride_of = [&](int axis) { return axis < 0 ? 0 : metadata.strides[axis]; };
  const PartWriter writer(part, level_of_part(frame.levels[part.level], part).extent, metadata,
                          {stride_of(axes_.space[0]), stride_of(axes_.space[1]), stride_of(axes_.space[2])}, voxels);
  const std::vector<Box> boxes = chunk_boxes(frame.levels[part.level], part);
  ChunkBuffers buffers;
  std::atomic<bool> is_exact = true;
  job.begin(Progress::Stage::reading_chunks, std::ssize(boxes));
  store_->for_each(boxes.size(), job.threads, metadata.chunk_bytes, [&](std::size_t i) {
    const ArrayIndex place = chunk_at(frame, part.level, boxes[i].first);
    std::vector<std::byte> own = buffers.take();
    const auto own_buffer = [&] {
      own.resize(metadata.chunk_bytes);
      return std::span(own);
    };
    const CachedBytes kept = caches ? array.cached(place, job.stop()) : nullptr;
    if (caches ? kept != nullptr : array.decode(place, own_buffer, job.stop())) {
      const ArrayIndex index = index_of(frame, boxes[i].first);
      std::size_t first = 0;
      for (std::size_t axis = 0; axis < index.size(); ++axis)
        first += index[axis] % metadata.chunk_shape[axis] * metadata.strides[axis];
      if (!writer.copy(boxes[i], (caches ? kept->data() : own.data()) + first * sample_bytes(metadata.type)))
        is_exact = false;
    } else {
      writer.fill(boxes[i]);
    }
    buffers.give_back(std::move(own));
    job.advance();
  });
  return is_exact;
}

LoadResult OmeImageArrays::load(const Frame& frame, const PyramidPart& part, IoJob& job) const {
  const std::size_t bytes = checked_bytes(frame, part);
  const Level taken = level_of_part(frame.levels[part.level], part);
  LoadResult result{Stack::allocate(voxel_type(), taken.extent, taken.geometry, frame.metadata, {.contiguous = true})};
  const SliceRange wanted = job.wanted_slices(result.stack.placement());
  PyramidPart some = part;
  some.is_needed = [&](const Box& box) {
    const int z = box.first.z - part.box.first.z;
    return z < wanted.end() && z + box.extent.depth > wanted.first;
  };
  const ArrayMetadata& array = arrays_[part.level].metadata;
  const auto spans = [&](int axis) { return axis >= 0 && std::min(array.shape[axis], array.chunk_shape[axis]) > 1; };
  Edit edit = result.stack.edit();
  std::byte* voxels = edit.bytes(0).data();
  ask_for_huge_pages(voxels, bytes);
  if (!fill(frame, some, spans(axes_.time) || spans(axes_.channel), voxels, job))
    result.warnings.push_back(precision_warning(array.type));
  return result;
}

Stack OmeImageArrays::read(const Frame& frame, const PyramidPart& part, IoJob& job) const {
  const std::size_t bytes = checked_bytes(frame, part);
  ChunkCacheState& cache = ChunkCacheState::of(cache_);
  if (const std::optional<Stack> found = cache.find_part(key_of(frame), part)) return *found;
  // What is larger than the cache would only empty it.
  if (bytes > cache.bound_bytes && part.stride == Index{1, 1, 1} && !part.is_needed)
    return load(frame, part, job).stack;

  const CachedBytes voxels = cache.allocate(bytes);
  static_cast<void>(fill(frame, part, part.stride == Index{1, 1, 1}, voxels->data(), job));
  const Level taken = level_of_part(frame.levels[part.level], part);
  std::vector<Slice> slices(taken.extent.depth);
  for (std::size_t z = 0; z < slices.size(); ++z)
    slices[z] = {.data = voxels->data() + z * (bytes / slices.size()), .owner = voxels};
  const Stack stack = Stack::borrow(std::move(slices), voxel_type(), {taken.extent.width, taken.extent.height},
                                    taken.geometry, frame.metadata);
  if (!part.is_needed && taken.extent.voxel_count() >= least_kept_voxels) cache.keep_part(key_of(frame), part, stack);
  return stack;
}

bool OmeImageArrays::is_cached(const Frame& frame, const PyramidPart& part) const {
  check_part(frame.levels, part);
  const auto has_chunk = [&](const Box& box) {
    return arrays_[part.level].is_cached(chunk_at(frame, part.level, box.first));
  };
  return ChunkCacheState::of(cache_).find_part(key_of(frame), part) ||
         std::ranges::all_of(chunk_boxes(frame.levels[part.level], part), has_chunk);
}

}  // namespace lamina::detail

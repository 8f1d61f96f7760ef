#pragma once

#include "io_job.hpp"
#include "lamina/io.hpp"
#include "zarr/array.hpp"
#include "zarr/ome_metadata.hpp"

namespace lamina::detail {

/// The arrays of one OME-Zarr image, which it reads as stacks. Safe to use from any thread. Reading throws as
/// `ZarrStore::read` does, and `Unsupported` for a part that is too large.
class OmeImageArrays {
 public:
  /// One time point of one channel.
  struct Frame {
    int time = 0;
    int channel = 0;
    /// The image's levels, stretched if the user gave another spacing.
    std::vector<Level> levels;
    Metadata metadata;
  };

  /// `arrays` has one for each of the image's datasets. Throws `FileError` if they do not fit its axes or each other,
  /// and `Unsupported` past a limit.
  OmeImageArrays(const OmeMultiscale& image, std::shared_ptr<const ZarrStore> store, std::vector<ZarrArray> arrays,
                 const ChunkCache& cache);

  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  [[nodiscard]] int times() const { return size_along(axes_.time); }
  [[nodiscard]] int channels() const { return size_along(axes_.channel); }
  [[nodiscard]] VoxelType voxel_type() const;

  /// Reads into a stack of the caller's own. It caches only chunks that hold other frames too.
  [[nodiscard]] LoadResult load(const Frame& frame, const PyramidPart& part, IoJob& job) const;
  /// As `Pyramid::read` and `Pyramid::is_cached`.
  [[nodiscard]] Stack read(const Frame& frame, const PyramidPart& part, IoJob& job) const;
  [[nodiscard]] bool is_cached(const Frame& frame, const PyramidPart& part) const;
  [[nodiscard]] const ChunkCache& cache() const { return cache_; }

 private:
  [[nodiscard]] int size_along(int axis) const;
  [[nodiscard]] ArrayIndex index_of(const Frame& frame, Index voxel) const;
  [[nodiscard]] ArrayIndex chunk_at(const Frame& frame, int level, Index voxel) const;
  [[nodiscard]] std::string key_of(const Frame& frame) const;
  [[nodiscard]] std::size_t checked_bytes(const Frame& frame, const PyramidPart& part) const;
  [[nodiscard]] bool fill(const Frame& frame, const PyramidPart& part, bool caches, std::byte* voxels,
                          IoJob& job) const;

  OmeAxes axes_;
  std::shared_ptr<const ZarrStore> store_;
  std::vector<ZarrArray> arrays_;
  ChunkCache cache_;
  std::string key_;
  std::vector<Level> levels_;
};

}  // namespace lamina::detail

#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <stop_token>

#include "lamina/chunk_cache.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/placement.hpp"
#include "lamina/progress.hpp"

namespace lamina::detail {

/// The thread limit, progress reporting and cancellation of one open, load or save. Safe to use from any thread.
class IoJob {
 public:
  template <class Options>
  explicit IoJob(const Options& options) : threads(options.threads), stop_(options.stop), callback_(options.progress) {
    if (threads < 0) throw InvalidArgument(text("threads is ", threads, "; give a count, or 0 for all usable cores"));
  }

  /// `begin` and `advance` report progress, and throw `Cancelled` if a stop was requested.
  void begin(Progress::Stage stage, std::int64_t total) {
    {
      const std::lock_guard lock(mutex_);
      progress_ = {stage, 0, total};
    }
    advance(0);
  }

  void advance(std::int64_t count = 1) {
    if (callback_) {
      const std::lock_guard lock(mutex_);
      progress_.done += count;
      callback_(progress_);
    }
    check_not_stopped(stop_);
  }

  [[nodiscard]] SliceRange wanted_slices(const Placement& placement) const {
    return choose_slices ? choose_slices(placement) : SliceRange{0, placement.extent().depth};
  }

  [[nodiscard]] const std::stop_token& stop() const { return stop_; }

  /// The cache that all Zarr stores of this job share. The first call sets it to `own`, or else to a new cache.
  const ChunkCache& cache(const std::optional<ChunkCache>& own = {}) {
    const std::lock_guard lock(mutex_);
    return cache_ ? *cache_ : cache_.emplace(own ? *own : ChunkCache());
  }

  const int threads;
  /// Replaces the spacing of a series that has levels.
  std::optional<Vec3> spacing_mm;
  std::function<SliceRange(const Placement&)> choose_slices;
  /// Copied to `FileSource::allowed_folder` of each file that is probed.
  std::shared_ptr<const std::filesystem::path> allowed_folder;

 private:
  std::stop_token stop_;
  ProgressCallback callback_;
  std::mutex mutex_;
  Progress progress_;
  std::optional<ChunkCache> cache_;
};

}  // namespace lamina::detail

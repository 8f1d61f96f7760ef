#include "planner.hpp"

#include <algorithm>
#include <limits>

#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"

namespace lamina::detail {
namespace {

// Waking a thread takes about as long as staging this much.
constexpr std::uint64_t bytes_per_thread = 512 << 10;
// Enough to keep a PCIe 5 bus full; more would only wait for it.
constexpr int most_ring_threads = 12;

std::string batch_obstacle(const Source& source, VoxelType type) {
  if (type == VoxelType::rgb8) return "colour voxels gain a fourth byte on the GPU";
  const auto size = static_cast<std::ptrdiff_t>(voxel_bytes(type));
  if (source.stride < 0 || source.stride % size != 0 || source.stride > std::numeric_limits<int>::max()) {
    return text("slice ", source.region.z, " has a row stride of ", source.stride, " bytes");
  }
  if (reinterpret_cast<std::uintptr_t>(source.first) % size != 0) {
    return text("slice ", source.region.z, " is not aligned to its ", size, "-byte voxels");
  }
  return {};
}

int staging_threads(std::uint64_t bytes, int cores) {
  return static_cast<int>(std::clamp<std::uint64_t>(bytes / bytes_per_thread, 1, std::min(cores, most_ring_threads)));
}

Plan forced_plan(const Facts& facts) {
  const Strategy strategy = facts.options.strategy;
  if (strategy == Strategy::ring) {
    return {strategy, strategy, staging_threads(facts.pageable_bytes + facts.pinned_bytes, facts.cores), "as asked"};
  }
  if (facts.pageable_bytes > 0) {
    throw Unsupported(text(to_string(strategy), " needs pinned memory, and slice ", facts.first_pageable_slice,
                           " is pageable; hold a Registration of the stack, or use auto"));
  }
  if (strategy == Strategy::batch && !facts.batch_obstacle.empty()) {
    throw Unsupported(text("batch cannot carry this stack, as ", facts.batch_obstacle, "; use gather or auto"));
  }
  return {strategy, strategy, 1, "as asked"};
}

}  // namespace

Facts gather_facts(std::span<const Source> sources, VoxelType type, const UploadOptions& options) {
  Facts facts{.options = options, .cores = thread_count(options.threads)};
  for (const Source& source : sources) {
    const std::uint64_t bytes = source.region.rect.area() * voxel_bytes(type);
    if (source.is_pinned()) {
      facts.pinned_bytes += bytes;
      if (facts.batch_obstacle.empty()) facts.batch_obstacle = batch_obstacle(source, type);
    } else {
      if (facts.pageable_bytes == 0) facts.first_pageable_slice = source.region.z;
      facts.pageable_bytes += bytes;
    }
  }
  return facts;
}

Plan make_plan(const Facts& facts) {
  if (facts.options.strategy != Strategy::automatic) return forced_plan(facts);
  Plan plan{.threads = staging_threads(facts.pageable_bytes, facts.cores)};
  if (facts.pageable_bytes > 0)
    plan.reason = text(bytes_text(facts.pageable_bytes), " of pageable memory must be staged");
  if (facts.pinned_bytes == 0) return plan;

  plan.reason +=
      text(plan.reason.empty() ? "" : "; ", bytes_text(facts.pinned_bytes), " of pinned memory can be read in place");
  if (facts.options.gpu_is_busy && facts.batch_obstacle.empty()) {
    plan.for_pinned = Strategy::batch;
    plan.reason += ", by the copy engines as the GPU is busy";
  } else if (facts.options.gpu_is_busy) {
    plan.reason += text(", but not by the copy engines, as ", facts.batch_obstacle);
  }
  return plan;
}

}  // namespace lamina::detail

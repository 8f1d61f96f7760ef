#include "cpu/cpu_caster.hpp"

#include <algorithm>

#include "cpu/host_voxels.hpp"
#include "lamina/detail/kernel.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/workers.hpp"

namespace lamina::detail {
namespace {

// Neighbouring rays read the same voxels, so a thread takes a square of them.
constexpr int tile_side = 16;

class HostFrame final : public FrameSource {
 public:
  void wait() override {}
  std::span<const std::uint32_t> pixels() override { return packed; }
  FrameReport report() override { return times; }

  std::vector<std::uint32_t> packed;
  FrameReport times;
};

template <class Field>
void cast_tiles(const ray::Cast& cast, Mode mode, const Field& field, std::uint32_t* pixels, int threads) {
  const int across = divide_up(cast.width, tile_side);
  const auto cast_tile = [&](std::size_t tile) {
    const int left = static_cast<int>(tile) % across * tile_side;
    const int top = static_cast<int>(tile) / across * tile_side;
    for (int y = top; y < std::min(top + tile_side, cast.height); ++y) {
      for (int x = left; x < std::min(left + tile_side, cast.width); ++x) {
        pixels[static_cast<std::size_t>(y) * cast.width + x] =
            mode == Mode::mip ? ray::cast_pixel<true>(cast, field, x, y) : ray::cast_pixel<false>(cast, field, x, y);
      }
    }
  };
  parallel_for(across * divide_up(cast.height, tile_side), cast_tile, threads);
}

}  // namespace

std::shared_ptr<FrameSource> CpuCaster::cast(const Stack& stack, const Snapshot& snapshot, const CastPlan& plan) {
  auto frame = std::make_shared<HostFrame>();
  ray::Cast cast = plan.cast;
  cast.layout.slices = plan.slices.data();
  cast.transfer.segments = plan.transfer.segments.data();
  cast.least_transmittance = reference_ ? 0 : early_termination;

  std::shared_ptr<Entry> entry;
  std::unique_lock<std::mutex> lock;
  if (skip_ && !reference_ && !plan.slices.empty()) {
    entry = cache_.of(stack);
    lock = std::unique_lock(entry->mutex);
    const Stopwatch preparing;
    cast.bricks = entry->bricks.update(snapshot, plan, threads_);
    frame->times.prepare_ms = preparing.ms();
  }

  const Stopwatch casting;
  frame->packed.resize(static_cast<std::size_t>(cast.width) * cast.height);
  const Slice* slices = snapshot.slices().data();
  const auto cast_with = [&](const auto& field) { cast_tiles(cast, plan.mode, field, frame->packed.data(), threads_); };
  if (cast.layout.uniform && !reference_) {
    visit_scalar_type(snapshot.voxel_type(), [&]<class T>(T /*zero*/) {
      cast_with(ray::UniformField<HostVoxels<T>>{{slices}, cast.layout});
    });
  } else {
    cast_with(ray::SlicedField<AnyHostVoxels>{{slices, snapshot.voxel_type()}, cast.layout});
  }
  frame->times.cast_ms = casting.ms();
  return frame;
}

}  // namespace lamina::detail

#include "cpu/cpu_caster.hpp"

#include <algorithm>

#include "cpu/host_volumes.hpp"
#include "cpu/packet_caster.hpp"
#include "lamina/detail/kernel.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/workers.hpp"
#include "ray/path.hpp"
#include "ray/pixel.hpp"

namespace lamina::detail {
namespace {

// Neighbouring rays read the same voxels, so a thread takes a square of them.
constexpr int tile_side = PacketCaster::tile_side;
// Few enough that a request to stop is soon seen.
constexpr int paths_at_once = 16;

void cast_tile(const HostVolumes& volumes, const Rect& tile, const ray::Output& output) {
  const ray::Cast& cast = volumes.cast;
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    for (int x = tile.x; x < tile.x + tile.width; ++x) {
      ray::cast_pixel(cast, x, y, output, [&](const ray::Ray& ray) { return ray::shoot_any(cast, volumes, ray); });
    }
  }
}

void trace_tile(const HostVolumes& volumes, const Rect& tile, const CastOrder& order, int first_path,
                const ray::Output& output) {
  if (output.depths_mm != nullptr) cast_tile(volumes, tile, {.depths_mm = output.depths_mm});
  const int samples = order.plan.samples;
  for (int first = first_path; first < samples; first += paths_at_once) {
    order.check_not_cancelled();
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      for (int x = tile.x; x < tile.x + tile.width; ++x) {
        ray::trace_pixel(volumes.cast, volumes, x, y, first, std::min(samples, first + paths_at_once), output);
      }
    }
  }
}

}  // namespace

std::shared_ptr<FrameSource> CpuCaster::cast(const CastOrder& order) {
  auto frame = std::make_shared<HostFrame>();
  ray::Cast cast = order.plan.cast;
  cast.least_transmittance = reference_ ? 0 : early_termination;

  const Stopwatch preparing;
  std::array<std::shared_ptr<HostBricks>, ray::role_count> entries;
  std::array<HostBricks::Lease, ray::role_count> leases;
  for (int role = 0; role < ray::role_count && skip_ && !reference_; ++role) {
    const auto& shown = order.plan.volumes[role].shown;
    if (!shown) continue;
    entries[role] = caches_[role].of(order.subjects[role]->stack);
    ray::Volume& volume = cast.volumes[role];
    leases[role] = entries[role]->update(order.subjects[role]->snapshot, volume.layout, *shown, threads_);
    volume.bricks = leases[role].map;
  }
  frame->times.prepare_ms = preparing.ms();

  const Stopwatch casting;
  const std::size_t count = static_cast<std::size_t>(cast.width) * cast.height;
  const auto* earlier = dynamic_cast<const HostFrame*>(order.earlier);
  if (earlier != nullptr) frame->sums = earlier->sums;
  frame->packed.resize(count);
  frame->depths_mm.resize(order.depth ? count : 0);
  frame->sums.resize(cast.method == ray::Method::paths ? count : 0);
  const ray::Output output{frame->packed.data(), order.depth ? frame->depths_mm.data() : nullptr, frame->sums.data()};
  const HostVolumes volumes = host_volumes(cast, order.subjects, reference_);
  const auto packets =
      reference_ ? std::nullopt : PacketCaster::for_frame(cast, order.subjects[ray::main_role]->snapshot);
  const int across = divide_up(cast.width, tile_side);
  const auto draw = [&](std::size_t index) {
    order.check_not_cancelled();
    const int x = static_cast<int>(index) % across * tile_side;
    const int y = static_cast<int>(index) / across * tile_side;
    const Rect tile{x, y, std::min(tile_side, cast.width - x), std::min(tile_side, cast.height - y)};
    if (cast.method == ray::Method::paths)
      return trace_tile(volumes, tile, order, earlier != nullptr ? earlier->samples : 0, output);
    if (packets) return packets->cast_tile(tile, output);
    cast_tile(volumes, tile, output);
  };
  parallel_for(across * divide_up(cast.height, tile_side), draw, threads_);
  frame->times.cast_ms = casting.ms();
  return frame;
}

}  // namespace lamina::detail

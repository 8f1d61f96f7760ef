#include "cpu/cpu_caster.hpp"

#include <algorithm>
#include <cstring>

#include "lamina/detail/kernel.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/workers.hpp"
#include "plan/path_plan.hpp"

namespace lamina::detail {
namespace {

// Few enough that a request to stop is soon seen.
constexpr int samples_at_once = 8;

// One ray after another: the reference, and all that has no vector kernel.
void cast_tile(const ray::Cast& cast, const Rect& tile, const ray::Output& output, const ray::SlabPass& pass) {
  const auto cast_pixel =
      cast.method == ray::Method::projection ? ray::cast_pixel<HostReader, true> : ray::cast_pixel<HostReader, false>;
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    for (int x = tile.x; x < tile.x + tile.width; ++x) cast_pixel(cast, x, y, output, pass);
  }
}

void trace_tile(const ray::Cast& cast, const Rect& tile, const ray::PathBatch& batch) {
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    for (int x = tile.x; x < tile.x + tile.width; ++x) ray::trace_pixel<HostReader>(cast, x, y, batch);
  }
}

// No tile crosses from one view of a batch into the next.
void for_each_tile(const RenderRequest& request, int threads, const std::function<void(const Rect&)>& draw) {
  const ray::Cast& cast = request.plan.cast;
  std::vector<int> tops{0};
  while (tops.back() < cast.height) {
    const int rest_of_view = cast.view_height - (cast.top + tops.back()) % cast.view_height;
    tops.push_back(std::min(cast.height, tops.back() + std::min(tile_side, rest_of_view)));
  }
  const std::size_t across = divide_up(cast.width, tile_side);
  const auto draw_one = [&](std::size_t index) {
    request.check_not_cancelled();
    const int x = static_cast<int>(index % across) * tile_side;
    const std::size_t row = index / across;
    draw(Rect{x, tops[row], std::min(tile_side, cast.width - x), tops[row + 1] - tops[row]});
  };
  parallel_for(across * (tops.size() - 1), draw_one, threads);
}

ray::Output allocate_output(HostFrame& frame, const RenderRequest& request) {
  const CastPlan& plan = request.plan;
  const std::size_t count = static_cast<std::size_t>(plan.cast.width) * plan.cast.height;
  frame.packed.resize(count);
  frame.depths_mm.resize(request.depth ? count : 0);
  frame.planes.resize(count * plan.value_planes, ray::not_a_number);
  return {frame.packed.data(), request.depth ? frame.depths_mm.data() : nullptr,
          plan.value_planes > 0 ? frame.planes.data() : nullptr};
}

// The slices of a stack that this process may read. Of the main stack, a member of a team has only its own.
SliceRange held_slices(const RenderRequest& request, const InputStack& input) {
  if (!request.slabs || &input != &request.plan.main()) return {0, input.snapshot.extent().depth};
  return slices_read(input.placement(), request.slabs->own, request.plan.cast.step_mm);
}

}  // namespace

std::vector<std::shared_ptr<const void>> CpuCaster::prepare_skipping(const RenderRequest& request, HostVolumes& bound) {
  const CastPlan& plan = request.plan;
  const InputStack& main = plan.main();
  const SliceRange main_held = held_slices(request, main);
  std::vector<std::shared_ptr<const void>> owners;
  plan.for_each_field([&](std::size_t volume, bool is_mask, const FieldPlan& field) {
    const InputStack& input = *field.input;
    ray::Field& target = field_of(bound.volumes[volume], is_mask);
    owners.push_back((target.bricks.halo == 0 ? bricks_ : wide_bricks_)
                         .of(input.stack)
                         ->update(input.snapshot, held_slices(request, input), threads_, target));
  });
  const ray::Field& main_field = bound.volumes.front().field;
  const ray::BrickGrid grid =
      make_cell_grid(bound.cast, main_field.layout, host_brick_side(main_field.voxels.type), main_held);
  bound.cast.map.set_grid(grid);
  match_bricks_to_cells(bound.volumes, grid);
  bound.publish();
  owners.push_back(maps_.of(main.stack)->update(plan.occupancy_key(grid), main_held, threads_, bound.cast));
  return owners;
}

TileKernels CpuCaster::kernels() const {
  const TileKernels packets = reference_ ? TileKernels{} : best_packet_kernels();
  return packets.cast != nullptr ? packets : TileKernels{cast_tile, trace_tile};
}

HostLight::Cells CpuCaster::light_volume(const CastPlan& plan) {
  return lights_.of(plan.main().stack)->update(plan, HostVolumes(plan).cast, threads_);
}

void CpuCaster::trace(const RenderRequest& request, const ray::Cast& cast, const ray::Output& output,
                      HostFrame& frame) const {
  const CastPlan& plan = request.plan;
  const std::size_t count = frame.packed.size();
  frame.paths.resize(divide_up(count * ray::PathPlanes::bytes_per_pixel(plan.denoises()), sizeof(ray::Rgba)));
  frame.path_planes = ray::PathPlanes::in(frame.paths.data(), count, plan.denoises());
  std::vector<ray::LightEstimate> scratch(plan.denoises() ? count : 0);
  PathMemory memory{frame.path_planes, scratch.data(), output.pixels};
  if (const auto* earlier = request.if_whole<HostFrame>(request.refined)) {
    memory.refined = &earlier->path_record.value();
    std::memcpy(static_cast<void*>(frame.paths.data()), earlier->paths.data(), bytes_to_refine(plan, *memory.refined));
  }
  if (const auto* previous = request.if_whole<HostFrame>(request.previous)) {
    memory.previous = &previous->path_record.value();
    memory.previous_planes = previous->path_planes;
  }

  const TileKernels own = kernels();
  const auto cast_rays = [&](const ray::Cast& rays, const ray::Output& to) {
    for_each_tile(request, threads_, [&](const Rect& tile) { own.cast(rays, tile, to, {}); });
  };
  const auto run = [&](const ray::PathImagePass& pass) {
    for_each_tile(request, threads_, [&](const Rect& tile) {
      for (int y = tile.y; y < tile.y + tile.height; ++y) {
        for (int x = tile.x; x < tile.x + tile.width; ++x) pass.run(x, y);
      }
    });
  };
  if (output.depths_mm != nullptr) cast_rays(depth_cast(cast), {.depths_mm = output.depths_mm});
  const ray::Output guides{.guides = memory.planes.guides, .guide_depths = memory.planes.guide_depths};
  run_path_passes(plan, memory,
                  {[&](const ray::PathBatch& batch) {
                     for_each_tile(request, threads_, [&](const Rect& tile) { own.trace(cast, tile, batch); });
                   },
                   [&] { cast_rays(guide_cast(plan, cast), guides); }, run, samples_at_once});
}

std::shared_ptr<FrameStorage> CpuCaster::cast(const RenderRequest& request) {
  auto frame = std::make_shared<HostFrame>();
  HostVolumes bound(request.plan);
  request.plan.for_each_field([&](std::size_t volume, bool is_mask, const FieldPlan& field) {
    field_of(bound.volumes[volume], is_mask).voxels.first_z =
        static_cast<float>(held_slices(request, *field.input).first);
  });
  bound.publish();
  const ray::Cast& cast = bound.cast;

  const Stopwatch preparing;
  std::vector<std::shared_ptr<const void>> owners;
  if (skip_ && request.plan.skips) owners = prepare_skipping(request, bound);
  if (request.plan.shadow_casters) {
    const HostLight::Cells cells = lights_.of(request.plan.main().stack)->update(request.plan, cast, threads_);
    bound.illumination.value().cells = cells->data();
    owners.push_back(cells);
  }
  frame->times.prepare_ms = preparing.ms();

  const Stopwatch casting;
  const bool is_partial = request.slabs && !request.slabs->partials.empty();
  const ray::Output output = is_partial ? ray::Output{} : allocate_output(*frame, request);
  ray::SlabPass pass;
  if (is_partial)
    pass = {.partials = request.slabs->partials.data(),
            .z = z_range_of(request.plan.main().placement(), request.slabs->own),
            .is_first = true};
  if (cast.method == ray::Method::path_tracing) {
    trace(request, cast, output, *frame);
  } else {
    for_each_tile(request, threads_, [&, own = kernels()](const Rect& tile) { own.cast(cast, tile, output, pass); });
  }
  frame->times.cast_ms = casting.ms();
  return frame;
}

std::shared_ptr<HostFrame> CpuCaster::finish(const RenderRequest& request, std::span<ray::Partial> partials) const {
  auto frame = std::make_shared<HostFrame>();
  const ray::Output output = allocate_output(*frame, request);
  const HostVolumes bound(request.plan);
  for_each_tile(request, threads_, [&](const Rect& tile) { cast_tile(bound.cast, tile, output, {partials.data()}); });
  return frame;
}

}  // namespace lamina::detail

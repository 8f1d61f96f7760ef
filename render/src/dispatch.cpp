#include "dispatch.hpp"

#include "lamina/cores.hpp"
#include "lamina/memory.hpp"
#include "ray/path_image.hpp"
#include "team_frame.hpp"

namespace lamina::detail {
namespace {

// Where others have left less room than this, the CPU does better than slabs.
constexpr std::uint64_t least_budget_bytes = 32 << 20;

std::uint64_t resident_bytes_of(const Snapshot& snapshot) {
  return resident_bytes(snapshot.voxel_type(), snapshot.extent());
}

// The most pixels of a band that takes no more than so much memory for its paths.
std::int64_t most_band_pixels(const CastPlan& plan, std::uint64_t bytes) {
  if (plan.samples == 0) return max_device_pixels;
  const std::size_t each =
      ray::PathPlanes::bytes_per_pixel(plan.denoises()) + (plan.denoises() ? sizeof(ray::LightEstimate) : 0);
  return std::min<std::int64_t>(max_device_pixels, static_cast<std::int64_t>(bytes / each));
}

// Draws a picture of over `most_pixels` in bands, and joins them in host memory.
template <class CastBand>
std::shared_ptr<FrameStorage> cast_in_bands(CastPlan& plan, bool with_depth, std::int64_t most_pixels,
                                            const CastBand& cast_band) {
  const auto [width, height] = plan.size;
  const bool is_whole = std::int64_t{width} * height <= most_pixels;
  const int rows = std::min(max_band_rows,
                            is_whole ? height : std::max<int>(1, std::min(most_pixels, max_device_pixels / 4) / width));
  plan.cast.top = 0;
  plan.cast.height = rows;
  if (rows == height) return cast_band();
  auto whole = std::make_shared<HostFrame>();
  whole->resize(plan, with_depth);
  // The denoiser reads beyond a band.
  const int margin = plan.denoises() ? ray::PathImagePass::reach : 0;
  for (int top = 0; top < height; top += rows) {
    plan.cast.top = std::max(0, top - margin);
    plan.cast.height = std::min(height, top + rows + margin) - plan.cast.top;
    const std::shared_ptr<FrameStorage> band = cast_band();
    whole->copy_rows(*band, plan, top, std::min(rows, height - top));
    whole->add_report_of(*band);
  }
  return whole;
}

// Only `automatic` falls back, and only for what the CPU could do better.
template <class Attempt, class Otherwise>
auto with_cpu_fallback(Backend asked, const Attempt& attempt, const Otherwise& otherwise) -> decltype(attempt()) {
  try {
    return attempt();
  } catch (const InvalidArgument&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    if (asked == Backend::cuda) throw;
    return otherwise(error);
  }
}

std::shared_ptr<FrameStorage> with_backend(std::shared_ptr<FrameStorage> source, Backend backend, std::string reason) {
  source->base_report = {.backend = backend, .reason = std::move(reason)};
  return source;
}

}  // namespace

Dispatcher::Dispatcher(const RendererOptions& options) : options_(options), backend_(options.backend), cpu_(options) {
  if (backend_ == Backend::automatic || backend_ == Backend::cuda) open_gpu();
}

void Dispatcher::open_gpu() {
  try {
    const Device device = options_.device ? *options_.device : Device::open();
    if (options_.gpu_memory_bytes) MemoryPool(device).set_budget(options_.gpu_memory_bytes);
    gpu_ = std::make_unique<GpuCaster>(device, options_);
    backend_ = Backend::cuda;
    reason_ = device.info().name;
  } catch (const DeviceError& error) {
    if (options_.backend == Backend::cuda) throw;
    backend_ = Backend::cpu;
    // The cause without the remedy, which `survey_gpus` has.
    const std::string_view what = error.what();
    reason_ = what.substr(0, what.find(';'));
  }
}

std::optional<UploadReport> Dispatcher::upload(const Stack& stack) {
  if (!gpu_ || options_.team) return std::nullopt;
  return with_cpu_fallback(
      options_.backend, [&] { return std::optional(gpu_->upload(stack)); },
      [](const Error& /*error*/) { return std::nullopt; });
}

std::uint64_t Dispatcher::memory_for_stacks(Size size) const {
  // The context and the display take some of a card.
  const std::uint64_t card = gpu_->device().info().memory_bytes / 10 * 9;
  const std::uint64_t limit =
      std::min<std::uint64_t>(card, pool_of(gpu_->device())->statistics().budget_bytes.value_or(card));
  return limit -
         std::min<std::uint64_t>(limit / 4, 8 * std::min(max_device_pixels, std::int64_t{size.width} * size.height));
}

std::uint64_t Dispatcher::memory_for_main_stack(const InputVolumes& inputs, Size size) const {
  std::uint64_t taken = 0;
  for (const InputVolume& volume : inputs) {
    if (volume.role != Role::main) taken += resident_bytes_of(volume.image.snapshot);
    if (volume.mask) taken += resident_bytes_of(volume.mask->snapshot);
  }
  const std::uint64_t all = memory_for_stacks(size);
  return all - std::min(all, taken);
}

bool Dispatcher::fits_texture(const Snapshot& snapshot) const {
  const Extent extent = snapshot.extent();
  return std::max({extent.width, extent.height, extent.depth}) <= gpu_->device().info().max_volume_side;
}

bool Dispatcher::fits(const CastPlan& plan) const {
  // A light volume has a word for each cell, and the pyramid of its optical depths.
  std::uint64_t bytes = plan.shadow_casters ? std::uint64_t{9} * plan.illumination.value().grid.total() : 0;
  bool all_fit = true;
  plan.for_each_field([&](std::size_t /*volume*/, bool /*is_mask*/, const FieldPlan& field) {
    bytes += resident_bytes_of(field.input->snapshot);
    all_fit = all_fit && fits_texture(field.input->snapshot);
  });
  return all_fit && bytes <= memory_for_stacks(plan.size);
}

std::optional<LevelsOfDetail::Proxy> Dispatcher::proxy(const InputVolumes& inputs, const Scene& scene) {
  if (!gpu_ || options_.team) return std::nullopt;
  const auto& [stack, snapshot, moved, diagonal] = inputs.front().image;
  const std::uint64_t memory = memory_for_main_stack(inputs, scene.size);
  if (snapshot.extent().depth == 0 || (resident_bytes_of(snapshot) <= memory && fits_texture(snapshot)))
    return std::nullopt;
  // Half is left for the sums of paths, and for the slabs of a picture at rest. A crop box is not in the coordinates of
  // a stack that is moved.
  return levels_of_detail_.of(stack)->choose(snapshot, moved ? std::nullopt : scene.crop, memory / 2,
                                             gpu_->device().info().max_volume_side, options_.threads);
}

template <class OnGpu, class OnCpu>
Dispatcher::Source Dispatcher::on_gpu_or_cpu(const OnGpu& on_gpu, const OnCpu& on_cpu) const {
  if (!gpu_) return with_backend(on_cpu(), backend_, reason_);
  return with_cpu_fallback(
      options_.backend, [&] { return with_backend(on_gpu(), Backend::cuda, reason_); },
      [&](const Error& error) { return with_backend(on_cpu(), Backend::cpu, error.what()); });
}

SlabRequest Dispatcher::slabs_of(const CastPlan& plan) {
  const auto may_show = [this, &plan](SliceRange slices) {
    // A projection shows even the faintest slab as black, and other volumes show without the main stack.
    if (!options_.skip_empty_space || !plan.skips || plan.cast.method == ray::Method::projection ||
        plan.volumes.size() > 1)
      return true;
    return slice_ranges_.of(plan.main().stack)
        ->may_show(plan.main().snapshot, slices, plan.volumes.front().visible, options_.threads);
  };
  SlabRequest slabs{owned_slices(options_.team.get(), plan.main().snapshot.extent().depth),
                    0,
                    {&plan.volumes.front().image},
                    may_show};
  if (!gpu_) return slabs;

  // The smallest of the other stacks stay on the GPU, in up to half of its memory.
  std::vector<const FieldPlan*> others;
  plan.for_each_field([&](std::size_t volume, bool is_mask, const FieldPlan& field) {
    if (volume > 0 || is_mask) others.push_back(&field);
  });
  std::ranges::sort(others, {}, [](const FieldPlan* field) { return resident_bytes_of(field->input->snapshot); });
  const std::uint64_t all = memory_for_stacks(plan.size);
  std::uint64_t taken = 0;
  for (const FieldPlan* field : others) {
    const std::uint64_t bytes = resident_bytes_of(field->input->snapshot);
    if (taken + bytes <= all / 2 && fits_texture(field->input->snapshot)) {
      taken += bytes;
    } else {
      slabs.streamed.push_back(field);
    }
  }
  // The tables take a little, and the caller's earlier frames cannot be evicted.
  const std::uint64_t rest = (all - taken) / 16 * 15;
  slabs.budget_bytes =
      rest - std::min<std::uint64_t>(rest, pool_of(gpu_->device())->statistics().of(MemoryPurpose::frames).live_bytes);
  return slabs;
}

Dispatcher::Source Dispatcher::cast_in_slabs(CastPlan& plan, const RenderRequest& request, SlabRequest slabs) {
  std::uint64_t plane_bytes = 0;
  for (const FieldPlan* field : slabs.streamed) plane_bytes += slice_bytes(field->input->snapshot);
  const std::uint64_t least_bytes = least_slab_bytes(plan, slabs.streamed, slabs.own);
  const HostLight::Cells light = plan.shadow_casters ? cpu_.light_volume(plan) : nullptr;
  if (light) slabs.budget_bytes -= std::min<std::uint64_t>(slabs.budget_bytes / 2, std::span(*light).size_bytes());
  for (;; slabs.budget_bytes /= 2) {
    RenderRequest in_slabs = request;
    in_slabs.slabs = slabs;
    if (light) in_slabs.light_cells = *light;
    const std::uint64_t budget = slabs.budget_bytes;
    // Each band sends the slabs again, so the partials get most of the room; but slabs of a few slices are mostly halo.
    const std::uint64_t for_slabs =
        std::max(std::clamp(32 * plane_bytes, budget / 5 * 2, budget - budget / 8), std::min(2 * least_bytes, budget));
    const auto most_pixels =
        static_cast<std::int64_t>((budget - for_slabs) / sizeof(ray::Partial)) / partials_per_pixel(plan);
    try {
      return cast_in_bands(plan, request.depth, std::min(most_pixels, max_device_pixels),
                           [&] { return gpu_->cast(in_slabs); });
    } catch (const AllocationFailure&) {
      if (budget / 2 < least_budget_bytes) throw;
    }
  }
}

Dispatcher::Source Dispatcher::cast_on_gpu(CastPlan& plan, const RenderRequest& request) {
  const bool can_split = plan.cast.method != ray::Method::path_tracing && plan.volumes.front().image.has_voxels();
  if (can_split && !fits(plan)) {
    SlabRequest slabs = slabs_of(plan);
    // On a large card, half is left to a reduced copy.
    slabs.budget_bytes = std::min(slabs.budget_bytes, std::max<std::uint64_t>(slabs.budget_bytes / 2, 512 << 20));
    return cast_in_slabs(plan, request, slabs);
  }
  try {
    // A third leaves room for the stack, and for the frame before.
    return cast_in_bands(plan, request.depth, most_band_pixels(plan, memory_for_stacks(plan.size) / 3),
                         [&] { return gpu_->cast(request); });
  } catch (const AllocationFailure&) {
    // Others hold the memory that it was expected to have.
    const std::uint64_t half = resident_bytes_of(plan.main().snapshot) / 2;
    if (!can_split || half < least_budget_bytes) throw;
    SlabRequest slabs = slabs_of(plan);
    slabs.budget_bytes = half;
    return cast_in_slabs(plan, request, slabs);
  }
}

Dispatcher::Source Dispatcher::cast_share_on_gpu(const RenderRequest& request) {
  const CastPlan& plan = request.plan;
  const SlabRequest& slabs = request.slabs.value();
  const int depth = slices_read(plan, plan.volumes.front().image, slabs.own).count;
  // The bricks and the map take less than a quarter as much as the voxels.
  const std::uint64_t bytes = depth * slice_bytes(plan.main().snapshot) / 4 * 5 + slabs.partials.size_bytes();
  // A stack has one place on the GPU, which cannot hold both a share and the whole.
  int uses = 0;
  plan.for_each_field([&](std::size_t /*volume*/, bool /*is_mask*/, const FieldPlan& field) {
    uses += field.input->stack.id() == plan.main().stack.id() ? 1 : 0;
  });
  if (uses == 1 && slabs.streamed.size() == 1 && bytes <= slabs.budget_bytes &&
      depth <= gpu_->device().info().max_volume_side) {
    RenderRequest resident = request;
    resident.slabs.value().streamed.clear();
    try {
      return gpu_->cast(resident);
    } catch (const AllocationFailure&) {
      // Others, such as more members, hold the memory that it was expected to have.
    }
  }
  return gpu_->cast(request);
}

Dispatcher::Source Dispatcher::cast_share(const RenderRequest& request, std::span<ray::Partial> partials) {
  RenderRequest own = request;
  own.slabs = slabs_of(request.plan);
  own.slabs->partials = partials;
  const auto on_cpu = [&] {
    // A GPU that failed may have written some.
    if (gpu_) std::ranges::fill(partials, ray::no_partial());
    return cpu_.cast(own);
  };
  // A GPU reports most failures only when its results are fetched. So fetch them here, where a failure falls back to
  // the CPU. An exception later on would leave the other members waiting.
  const auto on_gpu = [&] {
    const Source drawn = cast_share_on_gpu(own);
    auto fetched = std::make_shared<HostFrame>();
    fetched->add_report_of(*drawn);
    if (!partials.empty()) return fetched;
    const auto fetch = [](auto from, auto& to) { to.assign(from.begin(), from.end()); };
    fetch(drawn->pixels(), fetched->packed);
    fetch(drawn->depths(), fetched->depths_mm);
    fetch(drawn->values(), fetched->planes);
    return fetched;
  };
  return on_gpu_or_cpu(on_gpu, on_cpu);
}

Dispatcher::Source Dispatcher::cast(CastPlan& plan, const RenderRequest& request) {
  if (options_.team) {
    if (plan.cast.method == ray::Method::path_tracing)
      throw Unsupported("cinematic cannot be split among processes, as its light crosses all slabs");
    if (plan.shadow_casters) throw Unsupported("shadows cannot be split among processes, as they cross all slabs");
    const auto cast_own = [&](std::span<ray::Partial> partials) { return cast_share(request, partials); };
    return cast_with_team(plan, request, {*options_.team, backend_, reason_, cast_own, cpu_});
  }
  const auto on_cpu = [&] {
    return cast_in_bands(plan, request.depth, most_band_pixels(plan, plan.samples > 0 ? usable_memory_bytes() / 6 : 0),
                         [&] { return cpu_.cast(request); });
  };
  if (gpu_ && options_.backend == Backend::automatic && plan.cast.source.is_slice() && !plan.skips && !fits(plan))
    return with_backend(on_cpu(), Backend::cpu,
                        "the stack is larger than the GPU, and a slice needs few of its voxels");
  return on_gpu_or_cpu([&] { return cast_on_gpu(plan, request); }, on_cpu);
}

}  // namespace lamina::detail

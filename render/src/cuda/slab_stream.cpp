#include "cuda/slab_stream.hpp"

#include <algorithm>
#include <array>

#include "cuda/device_frame.hpp"
#include "lamina/detail/text.hpp"

namespace lamina::detail {
namespace {

// Beyond this, a larger slab only delays the first kernel.
constexpr std::uint64_t largest_slab_bytes = 256 << 20;

// One stack that passes through the GPU.
struct StreamedField {
  StreamedField(const std::shared_ptr<const WorkQueue>& queue, const FieldPlan& field_plan, ray::Field& ray_field,
                int depth)
      : plan(field_plan), field(ray_field), tables(queue), arrays{DeviceVolume({depth}), DeviceVolume({depth})} {}

  const FieldPlan& plan;
  ray::Field& field;
  DeviceField tables;
  std::array<DeviceVolume, 2> arrays;
};

// The most that any slab needs of one field.
struct SlabNeeds {
  int depth = 0;
  std::size_t bricks = 0;
};

SlabNeeds needs_of(const CastPlan& plan, const FieldPlan& field, const std::vector<SliceRange>& slabs) {
  SlabNeeds needs;
  for (const SliceRange own : slabs) {
    const SliceRange read = slices_read(plan, field, own);
    needs = {std::max(needs.depth, read.count),
             std::max(needs.bricks, make_brick_grid(field.tables->layout, smallest_brick_side, read).total())};
  }
  return needs;
}

std::size_t most_cells(const CastPlan& plan, const std::vector<SliceRange>& slabs) {
  const FieldPlan& main = plan.volumes.front().image;
  std::size_t cells = 0;
  for (const SliceRange own : slabs)
    cells = std::max(
        cells,
        make_cell_grid(plan.cast, main.tables->layout, smallest_brick_side, slices_read(plan, main, own)).total());
  return cells;
}

// With the bricks and the map.
std::uint64_t bytes_with_skipping(const CastPlan& plan, const SlabRequest& wanted,
                                  const std::vector<SliceRange>& slabs) {
  std::uint64_t bytes = most_cells(plan, slabs) * DeviceOccupancy::bytes_per_cell;
  for (const FieldPlan* field : wanted.streamed) {
    const SlabNeeds needs = needs_of(plan, *field, slabs);
    bytes += 2 * needs.depth * slice_bytes(field->input->snapshot) + needs.bricks * sizeof(ray::Range);
  }
  return bytes;
}

// Gives up skipping if `bytes` are too few for it.
std::vector<SliceRange> choose_slabs(const CastPlan& plan, const SlabRequest& wanted, std::uint64_t bytes,
                                     int max_depth, bool& skips) {
  if (wanted.own.count == 0) return {};
  const auto cut = [&](std::uint64_t slab_bytes) {
    return cut_into_slabs(plan, wanted.streamed, wanted.own, slab_bytes, max_depth);
  };
  const std::uint64_t least = least_slab_bytes(plan, wanted.streamed, wanted.own);
  std::uint64_t plane_bytes = 0;
  for (const FieldPlan* field : wanted.streamed) plane_bytes += slice_bytes(field->input->snapshot);
  const std::uint64_t enough = std::max({largest_slab_bytes, 32 * plane_bytes, 2 * least});
  std::vector<SliceRange> slabs = cut(std::min(enough, skips ? bytes / 16 * 7 : bytes / 2));
  if (slabs.empty()) slabs = cut(bytes / 2);
  if (slabs.empty()) {
    throw OutOfDeviceMemory(text("the GPU's memory is too full for two slabs of ", least / plane_bytes,
                                 " slices, which take ", bytes_text(2 * least), "; allow it more, or use the CPU"));
  }
  skips = skips && bytes_with_skipping(plan, wanted, slabs) <= bytes;
  return slabs;
}

// Unlike `drain`, this throws the GPU's errors.
void wait_for(const WorkQueue& queue) {
  const Event done(queue.gpu);
  done.record(queue.stream.get());
  done.wait();
}

}  // namespace

Stack stack_within(const Snapshot& snapshot, SliceRange range) {
  const auto slices = snapshot.slices().subspan(range.first, range.count);
  std::vector<Slice> borrowed(slices.begin(), slices.end());
  for (Slice& slice : borrowed) slice.owner = nullptr;
  return Stack::borrow(std::move(borrowed), snapshot.voxel_type(), {snapshot.extent().width, snapshot.extent().height});
}

void cast_resident_partials(const WorkQueue& queue, const RenderRequest& request, const DeviceScene& scene) {
  const SlabRequest& wanted = request.slabs.value();
  const FrameBuffer partials(queue, wanted.partials.size_bytes());
  try {
    scene.launch_rays(
        scene.cast(), {},
        {partials.data<ray::Partial>(), z_range_of(request.plan.main().placement(), wanted.own), true, true});
    queue.gpu->copy({wanted.partials.data(), partials.data(), wanted.partials.size_bytes()}, queue.stream.get());
    wait_for(queue);
  } catch (...) {
    queue.stream.drain();
    throw;
  }
}

FrameReport stream_slabs(const std::shared_ptr<const WorkQueue>& queue, const Uploader& uploader,
                         const RenderRequest& request, bool skips, DeviceScene& scene) {
  const SlabRequest& wanted = request.slabs.value();
  const CastPlan& plan = request.plan;
  const std::size_t partial_bytes = sizeof(ray::Partial) * ray::ray_count(plan.cast) * ray::partials_per_ray(plan.cast);
  std::vector<SliceRange> slabs =
      choose_slabs(plan, wanted, wanted.budget_bytes - std::min<std::uint64_t>(wanted.budget_bytes, partial_bytes),
                   uploader.device().info().max_volume_side, skips);
  const FrameBuffer partials(*queue, partial_bytes);
  // From the front, for the middle ray at least, so that rays which have ended skip the slabs behind.
  ray::SlabPass pass{partials.data<ray::Partial>(), {}, plan.cast.source.forward.z > 0, true};
  if (!pass.is_higher) std::ranges::reverse(slabs);

  std::deque<StreamedField> fields;
  DeviceOccupancy occupancy(queue);
  if (skips) occupancy.reserve(most_cells(plan, slabs));
  plan.for_each_field([&](std::size_t volume, bool is_mask, const FieldPlan& field) {
    if (std::ranges::count(wanted.streamed, &field) == 0) return;
    const SlabNeeds needs = needs_of(plan, field, slabs);
    StreamedField& added = fields.emplace_back(queue, field, scene.field(volume, is_mask), needs.depth);
    added.tables.bricks_for(added.field).reserve(skips ? needs.bricks : 0);
  });

  CudaStream stream = queue->stream.get();
  FrameReport report;
  std::vector<std::function<UploadReport()>> uploads;
  try {
    for (const SliceRange own : slabs) {
      request.check_not_cancelled();
      const SliceRange main_read = slices_read(plan, plan.volumes.front().image, own);
      pass.z = z_range_of(plan.main().placement(), own);
      if (!may_be_in_view(plan.cast, pass.z) || !wanted.may_show(main_read)) continue;
      std::vector<Ticket> tickets;
      for (StreamedField& each : fields) {
        const SliceRange read = slices_read(plan, each.plan, own);
        const Ticket& ticket = tickets.emplace_back(
            uploader.upload(stack_within(each.plan.input->snapshot, read), each.arrays[report.slabs % 2]));
        each.tables.bind(each.plan, ticket.texture(), read, each.field);
        ticket.enqueue_wait(stream);
        if (skips) each.tables.bricks_for(each.field).update(each.plan, read, each.field);
      }
      occupancy.forget();
      scene.publish(plan, skips ? &occupancy : nullptr, main_read);
      scene.launch_rays(scene.cast(), {}, pass);
      pass.is_first = false;
      ++report.slabs;
      for (const Ticket& ticket : tickets) {
        ticket.protect_until_done(stream);
        uploads.push_back(deferred_report(ticket));
      }
    }
    // This pass marches no step, so it reads no voxel.
    pass.z = {};
    if (report.slabs == 0) scene.publish(plan, nullptr, {});
    scene.launch_rays(scene.cast(), wanted.partials.empty() ? scene.output() : ray::Output{}, pass);
    if (!wanted.partials.empty()) queue->gpu->copy({wanted.partials.data(), pass.partials, partial_bytes}, stream);
    wait_for(*queue);
  } catch (...) {
    // What is queued still uses the arrays and the partials.
    queue->stream.drain();
    throw;
  }
  for (const auto& upload : uploads) add_upload(report.upload, upload());
  return report;
}

}  // namespace lamina::detail

#include "labels/segments.hpp"

#include <algorithm>

#include "lamina/detail/text.hpp"

namespace lamina::detail {
namespace {

// A label map that segments are being drawn into.
class SegmentCanvas {
 public:
  SegmentCanvas(std::shared_ptr<const SegmentGrid> grid, bool is_wide)
      : grid_(std::move(grid)),
        is_wide_(is_wide),
        stack_(Stack::allocate(is_wide ? VoxelType::uint16 : VoxelType::uint8, grid_->placement.extent(),
                               grid_->placement.geometry())) {
    // Nothing else has the stack yet, so its slices may be written after the edit.
    Edit edit = stack_.edit();
    for (int z = 0; z < grid_->placement.extent().depth; ++z) slices_.push_back(edit.bytes(z));
  }

  [[nodiscard]] bool has_room_for(const LabelSegment& segment) const {
    const auto is_free = [&](const Run& run) {
      std::byte bits{};
      for (const std::byte byte : bytes_of(run)) bits |= byte;
      return bits == std::byte{};
    };
    return is_same_grid(grid_->placement, segment.grid->placement) && std::ranges::all_of(segment.runs, is_free);
  }

  void draw(const LabelSegment& segment) {
    for (const Run& run : segment.runs) {
      std::byte* first = bytes_of(run).data();
      if (is_wide_) {
        std::fill_n(reinterpret_cast<std::uint16_t*>(first), run.length(), segment.info.label);
      } else {
        std::fill_n(first, run.length(), static_cast<std::byte>(segment.info.label));
      }
    }
    labels_.push_back(segment.info);
  }

  [[nodiscard]] Stack finish() {
    std::ranges::sort(labels_, {}, &LabelInfo::label);
    const Metadata& source = grid_->metadata;
    stack_.edit().set_metadata({.frame_of_reference = source.frame_of_reference,
                                .labels = labels_,
                                .has_spacing = source.has_spacing,
                                .has_orientation = source.has_orientation});
    return stack_;
  }

 private:
  [[nodiscard]] std::span<std::byte> bytes_of(const Run& run) const {
    const std::size_t size = is_wide_ ? 2 : 1;
    return slices_[run.z].subspan(size * run.y * grid_->placement.extent().width + size * run.x, size * run.length());
  }

  std::shared_ptr<const SegmentGrid> grid_;
  bool is_wide_;
  Stack stack_;
  std::vector<std::span<std::byte>> slices_;
  std::vector<LabelInfo> labels_;
};

bool needs_two_bytes(const std::vector<LabelSegment>& segments) {
  return std::ranges::any_of(segments, [](const LabelSegment& segment) { return segment.info.label > UINT8_MAX; });
}

}  // namespace

MapSegments segments_of(const Stack& map, int threads) {
  const Snapshot snapshot = map.snapshot();
  const auto grid = std::make_shared<const SegmentGrid>(SegmentGrid{snapshot.placement(), snapshot.metadata()});
  LabelRuns runs = label_runs(snapshot, threads);
  for (const LabelInfo& info : snapshot.metadata().labels) {
    if (info.label >= 1 && info.label <= max_label) runs.by_label.try_emplace(info.label);
  }
  const LabelInfos infos(snapshot.metadata());
  MapSegments found{.has_other_values = runs.has_other_values};
  for (auto& [label, own] : runs.by_label) found.segments.push_back({infos[label], std::move(own), grid});
  return found;
}

LabelMaps pack_segments(std::vector<LabelSegment> segments) {
  std::vector<std::pair<std::int64_t, std::size_t>> order;
  for (std::size_t i = 0; i < segments.size(); ++i) order.emplace_back(-voxel_count(segments[i].runs), i);
  std::ranges::sort(order);

  const bool is_wide = needs_two_bytes(segments);
  std::vector<SegmentCanvas> canvases;
  for (const auto& entry : order) {
    const LabelSegment segment = std::move(segments[entry.second]);
    const auto fits = [&](const SegmentCanvas& canvas) { return segment.runs.empty() || canvas.has_room_for(segment); };
    const auto found = std::ranges::find_if(canvases, fits);
    if (found == canvases.end() && canvases.size() == max_label_maps) {
      throw Unsupported(text("the labels overlap so much, or lie on so many grids, that they need over ",
                             max_label_maps, " label maps; give fewer at a time"));
    }
    (found != canvases.end() ? *found : canvases.emplace_back(segment.grid, is_wide)).draw(segment);
  }
  LabelMaps maps;
  for (SegmentCanvas& canvas : canvases) maps.push_back(canvas.finish());
  return maps;
}

Stack overlay_segments(const std::vector<LabelSegment>& segments) {
  SegmentCanvas canvas(segments.at(0).grid, needs_two_bytes(segments));
  for (const LabelSegment& segment : segments) canvas.draw(segment);
  return canvas.finish();
}

}  // namespace lamina::detail

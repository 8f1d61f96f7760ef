#include "lamina/table_mask.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"
#include "masks/coarse_mask.hpp"

namespace lamina {
namespace {

constexpr double cell_mm = 2;
constexpr float air_hu = -1000;
constexpr float solid_hu = -500;
constexpr float fat_hu = -200;
// Denser voxels count as this, so that a thin dense shell does not swell when voxels are averaged.
constexpr float densest_hu = 200;
// Every table's shell is thinner than twice this.
constexpr double core_radius_mm = 5;
// A thin component no wider than this that touches the body is an ear, a nose or a finger.
constexpr double appendage_mm = 35;
// A table has the same cross-section at this distance along the patient, and at twice this distance.
constexpr double probe_mm = 35;

// What is known of a cell, which is a block of voxels about `cell_mm` wide within one slice.
enum Flag : std::uint8_t {
  solid = 1,  // above `solid_hu`
  dense = 2,  // above `fat_hu`
  core = 4,   // deep inside solid matter
  body = 8,
  thin = 16,  // solid, but far from the body's cores
  near_thin = 32,
  table_like = 64,  // thin, and running along the patient
  seen = 128,       // by a flood fill
};

enum class Morphology : std::uint8_t { erode, dilate };

// The indices of the cells of one connected component.
using Component = std::vector<std::ptrdiff_t>;

// Separates the patient from the table by morphology, on a copy of the CT that is downsampled within each slice.
class TableSegmenter {
 public:
  TableSegmenter(const Snapshot& ct, int threads) : threads_(threads) {
    const Vec3 voxel_mm = ct.placement().spacing_mm();
    const Extent voxels = ct.extent();
    const auto merged = [](double mm, int count) {
      return static_cast<int>(std::clamp(cell_mm / mm, 1.0, 1.0 * count));
    };
    merge_ = {merged(voxel_mm.x, voxels.width), merged(voxel_mm.y, voxels.height)};
    count_ = {(voxels.width - 1) / merge_[0] + 1, (voxels.height - 1) / merge_[1] + 1, voxels.depth};
    stride_ = {1, count_[0], std::ptrdiff_t{count_[0]} * count_[1]};
    spacing_mm_ = {voxel_mm.x * merge_[0], voxel_mm.y * merge_[1], voxel_mm.z};
    flags_.resize(stride_[2] * count_[2]);
    each_slice([&](int z) {
      visit_voxel_type(ct.voxel_type(), [&]<class Voxel>(Voxel) {
        if constexpr (std::is_arithmetic_v<Voxel>) classify<Voxel>(ct, z);
      });
    });
  }

  [[nodiscard]] bool has_air() const {
    return std::any_of(flags_.begin(), flags_.end(), [](std::uint8_t flag) { return (flag & solid) == 0; });
  }

  // Marks the cores, and marks as `body` those that are large and mostly dense. False if there is no such core.
  bool find_cores() {
    apply(Morphology::erode, solid, core, radii(core_radius_mm));
    std::vector<Component> cores;
    std::size_t largest = 0;
    for (std::ptrdiff_t cell = 0; cell < std::ssize(flags_); ++cell) {
      if ((flags_[cell] & (core | seen)) != core) continue;
      Component component = flood_fill(cell, core, core, 3);
      if (share(component, dense) < 0.5) continue;
      largest = std::max(largest, component.size());
      cores.push_back(std::move(component));
    }
    for (const Component& component : cores) {
      if (component.size() * 200 >= largest) mark(component, body);
    }
    return largest > 0;
  }

  // Grows the cores back to the skin, takes in the thin parts that are not table, and adds one cell for where the skin
  // fades into the air.
  void grow_body(const Placement& placement) {
    apply(Morphology::dilate, body, body, radii(core_radius_mm));
    for (std::uint8_t& flag : flags_) flag |= (flag & (solid | body)) == solid ? thin : 0;
    apply(Morphology::dilate, thin, near_thin, {1, 1, 0});
    std::vector<std::uint8_t> was_probed(count_[2]);
    // On one thread, as it reads other slices.
    for (int z = 0; z < count_[2]; ++z) was_probed[z] = mark_table_like(placement, z) ? 1 : 0;
    each_slice([&](int z) {
      // The bones of a face are thin and wide, but unlike a table they do not continue along the patient.
      if (was_probed[z] != 0)
        add_thin_parts(z, 0, [&](const Component& component) { return share(component, table_like) < 0.25; });
      add_thin_parts(z, table_like, [&](const Component& component) { return width_mm(component) <= appendage_mm; });
    });
    apply(Morphology::dilate, body, body, {1, 1, 0});
  }

  // `front_to_back` is the axis of the slices that runs most nearly that way, if either does.
  void fill_body(std::optional<int> front_to_back) {
    each_slice([&](int z) {
      if (front_to_back) fill_between(z, *front_to_back);
      fill_holes(z);
    });
  }

  [[nodiscard]] Stack to_stack(const Snapshot& ct) const {
    Stack mask = detail::allocate_coarse_mask(ct.placement(), ct.metadata().frame_of_reference, merge_[0], merge_[1]);
    Edit edit = mask.edit();
    const std::uint8_t* flag = flags_.data();
    for (int z = 0; z < count_[2]; ++z) {
      for (std::uint8_t& voxel : edit.voxels<std::uint8_t>(z)) voxel = (*flag++ & body) != 0 ? 1 : 0;
    }
    return mask;
  }

 private:
  void each_slice(const std::function<void(int)>& work) const {
    detail::parallel_for(
        count_[2], [&](std::size_t z) { work(static_cast<int>(z)); }, threads_);
  }

  template <class Voxel>
  void classify(const Snapshot& ct, int z) {
    const Slice& slice = ct.slices()[z];
    const Extent voxels = ct.extent();
    const auto slope = static_cast<float>(slice.rescale.slope);
    const auto intercept = static_cast<float>(slice.rescale.intercept);
    const auto padding = static_cast<float>(ct.metadata().padding_value.value_or(NAN));
    std::vector<float> sums(voxels.width);
    for (int y = 0; y < count_[1]; ++y) {
      std::fill(sums.begin(), sums.end(), 0);
      const int rows = std::min(merge_[1], voxels.height - y * merge_[1]);
      for (int row = 0; row < rows; ++row) {
        const std::byte* bytes = slice.row(y * merge_[1] + row);
        for (int x = 0; x < voxels.width; ++x) {
          Voxel stored;
          std::memcpy(&stored, bytes + x * sizeof stored, sizeof stored);
          const float hu = stored * slope + intercept;
          sums[x] += stored != padding && hu > air_hu ? std::min(hu, densest_hu) : air_hu;
        }
      }
      for (int x = 0; x < count_[0]; ++x) {
        const int columns = std::min(merge_[0], voxels.width - x * merge_[0]);
        float sum = 0;
        for (int column = 0; column < columns; ++column) sum += sums[x * merge_[0] + column];
        const float hu = sum / (rows * columns);
        flags_[z * stride_[2] + y * stride_[1] + x] = (hu > solid_hu ? solid : 0) | (hu > fat_hu ? dense : 0);
      }
    }
  }

  [[nodiscard]] std::array<int, 3> radii(double mm) const {
    std::array<int, 3> cells{};
    for (int axis = 0; axis < 3; ++axis) {
      cells[axis] = static_cast<int>(std::min(mm / spacing_mm_[axis], 1.0 * count_[axis]));
    }
    return cells;
  }

  // Erodes or dilates the cells that have `from` by a box, and sets `to` in the result. The box ends at the volume's
  // faces. Clears `seen`.
  void apply(Morphology operation, Flag from, Flag to, std::array<int, 3> radius) {
    // Erosion is the dilation of the complement.
    const std::uint8_t flip = operation == Morphology::erode ? 1 : 0;
    std::vector<std::uint8_t> now(flags_.size());
    std::transform(flags_.begin(), flags_.end(), now.begin(), [=](std::uint8_t f) { return ((f & from) != 0) ^ flip; });
    std::vector<std::uint8_t> next = now;
    for (int axis = 0; axis < 3; ++axis) {
      // Cells that differ only in this axis and the ones before it are contiguous.
      const std::ptrdiff_t run = stride_[axis] * count_[axis];
      for (std::ptrdiff_t first = 0; first < std::ssize(now); first += run) {
        const std::uint8_t* in = now.data() + first;
        std::uint8_t* out = next.data() + first;
        for (std::ptrdiff_t shift = stride_[axis]; shift <= radius[axis] * stride_[axis]; shift += stride_[axis]) {
          for (std::ptrdiff_t i = shift; i < run; ++i) out[i] |= in[i - shift];
          for (std::ptrdiff_t i = shift; i < run; ++i) out[i - shift] |= in[i];
        }
      }
      now = next;
    }
    std::transform(flags_.begin(), flags_.end(), now.begin(), flags_.begin(),
                   [=](std::uint8_t f, std::uint8_t hit) { return (f & ~seen) | (hit != flip ? to : 0); });
  }

  [[nodiscard]] int along(int axis, std::ptrdiff_t cell) const { return cell / stride_[axis] % count_[axis]; }

  // Marks as seen, and returns, the cells joined to `start` along the first `axes` whose flags in `mask` are `wanted`.
  Component flood_fill(std::ptrdiff_t start, int mask, int wanted, int axes) {
    Component component;
    std::vector<std::ptrdiff_t> seeds{start};
    const auto open = [&](std::ptrdiff_t cell) { return (flags_[cell] & (mask | seen)) == wanted; };
    while (!seeds.empty()) {
      std::ptrdiff_t first = seeds.back();
      seeds.pop_back();
      if (!open(first)) continue;
      const std::ptrdiff_t row = first - along(0, first);
      while (first > row && open(first - 1)) --first;
      std::ptrdiff_t end = first;
      for (; end < row + count_[0] && open(end); ++end) {
        flags_[end] |= seen;
        component.push_back(end);
      }
      const auto seed_runs = [&](std::ptrdiff_t shift) {
        for (std::ptrdiff_t cell = first + shift; cell < end + shift; ++cell) {
          if (open(cell) && (cell == first + shift || !open(cell - 1))) seeds.push_back(cell);
        }
      };
      for (int axis = 1; axis < axes; ++axis) {
        if (along(axis, row) > 0) seed_runs(-stride_[axis]);
        if (along(axis, row) + 1 < count_[axis]) seed_runs(stride_[axis]);
      }
    }
    return component;
  }

  [[nodiscard]] double share(const Component& component, Flag flag) const {
    return std::count_if(component.begin(), component.end(),
                         [&](std::ptrdiff_t i) { return (flags_[i] & flag) != 0; }) /
           static_cast<double>(component.size());
  }

  void mark(const Component& component, Flag flag) {
    for (const std::ptrdiff_t cell : component) flags_[cell] |= flag;
  }

  // Marks the thin cells that have thin cells far towards the head or the feet. False if the scan is too short to tell.
  bool mark_table_like(const Placement& placement, int z) {
    const Index middle{placement.extent().width / 2, placement.extent().height / 2, z};
    std::vector<Index> probes;
    for (const double reach : {-2, -1, 1, 2}) {
      const std::optional<Index> far =
          placement.voxel_at(placement.voxel_center_mm(middle) + Vec3{0, 0, reach * probe_mm});
      if (far) probes.push_back({(far->x - middle.x) / merge_[0], (far->y - middle.y) / merge_[1], far->z});
    }
    if (probes.empty()) return false;
    for (std::ptrdiff_t cell = z * stride_[2]; cell < (z + 1) * stride_[2]; ++cell) {
      if ((flags_[cell] & thin) == 0) continue;
      int hits = 0;
      for (const Index& probe : probes) {
        const int x = std::clamp(along(0, cell) + probe.x, 0, count_[0] - 1);
        const int y = std::clamp(along(1, cell) + probe.y, 0, count_[1] - 1);
        hits += (flags_[probe.z * stride_[2] + y * stride_[1] + x] & near_thin) != 0 ? 1 : 0;
      }
      if (2 * hits >= std::ssize(probes)) flags_[cell] |= table_like;
    }
    return true;
  }

  [[nodiscard]] bool touches_body(const Component& component) const {
    for (const std::ptrdiff_t cell : component) {
      for (int axis = 0; axis < 2; ++axis) {
        const int at = along(axis, cell);
        if (at > 0 && (flags_[cell - stride_[axis]] & body) != 0) return true;
        if (at + 1 < count_[axis] && (flags_[cell + stride_[axis]] & body) != 0) return true;
      }
    }
    return false;
  }

  [[nodiscard]] double width_mm(const Component& component) const {
    double width = 0;
    for (int axis = 0; axis < 2; ++axis) {
      const auto [low, high] =
          std::minmax_element(component.begin(), component.end(),
                              [&](std::ptrdiff_t a, std::ptrdiff_t b) { return along(axis, a) < along(axis, b); });
      width = std::max(width, (along(axis, *high) - along(axis, *low)) * spacing_mm_[axis]);
    }
    return width;
  }

  // Adds to the body each thin component of a slice that touches the body and `belongs`. Cells that have the flag
  // `left_out` are in no component.
  void add_thin_parts(int z, int left_out, const std::function<bool(const Component&)>& belongs) {
    const std::ptrdiff_t first = z * stride_[2];
    const int mask = thin | body | left_out;
    for (std::ptrdiff_t cell = first; cell < first + stride_[2]; ++cell) {
      if ((flags_[cell] & (mask | seen)) != thin) continue;
      const Component component = flood_fill(cell, mask, thin, 2);
      if (touches_body(component) && belongs(component)) mark(component, body);
    }
    for (std::uint8_t& flag : std::span(flags_).subspan(first, stride_[2])) flag &= ~seen;
  }

  // No table lies between a patient's front and back. This keeps lungs that the field of view has cut open.
  void fill_between(int z, int axis) {
    for (int line = 0; line < count_[1 - axis]; ++line) {
      std::uint8_t* cells = flags_.data() + z * stride_[2] + line * stride_[1 - axis];
      int first = 0;
      int last = count_[axis] - 1;
      while (first < last && (cells[first * stride_[axis]] & body) == 0) ++first;
      while (first < last && (cells[last * stride_[axis]] & body) == 0) --last;
      for (int i = first + 1; i < last; ++i) cells[i * stride_[axis]] |= body;
    }
  }

  void fill_holes(int z) {
    const std::ptrdiff_t first = z * stride_[2];
    for (int axis = 0; axis < 2; ++axis) {
      for (int i = 0; i < count_[axis]; ++i) {
        const std::ptrdiff_t edge = first + i * stride_[axis];
        for (const std::ptrdiff_t cell : {edge, edge + (count_[1 - axis] - 1) * stride_[1 - axis]}) {
          if ((flags_[cell] & (body | seen)) == 0) flood_fill(cell, body, 0, 2);
        }
      }
    }
    for (std::ptrdiff_t cell = first; cell < first + stride_[2]; ++cell) {
      if ((flags_[cell] & seen) == 0) flags_[cell] |= body;
    }
  }

  int threads_;
  std::array<int, 2> merge_;  // voxels in a cell, along x and y
  std::array<int, 3> count_;
  std::array<std::ptrdiff_t, 3> stride_;
  std::array<double, 3> spacing_mm_;
  std::vector<std::uint8_t> flags_;
};

std::optional<int> front_to_back_axis(const Geometry& geometry) {
  if (std::abs(geometry.y_axis.y) > 0.7) return 1;
  if (std::abs(geometry.x_axis.y) > 0.7) return 0;
  return std::nullopt;
}

}  // namespace

Stack table_mask(const Stack& ct, int threads) {
  const Snapshot snapshot = ct.snapshot();
  const std::string& modality = snapshot.metadata().modality;
  if (snapshot.voxel_type() == VoxelType::rgb8 || (!modality.empty() && modality != "CT")) {
    throw Unsupported(detail::text("the table can be found only in a CT, and this scan is ",
                                   snapshot.voxel_type() == VoxelType::rgb8 ? "in colour" : modality));
  }
  if (snapshot.extent().depth == 0) throw Unsupported("the table cannot be found in a scan with no slices");
  TableSegmenter segmenter(snapshot, threads);
  if (!segmenter.has_air()) {
    throw Unsupported(detail::text("the table is found by the air around it, and no value is below ", solid_hu,
                                   "; the scan may not be in Hounsfield units"));
  }
  if (!segmenter.find_cores()) {
    throw Unsupported(detail::text("no patient was found: nothing above ", fat_hu, " HU is ", 2 * core_radius_mm,
                                   " mm thick; crop the table away instead"));
  }
  segmenter.grow_body(snapshot.placement());
  segmenter.fill_body(front_to_back_axis(snapshot.placement().geometry()));
  return segmenter.to_stack(snapshot);
}

}  // namespace lamina

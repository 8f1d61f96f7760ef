#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "lamina/detail/pane_content.hpp"
#include "lamina/scene.hpp"

// Turns a pane's content and its loaded stacks into a renderer's layers, for the viewer and for `lamina render`.
namespace lamina::detail {

/// What a load or a derivation gave: one stack, or the maps of a segmentation.
struct MadeStacks {
  std::vector<Stack> stacks;
  std::vector<std::string> warnings;
  /// Of a region: the least value that its last growth took.
  std::optional<double> threshold;
};

/// Keeps derived stacks between frames.
class DerivedCache {
 public:
  /// A region changes with each stroke of the brush, so it has its own cache and evicts no `lasting` stack.
  enum class Kind : std::uint8_t { lasting, region };

  virtual ~DerivedCache() = default;
  /// Returns what is kept under the key, or else keeps what `make` returns.
  [[nodiscard]] virtual MadeStacks get(Kind kind, const std::string& key, const std::stop_token& stop,
                                       const std::function<MadeStacks()>& make) = 0;
};

/// The stacks that a `PaneContent` names, as they were loaded: not yet moved, straightened or cut.
struct PaneStacks {
  Stack volume;
  /// Its `volumes` begin with the further channels and then the further fused volumes; others may follow. A `mask`
  /// takes the place of the table's.
  Layers layers;
  /// The sources of `PaneContent::region` and `region_cut`.
  std::optional<Stack> region_source;
  std::optional<Stack> region_cut_source;
};

/// The lassos' cuts through the overlays. `Layers` has no mask for its labels or its fused stack, so those are drawn as
/// further volumes with masks. With no lassos and no region, the layers and the scene stay as they are.
struct OverlayCuts {
  std::optional<Stack> labels_mask;
  std::optional<Stack> fused_mask;
  /// The place among the further volumes that the fused stack takes. Those from there on are drawn over it.
  std::size_t fused_place = 0;

  [[nodiscard]] Layers applied_to(Layers layers) const;
  /// The scene for `applied_to(uncut)`.
  [[nodiscard]] Scene applied_to(Scene scene, const Layers& uncut) const;
};

/// A pane's stacks, each in its place. Measure `layers`, and draw them with `cuts` applied.
struct PaneLayers {
  Stack stack;
  /// Its `volumes` are the further channels, the further fused volumes, the region, and any others.
  Layers layers;
  OverlayCuts cuts;
};

/// Moves, straightens and cuts a pane's stacks. Thread-safe if the cache is. Its calls throw as `moved`, `straighten`,
/// `make_region`, `table_mask` and `lasso_mask` do.
class PaneBuilder {
 public:
  /// `cache` may be null, and must outlive the builder.
  explicit PaneBuilder(int threads, std::stop_token stop = {}, DerivedCache* cache = nullptr)
      : threads_(threads), stop_(std::move(stop)), cache_(cache) {}

  /// The stack, moved and straightened as the choice says. `is_labels` is for voxels that must not be interpolated.
  [[nodiscard]] Stack placed(const Stack& stack, const SeriesChoice& choice, bool is_labels = false) const;
  /// The region's label map on `source`, which is as it was loaded. It is moved, but not straightened.
  [[nodiscard]] MadeStacks region(const Stack& source, const RegionChoice& choice) const;
  [[nodiscard]] PaneLayers build(const PaneContent& content, const PaneStacks& stacks) const;

 private:
  [[nodiscard]] MadeStacks derived(DerivedCache::Kind kind, const std::string& key,
                                   const std::function<MadeStacks()>& make) const;
  [[nodiscard]] Stack placed(const Stack& stack, const SeriesChoice& choice, bool is_labels,
                             DerivedCache::Kind kind) const;
  [[nodiscard]] Stack shown_region(const Stack& source, const RegionChoice& choice, const SeriesChoice& volume) const;
  /// `earlier`, with the lassos cut from it. It lies on the stack's grid.
  [[nodiscard]] std::optional<Stack> cut_by_lassos(const Stack& stack, const std::optional<Stack>& earlier,
                                                   const std::vector<Lasso>& lassos) const;
  [[nodiscard]] std::optional<Stack> main_mask(const PaneContent& content, const PaneStacks& stacks,
                                               const Stack& shown) const;
  /// The masks for the pane's labels and fused stack, which are already placed.
  [[nodiscard]] OverlayCuts overlay_cuts(const PaneContent& content, const PaneLayers& pane) const;

  int threads_;
  std::stop_token stop_;
  DerivedCache* cache_;
};

}  // namespace lamina::detail

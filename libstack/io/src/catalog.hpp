#pragma once

#include <filesystem>
#include <vector>

#include "discovery.hpp"

namespace lamina::detail {

/// Throws `InvalidArgument` unless the index of the named thing is from 0 to `count - 1`.
void check_index(const char* name, int index, std::size_t count);

/// The immutable data that all copies of a `Catalog` share.
struct CatalogState {
  /// Sorts the series and applies the options. Throws as `Catalog::open` does if there is no series at `path`.
  [[nodiscard]] static Catalog make(const std::filesystem::path& path, DiscoveryResult found,
                                    const OpenOptions& options);

  [[nodiscard]] static const Series& series_of(const Catalog& catalog, int index) {
    return catalog.state_->series.at(index);
  }

  std::vector<Series> series;
  std::vector<SeriesInfo> infos;
  std::vector<SkippedFile> skipped;
};

}  // namespace lamina::detail

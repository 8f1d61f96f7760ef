#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lamina/figure.hpp"

namespace lamina::cli {

/// The flags that make a picture a figure, as typed.
struct FigureArguments {
  std::vector<std::string> panels;
  std::optional<int> columns;
  std::optional<int> dpi;
  std::optional<bool> legend;
  bool contact_sheet = false;
  bool split_channels = false;

  /// Whether the picture has panels or margins, and so is more than one frame.
  [[nodiscard]] bool is_figure(const Annotations& annotations) const {
    return contact_sheet || split_channels || !panels.empty() || legend == true || (dpi && annotations.color_bar);
  }

  /// Throws `UsageError`.
  [[nodiscard]] std::vector<Panel> parsed_panels() const;

  /// `has_size` says whether the user chose the scene's size.
  [[nodiscard]] Figure figure(const Scene& scene, bool has_size, const Annotations& annotations) const;
};

}  // namespace lamina::cli

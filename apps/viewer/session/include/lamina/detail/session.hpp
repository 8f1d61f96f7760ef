#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/detail/json_fields.hpp"
#include "lamina/io.hpp"
#include "lamina/lasso.hpp"
#include "lamina/scene.hpp"

// Reads saved viewer sessions, and the parts that they share with the page's requests.
namespace lamina::detail {

inline constexpr std::size_t max_lassos = 64;

/// Selects a series by its id, one of its time frames, and whether to convert PET values to SUV.
struct SeriesChoice {
  std::string id;
  int frame = 0;
  bool suv = false;
};

/// The data that a viewer pane shows: its volume, overlays and cuts. A `Scene` says how to draw them.
struct PaneContent {
  SeriesChoice volume;
  std::optional<SeriesChoice> labels;
  std::optional<SeriesChoice> fused;
  bool remove_table = false;
  std::vector<Lasso> lassos;
  /// The frames of `volume` that are drawn with it as channels. The scene has a style for each.
  std::vector<int> more_channels;
};

/// One pane of a session file.
struct SavedPane {
  PaneContent content;
  Scene scene;
};

/// An id for each series. It depends only on the headers, so it stays the same when the files move.
[[nodiscard]] std::vector<std::string> series_ids(std::span<const SeriesInfo> series);
/// The index of the series with this id. Ignores the "-N" suffix that the viewer adds to tell two inputs apart.
[[nodiscard]] std::optional<int> find_series(std::span<const SeriesInfo> series, std::string_view id);
/// Describes a stack in memory as a catalog would describe a series.
[[nodiscard]] SeriesInfo series_info_of(const Stack& stack, std::string description,
                                        std::span<const Stack> more_channels = {});

/// These throw `InvalidArgument`, naming the key.
[[nodiscard]] SeriesChoice read_choice(const JsonFields& fields);
[[nodiscard]] PaneContent read_content(const JsonFields& fields);

/// Reads the named pane of a session, or else the pane that was in view. Returns nothing if the text is not a session.
/// Throws `InvalidArgument`, and `Unsupported` past a size limit or for a later format version.
[[nodiscard]] std::optional<SavedPane> read_session(std::string_view json, const std::optional<std::string>& pane = {});

}  // namespace lamina::detail

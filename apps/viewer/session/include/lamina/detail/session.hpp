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

// What the viewer's page says of its panes, in its requests and in session files.
namespace lamina::detail {

inline constexpr std::size_t max_lassos = 64;

struct SeriesChoice {
  std::string id;
  int frame = 0;
  bool suv = false;
};

/// What a pane shows, apart from its scene.
struct Content {
  SeriesChoice volume;
  std::optional<SeriesChoice> labels;
  std::optional<SeriesChoice> fused;
  bool remove_table = false;
  std::vector<Lasso> lassos;
};

/// One pane of a session file.
struct SavedPane {
  Content content;
  Scene scene;
};

/// A name for each series that depends on its headers alone, and so is the same wherever its files are.
[[nodiscard]] std::vector<std::string> series_ids(std::span<const SeriesInfo> series);
/// Which of the series an id stands for, also one that the viewer lengthened to tell two inputs apart.
[[nodiscard]] std::optional<int> find_series(std::span<const SeriesInfo> series, std::string_view id);
/// For a stack that no catalog lists.
[[nodiscard]] SeriesInfo series_info_of(const Stack& stack, std::string description);

/// These throw `InvalidArgument`, naming the key.
[[nodiscard]] SeriesChoice read_choice(const JsonFields& fields);
[[nodiscard]] Content read_content(const JsonFields& fields);

/// Nothing if the text is no session. Without a name, it takes the pane that was in view. Throws `InvalidArgument`, and
/// `Unsupported` past a limit or for a format version from a later release.
[[nodiscard]] std::optional<SavedPane> read_session(std::string_view json, const std::optional<std::string>& pane = {});

}  // namespace lamina::detail

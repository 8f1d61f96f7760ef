#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/detail/file_hasher.hpp"
#include "lamina/io.hpp"

// The ids by which the viewer and its sessions know a series. An id is a hash of the series' UID or name and its size.
// "-" and a hash of the contents may follow. Sessions of formats 1 and 2 have "-" and a small number there instead, for
// a series with the name and size of one in an earlier input.
namespace lamina::detail {

/// The ids of formats 1 and 2. They depend only on the headers, and on the order of series of one name and size.
[[nodiscard]] std::vector<std::string> header_ids(std::span<const SeriesInfo> series);

/// The id of each series. DICOM has its header id, and all other formats have a hash of their contents too.
[[nodiscard]] std::vector<std::string> series_ids(const Catalog& catalog, FileHasher& hasher);

/// The part of an id before its "-", and the part after it.
[[nodiscard]] std::string_view header_part(std::string_view id);
[[nodiscard]] std::string_view suffix_part(std::string_view id);

/// Whether a series with this hash of its contents is the id's. Unset if either has no hash that a copy would share.
[[nodiscard]] std::optional<bool> has_same_contents(std::string_view id, const std::function<std::string()>& hash);

/// The indices of the series that have the id's name and size. Reads no file.
[[nodiscard]] std::vector<int> series_named(std::span<const SeriesInfo> series, std::string_view id);

/// Describes a stack in memory as a catalog would describe a series.
[[nodiscard]] SeriesInfo series_info_of(const Stack& stack, std::string description,
                                        std::span<const Stack> more_channels = {});

}  // namespace lamina::detail

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "lamina/dicomweb.hpp"

namespace lamina::cli {

/// The INPUT argument, and the flags that say how to read it, as typed.
struct InputChoice {
  std::string name;
  std::optional<int> series;
  std::optional<int> frame;
  std::optional<std::string> spacing;
  std::optional<std::string> raw_size;
  std::optional<std::string> raw_type;
  std::optional<std::uint64_t> raw_offset;
  bool suv = false;
  int timeout_s = WebOptions().timeout_s;
  /// The flag that messages suggest for choosing a series.
  std::string series_flag = "--series";
  /// As in `LoadOptions`.
  bool palette_indices = false;
  /// If set, says which files in the folder are not part of the input.
  std::function<bool(const std::filesystem::path& file)> is_ignored;
  std::optional<int> time;
  std::optional<int> level;
  std::optional<std::string> box;
  /// As in `LoadOptions`, unless a level is chosen.
  bool as_needed = false;
  /// Set once a server has shown the URL to be that of an OME-Zarr store.
  bool is_known_store = false;

  [[nodiscard]] bool is_url() const;
  [[nodiscard]] bool is_store_url() const;
  /// Whether `name` is the URL of a whole DICOMweb service or study, and not of one series.
  [[nodiscard]] bool is_search() const { return is_url() && !is_store_url() && !is_dicomweb_series(name); }
  /// The name for messages. A URL loses its password and its query, which may hold a key.
  [[nodiscard]] std::string display_name() const;
  /// Throws `UsageError`.
  [[nodiscard]] OpenOptions open_options() const;
  /// Takes the token from LAMINA_DICOMWEB_TOKEN.
  [[nodiscard]] WebOptions web_options() const;
  /// Another input, with this one's timeout and `as_needed`. `flag` chooses its series, and `number` is that flag's
  /// value.
  [[nodiscard]] InputChoice beside(const std::string& other, const char* flag, std::optional<int> number = {}) const {
    return {.name = other, .series = number, .timeout_s = timeout_s, .series_flag = flag, .as_needed = as_needed};
  }
};

/// The one cache of all inputs' chunks. Replace it only before any is opened.
[[nodiscard]] ChunkCache& shared_chunk_cache();

}  // namespace lamina::cli

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "volumes/text_header.hpp"

namespace lamina::detail {

/// What a NRRD header says about one axis.
struct NrrdAxis {
  /// Time, lists and the components of a vector are all frames.
  enum class Role { space, color, frames };

  std::int64_t size = 1;
  Role role = Role::space;
  /// The step from one sample to the next in the header's space, with at least three coordinates. May be empty.
  std::vector<double> direction;
  /// For a header with no space: the step, and the centre of the first sample.
  std::optional<double> spacing;
  std::optional<double> first_center;
  std::string unit;
  /// Whether its frames are channels.
  bool has_channels = false;
};

/// The axes in the file's order, of which at most three are in space. Adds a warning if it has to guess a role.
/// Throws `FileError` or `Unsupported`.
[[nodiscard]] std::vector<NrrdAxis> read_nrrd_axes(const TextHeader& fields, std::vector<std::string>& warnings);

/// The vectors of a field such as "none (1,0,0) (0,1,0)". One that is "none" or all NaN is empty.
[[nodiscard]] std::vector<std::vector<double>> read_nrrd_vectors(const TextHeader& fields, const char* key,
                                                                 std::size_t count);

/// The words of a field, each of which may be in quotation marks. None if the field is missing.
[[nodiscard]] std::vector<std::string> read_nrrd_words(const TextHeader& fields, const char* key);

}  // namespace lamina::detail

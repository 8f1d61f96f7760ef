#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pictures/picture.hpp"

namespace lamina::detail {

struct TiffFile;

/// One file of an OME-TIFF dataset, whose planes may be spread over several.
struct OmeFile {
  FileSource source;
  /// Null for a companion file, which is only OME-XML.
  std::shared_ptr<const TiffFile> tiff;
  /// May be empty.
  std::string uuid;

  /// A one-page file that is a dataset by itself counts as a picture, and may be one slice of a folder.
  [[nodiscard]] bool has_one_page() const;
};

/// `start` is the first bytes of a file, or of a TIFF's description.
[[nodiscard]] bool is_ome_xml(std::string_view start);
/// Throws `FileError` or `Unsupported`.
[[nodiscard]] OmeFile open_ome_companion(const FileSource& source, const InputFile& file);

/// Makes a series of each image that the files describe, and opens any further files that a description names. Each of
/// `files` ends up in `found` or in `pictures`. Throws `Cancelled`.
void group_ome(const std::vector<OmeFile>& files, DiscoveryResult& found, std::vector<Picture>& pictures, IoJob& job);

}  // namespace lamina::detail

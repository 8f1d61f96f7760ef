#pragma once

#include "discovery.hpp"
#include "zarr/store.hpp"

namespace lamina::detail {

/// Whether a file of this name makes its folder a Zarr store.
[[nodiscard]] bool is_zarr_metadata(const std::filesystem::path& name);

/// A file that makes the folder a Zarr store. For a folder that is only named as one, the file that it lacks.
[[nodiscard]] std::optional<std::filesystem::path> zarr_metadata_in(const std::filesystem::path& folder);

/// Lists the images of an OME-Zarr store, each followed by its label images. `path` names the store in messages. What
/// cannot be read is among the refused files. Throws `Cancelled`.
[[nodiscard]] DiscoveryResult open_ome_zarr(const std::shared_ptr<const ZarrStore>& store,
                                            const std::filesystem::path& path, IoJob& job);

}  // namespace lamina::detail

#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/save.hpp"
#include "options/input.hpp"

// For the commands that write a volume.
namespace lamina::cli {

/// Checks before the long work that `save` knows the format, and can write there. Throws `UsageError` or `FileError`.
void check_volume_output(std::string_view flag, const std::filesystem::path& output);

/// Throws `UsageError` if writing `output` would replace a file that was read. An OME-Zarr folder replaces all in it.
void check_is_kept(std::string_view flag, const std::filesystem::path& output, const std::filesystem::path& read);
/// The same for every file or store of an input.
void check_is_kept(std::string_view flag, const std::filesystem::path& output, const Input& input);

/// Gives `write` the options with a progress bar and a stop for Ctrl-C, and prints the warnings that it returns.
void write_volume(const std::filesystem::path& output, SaveOptions options,
                  const std::function<std::vector<std::string>(const SaveOptions&)>& write);
void write_volume(const std::filesystem::path& output, const SaveOptions& options, std::span<const Stack> frames);

}  // namespace lamina::cli

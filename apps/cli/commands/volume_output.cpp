#include "commands/volume_output.hpp"

#include <system_error>

#include "lamina/output_file.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"
#include "terminal/progress_bar.hpp"
#include "terminal/signals.hpp"

namespace lamina::cli {

void check_volume_output(std::string_view flag, const std::filesystem::path& output) {
  from_flag(flag, [&] { check_save_format(output); });
  if (!has_zarr_ending(output)) check_writable(output);
}

void check_is_kept(std::string_view flag, const std::filesystem::path& output, const std::filesystem::path& read) {
  std::error_code ignored;
  if (!exists(output, ignored)) return;
  for (auto path = canonical(read, ignored); path.has_relative_path(); path = path.parent_path()) {
    if (equivalent(path, output, ignored)) refuse_to_replace(flag, output, path);
  }
}

void check_is_kept(std::string_view flag, const std::filesystem::path& output, const Input& input) {
  FileSet files;
  input.add_all_files(files);
  check_not_an_input(flag, output, files);
  if (!has_zarr_ending(output) || !input.catalog() || input.choice().is_url()) return;
  for (int series = 0; series < std::ssize(input.catalog()->series()); ++series) {
    for (const std::filesystem::path& file : input.catalog()->files(series)) check_is_kept(flag, output, file);
  }
}

void write_volume(const std::filesystem::path& output, SaveOptions options,
                  const std::function<std::vector<std::string>(const SaveOptions&)>& write) {
  ProgressBar bar;
  options.progress = bar.callback();
  std::vector<std::string> changes;
  const auto run = [&](const std::stop_token& stop) {
    options.stop = stop;
    changes = write(options);
  };
  // A folder that is cut off must be cleared away, while a file has no name until it is whole.
  has_zarr_ending(output) ? run_until_interrupted(run) : run({});
  bar.clear();
  for (const std::string& change : changes) warn(change);
}

void write_volume(const std::filesystem::path& output, const SaveOptions& options, std::span<const Stack> frames) {
  write_volume(output, options, [&](const SaveOptions& own) { return save(output, frames, own); });
}

}  // namespace lamina::cli

#include "input.hpp"

#include <fmt/core.h>

#include "lamina/phantom.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

// A patient CD holds hundreds of files that are no images.
constexpr std::size_t most_skipped_lines = 10;

}  // namespace

Input::Input(InputChoice choice, int threads) : choice_(std::move(choice)), threads_(threads) {
  if (choice_.name == "phantom") {
    const Stack& stack = phantom_.emplace(make_phantom());
    series_.push_back({.description = "built-in chest phantom",
                       .format = "phantom",
                       .modality = stack.metadata().modality,
                       .voxel_type = stack.voxel_type(),
                       .extent = stack.extent(),
                       .spacing_mm = stack.placement().spacing_mm()});
  } else {
    const Catalog& catalog = catalog_.emplace(Catalog::open(choice_.name, {.threads = threads}));
    series_.assign(catalog.series().begin(), catalog.series().end());
    skipped_.assign(catalog.skipped().begin(), catalog.skipped().end());
  }
  if (chosen() >= static_cast<int>(series_.size())) {
    throw InvalidArgument(
        fmt::format("there is no series {}; {} has {}, counted from 0", chosen(), choice_.name, series_.size()));
  }
  if (const int frames = series_[chosen()].frames; choice_.frame >= frames) {
    throw InvalidArgument(
        fmt::format("there is no frame {}; the series has {}, counted from 0", choice_.frame, frames));
  }
}

Stack Input::load(int frame) const {
  if (phantom_) return *phantom_;
  const LoadResult result = catalog_->load({.series = chosen(), .frame = frame, .threads = threads_});
  for (const std::string& warning : result.warnings) warn(warning);
  return result.stack;
}

void Input::print_notes() const {
  for (std::size_t i = 0; i < std::min(skipped_.size(), most_skipped_lines); ++i)
    warn("skipped " + skipped_[i].message());
  if (skipped_.size() > most_skipped_lines) {
    warn(fmt::format("skipped {} more files; lamina info lists them", skipped_.size() - most_skipped_lines));
  }
  print_choice();
  for (const std::string& warning : series_[chosen()].warnings) warn(warning);
}

void Input::print_choice() const {
  if (choice_.series || series_.size() == 1) return;
  const std::string& description = series_[chosen()].description;
  note(fmt::format("took the largest of {} series{}; lamina info lists them, and {} picks one", series_.size(),
                   description.empty() ? "" : fmt::format(", \"{}\"", description), choice_.series_flag));
}

}  // namespace lamina::cli

#include "options/layer_flags.hpp"

#include "lamina/load_labels.hpp"
#include "program.hpp"

namespace lamina::cli {

std::vector<std::string> LayerArguments::input_names() const {
  std::vector<std::string> names;
  LayerArguments(*this).for_each_name([&](const std::string& name) { names.push_back(name); });
  return names;
}

std::optional<InputChoice> LayerArguments::mask_choice(const InputChoice& scan) const {
  if (!mask) return std::nullopt;
  return scan.beside(*mask, "a path to its files");
}

std::vector<InputChoice> LayerArguments::labels_choices(const InputChoice& scan) const {
  std::vector<InputChoice> choices;
  for (const std::string& name : labels) choices.push_back(scan.beside(name, "--labels-series", labels_series));
  return choices;
}

std::vector<InputChoice> LayerArguments::reference_choices(const InputChoice& scan) const {
  std::vector<InputChoice> choices;
  for (const std::string& name : reference) choices.push_back(scan.beside(name, "a path to its files"));
  return choices;
}

std::optional<InputChoice> LayerArguments::fuse_choice(const InputChoice& scan) const {
  if (!fuse) return std::nullopt;
  InputChoice choice = scan.beside(*fuse, "--fuse-series", fuse_series);
  choice.suv = fuse_suv;
  return choice;
}

void LayerArguments::check_label_table() const {
  if (label_table) naming_flag("--label-table", [&] { return read_label_table(*label_table); });
}

}  // namespace lamina::cli

#pragma once

#include <CLI/CLI.hpp>
#include <array>

#include "options/input_flags.hpp"
#include "options/layer_flags.hpp"
#include "options/mesh_flags.hpp"
#include "options/scene_flags.hpp"

// The options that several commands have. Each stores its value in the given arguments, which must outlive the parse.
namespace lamina::cli {

/// Adds options under one heading of the help.
struct OptionGroup {
  CLI::App& command;
  const char* title;

  template <class Value>
  CLI::Option* value(const char* name, Value& value, const char* form, const char* help) const {
    return command.add_option(name, value, help)->option_text(form)->allow_extra_args(false)->group(title);
  }
  template <class Value>
  CLI::Option* non_negative(const char* name, Value& number, const char* help) const {
    return value(name, number, "N", help)->check(CLI::Range(0, 1'000'000));
  }

  CLI::Option* flag(const char* name, bool& value, const char* help) const {
    return command.add_flag(name, value, help)->option_text(" ")->group(title);
  }
};

CLI::Option* add_scene_flag(CLI::App& command, SceneFlags& given, const SceneFlag& flag);
void add_input(CLI::App& command, InputChoice& input, const char* name = "INPUT");
void add_threads(CLI::App& command, int& threads);
void add_labels(const OptionGroup& group, LayerArguments& layers);
CLI::Option* add_reference(const OptionGroup& group, LayerArguments& layers);
std::array<CLI::Option*, 2> add_mesh(const OptionGroup& group, MeshArguments& mesh);

}  // namespace lamina::cli

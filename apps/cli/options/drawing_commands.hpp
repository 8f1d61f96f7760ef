#pragma once

#include <memory>

#include "batch/batch.hpp"
#include "commands/render.hpp"
#include "commands/view.hpp"
#include "program.hpp"

// Each adds a command with its flags to the program. The arguments and `team` must outlive the parse, which runs the
// command.
namespace lamina::cli {

void add_render(CLI::App& app, RenderArguments& arguments, const std::shared_ptr<Team>& team);
void add_batch(CLI::App& app, BatchArguments& arguments, const std::shared_ptr<Team>& team);
void add_view(CLI::App& app, ViewArguments& arguments);

}  // namespace lamina::cli

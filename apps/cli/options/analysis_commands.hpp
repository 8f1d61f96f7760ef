#pragma once

#include "commands/align.hpp"
#include "commands/grow.hpp"
#include "commands/stats.hpp"
#include "commands/straighten.hpp"
#include "commands/surface.hpp"
#include "program.hpp"

// Each adds a command with its flags to the program. The arguments must outlive the parse, which runs the command.
namespace lamina::cli {

void add_stats(CLI::App& app, StatsArguments& arguments);
void add_surface(CLI::App& app, SurfaceArguments& arguments);
void add_align(CLI::App& app, AlignArguments& arguments);
void add_straighten(CLI::App& app, StraightenArguments& arguments);
void add_grow(CLI::App& app, GrowArguments& arguments);

}  // namespace lamina::cli

#include "options/speed_flags.hpp"

#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {

RendererOptions SpeedArguments::renderer_options() const {
  RendererOptions options;
  options.backend = from_flag("--backend", [&] { return parse_backend(backend); });
  options.strategy = from_flag("--strategy", [&] { return parse_strategy(strategy); });
  options.threads = threads;
  if (gpu_memory) options.gpu_memory_bytes = from_flag("--gpu-memory", [&] { return parse_bytes(*gpu_memory); });
  return options;
}

}  // namespace lamina::cli

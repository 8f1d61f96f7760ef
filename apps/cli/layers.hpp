#pragma once

#include "commands.hpp"

namespace lamina::cli {

/// Opens the input. What its flags leave open is as `saved` says, if that is not null and the input has that series.
[[nodiscard]] Input open_as_saved(const InputChoice& choice, const detail::SeriesChoice* saved, int threads);

/// The layers that the flags name, and those of a session if `saved` is not null. `stack` is from `input`.
[[nodiscard]] Layers load_layers(const LayerArguments& arguments, const detail::Content* saved, const Input& input,
                                 const Stack& stack, int threads);

}  // namespace lamina::cli

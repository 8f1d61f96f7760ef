// The ray maths, written once over the lane types `Float`, `Bool` and `Int`. ray/march.hpp includes it for one ray, on
// the GPU and on the host; cpu/packet/kernels.cpp includes it for a vector of rays, once for each instruction set.
//
// A lane that is not `active` goes through the same instructions as the others, so a condition on lanes is a `select`
// or an `any`. These files have no lambdas and no default member initialisers, as compilers do not give those the
// instruction set of the code around them.

// Each part builds on those before it.
#include "ray/stages/rays-inl.hpp"
//
#include "ray/stages/skip-inl.hpp"
//
#include "ray/stages/sample-inl.hpp"
//
#include "ray/stages/regions-inl.hpp"
//
#include "ray/stages/classify-inl.hpp"
//
#include "ray/stages/shade-inl.hpp"
//
#include "ray/stages/lamps-inl.hpp"
//
#include "ray/stages/blend-inl.hpp"
//
#include "ray/stages/composite-inl.hpp"
//
#include "ray/stages/project-inl.hpp"
//
#include "ray/stages/display-inl.hpp"
//
#include "ray/stages/path-inl.hpp"

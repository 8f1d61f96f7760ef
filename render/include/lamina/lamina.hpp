#pragma once

// All of lamina::stack, lamina::upload and lamina::render.
#include "lamina/cores.hpp"
#include "lamina/device_stack.hpp"
#include "lamina/downloader.hpp"
#include "lamina/memory.hpp"
#include "lamina/pick.hpp"
#include "lamina/pinned.hpp"
#include "lamina/presets.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/renderer.hpp"
#include "lamina/resample.hpp"
#include "lamina/snapshots.hpp"
#include "lamina/version.hpp"

// popout: given an image, find what stands out.
#pragma once

#include "popout/image.hpp"
#include "popout/maps.hpp"
#include "popout/regions.hpp"
#include "popout/runtime.hpp"
#include "popout/stages.hpp"
#include "popout/stream.hpp"

// Single-channel float images.
#pragma once

#include <array>

#include "popout/image.hpp"

namespace popout::detail {

// `load_padded` may read up to 128 floats past the end of a plane.
using Plane = Raster<float>;
using Planes = std::array<Plane, 3>;

inline Planes make_planes(Size size) { return {Plane(size), Plane(size), Plane(size)}; }

}  // namespace popout::detail

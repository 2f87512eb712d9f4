// The layout of a PatchImage, without the types that *.simd.cpp files must not include.
#pragma once

namespace popout::detail {

inline constexpr int max_patch_size = 25;

// Image row y of channel c starts at values[(3·y + c)·width]. `height` and `width` include
// `margin`.
struct PatchImageView {
  const float* values;
  int height, width;
  int margin;  // patch_size − 1
};

}  // namespace popout::detail

// The models' weights files, which are linked into the library as read-only data. The operating
// system reads a page only when it is first accessed.
#pragma once

#include "inference/weights_file.hpp"

namespace popout::detail {

nn::Bytes get_fast_weights();
nn::Bytes get_accurate_weights();

}  // namespace popout::detail

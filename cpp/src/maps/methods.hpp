// The methods that score a working image, split into the two steps that `Stream` calls separately.
#pragma once

#include "image/working_image.hpp"
#include "maps/network_inference.hpp"
#include "popout/maps.hpp"

namespace popout::detail {

// Each throws for an invalid option, except `threads`, which resolve_thread_count checks.
void validate_options(const SubjectOptions& options);
void validate_options(const AttentionOptions& options);
void validate_options(const DensityOptions& options);
void validate_options(const ContrastOptions& options);

// Each returns the postprocessed map at the working size, before multiplication by alpha.
Plane compute_working_map(const NetworkInference& inference, WorkingImage image,
                          const AttentionOptions& options, int thread_count);
Plane compute_working_map(WorkingImage image, const DensityOptions& options, int thread_count);
Plane compute_working_map(WorkingImage image, const ContrastOptions& options, int thread_count);

}  // namespace popout::detail

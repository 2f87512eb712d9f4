// Stems, wires and slits, which are too thin to appear at a coarser pyramid level.
#pragma once

#include "masks/band_cut.hpp"
#include "masks/refinement_colors.hpp"

namespace popout::detail {

// Extends the unknown band of `labels` along each thin line whose color clearly contradicts its
// label, while the colors on both sides of it agree with that label. Textured labels are skipped,
// since tracing would flood them.
void mark_thin_structures_unknown(const Raster<Rgba>& image, const RefinementColors& colors,
                                  MaskView labels, int thread_count);

}  // namespace popout::detail

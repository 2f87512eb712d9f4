#include "video/flow_kernels.hpp"

#include "runtime/simd.hpp"

namespace popout::detail::video {
namespace {

using Pixel = float __attribute__((vector_size(16), may_alias));

// Calls step(index, stride, remaining_count) over all rows as one array, including the left and
// right borders.
template <class Step>
POPOUT_INLINE void for_each_pixel(Extent extent, Step step) {
  const Index stride = extent.width + 2;
  for_each_vector(extent.height * stride - 2,
                  [&](Index i, Index remaining_count) { step(i, stride, remaining_count); });
}

// The positions that the flow of `lanes` pixels from (y, x) points at, clamped into the image.
struct SamplePositions {
  POPOUT_INLINE SamplePositions(Extent extent, Index y, Index x, Vec flow_x, Vec flow_y) {
    const Vec target_x = to_float(lane_index + static_cast<int>(x)) + flow_x;
    const Vec target_y = static_cast<float>(y) + flow_y;
    const Vec clamped_x = min(max(target_x, Vec{}), splat(extent.width - 1.f));
    const Vec clamped_y = min(max(target_y, Vec{}), splat(extent.height - 1.f));
    // A float cannot represent every column index of a very long row.
    column = min(to_int(clamped_x), Ints{} + (extent.width - 1));
    row = min(to_int(clamped_y), Ints{} + (extent.height - 1));
    x_fraction = clamped_x - to_float(column);
    y_fraction = clamped_y - to_float(row);
    in_bounds =
        max(abs(target_x - clamped_x), abs(target_y - clamped_y)) <= 0.5f ? splat(1) : Vec{};
  }

  Ints column, row;
  Vec x_fraction, y_fraction, in_bounds;
};

void warp_rgb(Extent extent, const float* pixels, Displacement<const float> flow,
              ChannelPointers<float> out, float* in_bounds) {
  // Separate passes over a chunk avoid store-forwarding stalls from narrow stores to vector
  // loads.
  constexpr int chunk_size = 64;
  const int stride = extent.width + 2;
  Ints corners[chunk_size / lanes];
  Vec x_fractions[chunk_size / lanes], y_fractions[chunk_size / lanes],
      samples[chunk_size / lanes][4];
  for (Index y = 0; y < extent.height; ++y) {
    for (Index begin = 0; begin < extent.width; begin += chunk_size) {
      const Index count = min<Index>(chunk_size, extent.width - begin), index = y * stride + begin;
      const Index vector_count = (count + lanes - 1) / lanes;
      for (Index k = 0, i = index; k < vector_count; ++k, i += lanes) {
        const SamplePositions position(extent, y, begin + k * lanes, load_padded(flow.x + i),
                                       load_padded(flow.y + i));
        corners[k] = position.row * stride + position.column;
        x_fractions[k] = position.x_fraction;
        y_fractions[k] = position.y_fraction;
        store(in_bounds + i, position.in_bounds);
      }
      for (Index k = 0; k < vector_count; ++k) {
        POPOUT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
          const Pixel* corner = reinterpret_cast<const Pixel*>(pixels) + corners[k][lane];
          const float x_fraction = x_fractions[k][lane];
          const Pixel top = corner[0] + x_fraction * (corner[1] - corner[0]);
          const Pixel bottom = corner[stride] + x_fraction * (corner[stride + 1] - corner[stride]);
          reinterpret_cast<Pixel*>(&samples[k][lane % 4])[lane / 4] =
              top + y_fractions[k][lane] * (bottom - top);
        }
      }
      for (Index k = 0, i = index; k < vector_count; ++k, i += lanes) {
        const Vec* m = samples[k];
        const Vec even = shuffle<Zip<0>>(m[0], m[2]), odd = shuffle<Zip<0>>(m[1], m[3]);
        store(out.channel[0] + i, shuffle<Zip<0>>(even, odd));
        store(out.channel[1] + i, shuffle<Zip<1>>(even, odd));
        store(out.channel[2] + i,
              shuffle<Zip<0>>(shuffle<Zip<1>>(m[0], m[2]), shuffle<Zip<1>>(m[1], m[3])));
      }
    }
  }
}

void compute_difference(Extent extent, ChannelPointers<const float> a,
                        ChannelPointers<const float> b, float* out) {
  for_each_pixel(extent, [=](Index i, Index, Index remaining_count) {
    Vec total{};
    for (int c = 0; c < 3; ++c)
      total += abs(load_padded(a.channel[c] + i) - load_padded(b.channel[c] + i));
    store(out + i, total * (1 / 3.f), remaining_count);
  });
}

void box_blur(Extent extent, const float* in, float* out) {
  for_each_pixel(extent, [=](Index i, Index stride, Index remaining_count) {
    const auto sum_row = [=](Index index) {
      return load_padded(in + index - 1) + load_padded(in + index) + load_padded(in + index + 1);
    };
    store(out + i, (sum_row(i - stride) + sum_row(i) + sum_row(i + stride)) * (1 / 9.f),
          remaining_count);
  });
}

void select_lower_cost(Extent extent, const float* cost, Displacement<const float> candidate,
                       float* min_cost, Displacement<float> flow) {
  for_each_pixel(extent, [=](Index i, Index, Index remaining_count) {
    const Ints is_lower = load_padded(cost + i) < load_padded(min_cost + i);
    store(min_cost + i, is_lower ? load_padded(cost + i) : load_padded(min_cost + i),
          remaining_count);
    store(flow.x + i, is_lower ? load_padded(candidate.x + i) : load_padded(flow.x + i),
          remaining_count);
    store(flow.y + i, is_lower ? load_padded(candidate.y + i) : load_padded(flow.y + i),
          remaining_count);
  });
}

void compute_data_term(Extent extent, ChannelPointers<const float> current,
                       ChannelPointers<const float> warped, const float* in_bounds,
                       Displacement<const float> flow, float epsilon, DataTerm<float> out) {
  for_each_pixel(extent, [=](Index i, Index stride, Index remaining_count) {
    Vec xx{}, xy{}, yy{}, xt{}, yt{}, tt{};
    for (int c = 0; c < 3; ++c) {
      const float *a = current.channel[c] + i, *b = warped.channel[c] + i;
      const auto compute_gradient = [=](Index step) {
        return (load_padded(a + step) - load_padded(a - step) + load_padded(b + step) -
                load_padded(b - step)) *
               0.25f;
      };
      const Vec gx = compute_gradient(1), gy = compute_gradient(stride),
                error = load_padded(b) - load_padded(a);
      xx += gx * gx;
      xy += gx * gy;
      yy += gy * gy;
      xt += gx * error;
      yt += gy * error;
      tt += error * error;
    }
    const Vec weight = load_padded(in_bounds + i) / (3 * sqrt(tt * (1 / 3.f) + epsilon * epsilon));
    const Vec u = load_padded(flow.x + i), v = load_padded(flow.y + i);
    store(out.xx + i, weight * xx, remaining_count);
    store(out.xy + i, weight * xy, remaining_count);
    store(out.yy + i, weight * yy, remaining_count);
    store(out.xt + i, weight * (xt - xx * u - xy * v), remaining_count);
    store(out.yt + i, weight * (yt - xy * u - yy * v), remaining_count);
  });
}

void compute_edge_weights(Extent extent, Displacement<const float> flow, float weight,
                          float epsilon, EdgeWeights<float> out) {
  for_each_pixel(extent, [=](Index i, Index stride, Index remaining_count) {
    const auto compute_weight = [=](Index step) {
      const Vec u = load_padded(flow.x + i + step) - load_padded(flow.x + i);
      const Vec v = load_padded(flow.y + i + step) - load_padded(flow.y + i);
      return weight / sqrt(u * u + v * v + epsilon * epsilon);
    };
    store(out.horizontal + i, compute_weight(1), remaining_count);
    store(out.vertical + i, compute_weight(stride), remaining_count);
  });
}

void invert_system(Extent extent, EdgeWeights<const float> weights, DataTerm<float> system) {
  for_each_pixel(extent, [=](Index i, Index stride, Index remaining_count) {
    // The lower bound keeps the system invertible for a pixel without neighbors.
    const Vec weight_sum =
        max(load_padded(weights.horizontal + i) + load_padded(weights.horizontal + i - 1) +
                load_padded(weights.vertical + i) + load_padded(weights.vertical + i - stride),
            splat(1e-3f));
    const Vec xx = load_padded(system.xx + i) + weight_sum,
              yy = load_padded(system.yy + i) + weight_sum;
    const Vec xy = load_padded(system.xy + i), scale = 1 / (xx * yy - xy * xy);
    store(system.xx + i, yy * scale, remaining_count);
    store(system.xy + i, -xy * scale, remaining_count);
    store(system.yy + i, xx * scale, remaining_count);
  });
}

void run_jacobi_step(Extent extent, EdgeWeights<const float> weights, DataTerm<const float> inverse,
                     Displacement<const float> flow, Displacement<float> out) {
  for_each_pixel(extent, [=](Index i, Index stride, Index remaining_count) {
    const auto sum_neighbors = [=](const float* component) {
      return load_padded(weights.horizontal + i) * load_padded(component + i + 1) +
             load_padded(weights.horizontal + i - 1) * load_padded(component + i - 1) +
             load_padded(weights.vertical + i) * load_padded(component + i + stride) +
             load_padded(weights.vertical + i - stride) * load_padded(component + i - stride);
    };
    const Vec u = sum_neighbors(flow.x) - load_padded(inverse.xt + i),
              v = sum_neighbors(flow.y) - load_padded(inverse.yt + i);
    const Vec xx = load_padded(inverse.xx + i), xy = load_padded(inverse.xy + i),
              yy = load_padded(inverse.yy + i);
    store(out.x + i, xx * u + xy * v, remaining_count);
    store(out.y + i, xy * u + yy * v, remaining_count);
  });
}

void warp_and_blend(Extent extent, const float* previous, Displacement<const float> flow,
                    const float* weight, float* current) {
  for (Index y = 0; y < extent.height; ++y) {
    for_each_vector(extent.width, [&](Index x, Index remaining_count) {
      const Index i = y * extent.width + x;
      const SamplePositions position(extent, y, x, load_padded(flow.x + i),
                                     load_padded(flow.y + i));
      const Ints above = position.row * extent.width + position.column;
      const Ints below = position.row < extent.height - 1 ? above + extent.width : above;
      const auto interpolate_row = [&](Ints index) {
        const Ints next_index = position.column < extent.width - 1 ? index + 1 : index;
#define POPOUT_FIRST(lane) previous[index[lane]]
#define POPOUT_SECOND(lane) previous[next_index[lane]]
        const Vec first{POPOUT_EACH_LANE(POPOUT_FIRST)}, second{POPOUT_EACH_LANE(POPOUT_SECOND)};
        return first + position.x_fraction * (second - first);
      };
      const Vec top = interpolate_row(above),
                warped = top + position.y_fraction * (interpolate_row(below) - top);
      const Vec value = load_padded(current + i);
      store(current + i, value + load_padded(weight + i) * position.in_bounds * (warped - value),
            remaining_count);
    });
  }
}

void blend_in_place(const float* weight, float* previous, float* current, Index count) {
  for_each_vector(count, [=](Index i, Index remaining_count) {
    const Vec previous_weight = load_padded(weight + i), value = load(current + i, remaining_count);
    const Vec blended =
        previous_weight > 0 ? value + previous_weight * (load_padded(previous + i) - value) : value;
    store(previous + i, blended, remaining_count);
    store(current + i, blended, remaining_count);
  });
}

}  // namespace

POPOUT_DEFINE_KERNELS(FlowKernels, flow_kernels, .warp_rgb = warp_rgb,
                      .compute_difference = compute_difference, .box_blur = box_blur,
                      .select_lower_cost = select_lower_cost,
                      .compute_data_term = compute_data_term,
                      .compute_edge_weights = compute_edge_weights, .invert_system = invert_system,
                      .run_jacobi_step = run_jacobi_step, .warp_and_blend = warp_and_blend,
                      .blend_in_place = blend_in_place);

}  // namespace popout::detail::video

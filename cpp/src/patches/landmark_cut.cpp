#include "patches/landmark_cut.hpp"

#include <cmath>

#include "patches/discretization.hpp"
#include "patches/feature_products.hpp"
#include "patches/normalized_cut_kernels.hpp"
#include "patches/principal_components.hpp"
#include "patches/worker_scratch.hpp"
#include "runtime/costs.hpp"

namespace popout::detail {
namespace {

using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;

constexpr int chunk_size = ChunkedMatrix::chunk_size;
constexpr int spread_landmark_count = 40;
constexpr double golden_ratio = 0.6180339887498949;
// Replaces a divisor of 0.
constexpr double divisor_epsilon = 1e-20;

// The first `spread_landmark_count` landmarks are spread evenly by index. The rest come from
// farthest-point sampling, so that outliers get their own clusters.
class Landmarks {
 public:
  Landmarks(const FeatureMatrix& features, int max_cached_count, int thread_count)
      : features_(features),
        count_(features.column_count()),
        energy_(1, count_),
        min_distances_(1, count_, HUGE_VALF),
        scaled_landmarks_(features.row_count(), landmark_count) {
    compute_squared_norms(features, energy_.row(0));
    mean_energy_ = array_kernels().sum(energy_.row(0), count_) / count_;
    for (int first = 0; first < std::min(count_, max_cached_count); first += chunk_size) {
      cached_distances_.emplace_back(landmark_count, std::min(chunk_size, count_ - first));
    }
    for (int m = 0; m < spread_landmark_count; ++m) {
      add_landmark(static_cast<int>(count_ * std::fmod((m + 0.5) * golden_ratio, 1.0)));
    }
    update_distances(0, thread_count);
    for (int m = spread_landmark_count; m < landmark_count; ++m) {
      add_landmark(static_cast<int>(array_kernels().argmax(min_distances_.row(0), count_)));
      update_distances(m, thread_count);
    }
  }

  // Returns the affinity of the `count` samples from `first` to each landmark. A cached chunk can
  // be requested only once.
  FeatureMatrix compute_affinities(int first, int count) {
    const bool is_cached = first / chunk_size < std::ssize(cached_distances_);
    FeatureMatrix matrix = is_cached ? std::move(cached_distances_[first / chunk_size])
                                     : FeatureMatrix(landmark_count, count);
    if (!is_cached) compute_distances(scaled_landmarks_, 0, first, count, matrix.get_block(0));
    normalized_cut_kernels().convert_distances_to_affinities(
        matrix.get_block(0), landmark_count, min_distances_.row(0) + first,
        static_cast<float>(1 / mean_energy_), count);
    return matrix;
  }

 private:
  void add_landmark(int sample) {
    scaled_landmarks_.col(std::ssize(energies_)) = -2 * get_column(features_, sample);
    energies_.push_back(energy_.row(0)[sample]);
  }

  // Writes the squared distances between the `count` samples from `first` and `landmarks`, which
  // are the columns of `scaled_landmarks_` from `first_landmark`.
  void compute_distances(const MatrixXf& landmarks, int first_landmark, int first, int count,
                         Strided<float> out) {
    multiply_transposed(landmarks, features_.get_const_block(0, first), count, out);
    for (int m = 0; m < landmarks.cols(); ++m) {
      normalized_cut_kernels().convert_products_to_distances(
          out.data + m * out.stride, energy_.row(0) + first, energies_[first_landmark + m],
          min_distances_.row(0) + first, count);
    }
  }

  // Updates `min_distances_` and `cached_distances_` for the landmarks from `first_landmark`.
  void update_distances(int first_landmark, int thread_count) {
    const int new_count = static_cast<int>(energies_.size()) - first_landmark;
    const MatrixXf landmarks = scaled_landmarks_.middleCols(first_landmark, new_count);
    thread_count = choose_thread_count(
        (cost::pass + cost::multiply_add * features_.row_count()) * new_count * count_,
        thread_count);
    WorkerScratch scratch(thread_count, new_count * chunk_size);
    parallel_for(divide_up(count_, chunk_size), thread_count, [&](int index, int worker) {
      const int first = index * chunk_size;
      compute_distances(landmarks, first_landmark, first, std::min(chunk_size, count_ - first),
                        index < std::ssize(cached_distances_)
                            ? cached_distances_[index].get_block(first_landmark)
                            : Strided<float>{scratch[worker], chunk_size});
    });
  }

  const FeatureMatrix& features_;
  int count_;
  FeatureMatrix energy_, min_distances_;  // of each sample: ‖Z‖², and to its nearest landmark
  double mean_energy_;
  MatrixXf scaled_landmarks_;    // −2·Z of each landmark
  std::vector<float> energies_;  // ‖Z‖² of each landmark
  std::vector<FeatureMatrix> cached_distances_;
};

// Returns the matrix that maps `affinities`, scaled so that the graph has unit degrees, to their
// leading singular vectors.
MatrixXf compute_embedding_weights(ChunkedMatrix& affinities, int cluster_count, int thread_count) {
  constexpr int entry_count = landmark_count * (landmark_count + 1) / 2;
  thread_count = choose_thread_count(
      2 * cost::multiply_add * entry_count * affinities.column_count(), thread_count);
  MatrixXf chunk_grams(entry_count, affinities.chunk_count());
  WorkerScratch scratch(thread_count, round_up(entry_count, 16) * array_kernels().lanes);
  affinities.for_each_chunk(thread_count, [&](const FeatureMatrix& chunk, int first, int worker) {
    normalized_cut_kernels().compute_gram(chunk.get_const_block(0), landmark_count,
                                          chunk.column_count(), &chunk_grams(0, first / chunk_size),
                                          scratch[worker]);
  });
  VectorXd triangle = VectorXd::Zero(entry_count);
  for (const auto& chunk_gram : chunk_grams.colwise()) triangle += chunk_gram.cast<double>();
  const MatrixXd gram = unpack_symmetric(triangle.data(), landmark_count);
  // Each sample's affinities sum to 1, so a row of `gram` sums to that landmark's total affinity.
  const VectorXd scales = gram.rowwise().sum().cwiseMax(divisor_epsilon).cwiseSqrt().cwiseInverse();
  const PrincipalComponents leading = select_components_above(
      scales.asDiagonal() * gram * scales.asDiagonal(), min_cut_eigenvalue, cluster_count);
  const VectorXd inverse_norms = leading.variances.cwiseSqrt().cwiseInverse();
  return (scales.asDiagonal() * leading.vectors * inverse_norms.asDiagonal()).cast<float>();
}

}  // namespace

std::vector<int> compute_landmark_cut(const FeatureMatrix& features, int cluster_count,
                                      int max_cached_count, int thread_count) {
  const int count = features.column_count();
  Landmarks landmarks(features, max_cached_count, thread_count);
  ChunkedMatrix affinities(count, max_cached_count, [&](int first, int chunk_count) {
    return landmarks.compute_affinities(first, chunk_count);
  });
  const MatrixXf weights = compute_embedding_weights(affinities, cluster_count, thread_count);
  ChunkedMatrix embedding(count, max_cached_count, [&](int first, int) {
    return affinities.visit_chunk(
        first, [&](const FeatureMatrix& chunk) { return multiply_transposed(weights, chunk); });
  });
  return discretize_embedding(embedding, static_cast<int>(weights.cols()), thread_count);
}

}  // namespace popout::detail

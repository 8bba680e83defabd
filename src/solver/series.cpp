#include "solver/series.h"

#include <cmath>

namespace evocurve {
namespace {

Directions lane_of(const Directed& values, int series) {
  const int lane = series % kLanes;
  return {values[kSignal][lane], values[kNugget][lane], values[kScale][lane]};
}

}  // namespace

double SeriesScores::log_det(Criterion criterion) const {
  double total = 0;
  for (int series = 0; series < count_; ++series) {
    const SeriesScore& score = panels_[series / kLanes];
    total += score.log_det[series % kLanes];
    if (criterion == Criterion::kReml) {
      total += score.design_log_det[series % kLanes];
    }
  }
  return total;
}

double SeriesScores::quadratic() const {
  double total = 0;
  for (int series = 0; series < count_; ++series) {
    total += panels_[series / kLanes].quadratic[series % kLanes];
  }
  return total;
}

Directions SeriesScores::trace(int series) const {
  return lane_of(panels_[series / kLanes].trace, series);
}

Eigen::Matrix<double, kDirections, kDirections> SeriesScores::gram(
    int series) const {
  Eigen::Matrix<double, kDirections, kDirections> result;
  for (int d = 0; d < kDirections; ++d) {
    result.col(d) = lane_of(panels_[series / kLanes].gram[d], series);
  }
  return result;
}

void SeriesScores::add_energy(int series, const Sensitivity& moves,
                              Score& score) const {
  score.gradient +=
      moves.transpose() * lane_of(panels_[series / kLanes].energy, series) / 2;
  score.information += moves.transpose() * gram(series) * moves / 2;
}

void SeriesScores::add_trace(int series, const Sensitivity& moves,
                             Score& score) const {
  score.gradient.head<kCoordinates>() -= moves.transpose() * trace(series) / 2;
}

// The information of a pair of series is bounded, by Cauchy-Schwarz, by the
// geometric mean of their own. The exact value would cost another product.
void SeriesScores::add_mixing(Coordinate coordinate, const Matrix& slope,
                              const Panels& alpha, const Panels& mixed,
                              const Directions& weights, int threads,
                              Score& score) const {
  score.gradient[coordinate] += contract(alpha, mixed, slope, threads) / 2;
  Vector own(slope.rows());
  for (int series = 0; series < own.size(); ++series) {
    own[series] = std::sqrt(std::abs(weights.dot(gram(series) * weights)));
  }
  for (Eigen::Index j = 1; j < own.size(); ++j) {
    score.information(coordinate, coordinate) +=
        own[j] * slope.col(j).head(j).cwiseAbs2().dot(own.head(j));
  }
}

}  // namespace evocurve

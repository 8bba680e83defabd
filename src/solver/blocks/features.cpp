#include "solver/blocks/features.h"

#include <optional>
#include <utility>

#include "linalg/factor.h"

namespace evocurve {

Features::Features(const Kernel& kernel, const Vector& knots, double lambda)
    : kernel_(&kernel), lambda_(lambda) {
  const Axis all{knots, Vector::Ones(knots.size())};
  std::vector<int> kept = independent_rows(kernel.within(all, lambda).value, 4);
  // A second factorisation rounds differently, and may reject the last knots.
  for (; !kept.empty(); kept.pop_back()) {
    knots_ = all.subset(kept);
    const Covariance among = kernel.within(knots_, lambda);
    std::optional<Cholesky> factor = Cholesky::of(among.value, 0);
    if (!factor) continue;
    factor_ = std::move(*factor);
    whitened_slope_ =
        factor_.whitened(factor_.whitened(among.slope).transpose());
    return;
  }
}

Covariance Features::at(const Axis& axis) const {
  Matrix value(axis.size(), size());
  Matrix slope(axis.size(), size());
  for (Index j = 0; j < size(); ++j) {
    for (Index i = 0; i < axis.size(); ++i) {
      const Correlation c = kernel_->apart(axis.x[i] - knots_.x[j], lambda_);
      value(i, j) = axis.amplitude[i] * c.value;
      slope(i, j) = axis.amplitude[i] * c.slope;
    }
  }
  value = factor_.whitened(std::move(value));
  slope = factor_.whitened(std::move(slope));
  accumulate(-0.5, value, whitened_slope_, slope);
  return {value.transpose(), slope.transpose()};
}

void Features::tabulate(const Axis& axis, int threads,
                        Covariance& result) const {
  result.value.resize(size(), axis.size());
  result.slope.resize(size(), axis.size());
  parallel_runs(axis.size(), 120, threads, [&](int begin, int end) {
    const int count = end - begin;
    const Covariance run = at(
        {axis.x.segment(begin, count), axis.amplitude.segment(begin, count)});
    result.value.middleCols(begin, count) = run.value;
    result.slope.middleCols(begin, count) = run.slope;
  });
}

Matrix columns_of(const Matrix& matrix, const std::vector<int>& places) {
  Matrix result(matrix.rows(), places.size());
  // The columns lie far apart, so all are asked for before any is read.
  for (const int place : places) {
    for (Index row = 0; row < matrix.rows(); row += kLanes)
      __builtin_prefetch(&matrix(row, place));
  }
  for (Index k = 0; k < result.cols(); ++k)
    result.col(k) = matrix.col(places[k]);
  return result;
}

}  // namespace evocurve

#include "engine/point_route.h"

#include <limits>
#include <optional>
#include <stdexcept>
#include <utility>

namespace evocurve {

namespace {

CurveMoments scattered(const CurveMoments& curve, const Group& group,
                       int positions) {
  const Vector unknown =
      Vector::Constant(positions, std::numeric_limits<double>::quiet_NaN());
  CurveMoments result{unknown, unknown};
  for (Index k = 0; k < group.size(); ++k) {
    result.mean[group.position[k]] = curve.mean[k];
    result.variance[group.position[k]] = curve.variance[k];
  }
  return result;
}

}  // namespace

void CurveMoments::write(int row, Moments& result) const {
  for (int column = 0; column < mean.size(); ++column) {
    result.mean.set(row, column, mean[column]);
    result.variance.set(row, column, variance[column]);
  }
}

void reset(Moments& moments, int rows, int columns) {
  for (Panels* values : {&moments.mean, &moments.variance}) {
    values->resize(rows, columns);
    values->set_zero();
  }
}

// P_gg is singular where the taxon alone determines part of the mean. The
// prediction of that part has no finite variance, and a ridge gives it a vast
// one.
Holdout::Holdout(Matrix precision, const Vector& scale, const Vector& alpha) {
  const bool regular =
      (precision.diagonal().array() > 1e-9 * scale.array()).all();
  std::optional<Cholesky> factor;
  if (regular) factor = Cholesky::of(precision, 1e-11);
  for (double ridge = 1e-11; !factor && ridge < 1; ridge *= 100) {
    precision.diagonal() += ridge * scale;
    factor = Cholesky::of(precision);
  }
  if (!factor) throw std::domain_error("A taxon could not be left out.");
  factor_ = std::move(*factor);
  whitened_ = factor_.whitened(alpha.transpose()).transpose();
}

void Holdout::undo(const Matrix& weights, CurveMoments& curve) const {
  const Matrix part = factor_.whitened(weights);
  accumulate(-1, part, whitened_, curve.mean);
  curve.variance += row_dots(part, part);
}

CurveMoments Holdout::errors() const {
  const Matrix root = factor_.inverse_root();
  return {times(root, whitened_), row_dots(root, root)};
}

double Holdout::distance() const {
  return whitened_.squaredNorm() / static_cast<double>(whitened_.size());
}

bool PointRoute::leave_one_out(const Parameters& parameters, Moments& result,
                               Vector& distance) {
  reset(result, sample_.taxa(), sample_.axis.size());
  distance.resize(sample_.taxa());
  return hold_out(
      parameters, true,
      [&](int taxon, const Holdout& holdout, const CurveMoments& curve) {
        (everywhere()
             ? curve
             : scattered(curve, sample_.groups[taxon], sample_.axis.size()))
            .write(taxon, result);
        distance[taxon] = holdout.distance();
      });
}

bool PointRoute::lack_of_fit(const Parameters& parameters, Vector& squares,
                             Vector& distance) {
  squares = Vector::Zero(sample_.axis.size());
  distance.resize(sample_.taxa());
  const auto add = [&](int taxon, const Holdout& holdout,
                       const CurveMoments& /*curve*/) {
    const CurveMoments errors = holdout.errors();
    for (Index k = 0; k < errors.mean.size(); ++k) {
      squares[sample_.groups[taxon].position[k]] +=
          errors.mean[k] * errors.mean[k] / errors.variance[k];
    }
    distance[taxon] = holdout.distance();
  };
  return hold_out(parameters, false, add);
}

Matrix normal_matrix(const NormalSource& normals, Index rows, Index columns) {
  Matrix result(rows, columns);
  normals(result.data(), result.size());
  return result;
}

}  // namespace evocurve

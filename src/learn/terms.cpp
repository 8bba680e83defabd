#include "learn/terms.h"

#include <cmath>
#include <vector>

#include "linalg/factor.h"
#include "linalg/interrupt.h"
#include "observe/modes.h"

namespace evocurve {
namespace {

// The sum of the squared steps between neighbouring knots of each curve.
Matrix step_penalty(Index size, int knots) {
  Matrix result = 1e-6 * Matrix::Identity(size, size);
  for (Index k = 1; k < size; ++k) {
    if (k % knots == 0) continue;
    result.block<2, 2>(k - 1, k - 1) +=
        (Eigen::Matrix2d() << 1, -1, -1, 1).finished();
  }
  return result;
}

// Each taxon counts once, however many curves it has.
Evidence normal_equations(const Readings& readings, Index columns,
                          const Terms& terms) {
  const Index size = columns * terms.size();
  Evidence total{Matrix::Zero(size, size), Vector::Zero(size)};
  Matrix whole_gram = Matrix::Zero(terms.size(), terms.size());
  Matrix whole_precision = Matrix::Zero(columns, columns);
  for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
    const Vector x = terms.design.row(taxon);
    const Readings::Range range = readings.curves_of(taxon);
    const double weight = 1.0 / readings.taxon_copies(taxon);
    for (int curve = range.begin; curve < range.end; ++curve) {
      Vector shift = Vector::Zero(columns);
      readings.add_sums(curve, shift.data());
      Eigen::Map<Matrix>(total.shift.data(), columns, terms.size()) +=
          weight * shift * x.transpose();
      const Matrix gram = weight * x * x.transpose();
      if (!readings.is_whole(curve)) {
        total.precision += across_channels(gram, readings.gram(curve));
        continue;
      }
      if (whole_gram.isZero(0))
        whole_precision = readings.gram(curve) / readings.copies(curve);
      whole_gram += readings.copies(curve) * gram;
    }
  }
  total.precision += across_channels(whole_gram, whole_precision);
  return total;
}

}  // namespace

Terms::Terms(const Matrix& given) : design(given) {
  if (given.cols() == 0) return;
  const Orthogonalised factors = orthogonalise(given);
  const double root = std::sqrt(static_cast<double>(given.rows()));
  const Vector one = factors.basis.colwise().sum() / root;
  constant = one.squaredNorm() > 1 - 1e-10;
  map.setIdentity(size(), size());
  if (constant) map << one, complement_of(one);
  design = times(factors.basis, map, root);
  map = factors.triangle.triangularView<Eigen::Upper>().solve(root * map);
}

Matrix rough_mean(const Readings& readings, const Layout& layout,
                  const Matrix& whole_values, const Terms& terms) {
  Matrix mean = Matrix::Zero(layout.size(), terms.size());
  if (terms.size() == 0) return mean;
  if (readings.partial_taxa() == 0) {
    Matrix weights(readings.curves(), terms.size());
    for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
      const Readings::Range range = readings.curves_of(taxon);
      weights.middleRows(range.begin, range.size()).rowwise() =
          terms.design.row(taxon) / (range.size() * readings.taxa());
    }
    return times(whole_values, weights);
  }
  const Evidence total = normal_equations(readings, layout.size(), terms);
  const Matrix penalty = step_penalty(mean.size(), layout.knots.size());
  const double most_df = readings.size() / 10.0;
  for (int power = -3; power <= 6; ++power) {
    const Matrix inverse =
        regular(Cholesky::of(total.precision + std::pow(10, power) * penalty))
            .inverse();
    Eigen::Map<Vector>(mean.data(), mean.size()) = times(inverse, total.shift);
    if (inner(inverse, total.precision) <= most_df) break;
  }
  return mean;
}

Residuals residuals_about(const Readings& readings, const Layout& layout,
                          const Matrix& means) {
  const int channels = layout.channels();
  Matrix squares = Matrix::Zero(readings.positions(), channels);
  Matrix count = squares;
  Matrix last = squares;  // of the curve at hand, in each cell
  Matrix products = Matrix::Zero(channels, channels);
  for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
    const Readings::Range curves = readings.curves_of(taxon);
    for (int curve = curves.begin; curve < curves.end; ++curve) {
      const Readings::Range range = readings.points_of(curve);
      count_work(20.0 * range.size());
      for (int point = range.begin; point < range.end; ++point) {
        const int cell = readings.cell(point);
        last(cell) = readings.y(point) -
                     readings.stencil(point).of(means.col(taxon).data());
        squares(cell) += last(cell) * last(cell);
        ++count(cell);
      }
      for (int point = range.begin; point < range.end && channels > 1;
           ++point) {
        auto values = last.row(readings.position(point));
        products += values.transpose() * values;
        values.setZero();
      }
    }
  }
  Residuals result{
      Vector::Zero(layout.size()), Vector::Zero(layout.size()),
      (squares.colwise().sum().array() / count.colwise().sum().array()).sqrt(),
      Matrix::Identity(channels, channels)};
  for (int position = 0; position < readings.positions(); ++position) {
    const int knot = nearest_place(layout.knots.x, readings.x()[position]);
    for (int c = 0; c < channels; ++c) {
      result.squares[c * layout.knots.size() + knot] +=
          squares(position, c) / std::pow(result.scale[c], 2);
      result.count[c * layout.knots.size() + knot] += count(position, c);
    }
  }
  if (channels > 1) {
    // A channel may be a combination of the others, but its prior never says
    // so.
    const Vector unit = products.diagonal().cwiseSqrt().cwiseInverse();
    result.correlation = 0.01 * result.correlation + 0.99 * unit.asDiagonal() *
                                                         products *
                                                         unit.asDiagonal();
  }
  return result;
}

}  // namespace evocurve

#include "infer/rotation.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "linalg/factor.h"
#include "linalg/interrupt.h"
#include "solver/sample.h"

namespace evocurve {
namespace {

Index taxa_of(const Data& data) { return static_cast<Index>(data.node.size()); }

// The individual of a point, or else its taxon.
int curve_of(const Data& data, Index point) {
  return data.individual.empty() ? data.points.taxon[point] - 1
                                 : data.individual[point];
}

// How many points each of those has.
std::vector<Index> curve_sizes(const Data& data) {
  std::vector<Index> sizes;
  for (Index point = 0; point < data.points.y.size(); ++point) {
    const auto curve = static_cast<std::size_t>(curve_of(data, point));
    if (curve >= sizes.size()) sizes.resize(curve + 1);
    ++sizes[curve];
  }
  return sizes;
}

// The mean of each taxon (rows) at each of `x`, or NaN where it has no point.
Matrix cell_means(const Data& data, const Vector& x) {
  std::vector<Index> column;
  const double* const end = x.data() + x.size();
  for (int k = 0; k < data.axis.size(); ++k) {
    const double* place = std::lower_bound(x.data(), end, data.axis.x[k]);
    const bool found = place != end && *place == data.axis.x[k];
    column.push_back(found ? place - x.data() : kNone);
  }
  Matrix sums = Matrix::Zero(taxa_of(data), x.size());
  Eigen::MatrixXi counts = Eigen::MatrixXi::Zero(taxa_of(data), x.size());
  data.points.each([&](int taxon, int position, double y) {
    if (column[position] == kNone) return;
    sums(taxon, column[position]) += y;
    ++counts(taxon, column[position]);
  });
  sums.array() /= counts.array().cast<double>();
  return sums;
}

// The modes of mean curves. Each is of `count` readings at a position, and
// keeps a `share` of the variance between individuals.
ModeTable rotate_means(const Rotation& rotation, const Parameters& parameters,
                       const Matrix& means, const Vector& count,
                       const Vector& share) {
  const Vector smooth =
      parameters.specific2 + parameters.within2 * share.array();
  Matrix variance = times(smooth, rotation.spectrum.transpose());
  variance.colwise() += parameters.noise2 * count.cwiseInverse();
  return {times(means, rotation.vectors), std::move(variance),
          parameters.sigma2 * rotation.spectrum};
}

}  // namespace

void Rotation::find_modes(double least, double share) {
  const Spectrum all =
      diagonalise(kernel->within(axis, lambda).value, !kernel->markov_form());
  const double floor = std::max(least, share * all.values[0]);
  const Index kept =
      std::max<Index>((all.values.head(all.rank).array() > floor).count(), 1);
  vectors = all.vectors.leftCols(kept);
  spectrum = all.values.head(kept);
}

Matrix Rotation::shapes(const Axis& other) const {
  return times(kernel->between(other, axis, lambda), vectors) *
         spectrum.cwiseInverse().asDiagonal();
}

Vector Rotation::slope() const {
  const Matrix moved = times(kernel->within(axis, lambda).slope, vectors);
  return vectors.cwiseProduct(moved).colwise().sum().transpose().cwiseQuotient(
      spectrum);
}

bool has_gaps(const Data& data, const Vector& x) {
  if (data.se.size() > 0 || data.axis.size() != x.size() || data.axis.x != x) {
    return true;
  }
  const std::vector<Index> sizes = curve_sizes(data);
  // Each curve that has points gets a row, so there are no more cells than
  // points.
  std::vector<Index> row;
  Index rows = 0;
  for (const Index size : sizes) {
    if (size % x.size() != 0) return true;
    row.push_back(size > 0 ? rows++ : kNone);
  }
  Eigen::MatrixXi counts = Eigen::MatrixXi::Zero(rows, x.size());
  for (Index point = 0; point < data.points.y.size(); ++point) {
    ++counts(row[curve_of(data, point)], data.points.position[point] - 1);
  }
  return ((counts.colwise() - counts.col(0)).array() != 0).any();
}

ModeTable rotate_all(const Rotation& rotation, const Parameters& parameters,
                     const Data& data, const Vector& centre) {
  const std::vector<Index> sizes = curve_sizes(data);
  Vector points = Vector::Zero(taxa_of(data));
  Vector pairs = points;  // of points, within an individual
  for (Index point = 0; point < data.points.y.size(); ++point) {
    const int taxon = data.points.taxon[point] - 1;
    ++points[taxon];
    pairs[taxon] += static_cast<double>(sizes[curve_of(data, point)]);
  }
  Matrix means = cell_means(data, rotation.axis.x);
  means.rowwise() -= centre.transpose();
  return rotate_means(rotation, parameters, means,
                      points / rotation.axis.size(),
                      pairs.cwiseQuotient(points.cwiseAbs2()));
}

std::optional<ModeTable> rotate_each(const Rotation& rotation,
                                     const Parameters& parameters,
                                     double accrued, const Data& data,
                                     const Vector& centre) {
  const double heritable = parameters.sigma2 * accrued;
  const Eigen::ArrayXd prior = heritable * rotation.spectrum;
  const Index modes = prior.size();
  const Matrix shapes = rotation.shapes(data.axis).transpose();
  const Sample sample(data);
  const Matrix unknown = Matrix::Constant(sample.taxa(), modes, NAN);
  ModeTable result{unknown, unknown, parameters.sigma2 * rotation.spectrum};
  for (int taxon = 0; taxon < sample.taxa(); ++taxon) {
    const Group& group = sample.groups[taxon];
    if (group.size() == 0) continue;
    count_work(50 * std::pow(group.size(), 2));
    Matrix covariance =
        rotation.kernel->within(group.axis, rotation.lambda).value;
    group.weigh(heritable + parameters.specific2, parameters.within2,
                covariance);
    covariance.diagonal() *= 1 + 1e-13;
    covariance.diagonal().array() += parameters.noise2 + group.known.array();
    const auto factor = Cholesky::of(std::move(covariance), 0);
    if (!factor) return {};
    // The modes' shapes, and under them the curve.
    Matrix rows(modes + 1, group.size());
    for (Index k = 0; k < group.size(); ++k) {
      rows.col(k) << shapes.col(group.position[k]),
          sample.residual[group.first + k] - centre[group.position[k]];
    }
    rows = factor->whitened(std::move(rows));
    const auto white = rows.topRows(modes);
    const Eigen::ArrayXd precision =
        row_dots(white, white).array() + 1e-12 / prior[0];
    result.mean.row(taxon) =
        times(white, rows.row(modes).transpose()).col(0).array() / precision;
    result.variance.row(taxon) = (1 / precision - prior).max(0);
  }
  return result;
}

ModeTable rotate_filled(const Rotation& rotation, const Parameters& parameters,
                        const Data& data, const Vector& centre,
                        const Matrix& expected, const Matrix& errors) {
  const Index taxa = taxa_of(data);
  const Index copies = errors.rows() / taxa;
  const Matrix known = cell_means(data, rotation.axis.x);
  const Vector ones = Vector::Ones(taxa);
  const Index modes = rotation.spectrum.size();
  ModeTable result{Matrix(taxa, copies * modes), Matrix(taxa, copies * modes),
                   Vector(copies * modes)};
  for (Index copy = 0; copy < copies; ++copy) {
    Matrix filled = known;
    for (Index k = 0; k < known.cols(); ++k) {
      for (Index taxon = 0; taxon < taxa; ++taxon) {
        double& y = filled(taxon, k);
        if (std::isnan(y)) {
          y = expected(taxon, k) + errors(taxon * copies + copy, k);
        }
        y -= centre[k];
      }
    }
    const ModeTable own =
        rotate_means(rotation, parameters, filled, ones, ones);
    result.mean.middleCols(copy * modes, modes) = own.mean;
    result.variance.middleCols(copy * modes, modes) = own.variance;
    result.signal.segment(copy * modes, modes) = own.signal;
  }
  return result;
}

}  // namespace evocurve

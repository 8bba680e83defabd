#include "solver/grid/grid.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/factor.h"

namespace evocurve {

Grid::Grid(const Data& data, const Structure& structure)
    : taxon(preorder_places(structure.tree.parent, data.node)),
      axis(data.axis),
      basis_(data.basis) {
  Matrix ordered(data.design.rows(), data.design.cols());
  for (const int i : taxon) {
    ordered.row(rows()) = data.design.row(i);
    node.push_back(data.node[i]);
  }
  Orthogonalised factors = orthogonalise(ordered);
  design = std::move(factors.basis);
  triangle_ = std::move(factors.triangle);
  if (data.individual.empty()) {
    average_cells(data.points, inverse(taxon), structure.threads);
  } else {
    average_individuals(data, structure.threads);
  }
  remove_offset(structure.threads);
}

void Grid::average_cells(const Points& points, const std::vector<int>& row_of,
                         int threads) {
  const int curves = static_cast<int>(row_of.size());
  residual.resize(curves, columns());
  residual.set_zero(threads);
  Vector count = Vector::Zero(columns());
  // Each thread reads every point, and keeps those of its own panels.
  const int share = kLanes * runs_of(threads, residual.count());
  parallel_runs(columns(), share, threads, [&](int begin, int end) {
    points.each([&](int i, int column, double y) {
      if (column < begin || column >= end) return;
      residual.set(row_of[i], column, residual(row_of[i], column) + y);
      if (i == 0) ++count[column];
    });
  });
  scale = count.cwiseSqrt();
  scatter_df_ = curves * (count.sum() - columns());
  if (scatter_df_ == 0) return;
  points.each([&](int i, int column, double y) {
    scatter_ += std::pow(y - residual(row_of[i], column) / count[column], 2);
  });
  axis.amplitude.array() *= scale.array();
  for (int panel = 0; panel < residual.count(); ++panel) {
    const Lanes divisor = lanes_of(scale, panel, 1);
    Lanes* values = residual.panel(panel);
    for (int row = 0; row < curves; ++row) values[row] = values[row] / divisor;
  }
}

void Grid::average_individuals(const Data& data, int threads) {
  const Points& points = data.points;
  const Eigen::VectorXi numbers =
      Eigen::Map<const Eigen::VectorXi>(data.individual.data(), points.y.size())
          .array() +
      1;
  std::vector<int> owner(numbers.maxCoeff());
  std::iota(owner.begin(), owner.end(), 0);
  average_cells({{numbers.data(), numbers.size()}, points.position, points.y},
                owner, threads);
  const std::vector<int> row_of = inverse(taxon);
  for (Index i = 0; i < numbers.size(); ++i)
    owner[numbers[i] - 1] = row_of[points.taxon[i] - 1];

  departures = residual.matrix();
  Matrix means = Matrix::Zero(rows(), columns());
  weight.setZero(rows());
  for (const int row : owner) ++weight[row];
  weight = weight.cwiseInverse();
  for (Index curve = 0; curve < departures.rows(); ++curve) {
    means.row(owner[curve]) += weight[owner[curve]] * departures.row(curve);
  }
  for (Index curve = 0; curve < departures.rows(); ++curve) {
    departures.row(curve) -= means.row(owner[curve]);
  }
  residual = Panels(means);
}

// Taking out the least-squares mean changes no result, and keeps a large mean
// from costing the residuals their digits.
void Grid::remove_offset(int threads) {
  Panels coefficients;
  multiply(Panels(design.transpose()), residual, coefficients, threads);
  offset = coefficients.matrix();
  add_product(Panels(-design), coefficients, residual, threads);
}

void Grid::complete(Score& score, double noise2, Criterion criterion) const {
  const Index curves = replicated() ? departures.rows() : rows();
  double count = static_cast<double>(curves) * columns() + scatter_df_;
  if (replicated()) score.loglik += columns() * weight.array().log().sum() / 2;
  if (criterion == Criterion::kReml) {
    count -= static_cast<double>(terms()) * columns();
    score.loglik -= columns() * triangle_.diagonal().array().abs().log().sum() +
                    terms() * scale.array().log().sum();
  }
  score.loglik -= count * kLogTwoPi / 2;
  if (scatter_df_ == 0) return;
  const double ratio = scatter_ / noise2;
  score.loglik -= (scatter_df_ * std::log(noise2) + ratio) / 2;
  score.gradient[kNoise2] += (ratio - scatter_df_) / (2 * noise2);
  score.information(kNoise2, kNoise2) += ratio / (2 * noise2 * noise2);
}

std::vector<Interpolation> Grid::interpolate(const Vector& x) const {
  std::vector<Interpolation> result;
  result.reserve(x.size());
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const Splines hats = basis_.at(x[i]);
    const auto left =
        static_cast<int>(
            std::upper_bound(axis.x.data(), axis.x.data() + columns(), x[i]) -
            axis.x.data()) -
        1;
    const bool beyond =
        basis_.period == 0 && (left == kNone || left == columns() - 1);
    const int lower = beyond ? std::max(left, 0) : static_cast<int>(hats.first);
    const int upper = beyond ? lower : (lower + 1) % columns();
    result.push_back({left, lower, upper, hats.values[0] / scale[lower],
                      hats.values[1] / scale[upper]});
  }
  return result;
}

bool Grid::contains(const Axis& other) const {
  const std::vector<Interpolation> where = interpolate(other.x);
  for (int i = 0; i < other.size(); ++i) {
    const int column = std::max(where[i].left, 0);
    if (other.x[i] != axis.x[column] ||
        other.amplitude[i] * scale[column] != axis.amplitude[column]) {
      return false;
    }
  }
  return true;
}

Matrix Grid::interpolated(const Matrix& values, const Vector& x) const {
  Matrix result(x.size(), values.cols());
  Eigen::Index row = 0;
  for (const Interpolation& at : interpolate(x)) {
    result.row(row++) = at.lower_weight * values.row(at.lower) +
                        at.upper_weight * values.row(at.upper);
  }
  return result;
}

Matrix Grid::orthonormal(const Matrix& design_rows) const {
  if (terms() == 0) return design_rows;
  return triangle_.triangularView<Eigen::Upper>().solve<Eigen::OnTheRight>(
      design_rows);
}

void Grid::add_offset(const Matrix& design_rows, const Vector& x, Panels& mean,
                      int threads) const {
  add_product(Panels(design_rows),
              Panels(interpolated(offset.transpose(), x).transpose()), mean,
              threads);
}

}  // namespace evocurve

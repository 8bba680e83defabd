#include "engine/grid.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "linalg/factor.h"

namespace evocurve {
namespace {

constexpr double kLogTwoPi = 1.8378770664093454836;

}  // namespace

Grid::Grid(const Data& data, const Structure& structure) : axis(data.axis) {
  std::vector<int> taxon_at(structure.tree.size(), kNone);
  for (std::size_t i = 0; i < data.node.size(); ++i) {
    taxon_at[data.node[i]] = static_cast<int>(i);
  }
  for (const int visited : preorder(structure.tree.parent)) {
    if (taxon_at[visited] == kNone) continue;
    node.push_back(visited);
    taxon.push_back(taxon_at[visited]);
  }
  Matrix ordered(rows(), data.design.cols());
  for (int row = 0; row < rows(); ++row) {
    ordered.row(row) = data.design.row(taxon[row]);
  }
  Orthogonalised factors = orthogonalise(ordered);
  design = std::move(factors.basis);
  triangle_ = std::move(factors.triangle);
  average_cells(data.points, structure.threads);
  remove_offset(structure.threads);
}

void Grid::average_cells(const Points& points, int threads) {
  Matrix total = Matrix::Zero(rows(), columns());
  Vector count = Vector::Zero(columns());
  points.each([&](int i, int column, double y) {
    total(i, column) += y;
    if (i == 0) ++count[column];
  });
  scatter_df_ = rows() * (count.sum() - columns());
  if (scatter_df_ > 0) {
    points.each([&](int i, int column, double y) {
      scatter_ += std::pow(y - total(i, column) / count[column], 2);
    });
  }
  scale = count.cwiseSqrt();
  axis.amplitude.array() *= scale.array();
  residual.resize(rows(), columns());
  parallel_for(residual.count(), threads, [&](int panel, int /*thread*/) {
    std::fill_n(residual.panel(panel), rows(), Lanes{});
    const int end = std::min(columns(), (panel + 1) * kLanes);
    for (int column = panel * kLanes; column < end; ++column) {
      for (int row = 0; row < rows(); ++row) {
        residual.set(row, column, total(taxon[row], column) / scale[column]);
      }
    }
  });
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
  double count = static_cast<double>(rows()) * columns() + scatter_df_;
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
  const double* first = axis.x.data();
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const auto after = static_cast<int>(
        std::upper_bound(first, first + columns(), x[i]) - first);
    const int lower = std::max(after - 1, 0);
    const int upper = std::min(after, columns() - 1);
    const double share = lower == upper ? 0
                                        : (x[i] - axis.x[lower]) /
                                              (axis.x[upper] - axis.x[lower]);
    result.push_back({after - 1, lower, upper, (1 - share) / scale[lower],
                      share / scale[upper]});
  }
  return result;
}

bool Grid::contains(const Axis& other) const {
  const std::vector<Interpolation> where = interpolate(other.x);
  for (int i = 0; i < other.size(); ++i) {
    const int column = where[i].lower;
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

#include "driver/timing.h"

#include <algorithm>
#include <cmath>

#include "tree/ordered_ages.h"

namespace evocurve {

std::vector<double> Timing::times_at(const Vector& point) const {
  std::vector<double> all = times;
  for (int k = 0; k < size(); ++k) all[free[k]] = unit * point[k];
  return all;
}

Vector Timing::point_of(const std::vector<double>& all) const {
  Vector point(size());
  for (int k = 0; k < size(); ++k) point[k] = all[free[k]] / unit;
  return point;
}

std::vector<double> Timing::lengths(const std::vector<double>& all) const {
  std::vector<double> result = all;
  for (int node = 0; clock && node < nodes(); ++node)
    result[node] = parent[node] == kNone ? 0 : all[parent[node]] - all[node];
  const double rounding =
      1e-12 * *std::max_element(result.begin(), result.end());
  for (double& length : result) length = length > rounding ? length : 0;
  return result;
}

double Timing::base() const {
  return clock ? *std::min_element(times.begin(), times.end()) : 0;
}

double Timing::span(const Vector& point) const {
  const std::vector<double> all = times_at(point);
  return (*std::max_element(all.begin(), all.end()) - base()) / unit;
}

Matrix Timing::sums_over_children(const ConstBlock& values) const {
  Matrix sums = Matrix::Zero(nodes(), values.cols());
  for (Index column = 0; column < values.cols(); ++column) {
    for (int node = 0; node < nodes(); ++node) {
      if (parent[node] == kNone) continue;
      sums(parent[node], column) += values(node, column);
    }
  }
  return sums;
}

Matrix Timing::pull_back(const ConstBlock& by_length) const {
  const Matrix below = clock ? sums_over_children(by_length) : Matrix();
  Matrix result(size(), by_length.cols());
  for (Index column = 0; column < result.cols(); ++column) {
    for (int k = 0; k < size(); ++k) {
      const int node = free[k];
      const double own = parent[node] == kNone ? 0 : by_length(node, column);
      result(k, column) = unit * (clock ? below(node, column) - own : own);
    }
  }
  return result;
}

// The information in a length is s^2 / 2, if the data's precision about the
// branch is s. As an unmeasured node slides, its branches mostly make up for
// each other: what is left is the covariance between each pair of its lines.
Vector Timing::information(const Vector& point,
                           const Vector& in_lengths) const {
  Matrix own(nodes(), 2);
  own << in_lengths, (2 * in_lengths).cwiseSqrt();
  const Matrix below = sums_over_children(own);
  Vector result(size());
  for (int k = 0; k < size(); ++k) {
    const int node = free[k];
    if (parent[node] == kNone) own.row(node).setZero();
    double weight = own(node, 0);
    if (clock && measured[node]) {
      weight += below(node, 0);
    } else if (clock) {
      const double lines = below(node, 1);
      weight = std::max(lines * lines / 2 - below(node, 0), 0.0) +
               std::pow(own(node, 1) - lines, 2) / 4;
    }
    // Where the data say nothing, steps stay near the size of the tree.
    result[k] =
        unit * unit * weight + 0.1 / std::pow(1 + std::abs(point[k]), 2);
  }
  return result;
}

Projected Timing::nearest(const Vector& wanted, const Vector& weight) const {
  Projected result{wanted.cwiseMax(0).cwiseMin(longest / unit), free};
  if (!clock) {
    for (int k = 0; k < size(); ++k) {
      if (result.point[k] != wanted[k]) result.pool[k] = kNone;
    }
    return result;
  }
  std::vector<double> weights(nodes());
  std::vector<bool> fixed(nodes(), true);
  for (int k = 0; k < size(); ++k) {
    weights[free[k]] = weight[k];
    fixed[free[k]] = false;
  }
  std::vector<double> ages =
      ordered_ages(parent, times_at(wanted), weights, fixed, tied);
  std::vector<int> top(nodes());
  std::vector<bool> held(nodes());
  for (const int node : preorder(parent)) {
    const int above = parent[node];
    if (!fixed[node]) ages[node] = std::min(ages[node], longest);
    top[node] = above != kNone && ages[above] == ages[node] ? top[above] : node;
    if (fixed[node] || ages[node] == longest) held[top[node]] = true;
  }
  result.point = point_of(ages);
  for (int& pool : result.pool) pool = held[top[pool]] ? kNone : top[pool];
  return result;
}

}  // namespace evocurve

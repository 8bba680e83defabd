#include "solver/sample.h"

#include <utility>

#include "linalg/factor.h"

namespace evocurve {

void Group::weigh(double shared, double within, Matrix& matrix) const {
  if (individual.front() == kNone) {
    matrix *= shared;
    return;
  }
  for (Index j = 0; j < size(); ++j) {
    for (Index i = 0; i < size(); ++i) {
      matrix(i, j) *= individual[i] == individual[j] ? shared + within : shared;
    }
  }
}

Sample::Sample(const Data& data)
    : node(data.node),
      terms(data.design),
      axis(data.axis),
      offset(data.design.cols() * data.basis.size()),
      residual(data.points.y.size()),
      basis_(data.basis),
      triangle_(orthogonalise(data.design).triangle) {
  std::vector<std::vector<int>> points(node.size());
  for (int i = 0; i < size(); ++i)
    points[data.points.taxon[i] - 1].push_back(i);
  for (const std::vector<int>& own : points) add_group(data, own);
  remove_offset();
}

void Sample::add_group(const Data& data, const std::vector<int>& points) {
  const Index first =
      groups.empty() ? 0 : groups.back().first + groups.back().size();
  std::vector<int> position;
  std::vector<int> individual;
  Vector known(points.size());
  Index k = 0;
  for (const int i : points) {
    position.push_back(data.points.position[i] - 1);
    individual.push_back(data.individual.empty() ? kNone : data.individual[i]);
    known[k] = data.se.size() == 0 ? 0 : data.se[i] * data.se[i];
    residual[first + k++] = data.points.y[i];
  }
  const Axis own = axis.subset(position);
  groups.push_back({first, points, std::move(position), std::move(individual),
                    own, known, design(terms.row(taxa()), own.x)});
}

void Sample::remove_offset() {
  Matrix gram = Matrix::Zero(coefficients(), coefficients());
  Matrix moments = Matrix::Zero(1, coefficients());
  for (const Group& group : groups) {
    group.design.add_square(gram);
    group.design.add_after(
        residual.segment(group.first, group.size()).transpose(), moments);
  }
  offset.setZero();
  if (const auto factor = Cholesky::of(gram)) {
    offset = times(factor->inverse(), moments.transpose());
  }
  for (const Group& group : groups) {
    residual.segment(group.first, group.size()) -= group.design.before(offset);
  }
}

Matrix Sample::orthonormal(const Matrix& node_terms) const {
  Matrix result = node_terms;
  for (Index j = 0; result.rows() > 0 && j < result.cols(); ++j) {
    triangle_.transpose().triangularView<Eigen::Lower>().solveInPlace(
        result.col(j));
  }
  return result;
}

DesignRows Sample::design(const Vector& node_terms, const Vector& x) const {
  if (node_terms.size() == 0) return {x.size(), 0};
  return basis_.design(orthonormal(node_terms), x);
}

double Sample::constant(Criterion criterion) const {
  if (criterion == Criterion::kMl)
    return -static_cast<double>(size()) * kLogTwoPi / 2;
  return -static_cast<double>(size() - coefficients()) * kLogTwoPi / 2 -
         static_cast<double>(basis_.size()) *
             triangle_.diagonal().array().abs().log().sum();
}

}  // namespace evocurve

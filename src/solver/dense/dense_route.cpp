#include "solver/dense/dense_route.h"

#include <limits>
#include <utility>

#include "linalg/interrupt.h"
#include "solver/branch_score.h"

namespace evocurve {

DenseRoute::DenseRoute(const Structure& structure, const Data& data,
                       std::unique_ptr<SiteCovariance> covariance)
    : PointRoute(data),
      structure_(structure),
      markov_(data.markov),
      covariance_(std::move(covariance)),
      known_(sample().size()) {
  for (int taxon = 0; taxon < sample().taxa(); ++taxon) {
    const Group& group = sample().groups[taxon];
    known_.segment(group.first, group.size()) = group.known;
    for (Index k = 0; k < group.size(); ++k) {
      sites_.push_back({sample().node[taxon], group.axis.x[k],
                        group.axis.amplitude[k], true, group.individual[k]});
    }
  }
}

bool DenseRoute::regress(const Parameters& parameters) {
  const Index size = sample().size();
  covariance_->prepare(parameters, sample().node);
  Matrix v = Matrix::Zero(size, size);
  for (Index j = 0; j < size; ++j) {
    count_work(100.0 * static_cast<double>(size));
    for (Index i = j; i < size; ++i) {
      v(i, j) = covariance_->between(sites_[i], sites_[j], nullptr);
    }
    v(j, j) += parameters.noise2 + known_[j];
  }
  auto factor = Cholesky::of(std::move(v));
  if (!factor) return false;
  factor_ = std::move(*factor);

  Matrix design(sample().coefficients(), size);
  for (const Group& group : sample().groups) {
    design.middleCols(group.first, group.size()) =
        group.design.matrix().transpose();
  }
  design = factor_.whitened(std::move(design));
  factor = Cholesky::of(times(design, design.transpose()));
  if (!factor) return false;
  design_factor_ = std::move(*factor);
  basis_ = design_factor_.whitened(design.transpose());
  residual_ = factor_.whitened(sample().residual.transpose()).transpose();
  coefficients_ = times(basis_.transpose(), residual_);
  accumulate(-1, basis_, coefficients_, residual_);
  return true;
}

Score DenseRoute::score(const Parameters& parameters, Criterion criterion,
                        Order order) {
  if (!regress(parameters)) return {-std::numeric_limits<double>::infinity()};
  Score score{sample().constant(criterion) -
              (factor_.log_det() + residual_.squaredNorm()) / 2};
  if (criterion == Criterion::kReml)
    score.loglik -= design_factor_.log_det() / 2;
  if (order != Order::kValue)
    add_derivatives(parameters, criterion, order, score);
  return score;
}

// The derivative along D is (alpha' D alpha - tr(P D)) / 2, and maximum
// likelihood has V^-1 for P.
void DenseRoute::add_derivatives(const Parameters& parameters,
                                 Criterion criterion, Order order,
                                 Score& score) const {
  const Matrix root = factor_.inverse_root();
  const Vector alpha = times(root, residual_);
  Matrix precision = triangle_square(root);
  if (criterion == Criterion::kReml) {
    const Matrix along = times(root, basis_);
    accumulate(-1, along, along.transpose(), precision, Fill::kLower);
  }
  using Moves = Eigen::Matrix<double, kCoordinates, Eigen::Dynamic>;
  Moves moved = Moves::Zero(kCoordinates, alpha.size());  // (D alpha)'
  Slopes trace = Slopes::Zero();
  Slopes slopes = Slopes::Zero();
  for (Index j = 0; j < alpha.size(); ++j) {
    count_work(100.0 * static_cast<double>(alpha.size()));
    for (Index i = j; i < alpha.size(); ++i) {
      covariance_->between(sites_[i], sites_[j], &slopes);
      slopes[kNoise2] = i == j ? 1 : 0;
      trace += ((i == j ? 1 : 2) * precision(i, j)) * slopes;
      moved.col(i) += alpha[j] * slopes;
      if (i != j) moved.col(j) += alpha[i] * slopes;
    }
  }
  score.gradient = (times(moved, alpha) - trace) / 2;
  Matrix whitened = factor_.whitened(moved);
  accumulate(-1, times(whitened, basis_), basis_.transpose(), whitened);
  score.information = times(whitened, whitened.transpose(), 0.5);
  if (order != Order::kBranches || !markov_) return;
  accumulate(-1, alpha, alpha.transpose(), precision, Fill::kLower);
  add_branches(parameters, precision, score);
}

// See branch_score.h for the derivative of K.
void DenseRoute::add_branches(const Parameters& parameters,
                              const Matrix& weights, Score& score) const {
  TreePlan plan(structure_, sample().node);
  plan.set_branches(parameters);
  Matrix by_tree =
      Matrix::Zero(plan.rows(), plan.rows());  // the derivative in K
  for (Index j = 0; j < weights.rows(); ++j) {
    for (Index i = j; i < weights.rows(); ++i) {
      const CurveSite& a = sites_[i];
      const CurveSite& b = sites_[j];
      by_tree(plan.row_of(a.node), plan.row_of(b.node)) -=
          (i == j ? 0.25 : 0.5) * weights(i, j) * a.amplitude * b.amplitude *
          structure_.kernel->apart(a.x - b.x, parameters.lambda).value;
    }
  }
  const Exposures exposed = exposures(plan);
  const Matrix pulled = times(Matrix(by_tree + by_tree.transpose()),
                              exposed.own, parameters.sigma2);
  score.gradient.conservativeResize(kCoordinates + plan.nodes());
  for (int node = 0; node < plan.nodes(); ++node) {
    const int index = plan.step_of(node);
    score.gradient[kCoordinates + node] =
        2 * pulled.col(index).dot(partner(exposed, index, plan.rates(index)));
  }
}

}  // namespace evocurve

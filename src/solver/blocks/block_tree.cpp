// The factorisation, and the conditional means.
#include "solver/blocks/block_tree.h"

#include <numeric>
#include <tuple>
#include <utility>

namespace evocurve {

BlockTree::BlockTree(const Structure& structure, const Sample& sample)
    : structure_(structure),
      sample_(sample),
      plan_(structure, sample.node),
      walk_(plan_, structure.threads),
      low_rank_(plan_.size()),
      prior_(plan_.size()),
      blocks_(plan_.size()) {}

// Brings the plan and the features up to date.
bool BlockTree::is_current(const Parameters& parameters) {
  const auto key = [](const Parameters& p) {
    return std::tie(p.sigma2, p.specific2, p.within2, p.noise2, p.lambda);
  };
  plan_.set_branches(parameters);
  if (version_ == plan_.version() && key(parameters) == key(parameters_))
    return true;
  if (parameters.lambda != parameters_.lambda)
    order_ = set_features(parameters.lambda);
  parameters_ = parameters;
  version_ = plan_.version();
  return false;
}

bool BlockTree::factor(const Parameters& parameters) {
  if (is_current(parameters)) return regular_;
  regular_ = false;
  for (int index = 0; index < plan_.size(); ++index) {
    const double above = index == 0 ? 0 : prior_[plan_.parent_of(index)];
    prior_[index] = decay(index) * decay(index) * above + gained(index);
  }
  const Index terms = sample_.coefficients();
  Sums total{Matrix::Zero(terms, terms)};
  std::vector<Sums> sums(parts(), total);
  const auto all_regular = [&] {
    return std::all_of(sums.begin(), sums.end(),
                       [](const Sums& part) { return part.regular; });
  };
  walk_.up([&](int index, int part) {
    Sums& own = sums[part];
    if (walk_.spans(index)) own.regular = all_regular();
    if (!own.regular || !plan_.steps()[index].informs) return;
    own.regular =
        low_rank_[index] ? add_low_rank(index, own) : add_branch(index, own);
  });
  if (!all_regular()) return false;
  for (const Sums& part : sums) {
    total.gram += part.gram;
    total.log_det += part.log_det;
  }
  auto factor = Cholesky::of(std::move(total.gram));
  if (!factor) return false;
  design_factor_ = std::move(*factor);
  beta_root_ = design_factor_.inverse_root();
  log_det_ = total.log_det;
  return regular_ = true;
}

bool BlockTree::add_branch(int index, Sums& sums) {
  Matrix& block = blocks_[index];
  block.setZero(order_, order_ + sample_.coefficients());
  auto state = block.leftCols(order_);
  auto mean = block.rightCols(sample_.coefficients());
  for (const int child : walk_.children(index)) {
    if (low_rank_[child]) {
      join_low_rank(child, block);
    } else {
      state += decay(child) * decay(child) * state_block(child);
      mean += decay(child) * mean_block(child);
    }
  }
  const double v = gained(index);
  if (v == 0) {
    mirror(state);
    return true;
  }
  Matrix raised = v * state;
  raised.diagonal().array() += 1;
  const auto factor = Cholesky::of(std::move(raised));
  if (!factor) return false;
  sums.log_det += factor->log_det();
  const Matrix kept = factor->inverse();
  const Matrix passed = times(kept, mean);
  accumulate(-v, mean.transpose(), passed, sums.gram, Fill::kLower);
  mean = passed;
  // The difference is quicker, but on a short branch it cancels.
  if (v * state.diagonal().maxCoeff() > 0.1) {
    state = kept * (-1 / v);
    state.diagonal().array() += 1 / v;
  } else {
    mirror(state);
    state = times(kept, state);
  }
  return true;
}

double BlockTree::loglik(const Solution& solution, Criterion criterion) const {
  const double of_design =
      criterion == Criterion::kReml ? design_factor_.log_det() : 0;
  return sample_.constant(criterion) -
         (log_det_ + of_design + solution.quadratic) / 2;
}

// The pass towards the root, which gives beta.
void BlockTree::gather(const Matrix& y, Solution& result) const {
  Matrix total = Matrix::Zero(y.cols(), sample_.coefficients());
  std::vector<Matrix> moments(parts(), total);
  walk_.up([&](int index, int part) {
    Matrix& share = result.share[index];
    share.setZero(order_, y.cols());
    for (const int child : walk_.children(index)) share += result.z[child];
    if (low_rank_[index]) {
      solve_up(index, y, result, moments[part]);
    } else if (plan_.steps()[index].informs) {
      accumulate(-gained(index), share.transpose(), mean_block(index),
                 moments[part]);
      share -= times(state_block(index), share, gained(index));
      result.z[index] = decay(index) * share;
    }
  });
  for (const Matrix& part : moments) total += part;
  result.beta = times(beta_root_, times(total, beta_root_).transpose());
}

// The quadratic is a sum of squares at its minimum, so errors in z and beta
// enter it only to second order.
void BlockTree::solve(const Matrix& y, Solution& result) const {
  result.alpha.resize(y.rows(), y.cols());
  result.gamma.resize(gap_count_, y.cols());
  result.z.resize(plan_.size());
  result.share.resize(plan_.size());
  gather(y, result);
  std::vector<double> quadratic(plan_.size());
  walk_.down([&](int index, int /*part*/) {
    Matrix& z = result.z[index];
    Matrix& share = result.share[index];
    if (index == 0) {
      z.setZero(order_, y.cols());
    } else {
      z = decay(index) * result.z[plan_.parent_of(index)];
    }
    if (low_rank_[index]) {
      quadratic[index] = solve_down(index, y, result);
    } else if (plan_.steps()[index].informs) {
      accumulate(-1, state_block(index), z, share);
      accumulate(-1, mean_block(index), result.beta, share);
      quadratic[index] = gained(index) * share.squaredNorm();
      z += gained(index) * share;
    }
  });
  result.quadratic = std::accumulate(quadratic.begin(), quadratic.end(), 0.0);
}

}  // namespace evocurve

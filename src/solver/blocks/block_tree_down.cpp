// The passes away from the root: variances, derivatives and draws.
#include <cmath>

#include "linalg/factor.h"
#include "solver/blocks/block_tree.h"
#include "solver/tree_pass.h"

namespace evocurve {

Stops::Stops(const TreePlan& plan, const std::vector<int>& nodes)
    : target(plan.size(), kNone), wanted(plan.size()), last(plan.size()) {
  int place = 0;
  for (const int node : nodes) {
    int index = plan.step_of(node);
    // Data at a node that has children hang from it as the next step.
    if (plan.row_of(node) != plan.steps()[index].row) ++index;
    target[index] = place++;
    for (; index != kNone && !wanted[index]; index = plan.parent_of(index)) {
      wanted[index] = true;
    }
  }
  std::vector<bool> served(plan.size());
  for (int index = plan.size() - 1; index > 0; --index) {
    if (!wanted[index]) continue;
    last[index] = !served[plan.parent_of(index)];
    served[plan.parent_of(index)] = true;
  }
}

std::vector<bool> BlockTree::informing() const {
  std::vector<bool> result;
  for (const Step& step : plan_.steps()) result.push_back(step.informs);
  return result;
}

// Each part keeps one posterior covariance for each depth, but the last keeps
// all of its own, since the others start from them.
void BlockTree::descend(const std::vector<bool>& wanted, bool with_mean,
                        const Visitor& visit) const {
  const PosteriorCovariance none{
      Matrix::Zero(order_, order_),
      Matrix::Zero(order_, with_mean ? sample_.coefficients() : 0),
      {}};
  std::vector<std::vector<PosteriorCovariance>> posteriors(parts());
  posteriors.back().resize(plan_.size());
  const auto posterior = [&](int index, int part) -> PosteriorCovariance& {
    if (walk_.spans(index)) return posteriors.back()[index];
    posteriors[part].resize(plan_.slots());
    return posteriors[part][plan_.steps()[index].depth];
  };
  walk_.down([&](int index, int part) {
    if (!wanted[index]) return;
    visit(index, part,
          index == 0 ? none : posterior(plan_.parent_of(index), part),
          posterior(index, part));
  });
}

// With A = I - v J from above, z = A x - v B beta + N(0, v A) plus a known
// part.
CrossCovariance BlockTree::pass_down(int index,
                                     const PosteriorCovariance& above,
                                     PosteriorCovariance& own) const {
  const double d = decay(index);
  const double v = gained(index);
  CrossCovariance cross;
  if (plan_.steps()[index].informs) {
    const auto state = state_block(index);
    cross = {times(state, above.variance, d), Matrix(order_, 0)};
    if (above.beta_loading.cols() > 0) {
      cross.mean = design_factor_.whitened(mean_block(index));
      accumulate(d, state, above.beta_loading, cross.mean);
    }
    const Matrix half = d * above.variance - v * cross.state;
    own.variance = d * half - v * v * state;
    accumulate(-v * d, half, state, own.variance, Fill::kLower);
    mirror(own.variance);
    own.beta_loading = d * above.beta_loading - v * cross.mean;
  } else {
    own.variance = d * d * above.variance;
    own.beta_loading = d * above.beta_loading;
  }
  own.variance.diagonal().array() += v;
  return cross;
}

StepSlope BlockTree::slope_of(int index, const Solution& solution,
                              const PosteriorCovariance& above,
                              PosteriorCovariance& own) const {
  const CrossCovariance cross = pass_down(index, above, own);
  const Matrix& share = solution.share[index];
  const auto state = state_block(index);
  const Vector seen = state.diagonal() -
                      decay(index) * row_dots(cross.state, state) -
                      row_dots(cross.mean, cross.mean);
  StepSlope result;
  result.seen = seen.sum();
  result.gained = (share.squaredNorm() - result.seen) / 2;
  // What lies off its diagonal is taken to be in proportion, as in J.
  result.seen_squared = seen.squaredNorm() * inner(state, state) /
                        (state.diagonal().squaredNorm() + kTiny);
  if (index > 0) {
    result.decay = inner(share, solution.z[plan_.parent_of(index)]) -
                   cross.state.trace() - inner(cross.mean, above.beta_loading);
  }
  return result;
}

Matrix BlockTree::draw_step(int index, const Matrix& above, const Matrix& beta,
                            const NormalSource& normals) const {
  const double v = gained(index);
  if (!plan_.steps()[index].informs) {
    return decay(index) * above +
           std::sqrt(v) * normal_matrix(normals, order_, above.cols());
  }
  const Matrix kept = Matrix::Identity(order_, order_) - v * state_block(index);
  const Matrix root = covariance_root(v * kept, v);
  Matrix result =
      times(root, normal_matrix(normals, root.cols(), above.cols()));
  accumulate(decay(index), kept, above, result);
  accumulate(-v, mean_block(index), beta, result);
  return result;
}

void BlockTree::add_slopes(std::vector<StepSlope> slopes, Order order,
                           Score& score) const {
  const auto along = [&](int index, const Rates& rates) {
    return slopes[index].decay * rates.decay +
           slopes[index].gained * parameters_.sigma2 * rates.variance;
  };
  for (int index = plan_.size() - 1; index >= 0; --index) {
    StepSlope& slope = slopes[index];
    const Transition& branch = plan_.steps()[index].branch;
    slope.gained += slope.prior;
    if (index > 0) {
      const int above = plan_.parent_of(index);
      slope.decay += 2 * branch.decay * prior_[above] * slope.prior;
      slopes[above].prior += branch.decay * branch.decay * slope.prior;
    }
    score.gradient[kSigma2] += slope.gained * branch.variance;
    score.gradient[kLogMu] +=
        along(index, {branch.decay_slope, branch.variance_slope});
  }
  if (order != Order::kBranches) return;
  score.gradient.conservativeResize(kCoordinates + plan_.nodes());
  score.length_information.resize(plan_.nodes());
  for (int node = 0; node < plan_.nodes(); ++node) {
    const int index = plan_.step_of(node);
    const Rates rates = plan_.rates(index);
    score.gradient[kCoordinates + node] = along(index, rates);
    const double gain = parameters_.sigma2 * rates.variance;
    score.length_information[node] =
        gain * gain * slopes[index].seen_squared / 2 +
        rates.decay * rates.decay * parameters_.sigma2 * slopes[index].seen;
  }
}

void BlockTree::set_information(const Matrix& moves, Solution& scratch,
                                Score& score) const {
  solve(moves, scratch);
  auto used = score.information.topLeftCorner(moves.cols(), moves.cols());
  used = times(moves.transpose(), scratch.alpha, 0.5);
  mirror(used);
}

Covariance BlockTree::spread_over_tree(const Matrix& loads) const {
  const Panels columns(loads.transpose());
  Panels value(columns.rows(), columns.columns());
  Panels slope(columns.rows(), columns.columns());
  TreePass pass(plan_);
  for (int panel = 0; panel < columns.count(); ++panel) {
    pass.apply(columns.panel(panel), value.panel(panel), slope.panel(panel));
  }
  return {value.matrix().transpose(), slope.matrix().transpose()};
}

}  // namespace evocurve

#include "engine/block_tree.h"

#include <tuple>
#include <utility>

namespace evocurve {

BlockTree::BlockTree(const Structure& structure, const Sample& sample,
                     const Vector& knots)
    : structure_(structure),
      sample_(sample),
      exact_(knots.size() == 0),
      knots_(exact_ ? sample.axis.x : knots),
      plan_(structure, sample.node),
      prior_(plan_.size()),
      leaves_(sample.taxa()),
      blocks_(plan_.size()) {}

Covariance BlockTree::kernel_of(const Group& group) const {
  if (!exact_) return structure_.kernel->within(group.axis, parameters_.lambda);
  Covariance result{Matrix(group.size(), group.size()),
                    Matrix(group.size(), group.size())};
  for (Index j = 0; j < group.size(); ++j) {
    const double* value = &kernel_.value(0, group.position[j]);
    const double* slope = &kernel_.slope(0, group.position[j]);
    for (Index i = 0; i < group.size(); ++i) {
      result.value(i, j) = value[group.position[i]];
      result.slope(i, j) = slope[group.position[i]];
    }
  }
  return result;
}

// Brings the plan and the features up to date.
bool BlockTree::is_current(const Parameters& parameters) {
  const auto key = [](const Parameters& p) {
    return std::tie(p.sigma2, p.specific2, p.within2, p.noise2, p.lambda);
  };
  plan_.set_branches(parameters);
  if (version_ == plan_.version() && key(parameters) == key(parameters_))
    return true;
  if (parameters.lambda != parameters_.lambda) {
    features_ = Features(*structure_.kernel, knots_, parameters.lambda);
    table_ = features_.at(sample_.axis);
    if (exact_)
      kernel_ = structure_.kernel->within(sample_.axis, parameters.lambda);
  }
  parameters_ = parameters;
  version_ = plan_.version();
  return false;
}

bool BlockTree::factor(const Parameters& parameters) {
  if (is_current(parameters)) return regular_;
  regular_ = false;
  log_det_ = 0;
  const Index terms = sample_.coefficients();
  const std::vector<Step>& steps = plan_.steps();
  for (int index = 0; index < plan_.size(); ++index) {
    const double above = index == 0 ? 0 : prior_[plan_.parent_of(index)];
    prior_[index] = decay(index) * decay(index) * above + gained(index);
  }
  Matrix design_gram = Matrix::Zero(terms, terms);
  for (int index = plan_.size() - 1; index >= 0; --index) {
    const Step& step = steps[index];
    if (!step.informs) continue;
    if (index > 0 && step.join == kNone) {
      blocks_[plan_.parent_of(index)].setZero(features_.size(),
                                              features_.size() + terms);
    }
    if (!(step.row == kNone ? add_branch(index, design_gram)
                            : add_leaf(index, design_gram))) {
      return false;
    }
  }
  auto factor = Cholesky::of(std::move(design_gram));
  if (factor) design_factor_ = std::move(*factor);
  return regular_ = factor.has_value();
}

bool BlockTree::add_leaf(int index, Matrix& design_gram) {
  const int taxon = plan_.steps()[index].row;
  const Group& group = sample_.groups[taxon];
  const Matrix features = columns_of(table_.value, group.position);
  const double missed = exact_ ? 0 : inherited(index);
  Matrix own = kernel_of(group).value;
  group.weigh(gained(index) + missed + parameters_.specific2,
              parameters_.within2, own);
  if (!exact_)
    accumulate(-missed, features.transpose(), features, own, Fill::kLower);
  own.diagonal().array() += parameters_.noise2 + group.known.array();
  const auto factor = Cholesky::of(std::move(own));
  if (!factor) return false;
  log_det_ += factor->log_det();

  Leaf& leaf = leaves_[taxon];
  leaf.precision = factor->inverse();
  leaf.loaded = times(features, leaf.precision, decay(index));
  Matrix& joined = blocks_[plan_.parent_of(index)];
  accumulate(decay(index), leaf.loaded, features.transpose(),
             joined.leftCols(features_.size()), Fill::kLower);
  group.design.add_after(leaf.loaded, joined.rightCols(design_gram.cols()));
  group.design.add_congruence(leaf.precision, design_gram);
  return true;
}

bool BlockTree::add_branch(int index, Matrix& design_gram) {
  const Index order = features_.size();
  auto state = blocks_[index].leftCols(order);
  auto mean = blocks_[index].rightCols(design_gram.cols());
  mirror(state);
  if (const double v = gained(index); v > 0) {
    const auto factor =
        Cholesky::of(v * state + Matrix::Identity(order, order));
    if (!factor) return false;
    log_det_ += factor->log_det();
    const Matrix kept = factor->inverse();
    const Matrix passed = times(kept, mean);
    accumulate(-v, mean.transpose(), passed, design_gram, Fill::kLower);
    mean = passed;
    // The difference is quicker, but on a short branch it cancels.
    if (v * state.diagonal().maxCoeff() > 0.1) {
      state = (Matrix::Identity(order, order) - kept) / v;
    } else {
      state = times(kept, state);
    }
  }
  if (index == 0) return true;
  Matrix& joined = blocks_[plan_.parent_of(index)];
  joined.leftCols(order) += decay(index) * decay(index) * state;
  joined.rightCols(mean.cols()) += decay(index) * mean;
  return true;
}

Solution BlockTree::solve(const Matrix& y) const {
  Solution result;
  result.share.assign(plan_.size(), Matrix::Zero(features_.size(), y.cols()));
  Matrix moments = Matrix::Zero(y.cols(), sample_.coefficients());  // y' V^-1 X
  for (int index = plan_.size() - 1; index >= 0; --index) {
    const Step& step = plan_.steps()[index];
    if (step.row != kNone) {
      const Group& group = sample_.groups[step.row];
      const auto own = y.middleRows(group.first, group.size());
      accumulate(1, leaves_[step.row].loaded, own,
                 result.share[plan_.parent_of(index)]);
      group.design.add_after(
          times(leaves_[step.row].precision, own).transpose(), moments);
    } else if (step.informs) {
      Matrix& share = result.share[index];
      accumulate(-gained(index), share.transpose(), mean_block(index), moments);
      share -= times(state_block(index), share, gained(index));
      if (index > 0)
        result.share[plan_.parent_of(index)] += decay(index) * share;
    }
  }
  result.beta = times(design_factor_.inverse(), moments.transpose());
  solve_down(y, result);
  return result;
}

// The quadratic is a sum of squares at its minimum, so errors in z and beta
// enter it only to second order.
void BlockTree::solve_down(const Matrix& y, Solution& result) const {
  result.alpha.resize(y.rows(), y.cols());
  result.z.resize(plan_.size());
  for (int index = 0; index < plan_.size(); ++index) {
    const Step& step = plan_.steps()[index];
    Matrix z = Matrix::Zero(features_.size(), y.cols());
    if (index > 0) z = decay(index) * result.z[plan_.parent_of(index)];
    if (step.row != kNone) {
      const Group& group = sample_.groups[step.row];
      Matrix error = y.middleRows(group.first, group.size()) -
                     group.design.before(result.beta);
      accumulate(-1, columns_of(table_.value, group.position).transpose(), z,
                 error);
      const Matrix alpha = times(leaves_[step.row].precision, error);
      result.alpha.middleRows(group.first, group.size()) = alpha;
      result.quadratic += inner(alpha, error);
      continue;
    }
    Matrix& share = result.share[index];
    if (step.informs) {
      accumulate(-1, state_block(index), z, share);
      accumulate(-1, mean_block(index), result.beta, share);
      result.quadratic += gained(index) * share.squaredNorm();
    }
    result.z[index] = z + gained(index) * share;
  }
}

Sway BlockTree::sway_of(int index, const Doubt& above) const {
  const int taxon = plan_.steps()[index].row;
  const bool is_leaf = taxon != kNone;
  const View loaded = is_leaf ? View(leaves_[taxon].loaded.transpose())
                              : View(state_block(index));
  const double scale = is_leaf ? 1 : decay(index);
  Sway result{times(loaded, above.variance, scale), Matrix(loaded.rows, 0)};
  if (above.leak.cols() == 0) return result;
  result.mean = design_factor_.whitened(
      is_leaf ? sample_.groups[taxon].design.after(leaves_[taxon].precision)
              : Matrix(mean_block(index)));
  accumulate(scale, loaded, above.leak, result.mean);
  return result;
}

Matrix BlockTree::leaf_precision(int taxon, const Sway& sway) const {
  Matrix result = leaves_[taxon].precision;
  accumulate(-1, sway.state, leaves_[taxon].loaded, result, Fill::kLower);
  accumulate(-1, sway.mean, sway.mean.transpose(), result, Fill::kLower);
  return result;
}

// With A = I - v J from above, z = decay * A z(parent) - v B beta + N(0, v A)
// plus a known part.
void BlockTree::pass_down(int index, const Doubt& above, const Sway& sway,
                          Doubt& own) const {
  const double d = decay(index);
  const double v = gained(index);
  if (plan_.steps()[index].informs) {
    const Matrix half = d * above.variance - v * sway.state;
    own.variance = d * half - v * v * state_block(index);
    accumulate(-v * d, half, state_block(index), own.variance, Fill::kLower);
    mirror(own.variance);
    own.leak = d * above.leak - v * sway.mean;
  } else {
    own = {d * d * above.variance, d * above.leak};
  }
  own.variance.diagonal().array() += v;
}

std::vector<bool> BlockTree::informing() const {
  std::vector<bool> result;
  for (const Step& step : plan_.steps()) result.push_back(step.informs);
  return result;
}

void BlockTree::descend(const std::vector<bool>& wanted, bool with_mean,
                        const Visitor& visit) const {
  const Index order = features_.size();
  std::vector<Doubt> doubts(plan_.slots());
  doubts[0] = {Matrix::Zero(order, order),
               Matrix::Zero(order, with_mean ? sample_.coefficients() : 0)};
  for (int index = 0; index < plan_.size(); ++index) {
    if (!wanted[index]) continue;
    const Step& step = plan_.steps()[index];
    const Doubt& above = doubts[step.depth - 1];
    Sway sway;
    if (step.row == kNone) {
      if (step.informs) sway = sway_of(index, above);
      pass_down(index, above, sway, doubts[step.depth]);
    }
    visit(index, above, sway, doubts[step.depth]);
  }
}

}  // namespace evocurve

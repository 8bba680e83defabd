// The passes towards the root, and the posterior of the mean.
#include "solver/modes/mode_tree.h"

#include <cmath>
#include <utility>

#include "linalg/interrupt.h"

namespace evocurve {

ModeTree::ModeTree(const TreePlan& plan, Matrix design,
                   std::vector<LeafPlace> leaves, Index size)
    : plan_(plan),
      design_(std::move(design)),
      leaves_(std::move(leaves)),
      link_of_(plan.size()),
      evidence_{size} {
  for (int row = static_cast<int>(leaves_.size()); row < plan.rows(); ++row)
    leaves_.push_back({row, false});
  // A taxon's leaves stand together, from this one.
  std::vector<int> first(plan.rows() + 1, static_cast<int>(leaves_.size()));
  for (int leaf = first.back() - 1; leaf >= 0; --leaf)
    first[leaves_[leaf].row] = leaf;
  for (int step = 0; step < plan.size(); ++step) {
    const int row = plan.steps()[step].row;
    const int count = row == kNone ? 0 : first[row + 1] - first[row];
    link_of_[step] = this->size();
    links_.push_back({step == 0 ? kNone : link_of_[plan.parent_of(step)], step,
                      row, count == 1 ? first[row] : kNone});
    for (int k = 0; k < count && count > 1; ++k)
      links_.push_back({link_of_[step], kNone, kNone, first[row] + k});
  }
  messages_.resize(links_.size());
  shared_.resize(links_.size());
}

// An ancestor's own data hang from it, as the next link.
int ModeTree::link_at(int node) const {
  const int index = link_of_[plan_.step_of(node)];
  return plan_.row_of(node) == links_[index].row ? index : index + 1;
}

void ModeTree::gains(int index, Vector& result,
                     std::optional<Layer> layer) const {
  const Link& link = links_[index];
  const bool specific =
      link.row != kNone && layer.value_or(Layer::kCurve) == Layer::kCurve;
  const double in_layer = link.heritable + (specific ? specific2_ : 0);
  result = (layer && link.row != kNone ? in_layer : link.gained) * variances_;
  auto slopes = result.tail(slopes_.specific.size());
  slopes = link.length * slopes_.heritable;
  if (specific) slopes += slopes_.specific;
}

Vector ModeTree::specific_variances() const {
  Vector result = specific2_ * variances_;
  result.tail(slopes_.specific.size()) = slopes_.specific;
  return result;
}

void ModeTree::reset(const Vector& variances, const Parameters& parameters) {
  variances_ = variances;
  specific2_ = parameters.specific2;
  if (terms() > 0) evidence_.size = modes() * terms();
  evidence_.diagonals.setZero(modes(), terms() * terms());
  evidence_.gram.resize(0, 0);
  beta_root_.resize(0, 0);
  moments_.resize(0);
  for (ModeMessage& message : messages_) message.reset(modes(), terms());
}

bool ModeTree::prune(const Vector& variances, const Parameters& parameters,
                     const Source& source) {
  reset(variances, parameters);
  return prune_links(parameters, source);
}

bool ModeTree::prune_links(const Parameters& parameters, const Source& source) {
  Vector gained;
  Vector x;
  for (int index = size() - 1; index >= 0; --index) {
    Link& link = links_[index];
    ModeMessage& message = messages_[index];
    count_work(20.0 * static_cast<double>(modes()));
    if (link.step != kNone) {
      const Transition& branch = plan_.steps()[link.step].branch;
      // A smaller decay changes nothing, and its powers would be subnormal.
      link.decay = std::abs(branch.decay) < 1e-30 ? 0 : branch.decay;
      link.heritable = parameters.sigma2 * branch.variance;
      link.length = plan_.length(link.step);
    }
    const bool is_curve = link.leaf != kNone && leaves_[link.leaf].is_curve;
    link.gained = link.heritable + (link.row == kNone ? 0 : specific2_) +
                  (is_curve ? parameters.within2 : 0);
    gains(index, gained);
    if (link.leaf == kNone ? !message.cross_branch(gained, evidence_)
                           : !source(link.leaf, gained, message)) {
      return false;
    }
    if (link.leaf != kNone && terms() > 0) {
      x = design_.row(leaves_[link.leaf].row);
      message.attach_mean(x, evidence_);
    }
    cross_shared(index, gained);
    if (index > 0) hand_up(index);
  }
  const ModeMessage& top = messages_[0];
  if (top.root.size() > 0) {
    accumulate(top.sign, top.mean_root, top.mean_root.transpose(),
               evidence_.full(), Fill::kLower);
  }
  diagonal_ = top.is_diagonal() && shared_gram_.size() == 0;
  return true;
}

void ModeTree::hand_up(int index) {
  ModeMessage& parent = messages_[links_[index].parent];
  if (slopes_.specific.size() == 0)
    return parent.join(messages_[index], links_[index].decay, evidence_);
  Vector decays = Vector::Ones(modes());
  decay(index, decays);
  parent.join(messages_[index].decayed(decays), 1, evidence_);
}

void ModeTree::solve(const Shifts& shifts) {
  shifts_.setZero(modes(), size());
  moments_.setZero(evidence_.size);
  solve_links(shifts);
}

void ModeTree::pass(int index, const Vector& gained, const ConstBlock& moved,
                    const Block& shifts, Block moments) const {
  messages_[index].take_cross(moved, moments.topRows(evidence_.size));
  shared_[index].take(moved, moments.bottomRows(shared_gram_.cols()));
  messages_[index].pass(gained, shifts);
}

void ModeTree::solve_links(const Shifts& shifts) {
  Vector gained;
  Vector moved;
  explained_ = 0;
  for (int index = size() - 1; index >= 0; --index) {
    const Link& link = links_[index];
    if (!informs(index)) continue;
    auto shift = shifts_.col(index);
    gains(index, gained);
    if (link.leaf == kNone) {
      moved = gained.cwiseProduct(shift);
      pass(index, gained, moved, shift, moments_);
      explained_ += moved.dot(shift);
    } else {
      shifts(link.leaf, gained, messages_[index], shift, moments_);
      for (Index j = 0; j < terms(); ++j) {
        moments_.segment(j * modes(), modes()) +=
            design_(leaves_[link.leaf].row, j) * shift;
      }
    }
    if (index == 0) break;
    moved = shift;
    decay(index, moved);
    shifts_.col(link.parent) += moved;
  }
  estimate_beta();
}

double ModeTree::log_det(Criterion criterion) const {
  double total = criterion == Criterion::kReml ? beta_log_det_ : 0;
  for (int index = 0; index < size(); ++index) {
    total += messages_[index].log_det;
    if (links_[index].leaf == kNone && !messages_[index].is_full())
      total -= messages_[index].kept.array().log().sum();
  }
  return total;
}

bool ModeTree::set_diagonal_prior(const MeanPrior& prior) {
  beta_root_.resize(evidence_.size, terms());
  beta_covariance_.resize(evidence_.size, terms());
  beta_log_det_ = 0;
  Matrix gram(terms(), terms());
  for (Index mode = 0; mode < modes(); ++mode) {
    for (Index k = 0; k < gram.size(); ++k)
      gram(k) = evidence_.diagonals(mode, k);
    gram.diagonal() += prior.precision.row(mode);
    const std::optional<Cholesky> factor = Cholesky::of(gram);
    if (!factor) return false;
    beta_log_det_ += factor->log_det();
    const Matrix root = factor->inverse_root();
    for (Index j = 0; j < terms(); ++j) {
      beta_root_.row(j * modes() + mode) = root.row(j);
      for (Index k = 0; k < terms(); ++k)
        beta_covariance_(j * modes() + mode, k) = root.row(j).dot(root.row(k));
    }
  }
  estimate_beta();
  return true;
}

bool ModeTree::set_prior(const MeanPrior& prior) {
  diagonal_ =
      diagonal_ && prior.precision.rows() > 0 && prior.basis.size() == 0;
  if (diagonal_) return set_diagonal_prior(prior);
  Matrix gram = evidence_.full();
  for (Index j = 0; j < terms(); ++j) {
    for (Index k = 0; k <= j; ++k) {
      gram.block(j * modes(), k * modes(), modes(), modes()).diagonal() +=
          evidence_.diagonals.col(j + k * terms());
    }
    if (prior.blocks.empty()) continue;
    gram.block(j * modes(), j * modes(), modes(), modes()) +=
        prior.blocks[j == 0 ? 0 : 1];
  }
  Matrix basis = kronecker(Matrix::Identity(terms(), terms()), prior.basis);
  add_shared(prior.shared, gram, basis);
  if (basis.size() > 0) {
    mirror(gram);
    gram = times(basis.transpose(), times(gram, basis));
  }
  for (Index k = 0; k < prior.precision.size() && prior.blocks.empty(); ++k)
    gram(k, k) += prior.precision(k);
  const std::optional<Cholesky> factor = Cholesky::of(std::move(gram));
  if (!factor) return false;
  beta_log_det_ = factor->log_det();
  beta_root_ = factor->inverse_root();
  if (basis.size() > 0) beta_root_ = times(basis, beta_root_);
  beta_covariance_ =
      basis.size() > 0 ? outer_square(beta_root_) : triangle_square(beta_root_);
  mirror(beta_covariance_);
  estimate_beta();
  return true;
}

// Once there are both moments and a prior.
void ModeTree::estimate_beta() {
  if (moments_.size() == beta_root_.rows()) beta_ = beta_given(moments_);
}

Matrix ModeTree::beta_given(const ConstBlock& moments) const {
  if (!diagonal_)
    return times(beta_root_, times(beta_root_.transpose(), moments));
  Matrix result = Matrix::Zero(moments.rows(), moments.cols());
  for (Index k = 0; k < terms(); ++k) {
    const Matrix products = scaled_rows(beta_root_.col(k), moments);
    Matrix white = Matrix::Zero(modes(), moments.cols());
    add_terms(Vector::Ones(terms()), products, white);
    add_scaled_rows(beta_root_.col(k), white.replicate(terms(), 1), result);
  }
  return result;
}

}  // namespace evocurve

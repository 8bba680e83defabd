// The passes away from the root: posteriors, leaving out, and the gradient.
#include <algorithm>
#include <utility>

#include "linalg/factor.h"
#include "linalg/interrupt.h"
#include "solver/modes/mode_tree.h"
#include "solver/point_route.h"

namespace evocurve {

ModeTree::Reads ModeTree::reads_of(const Query& query) const {
  Reads reads{std::vector<int>(size(), kNone),
              std::vector<bool>(size(), false)};
  for (int target = 0; target < query.size(); ++target) {
    const int index = link_at(query.nodes[target]);
    reads.target[index] = target;
    reads.wanted[index] = true;
  }
  for (int index = size() - 1; index > 0; --index) {
    if (reads.wanted[index]) reads.wanted[links_[index].parent] = true;
  }
  return reads;
}

Vector ModeTree::part_in(int index, Layer layer) const {
  if (links_[index].row == kNone) return Vector::Ones(modes());
  Vector own;
  Vector all;
  gains(index, own, layer);
  gains(index, all);
  return (all.array() > 0).select(own.cwiseQuotient(all), 1);
}

// A row of blocks becomes the column of their transposes.
void ModeTree::flip(const ConstBlock& blocks, Block result) const {
  if (!diagonal_) return transpose(blocks, result);
  for (Index j = 0; j < blocks.cols(); ++j)
    result.middleRows(j * modes(), modes()) = blocks.col(j);
}

// `belief` may be `above` itself.
void ModeTree::inherit(int index, const ModeBelief& above,
                       ModeBelief& belief) const {
  belief.mean = above.mean;
  decay(index, belief.mean);
  if (above.covariance.size() == 0) return;
  if (shared_gram_.size() == 0 || index == 0) {
    belief.covariance = above.covariance;
  } else {
    const Index first = modes() + evidence_.size;
    const std::vector<int> places = places_among(
        shared_[index].columns, shared_[links_[index].parent].columns);
    Matrix own(modes(), first + static_cast<Index>(places.size()));
    own.leftCols(first) = above.covariance.leftCols(first);
    for (Index k = first; k < own.cols(); ++k)
      own.col(k) = above.covariance.col(first + places[k - first]);
    belief.covariance = std::move(own);
  }
  decay(index, belief.covariance);
  belief.covariance.leftCols(width() - slopes_.specific.size()) *=
      links_[index].decay;
}

// `rows` are those of beta in the covariance of u and beta, less the first
// block and the shared columns.
void ModeTree::spread_share(int index, const ModeBelief& belief, Matrix& rows,
                            Share& share) const {
  const std::vector<int>& columns = shared_[index].columns;
  const auto count = static_cast<Index>(columns.size());
  flip(belief.covariance.rightCols(belief.covariance.cols() - width()),
       rows.leftCols(width()));
  pull(index, belief.covariance.leftCols(rows.cols()), rows, share.pulled,
       share.seen);
  share.pulled.conservativeResize(Eigen::NoChange, rows.cols() + count);
  Matrix part;
  Matrix seen;
  for (Index first = 0; first < count; first += kSharedPanel) {
    const Index size = std::min(kSharedPanel, count - first);
    pull(index, belief.covariance.middleCols(rows.cols() + first, size),
         local_covariance(columns, first, size), part, seen);
    share.pulled.middleCols(rows.cols() + first, size) = part;
  }
  share.flipped.resize(modes() + rows.rows(), width());
  flip(share.pulled, share.flipped);
  pull(index, share.flipped.topRows(modes()),
       share.flipped.bottomRows(rows.rows()), share.variance, seen,
       Fill::kLower);
  if (!diagonal_) mirror(share.variance);
}

// A link's last wanted child takes over its belief, so a comb holds only a few.
void ModeTree::descend(const std::vector<bool>& wanted, const Matrix* of_beta,
                       const Move& move) const {
  std::vector<int> last_child(size(), kNone);
  for (int index = 1; index < size(); ++index) {
    if (wanted[index]) last_child[links_[index].parent] = index;
  }
  std::vector<ModeBelief> slots(1);
  slots[0].mean.setZero(modes());
  // Beta's mean and covariance, with these shared coefficients.
  Matrix beta;
  Matrix rows;
  const std::vector<int>* spanned = nullptr;
  const auto span = [&](const std::vector<int>& columns) {
    if (spanned != nullptr && *spanned == columns) return;
    spanned = &columns;
    beta = local(columns, beta_);
    if (of_beta == nullptr) return;
    const Index own = of_beta->cols() - shared_gram_.cols();
    rows.resize(beta.rows(), width() + own);
    rows.rightCols(own) = local(columns, of_beta->leftCols(own));
  };
  span(shared_[0].columns);
  if (of_beta != nullptr) {
    slots[0].covariance.setZero(
        modes(), rows.cols() + static_cast<Index>(spanned->size()));
  }
  std::vector<std::size_t> slot_of(size(), 0);
  Share share;
  Matrix pulled;
  Matrix seen;
  for (int index = 0; index < size(); ++index) {
    if (!wanted[index]) continue;
    count_work(50.0 * static_cast<double>(modes() + share.flipped.size()));
    const int parent = links_[index].parent;
    if (index > 0) {
      slot_of[index] = slot_of[parent] + (last_child[parent] == index ? 0 : 1);
      if (slot_of[index] == slots.size()) slots.emplace_back();
    }
    ModeBelief& belief = slots[slot_of[index]];
    inherit(index, slots[index > 0 ? slot_of[parent] : 0], belief);
    span(shared_[index].columns);
    pull(index, belief.mean, beta, pulled, seen);
    share.mean = shifts_.col(index) - pulled;
    if (of_beta != nullptr) spread_share(index, belief, rows, share);
    move(index, share, last_child[index] != kNone, belief);
  }
}

void ModeTree::descend(const Matrix* of_beta, const Arrival& arrive) const {
  std::vector<bool> informing(size());
  for (int index = 0; index < size(); ++index)
    informing[index] = informs(index);
  descend(informing, of_beta,
          [&](int index, const Share& share, bool goes_on, ModeBelief& belief) {
            arrive(index, belief, share);
            if (goes_on) advance(index, share, Layer::kCurve, belief);
          });
}

void ModeTree::descend(bool covariances, const Arrival& arrive) const {
  descend(covariances ? &beta_covariance_ : nullptr, arrive);
}

// The curve is u + t r and a term of its own, where t is the layer's part of
// v Lambda.
void ModeTree::advance(int index, const Share& share, Layer layer,
                       ModeBelief& belief) const {
  Vector t;
  gains(index, t, layer);
  belief.mean += t.cwiseProduct(share.mean);
  if (belief.covariance.size() == 0) return;
  add_scaled_rows(-t, share.pulled, belief.covariance);
  auto own = belief.covariance.leftCols(width());
  if (diagonal_) {
    own.col(0).array() +=
        t.array() * (t.array() * share.variance.col(0).array() -
                     share.pulled.col(0).array());
  }
  for (Index j = 0; j < modes() && !diagonal_; ++j) {
    own.col(j) += t[j] * (t.cwiseProduct(share.variance.col(j)) -
                          share.flipped.col(j).head(modes()));
  }
  const Vector part = part_in(index, layer);
  add_to_diagonal(t - part.cwiseProduct(t), own);
  gains(index, t);
  messages_[index].add_change(t, part, own);
}

void ModeTree::smooth(
    const Query& query, bool covariances,
    const std::function<void(int, const ModeBelief&)>& visit) const {
  const Reads reads = reads_of(query);
  const Vector specific = specific_variances();
  const auto read = [&](int index, const Share& share, bool /*goes_on*/,
                        ModeBelief& belief) {
    // Only the last link of a path has less than all of its change.
    advance(index, share, query.layer, belief);
    const int target = reads.target[index];
    if (target == kNone) return;
    if (query.layer == Layer::kMean) {
      return visit(target, {0 * belief.mean, 0 * belief.covariance});
    }
    if (!covariances || query.layer != Layer::kCurve ||
        links_[index].row != kNone)
      return visit(target, belief);
    auto own = belief.covariance.leftCols(width());
    const Vector before = diagonal_ ? Vector(own) : Vector(own.diagonal());
    add_to_diagonal(specific, own);
    visit(target, belief);
    for (Index j = 0; j < modes(); ++j) own(j, diagonal_ ? 0 : j) = before[j];
  };
  descend(reads.wanted, covariances ? &beta_covariance_ : nullptr, read);
}

void ModeTree::with_mean(const ModeBelief& belief, const Vector& x,
                         Vector& mean, Matrix& covariance) const {
  mean = belief.mean;
  add_terms(x, beta_, mean);
  if (belief.covariance.size() == 0) return;
  // The curve's covariance is this plus its transpose.
  Matrix half = belief.covariance.leftCols(width()) / 2;
  for (Index j = 0; j < terms(); ++j) {
    half += x[j] * belief.covariance.middleCols((1 + j) * width(), width());
    add_terms((x[j] / 2) * x, beta_covariance_.middleCols(j * width(), width()),
              half);
  }
  covariance.resize(modes(), width());
  flip(half, covariance);
  covariance += half;
}

void ModeTree::curves(const Query& query, const Matrix& design,
                      bool covariances, const Visitor& visit) const {
  Vector x;
  Vector mean;
  Matrix covariance;
  smooth(query, covariances, [&](int target, const ModeBelief& belief) {
    x = design.row(target);
    with_mean(belief, x, mean, covariance);
    visit(target, mean, covariance);
  });
}

// With C the posterior covariance of what a taxon starts from, that given the
// others is (C^-1 - J)^-1, and the mean moves back by that times the share.
// Where the taxon alone determines part of the mean, that part's is vast.
bool ModeTree::remove_own(int index, const Share& share,
                          const Matrix& covariance, LeftOut& curve) const {
  if (diagonal_) {
    const Eigen::ArrayXd kept =
        1 - covariance.col(0).array() * messages_[index].diagonal.array();
    const Vector wider = covariance.col(0).array() / kept;
    curve.variances += wider;
    curve.mean -= wider.cwiseProduct(share.mean);
    return (kept > 0).all();
  }
  const Matrix root = graded_root(covariance);
  Matrix kept = Matrix::Identity(root.cols(), root.cols());
  accumulate(-1, root.transpose(), messages_[index].weigh(root), kept,
             Fill::kLower);
  curve.root = with_ridge(std::move(kept), Vector::Ones(root.cols()), 1e-11)
                   .whitened(root);
  accumulate(-1, curve.root, times(curve.root.transpose(), share.mean),
             curve.mean);
  return true;
}

bool ModeTree::leave_one_out(
    const std::function<void(int, const LeftOut&)>& visit) const {
  bool regular = true;
  LeftOut curve{Vector(), Vector(), Matrix(modes(), 0)};
  Matrix covariance;
  descend(&beta_covariance_,
          [&](int index, const ModeBelief& above, const Share& share) {
            const Link& link = links_[index];
            if (link.row == kNone || !regular) return;
            with_mean(above, design_.row(link.row), curve.mean, covariance);
            curve.variances = (link.heritable + specific2_) * variances_;
            regular = remove_own(index, share, covariance, curve);
            visit(link.row, curve);
          });
  return regular;
}

// Each link adds v (r r' - Cov r), and Cov r is J less the part of it that the
// posterior of u(parent) and beta takes up. Maximum likelihood holds beta.
Matrix ModeTree::gradient(
    Criterion criterion,
    const std::function<void(int, const ModeBelief&, const Share&,
                             const Matrix&)>& visit) const {
  const Matrix of_beta =
      beta_covariance_ * (criterion == Criterion::kReml ? 1 : 0);
  Matrix shares = Matrix::Zero(modes(), size());
  Matrix expected = Matrix::Zero(modes(), width());
  Matrix own;
  descend(&of_beta,
          [&](int index, const ModeBelief& above, const Share& share) {
            own = -share.variance;
            messages_[index].add_precision(own);
            shares.col(index) = std::sqrt(links_[index].gained) * share.mean;
            expected += links_[index].gained * own;
            visit(index, above, share, own);
          });
  return outer_square(shares) -
         (diagonal_ ? Matrix(expected.col(0).asDiagonal()) : expected);
}

}  // namespace evocurve

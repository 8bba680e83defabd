// Readings with terms of their own. With C a link's part of B for the shared
// coefficients, a branch treats each column of C as it does h.
#include <algorithm>
#include <iterator>
#include <utility>

#include "solver/modes/mode_tree.h"

namespace evocurve {
namespace {

void unite(const std::vector<int>& some, std::vector<int>& all) {
  std::vector<int> both;
  std::set_union(some.begin(), some.end(), all.begin(), all.end(),
                 std::back_inserter(both));
  all = std::move(both);
}

// `all` has the columns of `some`, and maybe more.
void add_cross(const std::vector<int>& columns, const Matrix& cross,
               SharedCross& all) {
  const std::vector<int> places = places_among(columns, all.columns);
  for (Index k = 0; k < cross.cols(); ++k)
    all.cross.col(places[k]) += cross.col(k);
}

}  // namespace

std::vector<int> places_among(const std::vector<int>& some,
                              const std::vector<int>& all) {
  std::vector<int> places;
  places.reserve(some.size());
  for (int place = 0; places.size() < some.size(); ++place) {
    if (all[place] == some[places.size()]) places.push_back(place);
  }
  return places;
}

void SharedCross::take(const ConstBlock& values, Block moments) const {
  if (columns.empty()) return;
  const Matrix products = times(cross.transpose(), values);
  for (Index j = 0; j < products.cols(); ++j) {
    for (Index k = 0; k < products.rows(); ++k)
      moments(columns[k], j) -= products(k, j);
  }
}

void ModeTree::load(const TaxonEvidence& evidence,
                    const std::vector<std::pair<int, int>>& wanted) {
  loaded_ = &evidence;
  for (SharedCross& own : shared_) own.columns.clear();
  for (const auto& [node, column] : wanted)
    unite({column}, shared_[link_at(node)].columns);
  for (int index = size() - 1; index >= 0; --index) {
    Link& link = links_[index];
    link.leaf = kNone;
    std::vector<int>& own = shared_[index].columns;
    if (link.row != kNone) unite(evidence.shared[link.row].columns, own);
    if (index > 0) unite(own, shared_[link.parent].columns);
  }
}

bool ModeTree::prune(const Vector& variances, const SlopeVariances& slopes,
                     const Parameters& parameters) {
  slopes_ = slopes;
  Vector all = Vector::Zero(variances.size() + slopes.specific.size());
  all.head(variances.size()) = variances;
  reset(all, parameters);
  evidence_ = loaded_->mean;
  shared_gram_ = loaded_->shared_gram;
  for (int index = 0; index < size(); ++index) {
    SharedCross& own = shared_[index];
    own.cross.setZero(modes(), static_cast<Index>(own.columns.size()));
    const int row = links_[index].row;
    if (row == kNone) continue;
    messages_[index] = loaded_->messages[row];
    add_cross(loaded_->shared[row].columns, loaded_->shared[row].cross, own);
  }
  return prune_links(parameters, nullptr);
}

void ModeTree::cross_shared(int index, const Vector& gained) {
  SharedCross& own = shared_[index];
  const Index count = own.cross.cols();
  if (count == 0) return;
  const Index first = evidence_.size;
  const Matrix moved = scaled_rows(gained, own.cross);
  messages_[index].pass(gained, own.cross);
  Matrix with_mean = Matrix::Zero(first, count);
  messages_[index].take_cross(moved, with_mean);
  Matrix among;
  for (Index start = 0; start < count; start += kSharedPanel) {
    among = times(
        moved.rightCols(count - start).transpose(),
        own.cross.middleCols(start, std::min(kSharedPanel, count - start)));
    for (Index k = 0; k < among.cols(); ++k) {
      auto column = shared_gram_.col(own.columns[start + k]);
      column.head(first) += with_mean.col(start + k);
      for (Index j = k; j < among.rows(); ++j)
        column[first + own.columns[start + j]] -= among(j, k);
    }
  }
  if (index == 0) return;
  Matrix handed = own.cross;
  decay(index, handed);
  add_cross(own.columns, handed, shared_[links_[index].parent]);
}

void ModeTree::add_shared(const std::vector<Matrix>& blocks, Matrix& gram,
                          Matrix& basis) const {
  const Index count = shared_gram_.cols();
  if (count == 0) return;
  const Index first = evidence_.size;
  gram.conservativeResize(first + count, first + count);
  gram.rightCols(count) = shared_gram_;
  gram.bottomLeftCorner(count, first) = shared_gram_.topRows(first).transpose();
  Index place = first;
  for (const Matrix& block : blocks) {
    gram.block(place, place, block.rows(), block.cols()) += block;
    place += block.rows();
  }
  if (basis.size() == 0) return;
  basis.conservativeResizeLike(
      Matrix::Zero(first + count, basis.cols() + count));
  basis.bottomRightCorner(count, count).setIdentity();
}

void ModeTree::solve(const Vector& shifts) {
  shifts_.setZero(modes(), size());
  for (int index = 0; index < size(); ++index) {
    const int row = links_[index].row;
    if (row != kNone)
      shifts_.col(index) = shifts.segment(row * modes(), modes());
  }
  moments_ = shifts.tail(shared_gram_.rows());
  solve_links(nullptr);
}

Matrix ModeTree::explained(const Matrix& shifts) const {
  Matrix moments = shifts.bottomRows(shared_gram_.rows());
  Matrix result = Matrix::Zero(shifts.cols(), shifts.cols());
  std::vector<Matrix> below(size(), Matrix::Zero(modes(), shifts.cols()));
  Vector gained;
  for (int index = size() - 1; index >= 0; --index) {
    if (!informs(index)) continue;
    const Link& link = links_[index];
    Matrix& own = below[index];
    if (link.row != kNone)
      own += shifts.middleRows(link.row * modes(), modes());
    gains(index, gained);
    const Matrix moved = scaled_rows(gained, own);
    pass(index, gained, moved, own, moments);
    accumulate(1, moved.transpose(), own, result);
    decay(index, own);
    if (index > 0) below[link.parent] += own;
  }
  accumulate(1, moments.transpose(), beta_given(moments), result);
  return result;
}

Vector ModeTree::means() const {
  Vector result(modes() * plan_.rows() + beta_.size());
  result.tail(beta_.size()) = beta_;
  Vector gained;
  descend(false, [&](int index, const ModeBelief& above, const Share& share) {
    const int row = links_[index].row;
    if (row == kNone) return;
    gains(index, gained);
    result.segment(row * modes(), modes()) =
        above.mean + gained.cwiseProduct(share.mean);
  });
  return result;
}

Matrix ModeTree::local(const std::vector<int>& columns,
                       const ConstBlock& all) const {
  const Index first = evidence_.size;
  Matrix result(first + static_cast<Index>(columns.size()), all.cols());
  result.topRows(first) = all.topRows(first);
  for (Index j = 0; j < result.cols(); ++j) {
    for (Index k = first; k < result.rows(); ++k)
      result(k, j) = all(first + columns[k - first], j);
  }
  return result;
}

Matrix ModeTree::local_covariance(const std::vector<int>& columns, Index first,
                                  Index count) const {
  const Index mean = evidence_.size;
  Matrix result(mean + static_cast<Index>(columns.size()), count);
  for (Index j = 0; j < count; ++j) {
    const auto from = beta_covariance_.col(mean + columns[first + j]);
    auto to = result.col(j);
    to.head(mean) = from.head(mean);
    for (Index k = mean; k < to.size(); ++k)
      to[k] = from[mean + columns[k - mean]];
  }
  return result;
}

void ModeTree::pull(int index, const ConstBlock& state, const ConstBlock& beta,
                    Matrix& result, Matrix& seen, Fill fill) const {
  const Matrix& cross = shared_[index].cross;
  messages_[index].pull(state, beta.topRows(evidence_.size), result, seen,
                        fill);
  if (cross.size() > 0)
    accumulate(1, cross, beta.bottomRows(cross.cols()), result, fill);
}

}  // namespace evocurve

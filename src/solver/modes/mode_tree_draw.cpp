// Conditional simulation: beta's error first, then each link given its parent.
#include <utility>

#include "linalg/factor.h"
#include "solver/modes/mode_tree.h"
#include "solver/point_route.h"

namespace evocurve {
namespace {

// Adds a draw to each column. A covariance of one column stands for a diagonal.
void add_normal(const Matrix& covariance, const NormalSource& normals,
                Matrix& values) {
  if (covariance.isZero(0)) return;
  const Index count = values.cols();
  if (covariance.cols() == 1) {
    add_scaled_rows(covariance.col(0).cwiseSqrt(),
                    normal_matrix(normals, values.rows(), count), values);
  } else {
    const Matrix root = graded_root(covariance);
    accumulate(1, root, normal_matrix(normals, root.cols(), count), values);
  }
}

}  // namespace

Matrix ModeTree::beta_draws(int count, const NormalSource& normals) const {
  if (!diagonal_)
    return times(beta_root_, normal_matrix(normals, beta_root_.cols(), count));
  const Matrix white = normal_matrix(normals, beta_.size(), count);
  Matrix result = Matrix::Zero(beta_.size(), count);
  for (Index k = 0; k < terms(); ++k) {
    result += beta_root_.col(k).asDiagonal() *
              white.middleRows(k * modes(), modes()).replicate(terms(), 1);
  }
  return result;
}

void ModeTree::draw(const Query& query, const Matrix& beta,
                    const NormalSource& normals,
                    const std::function<void(int, Matrix&)>& visit) const {
  const Reads reads = reads_of(query);
  const Index count = beta.cols();
  std::vector<int> waiting(size(), 0);  // children yet to be drawn
  for (int index = 1; index < size(); ++index)
    waiting[links_[index].parent] += reads.wanted[index] ? 1 : 0;
  std::vector<Matrix> drawn(size());
  Vector gained;
  Matrix change;
  Matrix seen;
  for (int index = 0; index < size(); ++index) {
    if (!reads.wanted[index]) continue;
    const Link& link = links_[index];
    const ModeMessage& message = messages_[index];
    Matrix curve = Matrix::Zero(modes(), count);
    if (index > 0) {
      curve = drawn[link.parent];
      decay(index, curve);
      if (--waiting[link.parent] == 0) drawn[link.parent] = Matrix();
    }
    gains(index, gained);
    pull(index, curve, local(shared_[index].columns, beta), change, seen);
    add_scaled_rows(-gained, change, change, 0);
    Matrix own = Matrix::Zero(modes(), message.is_diagonal() ? 1 : modes());
    message.add_change(gained, Vector::Ones(modes()), own);
    add_normal(own, normals, change);
    if (waiting[index] > 0) drawn[index] = curve + change;
    if (reads.target[index] == kNone) continue;
    const Vector part = part_in(index, query.layer);
    const bool specific = link.row == kNone && query.layer == Layer::kCurve;
    add_scaled_rows(part, change, curve);
    gained.array() *= part.array() * (1 - part.array());
    add_normal(specific ? specific_variances() : gained, normals, curve);
    if (query.layer == Layer::kMean) curve.setZero();
    visit(reads.target[index], curve);
  }
}

}  // namespace evocurve

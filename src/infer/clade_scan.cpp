#include "infer/clade_scan.h"

#include <cmath>
#include <utility>

#include "linalg/interrupt.h"

namespace evocurve {

Matrix clade_sums(const std::vector<int>& parent, Matrix values) {
  const std::vector<int> order = preorder(parent);
  for (Index column = 0; column < values.cols(); ++column) {
    for (auto node = order.rbegin(); node + 1 != order.rend(); ++node)
      values(parent[*node], column) += values(*node, column);
  }
  return values;
}

CladeScan::CladeScan(std::vector<int> parent,
                     const std::vector<Transition>& branches,
                     std::vector<int> observed, double nugget)
    : parent_(std::move(parent)),
      observed_(std::move(observed)),
      loading_(1 / std::sqrt(nugget)),
      log_det_(static_cast<double>(observed_.size()) * std::log(nugget)) {
  struct Upward {
    bool present;
    double loading;
    double heritable;
  };
  const auto top = static_cast<int>(parent_.size());
  std::vector<Upward> messages(top + 1);
  for (const int node : observed_) messages[node] = {true, loading_, 0};
  const std::vector<int> order = preorder(parent_);
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    Upward own = messages[*node];
    if (!own.present) continue;
    const double gained = own.loading * own.loading * branches[*node].variance;
    log_det_ += std::log1p(gained);
    const int above = parent_[*node] == kNone ? top : parent_[*node];
    Move move{*node, above, kNone, 1 / std::sqrt(1 + gained), 0, 1};
    own.loading *= branches[*node].decay * move.scale;
    own.heritable = (own.heritable + gained) / (1 + gained);
    Upward& joined = messages[above];
    if (joined.present) {
      const double loading = std::hypot(joined.loading, own.loading);
      if (loading > 0) {
        move.cos = joined.loading / loading;
        move.sin = own.loading / loading;
      }
      const double moved =
          move.cos * move.cos * (joined.heritable - own.heritable);
      move.contrast = static_cast<int>(nodes_.size());
      nodes_.push_back(above);
      heritable_.push_back(joined.heritable - moved);
      own = {true, loading, own.heritable + moved};
    }
    joined = own;
    moves_.push_back(move);
  }
  nodes_.push_back(order.front());
  heritable_.push_back(messages[top].heritable);
}

void CladeScan::whiten(const double* y, Vector& messages,
                       double* contrasts) const {
  count_work(10.0 * static_cast<double>(moves_.size()));
  messages.setZero(static_cast<Index>(parent_.size()) + 1);
  for (const int node : observed_) messages[node] = loading_ * *y++;
  for (const Move& move : moves_) {
    const double own = move.scale * messages[move.node];
    double& joined = messages[move.above];
    if (move.contrast != kNone)
      contrasts[move.contrast] = move.cos * own - move.sin * joined;
    joined = move.cos * joined + move.sin * own;
  }
  contrasts[observed_.size() - 1] = messages[messages.size() - 1];
}

Matrix CladeScan::contrasts(const Eigen::Ref<const Matrix>& y) const {
  Matrix result(y.rows(), y.cols());
  Vector messages;
  for (Index column = 0; column < y.cols(); ++column)
    whiten(y.col(column).data(), messages, result.col(column).data());
  return result;
}

// The transpose of whiten() gives V^-1 y.
Matrix CladeScan::scores(const Eigen::Ref<const Matrix>& contrasts) const {
  const auto top = static_cast<Index>(parent_.size());
  Matrix alpha = Matrix::Zero(top, contrasts.cols());
  Vector adjoint(top + 1);
  for (Index column = 0; column < contrasts.cols(); ++column) {
    count_work(10.0 * static_cast<double>(moves_.size()));
    adjoint[top] = contrasts(contrasts.rows() - 1, column);
    for (auto move = moves_.rbegin(); move != moves_.rend(); ++move) {
      const double contrast =
          move->contrast == kNone ? 0 : contrasts(move->contrast, column);
      double& joined = adjoint[move->above];
      adjoint[move->node] =
          move->scale * (move->sin * joined + move->cos * contrast);
      joined = move->cos * joined - move->sin * contrast;
    }
    for (const int node : observed_)
      alpha(node, column) = loading_ * adjoint[node];
  }
  return clade_sums(parent_, std::move(alpha));
}

Vector CladeScan::precisions() const {
  const auto top = static_cast<Index>(parent_.size());
  const Vector ones = Vector::Ones(static_cast<Index>(observed_.size()));
  Vector messages;
  Vector contrasts(ones.size());
  whiten(ones.data(), messages, contrasts.data());
  Vector within = Vector::Zero(top);
  for (Index k = 0; k + 1 < contrasts.size(); ++k)
    within[nodes_[k]] += contrasts[k] * contrasts[k];
  Vector result = clade_sums(parent_, within);
  // The sum of the squares of the contrasts that a message of 1 gives.
  Vector reach = Vector::Ones(top + 1);
  for (auto move = moves_.rbegin(); move != moves_.rend(); ++move) {
    double& joined = reach[move->above];
    const double sin2 = move->sin * move->sin;
    const double cos2 = move->cos * move->cos;
    reach[move->node] = move->scale * move->scale * (sin2 * joined + cos2);
    joined = cos2 * joined + sin2;
    result[move->node] += std::pow(messages[move->node], 2) * reach[move->node];
  }
  return result;
}

}  // namespace evocurve

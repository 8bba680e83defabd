#include "solver/modes/mode_message.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace evocurve {
namespace {

// Past two thirds of the modes, a full message is the cheaper.
bool is_low(Index rank, Index modes) { return 3 * rank <= 2 * modes; }

void append(const Matrix& columns, double scale, Matrix& matrix) {
  matrix.conservativeResize(columns.rows(), matrix.cols() + columns.cols());
  matrix.rightCols(columns.cols()) = scale * columns;
}

}  // namespace

void add_terms(const Vector& x, const ConstBlock& beta, Block result) {
  for (Index j = 0; j < x.size(); ++j)
    result += x[j] * beta.middleRows(j * result.rows(), result.rows());
}

void add_to_diagonal(const Vector& values, Block covariance) {
  if (covariance.cols() == 1) {
    covariance += values;
  } else {
    covariance.diagonal() += values;
  }
}

void MeanEvidence::weigh(const ConstBlock& beta, Block result) const {
  if (gram.size() > 0) accumulate(1, gram, beta, result);
  const Index modes = diagonals.rows();
  const Index count = size / modes;
  for (Index j = 0; j < count; ++j) {
    for (Index k = 0; k < count; ++k) {
      add_scaled_rows(diagonals.col(std::max(j, k) + std::min(j, k) * count),
                      beta.middleRows(k * modes, modes),
                      result.middleRows(j * modes, modes));
    }
  }
}

void ModeMessage::reset(Index modes, Index term_count) {
  diagonal.setZero(modes);
  mean_diagonals.setZero(modes, term_count);
  for (Matrix* part : {&root, &mean_root, &precision, &cross, &gain})
    part->resize(0, 0);
  terms.resize(0);
  log_det = 0;
}

void ModeMessage::attach_mean(const Vector& x, MeanEvidence& mean) {
  const Index modes = diagonal.size();
  mean_diagonals.noalias() = diagonal * x.transpose();
  for (Index j = 0; j < x.size(); ++j) {
    for (Index k = 0; k <= j; ++k) {
      if (is_full()) {
        mean.full().block(j * modes, k * modes, modes, modes) +=
            (x[j] * x[k]) * precision;
      } else {
        mean.diagonals.col(j + k * x.size()) += (x[j] * x[k]) * diagonal;
      }
    }
  }
  if (is_full()) terms = x;
  if (root.size() > 0) mean_root = kronecker(x, root);
}

void ModeMessage::join(const ModeMessage& child, double decay,
                       MeanEvidence& mean) {
  diagonal += (decay * decay) * child.diagonal;
  mean_diagonals += decay * child.mean_diagonals;
  if (child.is_diagonal()) return;
  if (is_full() || child.is_full() || (root.size() > 0 && sign != child.sign) ||
      !is_low(root.cols() + child.root.cols(), diagonal.size())) {
    make_full(mean);
    add_full(child, decay, mean);
    return;
  }
  sign = child.sign;
  append(child.root, decay, root);
  append(child.mean_root, 1, mean_root);
}

ModeMessage ModeMessage::decayed(const Vector& decays) const {
  ModeMessage result;
  result.sign = sign;
  result.diagonal = diagonal.cwiseProduct(decays.cwiseAbs2());
  result.mean_diagonals = scaled_rows(decays, mean_diagonals);
  result.mean_root = mean_root;
  if (root.size() > 0) result.root = scaled_rows(decays, root);
  if (is_full()) {
    result.precision = decays.asDiagonal() * precision * decays.asDiagonal();
    result.cross = scaled_rows(decays, cross);
  }
  return result;
}

// Until it is complete, a full message also has its diagonals, and only
// the lower triangle of J.
void ModeMessage::make_full(MeanEvidence& mean) {
  if (is_full()) return;
  precision.setZero(diagonal.size(), diagonal.size());
  cross.setZero(diagonal.size(), mean.size);
  ModeMessage own;
  own.sign = sign;
  own.root.swap(root);
  own.mean_root.swap(mean_root);
  if (!own.is_diagonal()) add_full(own, 1, mean);
}

void ModeMessage::add_full(const ModeMessage& child, double decay,
                           MeanEvidence& mean) {
  if (!child.is_full()) {
    const Matrix& u = child.root;
    const Matrix& w = child.mean_root;
    accumulate(child.sign * decay * decay, u, u.transpose(), precision,
               Fill::kLower);
    accumulate(child.sign * decay, u, w.transpose(), cross);
    accumulate(child.sign, w, w.transpose(), mean.full(), Fill::kLower);
    return;
  }
  precision += (decay * decay) * child.precision;
  if (child.cross.size() > 0) cross += decay * child.cross;
  for (Index j = 0; j < child.terms.size(); ++j) {
    cross.middleCols(j * diagonal.size(), diagonal.size()) +=
        (decay * child.terms[j]) * child.precision;
  }
}

// With T = v (I + v diagonal)^-1, the part of low rank is divided by a root of
// I + sign U' T U.
bool ModeMessage::cross_branch(const Vector& variances, MeanEvidence& mean) {
  if (is_full()) return cross_full(variances, mean);
  const Index count = mean_diagonals.cols();
  kept = 1 / (1 + variances.array() * diagonal.array());
  const auto given = variances.cwiseProduct(kept);
  if (root.size() > 0) {
    const Matrix spread = scaled_rows(given, root);
    Matrix system = Matrix::Identity(root.cols(), root.cols());
    accumulate(sign, root.transpose(), spread, system, Fill::kLower);
    const std::optional<Cholesky> factor = Cholesky::of(std::move(system));
    if (!factor) return false;
    for (Index j = 0; j < count; ++j) {
      add_scaled_rows(-mean_diagonals.col(j), spread,
                      mean_root.middleRows(j * root.rows(), root.rows()));
    }
    root = factor->whitened(scaled_rows(kept, root));
    mean_root = factor->whitened(std::move(mean_root));
    log_det = factor->log_det();
  }
  for (Index j = 0; j < count; ++j) {
    for (Index k = 0; k <= j; ++k) {
      mean.diagonals.col(j + k * count) -=
          given.cwiseProduct(mean_diagonals.col(j))
              .cwiseProduct(mean_diagonals.col(k));
    }
  }
  diagonal.array() *= kept.array();
  mean_diagonals.array().colwise() *= kept.array();
  return true;
}

void ModeMessage::complete() {
  if (!is_full()) return;
  const Index modes = diagonal.size();
  mirror(precision);
  precision.diagonal() += diagonal;
  for (Index j = 0; j < mean_diagonals.cols(); ++j)
    cross.middleCols(j * modes, modes).diagonal() += mean_diagonals.col(j);
  diagonal.setZero();
  mean_diagonals.setZero();
}

bool ModeMessage::cross_full(const Vector& variances, MeanEvidence& mean) {
  const Index modes = diagonal.size();
  complete();
  kept.setOnes(modes);
  if (variances.isZero(0)) {
    gain.setIdentity(modes, modes);
    return true;
  }
  // A slope gains nothing at the root, where the curve does.
  const Vector sd = variances.cwiseSqrt().cwiseMax(1e-50);
  Matrix system = sd.asDiagonal() * precision * sd.asDiagonal();
  system.diagonal().array() += 1;
  const std::optional<Cholesky> factor = Cholesky::of(std::move(system));
  if (!factor) return false;
  log_det = factor->log_det();
  gain = sd.asDiagonal() * factor->inverse() * sd.cwiseInverse().asDiagonal();
  Matrix wider = Matrix::Zero(modes, modes);
  accumulate(1, precision, gain, wider, Fill::kLower);
  mirror(wider);
  precision = std::move(wider);
  if (cross.size() == 0) return true;
  const Matrix weighted = scaled_rows(variances, cross);
  cross = times(gain.transpose(), cross);
  accumulate(-1, weighted.transpose(), cross, mean.full(), Fill::kLower);
  return true;
}

void ModeMessage::pass(const Vector& variances, Block shift) const {
  if (is_full()) {
    shift = times(gain.transpose(), shift);
    return;
  }
  Matrix seen;
  if (root.size() > 0)
    seen = times(root.transpose(), scaled_rows(variances, shift));
  add_scaled_rows(kept, shift, shift, 0);
  if (root.size() > 0) accumulate(-sign, root, seen, shift);
}

void ModeMessage::pull(const ConstBlock& state, const ConstBlock& beta,
                       Matrix& result, Matrix& seen, Fill fill) const {
  if (is_full()) {
    seen = state;
    if (beta.rows() > 0) add_terms(terms, beta, seen);
    result.setZero(state.rows(), state.cols());
    accumulate(1, precision, seen, result, fill);
    if (beta.rows() > 0 && cross.size() > 0)
      accumulate(1, cross, beta, result, fill);
    return;
  }
  result.resize(state.rows(), state.cols());
  add_scaled_rows(diagonal, state, result, 0);
  for (Index j = 0; j < mean_diagonals.cols() && beta.rows() > 0; ++j) {
    add_scaled_rows(mean_diagonals.col(j),
                    beta.middleRows(j * state.rows(), state.rows()), result);
  }
  if (root.size() == 0) return;
  seen = times(root.transpose(), state);
  if (beta.rows() > 0) accumulate(1, mean_root.transpose(), beta, seen);
  accumulate(sign, root, seen, result, fill);
}

Matrix ModeMessage::weigh(const ConstBlock& state) const {
  Matrix result;
  Matrix seen;
  pull(state, Matrix(), result, seen);
  return result;
}

Matrix ModeMessage::unexplained(const Matrix& seen) const {
  Matrix result = Matrix::Identity(root.cols(), root.cols());
  accumulate(-1, seen.leftCols(root.rows()), root, result, Fill::kLower);
  accumulate(-1, seen.rightCols(mean_root.rows()), mean_root, result,
             Fill::kLower);
  mirror(result);
  return result;
}

void ModeMessage::take_cross(const ConstBlock& values, Block moments) const {
  if (is_full()) return accumulate(-1, cross.transpose(), values, moments);
  for (Index j = 0; j < mean_diagonals.cols(); ++j) {
    add_scaled_rows(-mean_diagonals.col(j), values,
                    moments.middleRows(j * values.rows(), values.rows()));
  }
  if (root.size() > 0)
    accumulate(-sign, mean_root, times(root.transpose(), values), moments);
}

void ModeMessage::add_precision(Block result) const {
  add_to_diagonal(diagonal, result);
  if (is_full()) result += precision;
  if (root.size() > 0) accumulate(sign, root, root.transpose(), result);
}

void ModeMessage::add_change(const Vector& variances, const Vector& part,
                             Block result) const {
  if (is_full()) {
    result +=
        part.asDiagonal() * gain * part.cwiseProduct(variances).asDiagonal();
    return;
  }
  add_to_diagonal(part.array().square() * variances.array() * kept.array(),
                  result);
  if (root.size() == 0) return;
  const Matrix moved = scaled_rows(part.cwiseProduct(variances), root);
  accumulate(-sign, moved, moved.transpose(), result);
}

}  // namespace evocurve

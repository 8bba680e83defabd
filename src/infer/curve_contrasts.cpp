#include "infer/curve_contrasts.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "learn/table_likelihood.h"
#include "linalg/principal.h"

namespace evocurve {
namespace {

// The share of the variance at which a mode counts by half.
constexpr double kFloor = 1e-3;
// Modes that count for less than this are left out, to save time.
constexpr double kLeastWeight = 0.02;
constexpr Index kMostModes = 40;

// The greatest variance that noise alone would give a mode (Marchenko and
// Pastur 1967). Unequal noise makes the taxa count for fewer.
double noise_edge(const TestedCurves& curves) {
  const auto rows = static_cast<double>(curves.values.rows());
  const auto columns = static_cast<double>(curves.values.cols());
  return std::pow(std::sqrt(curves.noise.mean()) +
                      std::sqrt(columns / rows * curves.noise.squaredNorm() /
                                (curves.noise.sum() + 1e-300)),
                  2);
}

}  // namespace

CurveContrasts::CurveContrasts(const Topology& tree, double height,
                               const TestedCurves& curves, const Matrix& design,
                               const Matrix& wider) {
  const Matrix basis = orthogonalise(design).basis;
  const Matrix values = beside(basis, curves.values);
  const Matrix drawn =
      curves.errors.empty() ? values : Matrix(values + curves.errors.front());
  const Index free = design.rows() - design.cols();
  // With more modes than a third of the contrasts, a jump hardly stands out.
  Index count =
      std::clamp<Index>(free / 3, 1, std::min(values.cols(), kMostModes));
  const Principal principal = principal_axes(drawn, static_cast<int>(count), 1);
  const Eigen::ArrayXd variances =
      principal.squares.array() / static_cast<double>(free) + 1e-100;
  reliability_ = (1 - noise_edge(curves) / variances).max(0.01);
  weigh(variances);
  while (count > 1 && weights_[count - 1] < kLeastWeight) --count;
  reliability_.conservativeResize(count);
  weights_.conservativeResize(count);
  signal_ = (variances.head(count) - curves.noise.mean())
                .max(0.01 * variances.head(count));

  const Matrix map = principal.axes.leftCols(count) *
                     signal_.cwiseSqrt().cwiseInverse().asDiagonal();
  parts_.push_back(times(values, map));
  const auto draws = static_cast<double>(curves.errors.size());
  for (const Matrix& error : curves.errors)
    parts_.push_back(times(error, map, 1 / std::sqrt(draws)));
  errors_ = curves.noise * signal_.cwiseInverse().transpose();
  errors_.colwise() += curves.nuggets;

  weigh(signal_.cwiseProduct(
      fit_processes(tree, height, curves.node, times(drawn, map), wider)));
}

Vector CurveContrasts::fit_processes(const Topology& tree, double height,
                                     const std::vector<int>& node,
                                     const Matrix& values,
                                     const Matrix& design) {
  const Structure structure{tree, nullptr,
                            std::make_shared<OrnsteinUhlenbeck>()};
  const auto fitted = [&](Index first, Index count) {
    const Vector weights = weights_.segment(first, count);
    const Table table{values.middleCols(first, count),
                      errors_.middleCols(first, count),
                      weights / weights.maxCoeff(), 1, Vector::Zero(count)};
    TableLikelihood likelihood(structure, node, design, table, {1, 0});
    return fit_tree(likelihood, height, 1, Criterion::kReml).parameters;
  };
  const auto with = [&](const Parameters& parameters) {
    return std::make_shared<const Evolution>(
        Evolution{branched_rows(tree, node, OrnsteinUhlenbeck(), parameters),
                  parameters.specific2});
  };
  parameters_ = fitted(0, weights_.size());
  evolutions_.assign(weights_.size(), with(parameters_));
  const auto free = static_cast<double>(design.rows() - design.cols());
  Vector variances(weights_.size());
  for (Index m = 0; m < variances.size(); ++m) {
    const auto common = evolutions_[m];
    const Mode shared = mode(m, design);
    evolutions_[m] = with(fitted(m, 1));
    const Mode own = mode(m, design);
    const double gain = shared.log_det - own.log_det +
                        free * std::log(shared.variance / own.variance);
    const bool apart = gain > 2 * std::log(free);
    if (!apart) evolutions_[m] = common;
    variances[m] = apart ? own.variance : shared.variance;
  }
  return variances;
}

void CurveContrasts::weigh(const Vector& variances) {
  weights_ = reliability_.array().square() * variances.array() /
             (variances.array() + kFloor * variances.sum());
}

Vector CurveContrasts::nuggets() const {
  return times(errors_, weights_, 1 / weights_.sum()).array() +
         parameters_.specific2;
}

double CurveContrasts::modes() const {
  return std::pow(weights_.sum(), 2) / weights_.squaredNorm();
}

CurveContrasts::Mode CurveContrasts::mode(Index m, const Matrix& design) const {
  Matrix columns(design.rows(), static_cast<Index>(parts_.size()));
  for (Index k = 0; k < columns.cols(); ++k) columns.col(k) = parts_[k].col(m);
  CladeScan scan(evolutions_[m]->tree,
                 errors_.col(m).array() + evolutions_[m]->specific2);
  CladeScan::Residuals own = scan.residuals(design, columns);
  const auto free = static_cast<double>(design.rows() - design.cols());
  const double variance = own.contrasts.squaredNorm() / free + 1e-100;
  own.contrasts /= std::sqrt(variance);
  return {std::move(own), std::move(scan), variance};
}

ContrastSizes CurveContrasts::sizes(const Matrix& design) const {
  const Vector blank = Vector::Zero(design.rows());
  ContrastSizes result{{}, blank, blank};
  for (Index m = 0; m < weights_.size(); ++m) {
    const Mode own = mode(m, design);
    const Eigen::ArrayXd left = 1 - row_dots(own.basis, own.basis).array();
    const Eigen::ArrayXd weight =
        (left > 0.5).select(weights_[m] / weights_.sum() / left, kUnknown);
    const Eigen::ArrayXd all = row_dots(own.contrasts, own.contrasts);
    result.size.array() += weight * all;
    result.drawn.array() +=
        weight * (all - own.contrasts.col(0).array().square());
    result.node = own.scan.nodes();
  }
  result.size[design.rows() - 1] = kUnknown;
  return result;
}

JumpScores CurveContrasts::jumps(const Matrix& design) const {
  const auto parts = static_cast<Index>(parts_.size());
  const auto nodes = static_cast<Index>(evolutions_[0]->tree.parent.size());
  Matrix contrasts(design.rows() * parts, weights_.size());
  Matrix scores(nodes * parts, weights_.size());
  Vector sds(weights_.size());
  for (Index m = 0; m < weights_.size(); ++m) {
    const Mode own = mode(m, design);
    sds[m] = std::sqrt(own.variance);
    contrasts.col(m) = Vector::Map(own.contrasts.data(), contrasts.rows());
    Matrix::Map(scores.col(m).data(), nodes, parts) = own.scan.jump_scores(own);
  }
  const auto free = static_cast<double>(design.rows() - design.cols());
  Matrix scatter = times(contrasts.transpose(), contrasts);
  scatter.diagonal().array() += free * (1 / weights_.array() - 1);
  return {std::move(scores), scatter, std::move(sds), nodes, free};
}

JumpScores::JumpScores(Matrix scores, const Matrix& scatter, Vector sds,
                       Index nodes, double free)
    : scores_(std::move(scores)),
      scatter_(regular(Cholesky::of(scatter))),
      sds_(std::move(sds)),
      nodes_(nodes),
      free_(free) {}

Vector JumpScores::sizes() const {
  const Matrix white = scatter_.whitened(scores_);
  return hotelling(row_dots(white, white));
}

Vector JumpScores::sizes_along(const JumpScores& other, Index node) const {
  const Vector score = other.scores_.row(node).transpose().array() *
                       other.sds_.array() / sds_.array();
  const Vector direction =
      scatter_.whitened(score.transpose()).transpose().normalized();
  return hotelling(
      times(scatter_.whitened(scores_), direction).array().square());
}

Vector JumpScores::hotelling(const Vector& squares) const {
  const Eigen::ArrayXd seen =
      Matrix::Map(squares.data(), nodes_, squares.size() / nodes_)
          .rowwise()
          .sum();
  // Modes have their own V, so q can pass 1 by a little.
  return (free_ - 1) * seen / (seen < 1 - 1e-6).select(1 - seen, 1e-6);
}

}  // namespace evocurve

#include "solver/curve/curve_route.h"

#include <algorithm>
#include <limits>
#include <memory>

#include "linalg/congruence.h"
#include "solver/chain_rule.h"
#include "solver/tree_covariance.h"

namespace evocurve {

CurveRoute::CurveRoute(const Structure& structure, const Data& data)
    : structure_(structure),
      by_modes_(structure, data),
      grid_(by_modes_.grid()),
      tree_plan_(structure, grid_.node),
      curve_plan_{
          structure.kernel->markov_form().value(), grid_.axis.amplitude, {}},
      transposed_(grid_.residual.transposed()) {
  contrasts_.subspace = complement_of(grid_.design);
  everything_.subspace = Matrix::Identity(grid_.rows(), grid_.rows());
}

void CurveRoute::prepare(const Parameters& parameters, Rotation& rotation) {
  const Vector& x = grid_.axis.x;
  const Propagator cut(1e3);
  curve_plan_.gap.assign(1, cut);
  for (int k = 1; k < grid_.columns(); ++k) {
    curve_plan_.gap.emplace_back(curve_plan_.form.rate * (x[k] - x[k - 1]) /
                                 parameters.lambda);
  }
  curve_plan_.gap.push_back(cut);
  tree_plan_.set_branches(parameters);
  if (rotation.version == tree_plan_.version()) return;
  rotation.version = tree_plan_.version();
  const Covariance k = tree_covariance(tree_plan_, grid_.node);
  const Spectrum spectrum = diagonalise(congruence(k.value, rotation.subspace));
  rotation.vectors = product(rotation.subspace, spectrum.vectors);
  rotation.values = spectrum.values;
  rotation.slope = congruence(k.slope, rotation.vectors);
  multiply(transposed_, Panels(rotation.vectors), rotation.series,
           structure_.threads);
}

bool CurveRoute::add_parts(const Parameters& parameters, Rotation& rotation,
                           int parts, Order order, Score& score) {
  prepare(parameters, rotation);
  const Vector signal = rotation.signal(parameters);
  const int count = rotation.series.columns();
  if (beyond_precision(signal.minCoeff() + parameters.noise2,
                       signal.maxCoeff())) {
    return false;
  }
  alpha_.resize(grid_.columns(), count);
  smoothed_.resize(grid_.columns(), count);
  SeriesScores scores(count);
  const bool regular = with_state_size([&](auto size) {
    using Pass = CurvePass<decltype(size)::value>;
    std::vector<std::unique_ptr<Series<Pass>>> workspaces(structure_.threads);
    std::vector<int> singular(alpha_.count());
    parallel_for(
        alpha_.count(), structure_.threads, [&](int panel, int thread) {
          std::unique_ptr<Series<Pass>>& series = workspaces[thread];
          if (!series) {
            series =
                std::make_unique<Series<Pass>>(Pass(curve_plan_), Matrix());
          }
          vectorised([&] {
            SeriesScore& part = scores.panel(panel) = series->regress(
                lanes_of(signal, panel, signal[0]),
                Lanes::all(parameters.noise2), rotation.series.panel(panel));
            singular[panel] = series->pass.singular();
            if (order == Order::kValue) return;
            series->differentiate(part, alpha_.panel(panel),
                                  smoothed_.panel(panel));
          });
        });
    return std::count(singular.begin(), singular.end(), 1) == 0;
  });
  if (!regular) return false;

  if ((parts & kDeterminant) != 0)
    score.loglik -= scores.log_det(Criterion::kMl) / 2;
  if ((parts & kQuadratic) != 0) score.loglik -= scores.quadratic() / 2;
  if (order != Order::kValue)
    add_derivatives(parameters, rotation, scores, parts, order, score);
  return true;
}

void CurveRoute::add_derivatives(const Parameters& parameters,
                                 const Rotation& rotation,
                                 const SeriesScores& scores, int parts,
                                 Order order, Score& score) const {
  const bool determinant = (parts & kDeterminant) != 0;
  const bool quadratic = (parts & kQuadratic) != 0;
  const Matrix slope = parameters.sigma2 * rotation.slope;
  const int count = rotation.series.columns();
  Vector traces(count);
  SignalInformation information{Vector(count), Matrix(count, kCoordinates)};
  for (int series = 0; series < count; ++series) {
    const Sensitivity moves = series_moves<double, Directions>(
        parameters,
        {rotation.values[series], rotation.slope(series, series), 1, 0},
        Directions::Unit(kSignal), Directions::Unit(kScale),
        Directions::Unit(kNugget));
    if (determinant) scores.add_trace(series, moves, score);
    if (quadratic) scores.add_energy(series, moves, score);
    const Directions gram = scores.gram(series).col(kSignal);
    traces[series] = scores.trace(series)[kSignal];
    information.own[series] = gram[kSignal];
    information.shared.row(series) = gram.transpose() * moves;
  }
  if (quadratic) {
    scores.add_mixing(kLogMu, slope, alpha_, smoothed_,
                      Directions::Unit(kSignal), structure_.threads, score);
  }
  if (order != Order::kBranches) return;
  const RotatedBranches branches(tree_plan_, parameters, rotation.vectors);
  Matrix pull = Matrix::Zero(count, count);
  if (determinant) pull.diagonal() = -traces;
  if (quadratic) {
    accumulate(1, alpha_.matrix().transpose(), smoothed_.matrix(), pull);
    branches.extend(information, slope, score);
  }
  score.gradient.tail(tree_plan_.nodes()) += branches.gradient(pull);
}

// The contrasts give REML whole. Maximum likelihood has the same quadratic
// form, with the determinant of all N series.
Score CurveRoute::score(const Parameters& parameters, Criterion criterion,
                        Order order) {
  Score score;
  const bool regular =
      criterion == Criterion::kReml || grid_.terms() == 0
          ? add_parts(parameters, contrasts_, kDeterminant | kQuadratic, order,
                      score)
          : add_parts(parameters, contrasts_, kQuadratic, order, score) &&
                add_parts(parameters, everything_, kDeterminant, order, score);
  if (!regular) return {-std::numeric_limits<double>::infinity()};
  grid_.complete(score, parameters.noise2, criterion);
  return score;
}

}  // namespace evocurve

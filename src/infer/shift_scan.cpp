#include "infer/shift_scan.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "linalg/interrupt.h"
#include "linalg/special.h"

namespace evocurve {
namespace {

constexpr double kNoEvidence = std::numeric_limits<double>::infinity();
// Of the grids over which a p-value is averaged.
constexpr int kTailSteps = 12;
constexpr int kScaleSteps = 9;
// In the clade of a step, and outside it.
constexpr double kLeastStepRows = 4;

// The place of the greatest, or kNone if all are NaN.
Index best_of(const Vector& values) {
  Index best = 0;
  values.array().isNaN().select(-kNoEvidence, values).maxCoeff(&best);
  return std::isnan(values[best]) ? kNone : best;
}

// The design with a last column for the clade of `best`, if there is one.
Matrix with_clade(const Topology& tree, const std::vector<int>& rows,
                  const Matrix& design, Index best) {
  if (best == kNone) return design;
  std::vector<bool> inside(tree.size());
  for (const int node : preorder(tree.parent)) {
    const int above = tree.parent[node];
    inside[node] = node == best || (above != kNone && inside[above]);
  }
  Matrix result = design;
  result.conservativeResize(Eigen::NoChange, design.cols() + 1);
  for (Index row = 0; row < design.rows(); ++row)
    result(row, design.cols()) = inside[rows[row]] ? 1 : 0;
  return result;
}

// The posterior mean of the `tails`. Both have an entry for each point of a
// grid.
double averaged(const Eigen::ArrayXd& logliks, const Eigen::ArrayXd& tails) {
  const Eigen::ArrayXd weights = (logliks - logliks.maxCoeff()).exp();
  const double tail = (weights * tails).sum() / weights.sum();
  if (std::isnan(tail)) return kNoEvidence;
  return tail;
}

ShiftScan judged(const Vector& gains, double tail) {
  return {gains, tail * static_cast<double>(gains.array().isFinite().count())};
}

// The chance that a branch like those with these `sizes` reaches the `largest`.
double tail_beyond(double largest, const Vector& sizes, double modes,
                   double free) {
  std::vector<double> kept;
  std::copy_if(sizes.data(), sizes.data() + sizes.size(),
               std::back_inserter(kept), [](double size) { return size > 0; });
  if (kept.size() < 2) return kNoEvidence;
  const Eigen::Map<const Eigen::ArrayXd> others(
      kept.data(), static_cast<Index>(kept.size()));
  const double count = static_cast<double>(kept.size()) / 2;
  const double centre = others.log().mean();
  const double error =
      std::sqrt((others.log() - centre).square().mean() / count);
  const Eigen::ArrayXd freedoms =
      Eigen::ArrayXd::LinSpaced(kTailSteps,
                                1 / std::sqrt(std::max(free - modes, 3.0)), 1)
          .square()
          .inverse();
  Eigen::ArrayXd logliks(kTailSteps * kScaleSteps);
  Eigen::ArrayXd tails(logliks.size());
  for (int k = 0; k < logliks.size(); ++k) {
    count_work(20.0 * count);
    const double a = modes / 2;
    const double b = freedoms[k / kScaleSteps] / 2;
    // About the scale that gives the logarithms their mean.
    const double log_unit =
        centre - mean_log_gamma(a) + mean_log_gamma(b) +
        0.75 * error * (k % kScaleSteps - (kScaleSteps - 1) / 2.0);
    const double unit = std::exp(log_unit);
    logliks[k] = count * (a * (centre - log_unit) -
                          (a + b) * (others / unit).log1p().mean() -
                          std::lgamma(a) - std::lgamma(b) + std::lgamma(a + b));
    tails[k] = f_tail(largest / unit * b / a, 2 * a, 2 * b);
  }
  return averaged(logliks, tails);
}

}  // namespace

ShiftScan scan_jumps(const Topology& tree, double height,
                     const TestedCurves& curves, const Matrix& design) {
  const auto with_best = [&](const Vector& sizes) {
    return with_clade(tree, curves.node, design, best_of(sizes));
  };
  // A jump passes for inheritance, so the process is fitted again beside it.
  const CurveContrasts first(tree, height, curves, design, design);
  const CurveContrasts contrasts(tree, height, curves, design,
                                 with_best(first.jumps(design).sizes()));
  const JumpScores all = contrasts.jumps(design);
  const Vector sizes = all.sizes();
  const auto free = static_cast<double>(design.rows() - design.cols());
  const Vector gains = free / 2 * (sizes.array() / (free - 1)).log1p();
  const Index best = best_of(sizes);
  if (best == kNone) return {gains, kNoEvidence};
  const JumpScores others = contrasts.jumps(with_best(sizes));
  const double overall =
      tail_beyond(sizes[best], others.sizes(), contrasts.modes(), free);
  const double own =
      tail_beyond(sizes[best], others.sizes_along(all, best), 1, free);
  return judged(gains, std::max(overall, own));
}

ShiftScan scan_steps(const Topology& tree, double height,
                     const std::vector<int>& nodes, const Vector& values,
                     const Matrix& design) {
  std::vector<BranchedRows> drifts;
  std::vector<CladeScan> scans;
  drifts.reserve(kTailSteps);
  Eigen::ArrayXXd each(tree.size(), kTailSteps);
  for (int k = 0; k < kTailSteps; ++k) {
    const double share = std::pow((k + 0.5) / kTailSteps, 2);
    drifts.push_back(branched_rows(tree, nodes, BrownianMotion(),
                                   {share / height, 0, 0, 1, 1, 0}));
    scans.emplace_back(drifts.back(),
                       Vector::Constant(values.size(), 1 - share));
    const CladeScan::Residuals own = scans.back().residuals(design, values);
    const Eigen::ArrayXd left = own.contrasts.squaredNorm() -
                                scans.back().jump_scores(own).array().square();
    each.col(k) =
        -(own.log_det + static_cast<double>(design.rows() - design.cols()) *
                            left.abs().log()) /
        2;
  }
  Matrix rows = Matrix::Zero(tree.size(), 1);
  for (const int node : nodes) rows(node, 0) = 1;
  const Eigen::ArrayXd inside = clade_sums(tree.parent, drifts[0].order, rows);
  const Eigen::ArrayXd top = each.rowwise().maxCoeff();
  const Vector gains =
      (inside.min(rows.sum() - inside) >= kLeastStepRows)
          .select(top + (each.colwise() - top).exp().rowwise().sum().log(),
                  kUnknown);
  const Index best = best_of(gains);
  if (best == kNone) return {gains, kNoEvidence};

  // The contrast above a clade lies partly in it, and is left out.
  Matrix wider = design;
  const auto above = std::find(nodes.begin(), nodes.end(), tree.parent[best]);
  if (above != nodes.end()) {
    wider.conservativeResize(Eigen::NoChange, design.cols() + 1);
    wider.rightCols(1) = Vector::Unit(values.size(), above - nodes.begin());
  }
  const Matrix stepped = with_clade(tree, nodes, wider, best);
  const auto free = static_cast<double>(stepped.rows() - stepped.cols());
  Eigen::ArrayXd logliks(kTailSteps);
  Eigen::ArrayXd tails(kTailSteps);
  for (int k = 0; k < kTailSteps; ++k) {
    const CladeScan::Residuals with = scans[k].residuals(stepped, values);
    const double left = with.contrasts.squaredNorm();
    const double whole =
        scans[k].residuals(wider, values).contrasts.squaredNorm();
    logliks[k] = -(with.log_det + free * std::log(left)) / 2;
    tails[k] = f_tail(free * (whole / left - 1), 1, free);
  }
  return judged(gains, averaged(logliks, tails));
}

}  // namespace evocurve

#include "solver/blocks/block_route.h"

#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "solver/blocks/block_curves.h"
#include "solver/blocks/gap_tree.h"
#include "solver/blocks/leaf_tree.h"
#include "solver/simulate.h"

namespace evocurve {

BlockRoute::BlockRoute(const Structure& structure, const Data& data,
                       LeafKind kind)
    : PointRoute(data), structure_(structure) {
  if (kind == LeafKind::kGaps) {
    tree_ = std::make_unique<GapTree>(structure, sample());
  } else {
    tree_ = std::make_unique<LeafTree>(structure, sample(), data.knots);
  }
}

bool BlockRoute::prepare(const Parameters& parameters) {
  if (!tree_->factor(parameters)) return false;
  tree_->solve(tree_->data(), solution_);
  return true;
}

// One pass away from the root gives the derivatives with respect to every
// step's decay and v, and to what the leaves hold.
Score BlockRoute::score(const Parameters& parameters, Criterion criterion,
                        Order order) {
  if (!prepare(parameters)) return {-std::numeric_limits<double>::infinity()};
  Score score{tree_->loglik(solution_, criterion)};
  if (order == Order::kValue) return score;
  const std::unique_ptr<LeafGradient> leaves =
      tree_->gradient(solution_, order);
  std::vector<StepSlope> slopes(tree_->plan().size());
  const auto visit = [&](int index, int part, const PosteriorCovariance& above,
                         PosteriorCovariance& own) {
    slopes[index] = tree_->is_low_rank(index)
                        ? leaves->add_step(index, part, above, own)
                        : tree_->slope_of(index, solution_, above, own);
  };
  tree_->descend(tree_->informing(), criterion == Criterion::kReml, visit);
  const Matrix moves = leaves->complete(score);
  tree_->add_slopes(std::move(slopes), order, score);
  tree_->set_information(moves, moved_, score);
  return score;
}

void BlockRoute::pass(int index, double specific2,
                      const PosteriorCovariance& above,
                      PosteriorCovariance& own) const {
  if (tree_->is_low_rank(index)) {
    tree_->pass_low_rank(index, specific2, above, own);
  } else {
    tree_->pass_down(index, above, own);
  }
}

bool BlockRoute::predict(const Parameters& parameters, const Query& query,
                         Moments& result) {
  if (!prepare(parameters)) return false;
  const BlockCurves curves(*tree_, solution_, query, tree_->beta_root());
  reset(result, query.size(), query.axis.size());
  const Stops stops(tree_->plan(), query.nodes);
  const auto visit = [&](int index, int /*part*/,
                         const PosteriorCovariance& above,
                         PosteriorCovariance& own) {
    if (query.layer != Layer::kMean)
      pass(index, query.specific2(parameters), above, own);
    const int target = stops.target[index];
    if (target == kNone) return;
    BlockCurve curve = curves.at(index, target);
    curves.moments(curve, own).write(target, result);
  };
  tree_->descend(stops.wanted, true, visit);
  return true;
}

bool BlockRoute::predict_mean(const Parameters& parameters, const Query& query,
                              Moments& result) {
  Matrix means = Matrix::Zero(query.axis.size(), query.size());
  const bool near =
      tree_->extrapolate(parameters, query, solution_, moved_, means);
  if (!near && !prepare(parameters)) return false;
  const BlockCurves curves(*tree_, near ? moved_ : solution_, query,
                           tree_->beta_root().leftCols(0));
  const Stops stops(tree_->plan(), query.nodes);
  const auto add_run = [&](int begin, int end) {
    for (int index = begin; index < end; ++index) {
      const int target = stops.target[index];
      if (target != kNone)
        means.col(target) += curves.mean_at(index, target).mean;
    }
  };
  parallel_runs(tree_->plan().size(), 64, structure_.threads, add_run);
  result.mean = Panels(means.transpose());
  return true;
}

bool BlockRoute::hold_out(const Parameters& parameters, bool curves,
                          const HoldoutVisitor& visit) {
  if (!prepare(parameters)) return false;
  const Query taxa{sample().node, sample().terms, sample().axis, Layer::kCurve};
  std::optional<BlockCurves> all;
  if (curves) all.emplace(*tree_, solution_, taxa, tree_->beta_root());
  const auto leave_out = [&](int index, int /*part*/,
                             const PosteriorCovariance& above,
                             PosteriorCovariance& own) {
    const int taxon = tree_->taxon_at(index);
    if (taxon == kNone) {
      pass(index, 0, above, own);
    } else {
      visit(taxon, all ? tree_->left_out_curve(index, *all, above)
                       : tree_->left_out_errors(index, solution_, above));
    }
  };
  tree_->descend(tree_->informing(), true, leave_out);
  return true;
}

bool BlockRoute::draw_errors(const Parameters& parameters, const Query& query,
                             int count, const NormalSource& normals,
                             Panels& result) {
  if (!prepare(parameters)) return false;
  const TreePlan& plan = tree_->plan();
  const Matrix beta =
      times(tree_->beta_root(),
            normal_matrix(normals, sample().coefficients(), count));
  const BlockCurves curves(*tree_, solution_, query, beta);
  const BlockCurves::Prior prior = curves.prior();
  const Stops stops(plan, query.nodes);
  std::vector<Drawn> drawn(plan.slots());
  drawn[0].z.setZero(tree_->order(), count);
  Matrix errors(Index{query.size()} * count, query.axis.size());
  const bool random = query.layer != Layer::kMean;
  for (int index = 0; index < plan.size(); ++index) {
    if (!stops.wanted[index]) continue;
    const int depth = plan.steps()[index].depth;
    Drawn& above = drawn[depth - 1];
    if (random && tree_->is_low_rank(index)) {
      drawn[depth] = tree_->draw_low_rank(index, query.specific2(parameters),
                                          above, beta, normals);
    } else if (random) {
      drawn[depth].z = tree_->draw_step(index, above.z, beta, normals);
    }
    if (stops.last[index]) above = Drawn();
    const int target = stops.target[index];
    if (target == kNone) continue;
    errors.middleRows(Index{target} * count, count) =
        curves.draw(curves.at(index, target), drawn[depth].z, prior, normals)
            .transpose();
  }
  result = Panels(errors);
  // What exact features miss is independent of the data.
  if (tree_->exact()) {
    add_prior_draws(plan, parameters, query, prior.missed_root(), count,
                    normals, structure_.threads, result);
  }
  return true;
}

}  // namespace evocurve

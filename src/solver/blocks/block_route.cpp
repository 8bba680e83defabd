// The score of the block route. One pass away from the root gives the
// derivative with respect to every step's decay and v, and each leaf's R and F.
#include "solver/blocks/block_route.h"

#include <limits>
#include <utility>

namespace evocurve {
namespace {

// What a leaf with this lower triangle of P, and this M, says about its v.
StepSlope seen_in(Matrix precision, const Matrix& kernel) {
  mirror(precision);
  const Matrix seen = times(precision, kernel);
  return {0, 0, 0, seen.trace(), inner(seen, Matrix(seen.transpose()))};
}

class Gradient {
 public:
  Gradient(const LeafTree& tree, const Solution& solution, Order order)
      : tree_(tree),
        order_(order),
        sample_(tree.sample()),
        parameters_(tree.parameters()),
        solution_(solution),
        slopes_(tree.plan().size()),
        totals_(tree.parts(), Vector::Zero(kCoordinates)),
        moved_(Matrix::Zero(sample_.size(), kWithin2 + 1)),
        loads_(2 * tree.order(), sample_.taxa()) {}

  void add_step(int index, int part, const PosteriorCovariance& above,
                PosteriorCovariance& own) {
    slopes_[index] = tree_.is_low_rank(index)
                         ? add_leaf(index, above, totals_[part])
                         : tree_.slope_of(index, solution_, above, own);
  }

  // Returns dV alpha, a column for each coordinate up to within^2.
  const Matrix& complete(int threads, Score& score) {
    for (const Vector& total : totals_) score.gradient += total;
    tree_.add_slopes(std::move(slopes_), order_, score);
    const Covariance spread = tree_.spread_over_tree(loads_);
    parallel_runs(sample_.taxa(), 64, threads, [&](int begin, int end) {
      for (int taxon = begin; taxon < end; ++taxon)
        add_heritable_moves(taxon, spread);
    });
    return moved_;
  }

 private:
  StepSlope add_leaf(int index, const PosteriorCovariance& above,
                     Vector& total) {
    const int taxon = tree_.taxon_at(index);
    const Group& group = sample_.groups[taxon];
    const auto alpha = solution_.alpha.middleRows(group.first, group.size());
    const CrossCovariance cross = tree_.cross_covariance(taxon, above);
    Covariance kernel{tree_.kernel_of(taxon), tree_.kernel_slope_of(taxon)};
    Matrix by_own = tree_.leaf_precision(taxon, cross);
    StepSlope result;
    if (order_ == Order::kBranches) result = seen_in(by_own, kernel.value);
    // This makes it -2 d loglik / dR.
    accumulate(-1, alpha, alpha.transpose(), by_own, Fill::kLower);
    mirror(by_own);
    Matrix by_loading = -cross.state.transpose();  // of decay * F'
    accumulate(1, solution_.z[tree_.plan().parent_of(index)], alpha.transpose(),
               by_loading);
    accumulate(-1, above.beta_loading, cross.mean.transpose(), by_loading);

    const Matrix features = tree_.features_of(taxon);
    const Matrix slope = tree_.slopes_of(taxon);
    loads_.col(taxon) << times(features, alpha), times(slope, alpha);

    const double smooth = -inner(by_own, kernel.value) / 2;
    result.decay = inner(features, by_loading);
    result.gained = smooth;
    total[kSpecific2] += smooth;
    total[kNoise2] -= by_own.trace() / 2;
    total[kLogLambda] += tree_.decay(index) * inner(slope, by_loading);
    double inherited = tree_.gained(index);
    if (!tree_.exact()) {
      const Matrix pulled = times(features, by_own);
      result.prior = smooth + inner(pulled, features) / 2;
      result.gained -= result.prior;
      total[kLogLambda] += tree_.inherited(index) * inner(pulled, slope);
      inherited = tree_.prior(index);
    }
    total[kLogLambda] -= inherited * inner(by_own, kernel.slope) / 2;
    add_own_terms(group, by_own, kernel, total);
    return result;
  }

  // The terms of s, the individuals and the noise. Overwrites `kernel`.
  void add_own_terms(const Group& group, const Matrix& by_own,
                     Covariance& kernel, Vector& total) {
    const auto alpha = solution_.alpha.middleRows(group.first, group.size());
    auto moved = moved_.middleRows(group.first, group.size());
    moved.col(kNoise2) = alpha;
    moved.col(kSpecific2) = times(kernel.value, alpha);
    group.weigh(parameters_.specific2, parameters_.within2, kernel.slope);
    total[kLogLambda] -= inner(by_own, kernel.slope) / 2;
    moved.col(kLogLambda) = times(kernel.slope, alpha);
    if (group.individual.front() == kNone) return;
    group.weigh(0, 1, kernel.value);
    total[kWithin2] -= inner(by_own, kernel.value) / 2;
    moved.col(kWithin2) = times(kernel.value, alpha);
  }

  // The information leaves out what the features miss.
  void add_heritable_moves(int taxon, const Covariance& spread) {
    const Index order = tree_.order();
    const Group& group = sample_.groups[taxon];
    const auto k = spread.value.col(taxon);
    Matrix weights = Matrix::Zero(moved_.cols(), order);
    weights.row(kSigma2) = k.head(order);
    weights.row(kLogMu) =
        parameters_.sigma2 * spread.slope.col(taxon).head(order);
    weights.row(kLogLambda) = parameters_.sigma2 * k.tail(order);
    auto moved = moved_.middleRows(group.first, group.size());
    accumulate(1, tree_.features_of(taxon).transpose(), weights.transpose(),
               moved);
    accumulate(parameters_.sigma2, tree_.slopes_of(taxon).transpose(),
               k.head(order), moved.col(kLogLambda));
  }

  const LeafTree& tree_;
  Order order_;
  const Sample& sample_;
  const Parameters& parameters_;
  const Solution& solution_;
  std::vector<StepSlope> slopes_;
  std::vector<Vector> totals_;  // the leaves' gradient, for each part
  Matrix moved_;
  Matrix loads_;  // F' alpha above dF' alpha, a column for each taxon
};

}  // namespace

bool BlockRoute::prepare(const Parameters& parameters) {
  if (!tree_.factor(parameters)) return false;
  tree_.solve(sample().residual, solution_);
  return true;
}

Score BlockRoute::score(const Parameters& parameters, Criterion criterion,
                        Order order) {
  if (!prepare(parameters)) return {-std::numeric_limits<double>::infinity()};
  Score score{tree_.loglik(solution_, criterion)};
  if (order == Order::kValue) return score;
  Gradient gradient(tree_, solution_, order);
  tree_.descend(tree_.informing(), criterion == Criterion::kReml,
                [&](int index, int part, const PosteriorCovariance& above,
                    PosteriorCovariance& own) {
                  gradient.add_step(index, part, above, own);
                });
  tree_.set_information(gradient.complete(structure_.threads, score), moved_,
                        score);
  return score;
}

}  // namespace evocurve

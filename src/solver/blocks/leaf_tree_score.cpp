// The derivatives in each leaf's R and F.
#include <utility>

#include "solver/blocks/leaf_tree.h"
#include "solver/chain_rule.h"

namespace evocurve {
namespace {

// What a leaf with this lower triangle of P, and this M, says about its v.
StepSlope seen_in(Matrix precision, const Matrix& kernel) {
  mirror(precision);
  const Matrix seen = times(precision, kernel);
  return {0, 0, 0, seen.trace(), inner(seen, Matrix(seen.transpose()))};
}

class PointGradient final : public LeafGradient {
 public:
  PointGradient(const LeafTree& tree, const Solution& solution, Order order)
      : tree_(tree),
        order_(order),
        sample_(tree.sample()),
        parameters_(tree.parameters()),
        solution_(solution),
        totals_(tree.parts(), Vector::Zero(kCoordinates)),
        moved_(Matrix::Zero(sample_.size(), kChained)),
        loads_(2 * tree.order(), sample_.taxa()) {}

  StepSlope add_step(int index, int part, const PosteriorCovariance& above,
                     PosteriorCovariance& /*own*/) override {
    Vector& total = totals_[part];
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

  Matrix complete(Score& score) override {
    for (const Vector& total : totals_) score.gradient += total;
    const Covariance spread = tree_.spread_over_tree(loads_);
    parallel_runs(sample_.taxa(), 64, tree_.structure().threads,
                  [&](int begin, int end) {
                    for (int taxon = begin; taxon < end; ++taxon)
                      add_heritable_moves(taxon, spread);
                  });
    return std::move(moved_);
  }

 private:
  // The terms of s, the individuals and the noise. A move D of R is held as
  // D alpha, above the derivative along D. Overwrites `kernel`.
  void add_own_terms(const Group& group, const Matrix& by_own,
                     Covariance& kernel, Vector& total) {
    const Index size = group.size();
    const auto alpha = solution_.alpha.middleRows(group.first, size);
    const auto taxon_and_individuals = [&](Matrix& move) {
      Eigen::MatrixX2d result = Eigen::MatrixX2d::Zero(size + 1, 2);
      result.col(0) << times(move, alpha), -inner(by_own, move) / 2;
      if (group.individual.front() == kNone) return result;
      group.weigh(0, 1, move);
      result.col(1) << times(move, alpha), -inner(by_own, move) / 2;
      return result;
    };
    Vector noise(size + 1);
    noise << alpha, -by_own.trace() / 2;
    chain_rule(
        parameters_, Across<Eigen::Vector2d>{{0, 0}, {0, 0}, {1, 0}, {0, 1}},
        taxon_and_individuals(kernel.value),
        taxon_and_individuals(kernel.slope), noise,
        [&](Coordinate coordinate, const Vector& move) {
          moved_.col(coordinate).segment(group.first, size) = move.head(size);
          total[coordinate] += move[size];
        });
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
  std::vector<Vector> totals_;  // the leaves' gradient, for each part
  Matrix moved_;
  Matrix loads_;  // F' alpha above dF' alpha, a column for each taxon
};

}  // namespace

std::unique_ptr<LeafGradient> LeafTree::gradient(const Solution& solution,
                                                 Order order) const {
  return std::make_unique<PointGradient>(*this, solution, order);
}

}  // namespace evocurve

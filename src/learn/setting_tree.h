// The default model with terms that vary within taxa (see settings.h), solved
// by the pruning of mode_tree.h.
#ifndef EVOCURVE_LEARN_SETTING_TREE_H
#define EVOCURVE_LEARN_SETTING_TREE_H

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "learn/setting_evidence.h"

namespace evocurve {

// The variances of the terms, in the user's units. A row for each slope and
// then each grouping has its mean variance of each kind, and for a slope the
// share of that which is inherited.
struct SettingSizes {
  Matrix terms;
  Vector mean;  // a and b of mean_prior.h
};

class SettingTree {
 public:
  // All must outlive it. `taxa` is the design of the taxa's own covariates.
  SettingTree(const TreePlan& plan, const Measurements& measurements,
              const Settings& settings, const Learned& learned,
              const Terms& taxa, const std::optional<FlatMean>& flat);

  const SettingTerms& terms() const { return terms_; }
  const SettingEvidence& evidence() const { return evidence_; }
  const Readings& readings() const { return readings_; }
  const ModeTree& tree() const { return tree_; }
  const MeanCovariances& mean_covariances() const { return *covariances_; }
  bool is_flat() const { return flat_.has_value(); }
  const MeanPrior& prior() const { return prior_; }
  // The depth of the deepest node, over which a slope's variance accrues.
  double height() const;

  // What each term has of the taxa's kind before any size, in the user's units.
  const Vector& least() const { return least_; }
  // The variances of the slopes' modes, and of each grouping's columns.
  SlopeVariances slope_variances(const Matrix& sizes) const;
  Vector shared_variances(const Matrix& sizes) const;
  // The factor of the covariance of a level's coefficients, as last solved.
  const Cholesky& level_factor(int grouping) const {
    return level_factors_[grouping];
  }

  // Makes room for the levels that these rows ask about. True if solve() must
  // then be called again.
  bool want(const Query& query);
  // The `parameters` are in the layout's units, and the plan has its branches.
  // False if the covariance is singular.
  bool solve(const Parameters& parameters, const SettingSizes& sizes);
  // The same, if only the sizes of the mean and of the groupings have changed.
  bool solve_shared(const SettingSizes& sizes);
  // Up to a constant that only the errors' covariance changes.
  double loglik() const;

  // The posterior mean square of a level's curve at its own readings, averaged
  // over a grouping's levels, in the user's units.
  double mean_square(int grouping) const;

  // The posterior mean of the latent vector for another h. Until restore(), the
  // tree is solved for that.
  Vector posterior(const Vector& shift);
  void restore() { tree_.solve(evidence_.shift()); }

  // The posterior of one node's xi.
  struct Local {
    const std::vector<int>& columns;
    Vector mean;
    Matrix covariance;  // empty if it is not wanted
  };
  // Visits each of the distinct `nodes`, by its place there. Its xi has the
  // shared `columns` of that place.
  void smooth(const std::vector<int>& nodes,
              const std::vector<std::vector<int>>& columns, Layer layer,
              bool covariances,
              const std::function<void(int, const Local&)>& visit) const;

  // As ModeTree's, for a query whose nodes may repeat. Each curve's mean comes
  // with its part that is not the taxon's departure.
  using Visitor = std::function<void(
      int, const Vector& mean, const Vector& part, const Matrix& covariance)>;
  void curves(const Query& query, bool covariances, const Visitor& visit) const;
  void draw(const Query& query, int count, const NormalSource& normals,
            const std::function<void(int, const Matrix&)>& visit) const;

 private:
  Setting row_of(const Query& query, int row) const;
  // A root of the covariance that levels which were not measured add.
  Matrix unmeasured_root(const Setting& setting) const;
  bool set_levels(const Vector& variances);
  MeanPrior padded(MeanPrior prior) const;

  const TreePlan& plan_;
  const Learned& learned_;
  const Terms& taxa_;
  const std::optional<FlatMean>& flat_;
  SettingTerms terms_;
  Readings readings_;
  SettingEvidence evidence_;
  ModeTree tree_;
  Vector least_;

  std::vector<std::pair<int, int>> wanted_;
  std::optional<MeanCovariances> covariances_;
  MeanPrior prior_;                  // over the curve's own modes
  std::vector<Matrix> level_roots_;  // of each grouping
  std::vector<Cholesky> level_factors_;
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_SETTING_TREE_H

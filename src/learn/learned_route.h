// The default model as a route. Its score is the table's, and its predictions
// are the Gaussian's, given the learned covariances.
#ifndef EVOCURVE_LEARN_LEARNED_ROUTE_H
#define EVOCURVE_LEARN_LEARNED_ROUTE_H

#include <memory>
#include <optional>

#include "learn/projection.h"
#include "learn/setting_tree.h"
#include "learn/table_likelihood.h"
#include "solver/modes/mode_tree.h"

namespace evocurve {

// Terms that vary within taxa, with their sizes. The measurements are then the
// readings without them, and serve whatever is not a prediction.
struct SizedSettings {
  Settings settings;
  SettingSizes sizes;
};

class LearnedRoute final : public Route {
 public:
  // The structure and R's vectors must outlive the route.
  LearnedRoute(const Structure& structure, Measurements measurements,
               std::vector<int> node, const Matrix& design,
               Estimation estimation, std::optional<FlatMean> flat,
               std::optional<SizedSettings> settings);

  // The learning has fitted lambda and within already, and they enter by normal
  // likelihoods in their logarithms. Predictions use the learning's values of
  // those, and of the noise.
  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override;
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;
  bool predict_mean(const Parameters& parameters, const Query& query,
                    Moments& result) override;
  // These two predict new readings.
  bool leave_one_out(const Parameters& parameters, Moments& result) override;
  bool point_errors(const Parameters& parameters, Moments& result) override;
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override;

  // New readings at the same points, in R's order, with a column for each set.
  // They have their known errors only if `known`.
  bool simulate(const Parameters& parameters, int count, bool known,
                const NormalSource& normals, Matrix& result);
  // A row for each point, in R's order: the mean and the variance of its
  // reading less any known error, given all the other readings. A reading
  // that is left out has NaN.
  bool point_cavities(const Parameters& parameters, Matrix& result);

 private:
  const Learned& learned() const { return estimation_.learned; }
  Readings raw_readings() const {
    Measurements raw = measurements_;
    raw.amendments.resize(0, 3);
    return readings_under(learned().layout, raw);
  }
  // Brings the plan and `solved_` up to date.
  void set_parameters(const Parameters& parameters);
  // Reduces the curves, if that is not done yet, and solves the tree.
  bool prepare(const Parameters& parameters);
  // The same with any settings, for a query if there is one.
  bool prepare_whole(const Parameters& parameters, const Query* query);
  void setting_cavities(Matrix& result) const;
  const Projection& projection(const Vector& x, bool extended);
  // The variance that a new reading adds to each column of its taxon's curve.
  Vector reading_variances(const Projection& to_x) const;
  // That, or what the knots miss of a curve, as the query asks.
  Vector added_variances(const Query& query, const Projection& to_x) const;
  // The matrix-t predictive: what a measured taxon's variances have beyond the
  // errors of one reading is multiplied by its own scale. Gives the factors.
  Matrix scale_factors(const Query& query, const Projection& to_x,
                       const Matrix& variances) const;
  bool has_scales(const Query& query) const;
  bool is_whole(int taxon) const;
  // Whether a taxon's departure is part of the queried curves.
  static bool departs(const Query& query) {
    return query.layer != Layer::kMean && !query.changes;
  }
  bool gaussian_moments(const Parameters& parameters, const Query& query,
                        bool variances, Moments& result);
  double within_variance() const;
  double white_variance(const Query& query) const;

  // What all taxa inherit from the root cannot be told from the mean, and has
  // no bound as a process nears Brownian motion. Prior variances and draws
  // leave it out.
  double common_decay() const;
  Vector prior_variances(const Query& query) const;
  Matrix prior_draws(const Query& query, const Matrix& root, int count,
                     const NormalSource& normals) const;
  // The share of the root's h that reaches each step.
  std::vector<double> decays() const;

  const Structure& structure_;
  Measurements measurements_;
  std::vector<int> node_;
  Terms terms_;
  Estimation estimation_;
  std::optional<FlatMean> flat_;
  std::optional<SizedSettings> settings_;

  std::unique_ptr<TableLikelihood> likelihood_;
  std::unique_ptr<TreePlan> plan_;
  Leaves leaves_;
  std::unique_ptr<ModeTree> tree_;
  std::unique_ptr<SettingTree> whole_;  // if there are settings
  Parameters solved_{};                 // in the layout's units
  int version_ = -1;                    // of the plan, at those
  bool tree_solved_ = false;
  bool whole_solved_ = false;

  std::unique_ptr<Projection> projection_;
  std::pair<Vector, bool> projected_;
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_LEARNED_ROUTE_H

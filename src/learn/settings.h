// Terms that vary within a taxon. A setting is what some readings of one
// individual have in common: covariates z, slopes' covariates v, and a level l
// of each grouping. Their curve is
//
//   g = f + sum_j z_j beta_j + sum_s v_s U_s u_s + sum_k w_k U_k theta_kl,
//
// where u_s is the taxon's own slope, theta_kl is shared by all the taxa of a
// level, and the columns of each U are a few shapes along x. That is g = T xi,
// for the vector xi of the taxon's modes (f, u) and the coefficients
// (beta, theta).
#ifndef EVOCURVE_LEARN_SETTINGS_H
#define EVOCURVE_LEARN_SETTINGS_H

#include <vector>

#include "learn/learn.h"

namespace evocurve {

struct Settings {
  Eigen::Map<const Eigen::VectorXi> of_point;  // from 1
  Eigen::Map<const Vector> y;                  // with nothing taken out
  // Of each setting. Those of a taxon stand together, as an individual's do.
  std::vector<int> individual;
  // A row for each: z less the taxon's own covariates, v, each l from 1, and
  // each w.
  Matrix rows;
  int slopes;
  std::vector<int> levels;  // how many each grouping has
  // For each slope and then each grouping, a few shapes that its curves show,
  // at the size that they do. Their rows are these positions, for each channel
  // in turn.
  Vector shown_at;
  std::vector<Matrix> shown;
  // Likewise, a column for each term with its least standard deviation.
  Matrix least;
  // For each term, the odds that one of its curves can be told from a taxon's.
  Vector odds;

  int groupings() const { return static_cast<int>(levels.size()); }
  Index covariates() const {
    return rows.cols() - slopes - Index{2} * groupings();
  }
  // Whether `others` are rows like these, with no level below `lowest`.
  bool holds(const Matrix& others, int lowest) const;
};

// A term's curves are a mixture of four kinds: a constant, the mean's smooth R,
// the taxa's Sigma, and the shapes that it shows. Each has a mean variance
// of 1.
enum : int { kConstantKind, kSmoothKind, kTaxaKind, kShownKind, kKinds };

// Those kinds, within the span of a few shapes U. The covariance of a term's
// coefficients is columns * diag(variances * sizes) * columns'.
struct TermShapes {
  Matrix modes;  // U
  Matrix columns;
  Matrix variances;  // a row for each of those, and a column for each kind

  Index size() const { return modes.cols(); }
};

// Columns like those that are `shown`, at the knots and in the layout's units.
Matrix at_knots(const Layout& layout, const Settings& settings,
                const ConstBlock& shown);
// The mean variance of a curve that has those columns as its shapes.
double shown_variance(const Layout& layout, const Settings& settings,
                      const ConstBlock& shown);

// One row of T.
struct Setting {
  Vector design;  // the taxon's covariates, and then the rest of z
  Vector slopes;
  Vector levels;  // zero for none
  Vector weights;
  double own = 1;  // the weight of f
};

class SettingTerms {
 public:
  // All three must outlive it.
  SettingTerms(const Settings& settings, const Learned& learned,
               const Terms& taxa);

  const Settings& settings() const { return settings_; }
  Index curve_modes() const { return learned_.basis.variances.size(); }
  Index modes() const { return first_mode_.back(); }
  Index terms() const { return taxa_.size() + settings_.covariates(); }
  Index mean_size() const { return modes() * terms(); }
  int shared_size() const { return first_.back(); }
  const TermShapes& slope_shapes(int slope) const {
    return slope_shapes_[slope];
  }
  Index first_mode(int slope) const { return first_mode_[slope]; }
  const TermShapes& shapes(int grouping) const { return shapes_[grouping]; }
  int first_shared(int grouping) const { return first_[grouping]; }

  // From a row of the orthonormal design, and one like those of `settings`.
  Setting setting(const Vector& design, const Vector& row) const;
  // Splits a taxon's settings into those that share an individual's own term.
  std::vector<Readings::Range> individuals(Readings::Range all) const;
  // Adds the shared coefficients that a setting uses, which stay increasing.
  void add_columns(const Setting& setting, std::vector<int>& columns) const;

  // Where a setting's level of a grouping starts among the shared `columns`.
  Index place_of(const Setting& setting, int grouping,
                 const std::vector<int>& columns) const;

  // T xi, where xi holds the modes, the mean's coefficients and these shared
  // `columns`. Its transpose adds T' values to `xi`.
  Matrix gather(const Setting& setting, const std::vector<int>& columns,
                const ConstBlock& xi) const;
  void spread(const Setting& setting, const std::vector<int>& columns,
              const ConstBlock& values, Block xi) const;

 private:
  // Calls visit(first row in xi, weight, shapes) for each term that is not
  // zero. The shapes are null for the identity.
  template <class Visit>
  void each_term(const Setting& setting, const std::vector<int>& columns,
                 const Visit& visit) const;

  const Settings& settings_;
  const Learned& learned_;
  const Terms& taxa_;
  std::vector<TermShapes> slope_shapes_;
  std::vector<Index> first_mode_;  // of each slope
  std::vector<TermShapes> shapes_;
  std::vector<int> first_{0};  // of each grouping's coefficients
};

// The readings with a curve for each setting, and nothing taken out.
Readings readings_by_setting(const Layout& layout, const Measurements& adjusted,
                             const Settings& settings);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_SETTINGS_H

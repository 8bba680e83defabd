// How large the terms of settings.h are.
//
// Given the covariances along x, the terms' variances maximise their prior
// times the marginal likelihood, by average-information steps (Gilmour,
// Thompson and Cullis 1995). The taxa's own two variances move with them, since
// the same differences may be put down to either.
#ifndef EVOCURVE_LEARN_SETTING_SIZES_H
#define EVOCURVE_LEARN_SETTING_SIZES_H

#include "learn/setting_tree.h"

namespace evocurve {

// The sizes are climbed as a point. It has the logarithms of the taxa's two
// variances, and of a and b. Each term then has a block: the logarithm of its
// variance of each kind, and the logit of its heritable share.
enum : int {
  kTaxaHeritable,
  kTaxaSpecific,
  kMeanSize,
  kEffectSize,
  kFirstTerm
};
enum : int { kTermShare = kKinds, kTermBlock };

SettingSizes sizes_at(const Vector& point);

struct SettingFit {
  Vector point;
  Matrix doubts;   // its covariance, which is zero for what is held
  Vector least;    // that each term's variance could be
  Vector squares;  // the mean_square() of each grouping
  double loglik;
  Vector removed;  // from each reading, in R's order
};

struct SettingOptions {
  bool inherited;  // whether the tree is to be used
  Vector start;    // the `point` of like curves, or empty
  bool held;       // whether that is taken as it stands
};

// The structure's process is the one that the estimation was learned under.
SettingFit fit_settings(const Structure& structure,
                        const Measurements& measurements,
                        const Settings& settings, const Estimation& estimation,
                        const std::vector<int>& node, const Matrix& design,
                        const std::optional<FlatMean>& flat,
                        const SettingOptions& options);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_SETTING_SIZES_H

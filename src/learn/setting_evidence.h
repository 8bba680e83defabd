// What the readings say of every xi (see settings.h), with the individuals' own
// terms and the noise integrated out: h' xi - xi' J xi / 2, over the taxa.
#ifndef EVOCURVE_LEARN_SETTING_EVIDENCE_H
#define EVOCURVE_LEARN_SETTING_EVIDENCE_H

#include <vector>

#include "learn/settings.h"

namespace evocurve {

class SettingEvidence {
 public:
  // `readings` has a curve for each setting, and `design` a row for each taxon.
  SettingEvidence(const SettingTerms& terms, const Readings& readings,
                  const Learned& learned, const Matrix& design);

  const TaxonEvidence& of_taxa() const { return taxa_; }
  const Setting& setting(int curve) const { return settings_[curve]; }

  // A latent vector holds the modes of each taxon in turn, and then beta and
  // theta. h is one, and weigh() multiplies some by J.
  const Vector& shift() const { return shift_; }
  Matrix weigh(const ConstBlock& latent) const;
  // A taxon's xi among them.
  Matrix local(int taxon, const ConstBlock& latent) const;

 private:
  void add_taxon(int taxon, const ReducedCurves& curves,
                 const CurveEvidence& of_curves, const Learned& learned);
  // Each adds a part of the taxon's h to `shift`.
  void add_curve(int taxon, int curve, const ReducedCurves& curves,
                 const CurveEvidence& of_curves, Vector& shift);
  void add_individual(int taxon, Readings::Range own, const Readings& readings,
                      const Learned& learned, Vector& shift);
  // Adds a column of J, over the taxon's xi, for each of its shared `places`.
  void add_shared(int taxon, Index first, const ConstBlock& columns);
  void add_local(int taxon, const ConstBlock& xi, Block latent) const;
  Index local_size(int taxon) const;

  const SettingTerms& terms_;
  std::vector<Setting> settings_;
  TaxonEvidence taxa_;
  Vector shift_;
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_SETTING_EVIDENCE_H

#include "learn/setting_removal.h"

#include <cmath>
#include <utility>
#include <vector>

#include "linalg/factor.h"

namespace evocurve {
namespace {

// Sets to zero what the model without the terms has too.
Vector terms_of(const SettingTree& model, Vector latent) {
  const SettingTerms& terms = model.terms();
  const Index taxa = model.readings().taxa();
  Eigen::Map<Matrix>(latent.data(), terms.modes(), taxa)
      .topRows(terms.curve_modes())
      .setZero();
  latent
      .segment(terms.modes() * taxa,
               terms.modes() * (terms.terms() - terms.settings().covariates()))
      .setZero();
  return latent;
}

// q(A) b in the Lanczos basis, whose first `count` vectors took these `steps`.
Vector lanczos_weights(const Matrix& steps, Index count) {
  const Matrix upper = steps.block(0, 1, count, count);
  const Spectrum spectrum = diagonalise((upper + upper.transpose()) / 2);
  const Eigen::ArrayXd kept = spectrum.values.array().max(1e-6);
  const Vector first = spectrum.vectors.row(0);
  return times(spectrum.vectors, Vector(first.array() / (kept + kept.sqrt())),
               steps(0, 0));
}

// With b = y - A y, what is removed is b - q(A) A b for q(c) = 1 / (c +
// c^(1/2)). That is found by Lanczos steps, since A is symmetric in the product
// e' V^-1 e. Steps that stop short only leave less of the taxa's variation.
Vector removed_latent(SettingTree& model) {
  constexpr int kSteps = 20;
  const SettingEvidence& evidence = model.evidence();
  const auto posterior = [&](const Vector& latent) {
    return model.posterior(evidence.weigh(latent));
  };
  const Vector whole = terms_of(model, model.posterior(evidence.shift()));
  // Each vector is held with J times it, and its posterior mean.
  std::vector<Matrix> basis;
  Matrix steps = Matrix::Zero(kSteps + 1, kSteps + 1);
  Vector next = whole - terms_of(model, posterior(whole));
  Vector weights(0);
  for (Index count = 0; count <= kSteps; ++count) {
    Matrix own(next.size(), 3);
    own.col(0) = next;
    own.col(1) = evidence.weigh(next);
    own.col(2) = model.posterior(own.col(1));
    for (Index k = count - 1; k >= 0; --k) {
      steps(k, count) = basis[k].col(1).dot(own.col(0) - own.col(2));
      own -= steps(k, count) * basis[k];
    }
    const double square = own.col(1).dot(own.col(0) - own.col(2));
    if (count > 0) {
      weights.conservativeResizeLike(Vector::Zero(count));
      const Vector before =
          std::exchange(weights, lanczos_weights(steps, count));
      if ((weights - before).norm() < 0.03 * weights.norm()) break;
    }
    if (!(square > 1e-8)) break;
    steps(count, count) = std::sqrt(square);
    basis.emplace_back(own / steps(count, count));
    next = basis.back().col(0) - terms_of(model, basis.back().col(2));
  }
  model.restore();
  Vector result = whole;
  for (Index k = 0; k < weights.size(); ++k)
    result -= weights[k] * basis[k].col(0);
  return result;
}

}  // namespace

Vector removed_terms(SettingTree& model, const Measurements& measurements,
                     const Learned& learned) {
  const Vector latent = removed_latent(model);
  const SettingEvidence& evidence = model.evidence();
  Measurements all = measurements;
  all.amendments.resize(0, 3);
  const Readings readings =
      readings_by_setting(learned.layout, all, model.terms().settings());
  Vector result(readings.size());
  for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
    const Vector xi = evidence.local(taxon, latent);
    const auto [first, last] = readings.curves_of(taxon);
    for (int curve = first; curve < last; ++curve) {
      const Vector values = times(
          learned.basis.loadings,
          model.terms().gather(evidence.setting(curve),
                               evidence.of_taxa().shared[taxon].columns, xi));
      const auto [begin, end] = readings.points_of(curve);
      for (int point = begin; point < end; ++point) {
        result[readings.source(point)] =
            learned.layout.scale[readings.channel(point)] *
            readings.stencil(point).of(values.data());
      }
    }
  }
  return result;
}

}  // namespace evocurve

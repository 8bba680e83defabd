// What all the other readings say of each one.
#include <cmath>
#include <utility>

#include "learn/learned_route.h"
#include "observe/family.h"

namespace evocurve {
namespace {

// Turns the posterior of a taxon's values f into that of one individual's,
// f + w. Given f, w has the covariance G = R (I + R' J R)^-1 R' and the mean
// G (h - J f), where R R' is its prior covariance.
void add_individual(const Evidence& own, const Matrix& root, Vector& mean,
                    Matrix& covariance) {
  Matrix system = in_terms_of(own, root).precision;
  system.diagonal().array() += 1;
  const Matrix half = regular(Cholesky::of(std::move(system))).whitened(root);
  Matrix given = times(half, half.transpose());
  Matrix kept = times(given, own.precision, -1);
  kept.diagonal().array() += 1;
  mean = times(kept, mean) + times(given, own.shift);
  accumulate(1, times(kept, covariance), kept.transpose(), given);
  covariance = std::move(given);
}

}  // namespace

bool LearnedRoute::point_cavities(const Parameters& parameters,
                                  Matrix& result) {
  if (!prepare(parameters)) return false;
  const Layout& layout = learned().layout;
  const Readings readings = readings_under(layout, measurements_);
  const Matrix& loadings = learned().basis.loadings;
  const Errors& errors = learned().errors;
  result.setConstant(measurements_.points.y.size(), 2, NAN);
  const auto write = [&](int curve, const Vector& mean,
                         const Matrix& covariance) {
    const Readings::Range range = readings.points_of(curve);
    for (int point = range.begin; point < range.end; ++point) {
      const Stencil& stencil = readings.stencil(point);
      const int channel = readings.channel(point);
      const double scale = layout.scale[channel];
      double variance = 0;
      for (int k = 0; k < 4; ++k) {
        variance += stencil.weight[k] *
                    stencil.of(covariance.col(stencil.knot[k]).data());
      }
      const Normal cavity =
          cavity_of({stencil.of(mean.data()), variance}, errors.noise2,
                    {readings.y(point), readings.known(point)});
      result.row(readings.source(point))
          << layout.centre[channel] + scale * cavity.mean,
          scale * scale * cavity.variance;
    }
  };
  const auto visit = [&](int taxon, const Vector& modes, const Matrix& spread) {
    const Vector mean = times(loadings, modes);
    const Matrix covariance =
        times(spread.cols() == 1 ? Matrix(loadings * spread.col(0).asDiagonal())
                                 : times(loadings, spread),
              loadings.transpose());
    const Readings::Range curves = readings.curves_of(taxon);
    for (int curve = curves.begin; curve < curves.end; ++curve) {
      Vector own_mean = mean;
      Matrix own_covariance = covariance;
      if (errors.within_root.cols() > 0) {
        add_individual(
            readings.evidence(curve, errors.noise2, Span(layout, Matrix())),
            errors.within_root, own_mean, own_covariance);
      }
      write(curve, own_mean, own_covariance);
    }
  };
  tree_->curves({node_, terms_.design, {}, Layer::kCurve}, terms_.design, true,
                visit);
  return true;
}

}  // namespace evocurve

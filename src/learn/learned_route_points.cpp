// What all the other readings say of each one.
#include <cmath>
#include <utility>

#include "learn/learned_route.h"
#include "observe/family.h"

namespace evocurve {
namespace {

// Given its taxon's curves, an individual's own term w has the covariance
// G = R (I + R' J R)^-1 R', where R R' is its prior covariance. Its mean is G
// times h - J f, summed over its curves.
Matrix own_covariance(const Evidence& own, const Matrix& root) {
  Matrix system = in_terms_of(own, root).precision;
  system.diagonal().array() += 1;
  const Matrix half = regular(Cholesky::of(std::move(system))).whitened(root);
  return times(half, half.transpose());
}

// Writes the cavities of some readings, from the posterior of their curves.
class Cavities {
 public:
  Cavities(const Learned& learned, const Readings& readings, Matrix& result)
      : learned_(learned), readings_(readings), result_(result) {}

  // The curves `own` are all those of one individual. Without its own term, the
  // values of each are its map times a normal vector.
  void write(Readings::Range own, std::vector<Matrix> maps, const Vector& mean,
             const Matrix& covariance) {
    const Errors& errors = learned_.errors;
    const Index size = learned_.layout.size();
    Evidence total{Matrix::Zero(size, size), Vector::Zero(size)};
    Matrix given = total.precision;
    if (errors.within_root.cols() > 0) {
      Matrix seen = Matrix::Zero(size, mean.size());
      for (int curve = own.begin; curve < own.end; ++curve) {
        const Evidence part = readings_.evidence(
            curve, errors.noise2, Span(learned_.layout, Matrix()));
        total.precision += part.precision;
        total.shift += part.shift;
        accumulate(1, part.precision, maps[curve - own.begin], seen);
      }
      given = own_covariance(total, errors.within_root);
      for (Matrix& map : maps) accumulate(-1, given, seen, map);
    }
    for (int curve = own.begin; curve < own.end; ++curve) {
      const Matrix& map = maps[curve - own.begin];
      Matrix spread = given;
      accumulate(1, times(map, covariance), map.transpose(), spread);
      write(curve, times(map, mean) + times(given, total.shift), spread);
    }
  }

  void write(int curve, const Vector& mean, const Matrix& covariance) {
    const Layout& layout = learned_.layout;
    const Readings::Range range = readings_.points_of(curve);
    for (int point = range.begin; point < range.end; ++point) {
      const Stencil& stencil = readings_.stencil(point);
      const int channel = readings_.channel(point);
      const double scale = layout.scale[channel];
      double variance = 0;
      for (int k = 0; k < 4; ++k) {
        variance += stencil.weight[k] *
                    stencil.of(covariance.col(stencil.knot[k]).data());
      }
      const Normal cavity =
          cavity_of({stencil.of(mean.data()), variance}, learned_.errors.noise2,
                    {readings_.y(point), readings_.known(point)});
      result_.row(readings_.source(point))
          << layout.centre[channel] + scale * cavity.mean,
          scale * scale * cavity.variance;
    }
  }

 private:
  const Learned& learned_;
  const Readings& readings_;
  Matrix& result_;
};

}  // namespace

void LearnedRoute::setting_cavities(Matrix& result) const {
  const Readings& readings = whole_->readings();
  const SettingTerms& terms = whole_->terms();
  Cavities cavities(learned(), readings, result);
  std::vector<std::vector<int>> columns;
  for (const SharedCross& own : whole_->evidence().of_taxa().shared)
    columns.push_back(own.columns);
  whole_->smooth(
      node_, columns, Layer::kCurve, true,
      [&](int taxon, const SettingTree::Local& xi) {
        const Matrix all = Matrix::Identity(xi.mean.size(), xi.mean.size());
        for (const Readings::Range own :
             terms.individuals(readings.curves_of(taxon))) {
          std::vector<Matrix> maps;
          for (int curve = own.begin; curve < own.end; ++curve) {
            maps.push_back(times(learned().basis.loadings,
                                 terms.gather(whole_->evidence().setting(curve),
                                              xi.columns, all)));
          }
          cavities.write(own, std::move(maps), xi.mean, xi.covariance);
        }
      });
}

bool LearnedRoute::point_cavities(const Parameters& parameters,
                                  Matrix& result) {
  if (!prepare_whole(parameters, nullptr)) return false;
  result.setConstant(measurements_.points.y.size(), 2, NAN);
  if (whole_) {
    setting_cavities(result);
    return true;
  }
  const Readings readings = readings_under(learned().layout, measurements_);
  const Matrix& loadings = learned().basis.loadings;
  Cavities cavities(learned(), readings, result);
  const auto visit = [&](int taxon, const Vector& modes, const Matrix& spread) {
    const Matrix covariance =
        spread.cols() == 1 ? Matrix(spread.col(0).asDiagonal()) : spread;
    const Readings::Range curves = readings.curves_of(taxon);
    for (int curve = curves.begin; curve < curves.end; ++curve)
      cavities.write({curve, curve + 1}, {loadings}, modes, covariance);
  };
  tree_->curves({node_, terms_.design, {}, Layer::kCurve}, terms_.design, true,
                visit);
  return true;
}

}  // namespace evocurve

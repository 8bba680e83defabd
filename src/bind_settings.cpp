#include "bind_settings.h"

#include <algorithm>

#include "bind_check.h"

namespace evocurve::bind {
namespace {

constexpr const char* kUnsettled =
    "its terms within taxa do not match its points";

// Each setting has points, all of one taxon, and they stand in the taxa's
// order.
bool follow_taxa(const Settings& settings, const Measurements& measured) {
  const auto& own = settings.of_point;
  const auto& taxon = measured.points.taxon;
  if (own.size() != taxon.size() || settings.y.size() != taxon.size() ||
      own.minCoeff() < 1 || own.maxCoeff() != settings.rows.rows())
    return false;
  std::vector<int> owner(settings.rows.rows(), 0);
  for (Index point = 0; point < own.size(); ++point) {
    int& first = owner[own[point] - 1];
    if (first != 0 && first != taxon[point]) return false;
    first = taxon[point];
  }
  return owner[0] > 0 && std::is_sorted(owner.begin(), owner.end());
}

bool show_shapes(const Settings& settings, Index channels) {
  const Vector& at = settings.shown_at;
  const auto fits = [&](const Matrix& shown) {
    return shown.rows() == at.size() * channels && shown.allFinite();
  };
  return at.size() > 0 && fits(settings.least) &&
         settings.odds.size() == settings.least.cols() &&
         settings.least.cols() == static_cast<Index>(settings.shown.size()) &&
         std::is_sorted(at.data(), at.data() + at.size()) &&
         settings.shown.size() == settings.slopes + settings.levels.size() &&
         std::all_of(settings.shown.begin(), settings.shown.end(), fits);
}

}  // namespace

Settings settings(const Rcpp::List& list, const Measurements& measured) {
  Settings result{{INTEGER(list["of_point"]), Rf_xlength(list["of_point"])},
                  {REAL(list["y"]), Rf_xlength(list["y"])},
                  indices(list["individual"]),
                  matrix(list["rows"]),
                  list["slopes"],
                  Rcpp::as<std::vector<int>>(list["levels"]),
                  vector(list["shown_at"]),
                  {},
                  matrix(list["least"]),
                  vector(list["odds"])};
  for (const Rcpp::NumericMatrix shown : Rcpp::List(list["shown"]))
    result.shown.push_back(matrix(shown));
  require(
      result.slopes >= 0 && result.covariates() >= 0 &&
          static_cast<Index>(result.individual.size()) == result.rows.rows() &&
          follow_taxa(result, measured) &&
          show_shapes(result, measured.channels) &&
          result.holds(result.rows, 1),
      kUnsettled);
  return result;
}

Vector sizes_point(const Rcpp::List& list, const Settings& settings) {
  Vector point = vector(list["point"]);
  require(point.size() == kFirstTerm + kTermBlock * (settings.slopes +
                                                     settings.groupings()),
          kUnsettled);
  return point;
}

Rcpp::List wrap(const SettingFit& fit) {
  return Rcpp::List::create(Rcpp::Named("point") = numbers(fit.point),
                            Rcpp::Named("doubts") = wrap(fit.doubts),
                            Rcpp::Named("least") = numbers(fit.least),
                            Rcpp::Named("squares") = numbers(fit.squares),
                            Rcpp::Named("loglik") = fit.loglik,
                            Rcpp::Named("removed") = numbers(fit.removed));
}

}  // namespace evocurve::bind

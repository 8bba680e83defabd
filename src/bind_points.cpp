// What only points of any design need.
#include <climits>

#include "bind.h"
#include "bind_check.h"
#include "solver/blocks/features.h"
#include "solver/variogram.h"

namespace bind = evocurve::bind;

// A row for each x and a column for each spline.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_basis_matrix(const Rcpp::List& basis,
                                     const Rcpp::NumericVector& x) {
  return bind::wrap(bind::mean_basis(basis)
                        .design(evocurve::Vector::Ones(1), bind::vector(x))
                        .matrix());
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_variogram(const Rcpp::List& points,
                         const Rcpp::NumericVector& x) {
  const evocurve::Points read = bind::points(points);
  const evocurve::Variogram result = evocurve::variogram(
      bind::checked(read, INT_MAX, x.size()), bind::vector(x));
  return Rcpp::List::create(Rcpp::Named("distance") = result.distance,
                            Rcpp::Named("semivariance") = result.semivariance);
}

// The share of the variance at `x` that features on these knots miss.
// [[Rcpp::export(rng = false)]]
double cpp_missed_share(const Rcpp::List& structure,
                        const Rcpp::NumericVector& knots, double lambda,
                        const Rcpp::NumericVector& x) {
  const evocurve::Structure model = bind::structure(structure);
  const evocurve::Features features(*model.kernel, bind::vector(knots), lambda);
  const evocurve::Axis axis{bind::vector(x), evocurve::Vector::Ones(x.size())};
  return 1 - features.at(axis).value.squaredNorm() / axis.size();
}

// [[Rcpp::export]]
Rcpp::NumericMatrix cpp_simulate_dense(const Rcpp::List& structure,
                                       const Rcpp::NumericVector& parameters,
                                       const Rcpp::List& query, int count) {
  const evocurve::Query wanted = bind::query(query);
  bind::distinct_nodes(wanted.nodes, bind::topology(structure).size());
  return bind::wrap(evocurve::simulate(*bind::site_covariance(structure),
                                       bind::parameters(parameters), wanted,
                                       count, bind::normals()),
                    1);
}

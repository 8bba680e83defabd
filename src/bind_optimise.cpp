// What the optimisers in R need at every step.
#include "bind.h"
#include "bind_check.h"
#include "linalg/quadratic.h"
#include "tree/ordered_ages.h"

namespace bind = evocurve::bind;

// `rows` has a row for each entry of `slack`, which may be empty.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_quadratic_step(const Rcpp::NumericVector& gradient,
                              const Rcpp::NumericVector& curvature,
                              const Rcpp::NumericVector& lower,
                              const Rcpp::NumericVector& upper,
                              const Rcpp::NumericVector& rows,
                              const Rcpp::NumericVector& slack) {
  using Stored = Eigen::Map<const evocurve::Matrix>;
  const R_xlen_t size = gradient.size();
  if (curvature.size() != size * size || lower.size() != size ||
      upper.size() != size || rows.size() != size * slack.size()) {
    Rcpp::stop("The parts of the quadratic differ in size.");
  }
  const evocurve::QuadraticStep step = evocurve::maximise(
      {bind::vector(gradient), Stored(curvature.begin(), size, size),
       bind::vector(lower), bind::vector(upper),
       Stored(rows.begin(), slack.size(), size), bind::vector(slack)});
  return Rcpp::List::create(Rcpp::Named("step") = Rcpp::NumericVector(
                                step.move.data(), step.move.data() + size),
                            Rcpp::Named("gain") = step.gain);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_nearest_ages(const Rcpp::IntegerVector& parent,
                                     const std::vector<double>& wanted,
                                     const std::vector<double>& weight,
                                     const std::vector<bool>& fixed) {
  const evocurve::Topology tree =
      bind::checked(evocurve::Topology{bind::indices(parent), wanted});
  bind::require(weight.size() == wanted.size() && fixed.size() == wanted.size(),
                "its ages do not match its tree");
  return evocurve::ordered_ages(tree.parent, wanted, weight, fixed,
                                std::vector<bool>(fixed.size()));
}

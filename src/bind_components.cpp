// What finding a basis needs from C++.
#include "bind.h"
#include "bind_check.h"
#include "infer/unmixing.h"
#include "linalg/factor.h"
#include "linalg/principal.h"
#include "solver/tree_forms.h"

namespace bind = evocurve::bind;

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_principal_axes(Rcpp::NumericMatrix data, int count,
                              int threads) {
  const evocurve::Principal principal =
      evocurve::principal_axes(bind::view(data), count, threads);
  return Rcpp::List::create(
      Rcpp::Named("axes") = bind::wrap(principal.axes),
      Rcpp::Named("scores") = bind::wrap(principal.scores),
      Rcpp::Named("squares") = bind::wrap(principal.squares));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_product(Rcpp::NumericMatrix left,
                                Rcpp::NumericMatrix right, int threads) {
  bind::require(left.ncol() == right.nrow(),
                "its weights do not match its basis");
  return bind::wrap(
      evocurve::product(bind::view(left), bind::view(right), threads));
}

// `data` holds `node`, `design` and `series`. Each element of `grid` holds a
// `mu`, and the vectors `signal` and `nugget`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_tree_forms(const Rcpp::List& structure, const Rcpp::List& data,
                          const Rcpp::List& grid) {
  const evocurve::Structure model = bind::structure(structure);
  evocurve::TreePlan plan(model, bind::indices(data["node"]));
  Rcpp::NumericMatrix design = data["design"];
  Rcpp::NumericMatrix series = data["series"];
  Rcpp::List result(grid.size());
  for (R_xlen_t i = 0; i < grid.size(); ++i) {
    Rcpp::checkUserInterrupt();
    const Rcpp::List row = grid[i];
    evocurve::Parameters parameters{};
    parameters.mu = row["mu"];
    plan.set_branches(parameters);
    const evocurve::TreeForms forms = evocurve::tree_forms(
        plan, bind::view(design), bind::view(series),
        bind::vector(row["signal"]), bind::vector(row["nugget"]));
    result[i] =
        Rcpp::List::create(Rcpp::Named("log_det") = bind::wrap(forms.log_det),
                           Rcpp::Named("forms") = bind::wrap(forms.forms));
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_kernel_spectrum(const Rcpp::List& structure,
                               const Rcpp::NumericVector& x,
                               const Rcpp::NumericVector& amplitude,
                               double lambda) {
  const evocurve::Axis axis =
      bind::checked(evocurve::Axis{bind::vector(x), bind::vector(amplitude)});
  const evocurve::Spectrum spectrum = evocurve::diagonalise(
      bind::structure(structure).kernel->between(axis, axis, lambda), true);
  return Rcpp::List::create(
      Rcpp::Named("values") = bind::wrap(spectrum.values),
      Rcpp::Named("vectors") = bind::wrap(spectrum.vectors));
}

// `grid` holds the parts of a ShareGrid.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sample_unmixing(const Rcpp::NumericVector& log_det,
                               Rcpp::NumericMatrix forms, int df,
                               const Rcpp::List& grid, int sweeps) {
  const evocurve::UnmixingPosterior posterior = evocurve::sample_unmixing(
      {bind::vector(log_det), bind::view(forms)}, df,
      {bind::vector(grid["lowest"]), bind::vector(grid["highest"]),
       bind::vector(grid["prior"])},
      sweeps);
  return Rcpp::List::create(
      Rcpp::Named("shares") = bind::wrap(posterior.shares),
      Rcpp::Named("overlap") = bind::wrap(posterior.overlap));
}

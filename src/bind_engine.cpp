// The engine's verbs. Those that need V return NULL where it is singular.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "bind.h"
#include "bind_check.h"
#include "solver/mixture.h"
#include "solver/simulate.h"

namespace bind = evocurve::bind;

namespace {

// `options` holds the points' weights and leverages, and the bands' form.
SEXP mixed_bands(const evocurve::Predictor& predict, const Rcpp::List& options,
                 const std::vector<int>& source, int threads) {
  const evocurve::Vector weights = bind::vector(options["weights"]);
  const evocurve::Vector leverages = bind::vector(options["leverages"]);
  bind::require(weights.size() > 0 && leverages.size() == weights.size() &&
                    Rf_xlength(options["points"]) == weights.size(),
                "the uncertainty of its parameters is incomplete");
  evocurve::Moments moments;
  if (!evocurve::mix(predict, weights, leverages, threads, moments)) {
    return R_NilValue;
  }
  Rcpp::List result;
  const auto add = [&](const char* name) {
    Rcpp::NumericMatrix values =
        Rcpp::no_init(moments.mean.rows(), moments.mean.columns());
    values.attr("dimnames") = options["dimnames"];
    evocurve::prefer_large_pages(values.begin(),
                                 values.size() * sizeof(double));
    result.push_back(values, name);
    return bind::view(values);
  };
  evocurve::Bands bands{add("mean"), add("sd"), add("lower"), add("upper")};
  evocurve::write_bands(moments, source, options["quantile"], threads, bands);
  return result;
}

evocurve::Parameters point_of(const Rcpp::List& options, int point) {
  return bind::parameters(Rcpp::List(options["points"])[point]);
}

// An engine's tag is the design that it was opened with.
evocurve::Query query_of(SEXP engine, const Rcpp::List& query) {
  return bind::checked(bind::query(query), bind::engine(engine).tree().size(),
                       Rf_ncols(R_ExternalPtrTag(engine)));
}

}  // namespace

// [[Rcpp::export(rng = false)]]
bool cpp_on_common_grid(const Rcpp::List& points, int taxa, int positions) {
  return evocurve::on_common_grid(
      bind::checked(bind::points(points), taxa, positions), taxa, positions);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_position_moments(const Rcpp::List& points,
                                         int positions) {
  const evocurve::Points read = bind::points(points);
  return bind::wrap(evocurve::position_moments(
      bind::checked(read, INT_MAX, positions), positions));
}

// R's min() and max() take ten times as long. An NA lies below 1.
// [[Rcpp::export(rng = false)]]
bool cpp_all_within(const Rcpp::IntegerVector& index, int size) {
  const Eigen::Map<const Eigen::ArrayXi> values(index.begin(), index.size());
  return values.size() > 0 && values.minCoeff() >= 1 &&
         values.maxCoeff() <= size;
}

// Numbers the distinct pairs from 1, as they first appear.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_number_pairs(const Rcpp::IntegerVector& first,
                                     const Rcpp::IntegerVector& second) {
  bind::require(first.size() == second.size(),
                "its individuals do not match its points");
  std::unordered_map<std::int64_t, int> numbers;
  // Most pairs were met a moment ago, and are found here sooner.
  constexpr std::size_t kRecent = 4093;
  std::vector<std::pair<std::int64_t, int>> recent(kRecent);
  Rcpp::IntegerVector result = Rcpp::no_init(first.size());
  std::transform(first.begin(), first.end(), second.begin(), result.begin(),
                 [&](std::int64_t a, int b) {
                   const std::int64_t key = a * INT_MAX + b;
                   auto& last = recent[static_cast<std::size_t>(key) % kRecent];
                   const int next = static_cast<int>(numbers.size()) + 1;
                   if (last.second == 0 || last.first != key)
                     last = {key, numbers.try_emplace(key, next).first->second};
                   return last.second;
                 });
  return result;
}

// Whether no pair of indices is there twice. It is false, too, if the pairs are
// so sparse that counting them would be slower than sorting.
// [[Rcpp::export(rng = false)]]
bool cpp_surely_distinct(const Rcpp::IntegerVector& first,
                         const Rcpp::IntegerVector& second) {
  const Eigen::Map<const Eigen::ArrayXi> rows(first.begin(), first.size());
  const Eigen::Map<const Eigen::ArrayXi> columns(second.begin(), second.size());
  bind::require(rows.size() > 0 && rows.size() == columns.size() &&
                    rows.min(columns).minCoeff() >= 1,
                "a point belongs to no taxon or position");
  const Eigen::Index height = rows.maxCoeff();
  const Eigen::Index cells = height * columns.maxCoeff();
  if (cells > 32 * rows.size()) return false;
  std::vector<char> seen(cells);
  for (Eigen::Index i = 0; i < rows.size(); ++i) {
    if (std::exchange(seen[rows[i] - 1 + height * (columns[i] - 1)], 1) != 0)
      return false;
  }
  return true;
}

// which(wanted[index]), without its two vectors of the length of `index`.
// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_which_among(const Rcpp::IntegerVector& index,
                                 const Rcpp::LogicalVector& wanted) {
  bind::require(cpp_all_within(index, static_cast<int>(wanted.size())),
                "a point belongs to no taxon or position");
  const int* values = index.begin();
  const int* keep = wanted.begin();
  const auto size = static_cast<int>(index.size());
  std::vector<int> result;
  for (int i = 0; i < size; ++i) {
    if (keep[values[i] - 1] != 0) result.push_back(i + 1);
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_open(const Rcpp::List& structure, const Rcpp::List& data,
              const std::string& route) {
  Rcpp::XPtr<evocurve::Engine> engine =
      bind::open_engine(structure, data, route);
  R_SetExternalPtrTag(engine, data["design"]);
  return engine;
}

// [[Rcpp::export(rng = false)]]
void cpp_close(SEXP engine) { Rcpp::XPtr<evocurve::Engine>(engine).release(); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_score(SEXP engine, const Rcpp::NumericVector& parameters,
                     bool reml, int derivatives) {
  using evocurve::Criterion;
  using evocurve::Order;
  evocurve::Engine& open = bind::engine(engine);
  const evocurve::Parameters values = bind::parameters(parameters);
  bind::require(
      values.lengths_on(open.tree()).size() == open.tree().length.size(),
      "its estimated branches do not match its tree");
  const evocurve::Score score =
      open.score(values, reml ? Criterion::kReml : Criterion::kMl,
                 static_cast<Order>(derivatives));
  return Rcpp::List::create(
      Rcpp::Named("loglik") = score.loglik,
      Rcpp::Named("gradient") = bind::wrap(score.gradient),
      Rcpp::Named("information") = bind::wrap(score.information),
      Rcpp::Named("length_information") = bind::wrap(score.length_information));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_predict(SEXP engine, const Rcpp::List& query,
                 const Rcpp::List& options) {
  evocurve::Engine& open = bind::engine(engine);
  evocurve::Query wanted = query_of(engine, query);
  const std::vector<int> source = sort_in_preorder(open.tree(), wanted);
  return mixed_bands(
      [&](int point, bool mean_only, evocurve::Moments& moments) {
        const evocurve::Parameters parameters = point_of(options, point);
        return mean_only
                   ? open.route().predict_mean(parameters, wanted, moments)
                   : open.route().predict(parameters, wanted, moments);
      },
      options, source, open.threads());
}

// Each of the options' `points` is its own bands, or NULL where V is singular.
// [[Rcpp::export(rng = false)]]
SEXP cpp_mix(const Rcpp::List& options) {
  return mixed_bands(
      [&](int point, bool /*mean_only*/, evocurve::Moments& moments) {
        const Rcpp::List bands = Rcpp::List(options["points"])[point];
        if (bands.size() == 0) return false;
        Rcpp::NumericMatrix mean = bands["mean"];
        Rcpp::NumericMatrix sd = bands["sd"];
        moments = {evocurve::Panels(bind::view(mean)),
                   evocurve::Panels(bind::view(sd).cwiseAbs2())};
        return true;
      },
      options, {}, 1);
}

// Each taxon's curve given the others; or, `at_points`, one row of the errors.
// [[Rcpp::export(rng = false)]]
SEXP cpp_leave_one_out(SEXP engine, const Rcpp::List& options, bool at_points) {
  evocurve::Engine& open = bind::engine(engine);
  return mixed_bands(
      [&](int point, bool /*mean_only*/, evocurve::Moments& moments) {
        const evocurve::Parameters parameters = point_of(options, point);
        return at_points ? open.route().point_errors(parameters, moments)
                         : open.route().leave_one_out(parameters, moments);
      },
      options, {}, open.threads());
}

// [[Rcpp::export]]
SEXP cpp_draw_errors(SEXP engine, const Rcpp::NumericVector& parameters,
                     const Rcpp::List& query, int count, bool quick) {
  evocurve::Engine& open = bind::engine(engine);
  const evocurve::NormalSource normals =
      quick ? bind::quick_normals() : bind::normals();
  evocurve::Panels errors;
  if (!open.route().draw_errors(bind::parameters(parameters),
                                query_of(engine, query), count, normals,
                                errors)) {
    return R_NilValue;
  }
  return bind::wrap(errors, open.threads());
}

// [[Rcpp::export]]
Rcpp::NumericMatrix cpp_simulate(const Rcpp::List& structure,
                                 const Rcpp::NumericVector& parameters,
                                 const Rcpp::List& query, int count) {
  const evocurve::Structure model = bind::structure(structure);
  const evocurve::Query wanted = bind::query(query);
  bind::distinct_nodes(wanted.nodes, model.tree.size());
  return bind::wrap(evocurve::simulate(model, bind::parameters(parameters),
                                       wanted, count, bind::normals()),
                    model.threads);
}

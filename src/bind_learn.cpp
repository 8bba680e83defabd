// The default model: what is learned goes to R as plain data, and comes back to
// open a route. R/engine-learn.R builds the lists.
#include <memory>
#include <optional>
#include <utility>

#include "bind.h"
#include "bind_check.h"
#include "bind_settings.h"
#include "learn/completion.h"
#include "learn/learned_route.h"
#include "observe/constants.h"
#include "observe/screen.h"

namespace evocurve::bind {
namespace {

// Calls visit(name, part) for each part, so that one list of names serves
// saving and reading.
template <class Visit>
void each_part(Estimation& estimation, const Visit& visit) {
  Learned& learned = estimation.learned;
  visit("grid", learned.layout.grid);
  visit("knots", learned.layout.knots.x);
  visit("period", learned.layout.knots.period);
  visit("cells", learned.layout.cells);
  visit("centre", learned.layout.centre);
  visit("scale", learned.layout.scale);
  visit("unit", learned.unit);
  visit("loadings", learned.basis.loadings);
  visit("analysis", learned.basis.analysis);
  visit("variances", learned.basis.variances);
  visit("reading_noise2", learned.errors.noise2);
  visit("within_root", learned.errors.within_root);
  visit("missed", learned.missed);
  visit("kernel_lambda", learned.extension.lambda);
  visit("amplitude", learned.extension.amplitude);
  visit("shape", learned.extension.shape);
  visit("channels", learned.extension.channels);
  visit("white", learned.extension.white);
  visit("rest_scale", learned.extension.scale);
  visit("smoothness", learned.extension.smoothness);
  visit("taxon_scales", learned.taxon_scales);
  visit("weight", learned.weight);
  visit("mean_variances", learned.mean_spread.variances);
  visit("mean_sizes", learned.mean_spread.sizes);
  visit("mean", learned.mean);
  visit("average", learned.average);
  visit("root_limit", learned.root_limit);
  visit("spread", learned.spread);
  visit("traits", learned.traits);
  visit("values", estimation.table.values);
  visit("errors", estimation.table.errors);
  visit("weights", estimation.table.weights);
  visit("table_noise2", estimation.table.noise2);
  visit("noise_slopes", estimation.table.noise_slopes);
  visit("lambda", estimation.lambda.value);
  visit("lambda_error", estimation.lambda.error);
  visit("noise2", estimation.noise2.value);
  visit("noise_error", estimation.noise2.error);
  visit("within2", estimation.within2.value);
  visit("within_error", estimation.within2.error);
  visit("heritable", estimation.heritable);
  visit("specific2", estimation.specific2);
  visit("mu", estimation.mu);
  visit("baseline", estimation.baseline);
  visit("point", estimation.point);
}

SEXP to_r(double value) { return Rcpp::wrap(value); }
SEXP to_r(const Matrix& values) { return wrap(values); }
SEXP to_r(const Vector& values) {
  return Rcpp::NumericVector(values.data(), values.data() + values.size());
}

void from_r(SEXP part, double& value) { value = Rcpp::as<double>(part); }
void from_r(SEXP part, Vector& values) { values = vector(part); }
void from_r(SEXP part, Matrix& values) {
  Rcpp::NumericMatrix stored(part);
  values = view(stored);
}

// R has a row for every knot in every channel, as the table has a column.
template <class Change>
void change_rows(Learned& learned, const Change& change) {
  for (Matrix* part : {&learned.basis.loadings, &learned.errors.within_root})
    *part = change(*part);
  for (Vector* part : {&learned.extension.amplitude, &learned.extension.shape})
    *part = change(*part);
}

Rcpp::List wrap_estimation(Estimation estimation) {
  Learned& learned = estimation.learned;
  change_rows(learned, [&](const Matrix& rows) {
    return learned.layout.interpolated(rows);
  });
  learned.basis.analysis = learned.layout.padded(learned.basis.analysis, 0);
  R_xlen_t size = 0;
  each_part(estimation,
            [&](const char* /*name*/, const auto& /*part*/) { ++size; });
  Rcpp::List result(size);
  Rcpp::CharacterVector names(size);
  size = 0;
  each_part(estimation, [&](const char* name, const auto& part) {
    names[size] = name;
    result[size++] = to_r(part);
  });
  result.names() = names;
  return result;
}

bool is_increasing(const Vector& x) {
  return x.size() >= 1 && x.allFinite() &&
         (x.tail(x.size() - 1).array() > x.head(x.size() - 1).array()).all();
}

template <class Part>
bool is(const Part& part, Index rows, Index columns) {
  return part.rows() == rows && part.cols() == columns;
}

bool is_sound(const Layout& layout, int channels) {
  if (!is_increasing(layout.grid) || !is_increasing(layout.knots.x) ||
      !is(layout.centre, channels, 1) || !is(layout.scale, channels, 1) ||
      (layout.knots.period != 0 &&
       !(layout.knots.period > layout.knots.span())))
    return false;
  if (layout.cells.size() == 0) return true;
  if (!is(layout.cells, layout.grid.size(), channels)) return false;
  Eigen::RowVectorXd knots = Eigen::RowVectorXd::Zero(channels);
  for (Index k = 0; k < layout.knots.size(); ++k) {
    const auto row =
        layout.cells.row(nearest_place(layout.grid, layout.knots.x[k]));
    knots.array() += (row.array() == kKnot).cast<double>();
  }
  return knots.minCoeff() >= 2 &&
         (layout.cells.array() == kKnot).colwise().count().minCoeff() >= 2;
}

bool is_sound(const Estimation& estimation) {
  const Learned& learned = estimation.learned;
  const int channels = learned.layout.channels();
  const Index size = learned.basis.variances.size();
  const Index rows = Index{learned.layout.knots.size()} * channels;
  const Index taxa = estimation.table.values.rows();
  return is(learned.basis.loadings, rows, size) &&
         is(learned.basis.analysis, size, rows) && size > 0 &&
         size <= learned.layout.size() &&
         learned.errors.within_root.rows() == rows &&
         is(learned.extension.amplitude, rows, 1) &&
         is(learned.extension.shape, rows, 1) &&
         is(learned.extension.channels, channels, channels) &&
         is(learned.mean_spread.variances, size, 2) &&
         learned.mean.rows() == size && is(learned.average, size, 1) &&
         is(learned.taxon_scales, taxa, 1) &&
         learned.extension.smoothness >= 0 &&
         learned.extension.smoothness <= 1e3 &&
         is(estimation.table.values, taxa, rows) &&
         is(estimation.table.errors, taxa, rows) &&
         is(estimation.table.weights, rows, 1) &&
         is(estimation.table.noise_slopes, rows, 1);
}

Estimation estimation_of(const Rcpp::List& list, int channels) {
  Estimation estimation{};
  each_part(estimation,
            [&](const char* name, auto& part) { from_r(list[name], part); });
  Learned& learned = estimation.learned;
  Layout& layout = learned.layout;
  const char* const fault = "what it learned does not match its curves";
  require(is_sound(layout, channels), fault);
  layout.arrange();
  require(is_sound(estimation), fault);
  if (layout.cells.size() > 0) {
    change_rows(learned, [&](const Matrix& rows) { return layout.held(rows); });
    learned.basis.analysis =
        layout.held(learned.basis.analysis.transpose()).transpose();
  }
  return estimation;
}

// What was learned from these very points.
Estimation own_estimation(const Rcpp::List& list,
                          const Measurements& measured) {
  Estimation estimation = estimation_of(list["learned"], measured.channels);
  require(estimation.table.values.rows() == measured.taxa,
          "what it learned does not match its curves");
  return estimation;
}

Measurements measurements(const Rcpp::List& list, const Data& data) {
  const auto integers = [&](const char* name) {
    return Eigen::Map<const Eigen::VectorXi>(INTEGER(list[name]),
                                             Rf_xlength(list[name]));
  };
  Rcpp::NumericMatrix amended = list["amendments"];
  Measurements result{data.points,
                      integers("channel"),
                      integers("individual"),
                      {REAL(list["se"]), Rf_xlength(list["se"])},
                      data.axis.x,
                      static_cast<int>(data.node.size()),
                      list["channels"],
                      view(amended)};
  const Matrix& amendments = result.amendments;
  const auto points = static_cast<double>(data.points.y.size());
  require(amendments.cols() == 3 && amendments.rows() < data.points.y.size() &&
              (amendments.col(0).array() >= 1 &&
               amendments.col(0).array() <= points)
                  .all(),
          "what it set aside does not match its points");
  const auto& channel = result.channel;
  require(result.channels == 1 || (channel.size() == data.points.y.size() &&
                                   channel.minCoeff() == 1 &&
                                   channel.maxCoeff() == result.channels),
          "its channels do not match its points");
  return result;
}

std::optional<FlatMean> flat_mean(const Rcpp::List& list, const Data& data,
                                  const Layout& layout) {
  const auto form = Rcpp::as<std::string>(list["mean_basis"]);
  if (form == "smooth") return std::nullopt;
  return FlatMean{
      form == "spline"
          ? data.basis.design(Vector::Ones(1), layout.knots.x).matrix()
          : Matrix()};
}

}  // namespace

std::unique_ptr<Route> learned_route(const Structure& structure,
                                     const Data& data, const Rcpp::List& list) {
  Measurements measured = measurements(list, data);
  Estimation estimation = own_estimation(list, measured);
  std::optional<FlatMean> flat =
      flat_mean(list, data, estimation.learned.layout);
  std::optional<SizedSettings> sized;
  if (Rf_xlength(list["settings"]) > 0) {
    const Rcpp::List own = list["settings"];
    Settings given = settings(own, measured);
    const Vector point = sizes_point(own, given);
    sized.emplace(SizedSettings{std::move(given), sizes_at(point)});
  }
  return std::make_unique<LearnedRoute>(
      structure, std::move(measured), data.node, data.design,
      std::move(estimation), std::move(flat), std::move(sized));
}

}  // namespace evocurve::bind

namespace bind = evocurve::bind;

// What is learned, or a word for why nothing can be.
// [[Rcpp::export(rng = false)]]
SEXP cpp_learn(const Rcpp::List& structure, const Rcpp::List& data,
               const Rcpp::List& settings) {
  const evocurve::Structure model = bind::structure(structure);
  const evocurve::Data measured = bind::data(data);
  Rcpp::NumericMatrix channels = settings["channels"];
  const Rcpp::NumericVector whole = settings["whole"];
  bind::require(whole.size() == 0 || whole.size() == measured.points.y.size(),
                "its readings do not match its points");
  const evocurve::LearnOptions options{measured.node,
                                       measured.design,
                                       settings["height"],
                                       settings["period"],
                                       settings["any_matern"],
                                       settings["reduce"],
                                       Rcpp::as<bool>(settings["reml"])
                                           ? evocurve::Criterion::kReml
                                           : evocurve::Criterion::kMl,
                                       settings["power"],
                                       settings["lambda"],
                                       settings["noise2"],
                                       settings["within2"],
                                       bind::view(channels),
                                       bind::vector(settings["start"]),
                                       bind::vector(whole)};
  try {
    const evocurve::Estimation estimation =
        evocurve::learn(model, bind::measurements(data, measured), options);
    Rcpp::List result = bind::wrap_estimation(estimation);
    result.push_back(estimation.evidence, "evidence");
    result.push_back(estimation.counted, "counted");
    result.push_back(estimation.lost, "lost");
    return result;
  } catch (const evocurve::NoVariation&) {
    return Rcpp::wrap("constant");
  } catch (const evocurve::ExtremeScale&) {
    return Rcpp::wrap("scale");
  } catch (const evocurve::SingularCovariance&) {
    return Rcpp::wrap("singular");
  }
}

// The sizes of the terms that vary within taxa, or NULL if the covariance is
// singular. If they are `held`, the settings' own are taken as they stand.
// [[Rcpp::export(rng = false)]]
SEXP cpp_fit_settings(const Rcpp::List& structure, const Rcpp::List& data,
                      bool inherited, bool held) {
  const evocurve::Structure model = bind::structure(structure);
  const evocurve::Data measured = bind::data(data);
  const evocurve::Measurements points = bind::measurements(data, measured);
  const evocurve::Estimation estimation =
      bind::estimation_of(data["learned"], points.channels);
  const Rcpp::List own = data["settings"];
  const evocurve::Settings settings = bind::settings(own, points);
  const bool started = held || Rf_xlength(own["point"]) > 0;
  try {
    return bind::wrap(fit_settings(
        model, points, settings, estimation, measured.node, measured.design,
        bind::flat_mean(data, measured, estimation.learned.layout),
        {inherited,
         started ? bind::sizes_point(own, settings) : evocurve::Vector(),
         held}));
  } catch (const evocurve::SingularCovariance&) {
    return R_NilValue;
  }
}

// What was learned, with the table of these other curves.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_retabulate(const Rcpp::List& data) {
  const evocurve::Data measured = bind::data(data);
  const evocurve::Measurements points = bind::measurements(data, measured);
  evocurve::Estimation estimation =
      bind::estimation_of(data["learned"], points.channels);
  bind::require(estimation.learned.mean.cols() == measured.design.cols(),
                "learned");
  retabulate(points, measured.design, estimation);
  return bind::wrap_estimation(std::move(estimation));
}

// A row for each taxon, with the channels side by side.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_completed_curves(const Rcpp::List& data,
                                         const Rcpp::NumericVector& x) {
  const evocurve::Data measured = bind::data(data);
  const evocurve::Measurements points = bind::measurements(data, measured);
  const evocurve::Estimation estimation = bind::own_estimation(data, points);
  bind::require(estimation.learned.mean.cols() == measured.design.cols(),
                "what it learned does not match its curves");
  return bind::wrap(
      completed_curves(estimation, points, measured.design, bind::vector(x)));
}

// A row for each slip: its point, and 1 if all its curve is set aside.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_slips(const Rcpp::List& data) {
  const evocurve::Data measured = bind::data(data);
  const std::vector<evocurve::Slip> slips =
      find_slips(evocurve::Readings(bind::measurements(data, measured)),
                 evocurve::Terms(measured.design).unexplained());
  Rcpp::IntegerMatrix result(static_cast<int>(slips.size()), 2);
  for (int row = 0; row < result.nrow(); ++row) {
    result(row, 0) = slips[row].place + 1;
    result(row, 1) = slips[row].whole ? 1 : 0;
  }
  return result;
}

// The numbers of observe/constants.h, after any `changes` to them by name.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_constants(const Rcpp::List& changes) {
  Rcpp::NumericVector result;
  const auto visit = [&](const char* name, double& value) {
    if (changes.containsElementNamed(name)) value = changes[name];
    result.push_back(value, name);
  };
  evocurve::Constants& own = evocurve::constants;
  visit("same_position", own.same_position);
  visit("slip_distance", own.slip_distance);
  visit("slip_sample", own.slip_sample);
  visit("fewest_knots", own.fewest_knots);
  visit("unseen_detail", own.unseen_detail);
  visit("most_knots", own.most_knots);
  visit("most_modes", own.most_modes);
  visit("amplitude_width", own.amplitude_width);
  visit("smoothest", own.smoothest);
  visit("prior_length", own.prior_length);
  visit("prior_spread", own.prior_spread);
  visit("prior_decay", own.prior_decay);
  visit("root_limit", own.root_limit);
  visit("term_detail", own.term_detail);
  visit("term_shapes", own.term_shapes);
  visit("shared_shapes", own.shared_shapes);
  return result;
}

// A row for each point and a column for each set, or NULL.
// [[Rcpp::export]]
SEXP cpp_simulate_readings(SEXP engine, const Rcpp::NumericVector& parameters,
                           int count, bool known) {
  auto& route =
      dynamic_cast<evocurve::LearnedRoute&>(bind::engine(engine).route());
  evocurve::Matrix result;
  if (!route.simulate(bind::parameters(parameters), count, known,
                      bind::normals(), result))
    return R_NilValue;
  return bind::wrap(result);
}

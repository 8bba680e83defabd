#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <string>

#include "bind.h"
#include "bind_check.h"
#include "bind_regimes.h"
#include "linalg/interrupt.h"
#include "model/any_matern.h"
#include "model/early_burst.h"
#include "model/matern.h"
#include "model/periodic.h"
#include "model/squared_exponential.h"
#include "observe/channels.h"
#include "observe/new_readings.h"
#include "solver/dense/warped.h"

namespace evocurve::bind {
namespace {

std::shared_ptr<const Kernel> kernel(const Rcpp::List& list) {
  const auto family = Rcpp::as<std::string>(list["family"]);
  if (family == "periodic") {
    require(Rcpp::as<double>(list["period"]) > 0, "its kernel has no period");
    return std::make_shared<Periodic>(kernel(list["planar"]),
                                      Rcpp::as<double>(list["period"]));
  }
  if (family == "se") return std::make_shared<SquaredExponential>();
  const auto nu = Rcpp::as<double>(list["nu"]);
  if (family == "any_matern" && nu > 0 && nu < 1e3)
    return std::make_shared<AnyMatern>(nu);
  require(family == "matern" && (nu == 0.5 || nu == 1.5 || nu == 2.5),
          "its kernel is unknown");
  return std::make_shared<Matern>(nu);
}

std::unique_ptr<SiteCovariance> covariance_with(const Rcpp::List& model,
                                                const Structure& structure,
                                                const TreeKernel& on_tree) {
  const Rcpp::List kernel = model["kernel"];
  if (kernel.containsElementNamed("warped"))
    return std::make_unique<Warped>(structure, on_tree);
  return std::make_unique<Separable>(structure, on_tree);
}

Covariance lone_node(const Parameters& /*parameters*/,
                     const std::vector<int>& /*nodes*/) {
  return {Matrix::Ones(1, 1), Matrix::Zero(1, 1)};
}

// A solver, inside what the design of the readings wraps round it.
std::unique_ptr<Route> observed(const Rcpp::List& model,
                                const Structure& structure,
                                const Rcpp::List& measured,
                                const std::string& route) {
  const Data all = data(measured);
  check_data(all, structure);
  if (route == "learned") return learned_route(structure, all, measured);
  const auto open = [&](const Data& part) -> std::unique_ptr<Route> {
    check_solver(part, structure, route);
    return std::make_unique<NewReadings>(
        open_solver(structure, part, route,
                    route == "dense" ? site_covariance(model) : nullptr),
        covariance_with(model, structure, lone_node), part.axis,
        structure.threads);
  };
  if (!measured.containsElementNamed("matched")) return open(all);
  const Rcpp::IntegerMatrix numbers = measured["matched"];
  const std::vector<int> places = indices(numbers);
  const Eigen::MatrixXi matched = Eigen::Map<const Eigen::MatrixXi>(
      places.data(), numbers.nrow(), numbers.ncol());
  const Matrix root = matrix(measured["root"]);
  check_channels(all, matched, root);
  return std::make_unique<Channels>(all, matched, root, open);
}

}  // namespace

std::shared_ptr<const Process> process(const Rcpp::List& list) {
  const auto family = Rcpp::as<std::string>(list["family"]);
  if (family == "ou") return std::make_shared<OrnsteinUhlenbeck>();
  if (family == "bm") return std::make_shared<BrownianMotion>();
  if (family == "eb") return std::make_shared<EarlyBurst>();
  if (family == "regimes") return regime_process(list);
  if (family == "markov") return tabulated_process(list);
  return std::make_shared<Independence>();
}

Axis axis(const Rcpp::List& list) {
  return checked(Axis{vector(list["x"]), vector(list["amplitude"])});
}

// An NA, like any negative number, becomes an index that no check passes.
std::vector<int> indices(const Rcpp::IntegerVector& numbers) {
  std::vector<int> result(numbers.begin(), numbers.end());
  for (int& index : result) index = std::max(index, -1) - 1;
  return result;
}

Matrix matrix(Rcpp::NumericMatrix values) { return view(values); }

Rcpp::NumericVector numbers(const Vector& values) {
  return {values.data(), values.data() + values.size()};
}

Vector vector(const Rcpp::NumericVector& values) {
  return Eigen::Map<const Vector>(values.begin(), values.size());
}

Eigen::Map<Matrix> view(Rcpp::NumericMatrix& values) {
  return {values.begin(), values.nrow(), values.ncol()};
}

Rcpp::NumericMatrix wrap(const Matrix& values) {
  return {static_cast<int>(values.rows()), static_cast<int>(values.cols()),
          values.data()};
}

Rcpp::NumericMatrix wrap(const Panels& values, int threads) {
  Rcpp::NumericMatrix result = Rcpp::no_init(values.rows(), values.columns());
  values.copy_to(view(result), threads);
  return result;
}

Parameters parameters(const Rcpp::NumericVector& values) {
  require(values.size() >= kCoordinates, "it lacks a parameter");
  Parameters result = parameters_of(vector(values));
  if (values.hasAttribute("lengths")) {
    result.lengths = std::make_shared<const std::vector<double>>(
        Rcpp::as<std::vector<double>>(values.attr("lengths")));
  }
  return result;
}

Topology topology(const Rcpp::List& list) {
  return checked(Topology{indices(list["parent"]),
                          Rcpp::as<std::vector<double>>(list["length"])});
}

Structure structure(const Rcpp::List& list) {
  return {topology(list), kernel(list["kernel"]), process(list["process"]),
          Rcpp::as<int>(list["threads"])};
}

TreeKernel tree_kernel(const Rcpp::List& list) {
  const Rcpp::List process = list["process"];
  const auto family = Rcpp::as<std::string>(process["family"]);
  if (family == "general") return general_tree_kernel(process);
  if (family == "se") return smooth_lineage_kernel(structure(list).tree);
  return markov_tree_kernel(structure(list));
}

std::unique_ptr<SiteCovariance> site_covariance(const Rcpp::List& list) {
  return covariance_with(list, structure(list), tree_kernel(list));
}

MeanBasis mean_basis(const Rcpp::List& list) {
  return checked(MeanBasis{Rcpp::as<int>(list["degree"]), vector(list["knots"]),
                           Rcpp::as<double>(list["period"])});
}

// Given another type, Rcpp would view a copy.
Points points(const Rcpp::List& list) {
  const R_xlen_t size = Rf_xlength(list["y"]);
  const auto holds = [&](const char* name, int type) {
    return TYPEOF(list[name]) == type && Rf_xlength(list[name]) == size;
  };
  require(holds("taxon", INTSXP) && holds("position", INTSXP) &&
              holds("y", REALSXP),
          "its points lack a taxon, a position or a value");
  return {{INTEGER(list["taxon"]), size},
          {INTEGER(list["position"]), size},
          {REAL(list["y"]), size}};
}

Data data(const Rcpp::List& list) {
  return {points(list),
          indices(list["node"]),
          matrix(list["design"]),
          axis(list),
          mean_basis(list["basis"]),
          indices(list["individual"]),
          vector(list["knots"]),
          Rcpp::as<bool>(list["markov"]),
          vector(list["se"])};
}

Query query(const Rcpp::List& list) {
  return {indices(list["node"]),
          matrix(list["design"]),
          axis(list),
          static_cast<Layer>(Rcpp::as<int>(list["layer"]) - 1),
          list["joint"],
          list["reading"],
          matrix(list["settings"]),
          list["changes"]};
}

Rcpp::XPtr<Engine> open_engine(const Rcpp::List& model,
                               const Rcpp::List& measured,
                               const std::string& route) {
  const auto open = [&](const Structure& own) {
    return observed(model, own, measured, route);
  };
  // The learned route reads R's points when it first needs them.
  return Rcpp::XPtr<Engine>(
      reading([&] { return new Engine(structure(model), open); }), true,
      R_NilValue, measured);
}

Engine& engine(SEXP pointer) { return *Rcpp::XPtr<Engine>(pointer); }

NormalSource normals() {
  return [](double* values, std::size_t count) {
    count_work(50.0 * static_cast<double>(count));
    std::generate_n(values, count, norm_rand);
  };
}

// By the Box-Muller transform, which Eigen vectorises for floats.
NormalSource quick_normals() {
  constexpr int kPairs = 256;
  struct Stream {
    std::mt19937_64 bits{static_cast<std::uint64_t>(R_unif_index(1e15))};
    Eigen::Array<float, 2 * kPairs, 1> ready;
    Index left = 0;

    void refill() {
      count_work(20.0 * kPairs);
      Eigen::Array<float, kPairs, 1> radius;
      Eigen::Array<float, kPairs, 1> angle;
      for (int k = 0; k < kPairs; ++k) {
        const std::uint64_t word = bits();
        radius[k] = static_cast<float>(static_cast<std::int32_t>(word >> 33U));
        angle[k] = static_cast<float>(static_cast<std::int32_t>(word));
      }
      radius = (-2 * ((radius + 0.5F) * 0x1p-31F).log()).abs().sqrt();
      angle *= static_cast<float>(M_PI) * 0x1p-31F;
      ready << radius * angle.cos(), radius * angle.sin();
      left = ready.size();
    }
  };
  return [own = std::make_shared<Stream>()](double* values, std::size_t count) {
    for (auto wanted = static_cast<Index>(count); wanted > 0;) {
      if (own->left == 0) own->refill();
      const Index taken = std::min(wanted, own->left);
      own->left -= taken;
      wanted -= taken;
      Eigen::ArrayXd::Map(values + wanted, taken) =
          own->ready.segment(own->left, taken).cast<double>();
    }
  };
}

}  // namespace evocurve::bind

// The verbs of the tree search.
#include "bind_search.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "bind.h"
#include "bind_check.h"
#include "infer/branch_fit.h"
#include "infer/graft.h"
#include "tree/spaced_ages.h"

namespace evocurve::bind {

namespace {

void check_modes(const Rcpp::List& list) {
  const Rcpp::NumericMatrix mean = list["mean"];
  const Rcpp::NumericMatrix variance = list["variance"];
  require(mean.size() > 0 && Rf_xlength(list["signal"]) == mean.ncol() &&
              variance.ncol() == mean.ncol() &&
              variance.nrow() == mean.nrow() &&
              (!list.containsElementNamed("weight") ||
               Rf_xlength(list["weight"]) == mean.ncol()),
          "its modes differ in number");
}

Vector weights(const Rcpp::List& list) {
  return list.containsElementNamed("weight") ? vector(list["weight"])
                                             : Vector();
}

}  // namespace

ModeTable mode_table(const Rcpp::List& list) {
  check_modes(list);
  Rcpp::NumericMatrix mean = list["mean"];
  Rcpp::NumericMatrix variance = list["variance"];
  ModeTable result{view(mean), view(variance), vector(list["signal"]),
                   weights(list)};
  if (result.weight.size() > 0) result.total = list["total"];
  return result;
}

// A tip whose row of `mean` is NA has no data.
Modes modes(const Rcpp::List& list) {
  check_modes(list);
  const Rcpp::NumericMatrix mean = list["mean"];
  const Rcpp::NumericMatrix variance = list["variance"];
  const Vector signal = vector(list["signal"]);
  const Vector weight = weights(list);
  const int panels = runs_of(kLanes, mean.ncol());
  Modes result{std::vector<Message>(mean.nrow(), Message(panels)),
               {},
               structure(list["structure"]).process,
               list["mu"],
               list["flat_root"]};
  for (int panel = 0; panel < panels; ++panel) {
    result.signal.push_back(lanes_of(signal, panel));
    if (weight.size() > 0) result.weight.push_back(lanes_of(weight, panel));
  }
  for (int row = 0; row < mean.nrow(); ++row) {
    if (std::isnan(mean(row, 0))) continue;
    Message& tip = result.tips[row];
    tip.loading = 1;
    for (int mode = 0; mode < mean.ncol(); ++mode) {
      tip.mean[mode / kLanes].set(mode % kLanes, mean(row, mode));
      tip.variance[mode / kLanes].set(mode % kLanes, variance(row, mode));
    }
  }
  return result;
}

BinaryTree binary_tree(const Rcpp::List& list) {
  const Topology shape = topology(list);
  const auto ages = Rcpp::as<std::vector<double>>(list["age"]);
  check_binary(shape, ages);
  return {shape, ages};
}

Rcpp::List wrap(const BinaryTree& tree, double loglik) {
  const auto numbers = [](std::vector<int> nodes) {
    for (int& node : nodes) ++node;
    return nodes;
  };
  return Rcpp::List::create(
      Rcpp::Named("parent") = numbers(tree.shape().parent),
      Rcpp::Named("length") = tree.shape().length,
      Rcpp::Named("age") = tree.ages(), Rcpp::Named("loglik") = loglik);
}

}  // namespace evocurve::bind

namespace bind = evocurve::bind;

namespace {

constexpr double kTolerance = 1e-5;

evocurve::BinaryTree tree_on(const evocurve::Modes& modes,
                             const Rcpp::List& list) {
  evocurve::BinaryTree tree = bind::binary_tree(list);
  bind::require(static_cast<int>(modes.tips.size()) == tree.tips(),
                "its curves do not match its tree");
  return tree;
}

// The modes, and a tree on them.
struct Search {
  evocurve::Modes modes;
  evocurve::CachedTree cache;
  evocurve::TimeScale scale;

  Search(const Rcpp::List& data, const Rcpp::List& tree)
      : modes(bind::modes(data)),
        cache(modes, tree_on(modes, tree)),
        scale{data["height"], data["longest"]} {
    const evocurve::BinaryTree& start = cache.tree();
    scale.longest = std::max(scale.longest, start.age(start.root()));
  }

  Rcpp::List fitted(const std::vector<bool>& tied) {
    const double loglik = fit_branches(cache, scale, kTolerance, tied);
    return bind::wrap(cache.tree(), loglik);
  }
};

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_branches(const Rcpp::List& modes, const Rcpp::List& tree,
                            const std::vector<bool>& tied) {
  return Search(modes, tree).fitted(tied);
}

// [[Rcpp::export]]
Rcpp::List cpp_search_trees(const Rcpp::List& modes, const Rcpp::List& tree,
                            int kicks) {
  Search search(modes, tree);
  const double loglik =
      search_trees(search.cache, search.scale, kicks, unif_rand);
  return bind::wrap(search.cache.tree(), loglik);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_clade_margins(const Rcpp::List& modes,
                                      const Rcpp::List& tree) {
  Search search(modes, tree);
  return clade_margins(search.cache, search.scale);
}

// The nodes of a tree in preorder.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_preorder(const Rcpp::IntegerVector& parent) {
  const evocurve::Topology tree = bind::checked(evocurve::Topology{
      bind::indices(parent), std::vector<double>(parent.size())});
  const Rcpp::IntegerVector order = Rcpp::wrap(evocurve::preorder(tree.parent));
  return order + 1;
}

// The `length` and the `age` of each node, as spaced_ages() gives them.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_spaced_ages(const Rcpp::IntegerVector& parent,
                           const std::vector<double>& wanted,
                           const std::vector<bool>& tied, double gap) {
  // The ages stand in for the lengths, so that they are checked too.
  evocurve::Topology tree =
      bind::checked(evocurve::Topology{bind::indices(parent), wanted});
  bind::require(tied.size() == wanted.size(),
                "its polytomies do not match its tree");
  const std::vector<double> age =
      evocurve::spaced_ages(tree.parent, wanted, tied, gap);
  for (int node = 0; node < tree.size(); ++node) {
    const int above = tree.parent[node];
    tree.length[node] = above == evocurve::kNone ? 0 : age[above] - age[node];
  }
  return Rcpp::List::create(Rcpp::Named("length") = tree.length,
                            Rcpp::Named("age") = age);
}

// Every tree that is one interchange away, with its branches fitted.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_neighbours(const Rcpp::List& modes, const Rcpp::List& tree) {
  Search search(modes, tree);
  const std::vector<int> nodes = interchanges(search.cache);
  const evocurve::BinaryTree centre = search.cache.tree();
  const std::vector<bool> tied(centre.size(), false);
  Rcpp::List result;
  for (const int node : nodes) {
    Rcpp::checkUserInterrupt();
    search.cache.assign(centre);
    interchange(search.cache, node);
    result.push_back(search.fitted(tied));
  }
  return result;
}

// A row for each node: the log-likelihood with `tip` on the branch above it,
// how far up that branch, and the length of the tip's own.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_place_tip(const Rcpp::List& modes,
                                  const Rcpp::List& tree, int tip) {
  Search search(modes, tree);
  const std::vector<evocurve::Site> sites =
      place_tip(search.cache, tip - 1, search.scale);
  Rcpp::NumericMatrix result(static_cast<int>(sites.size()), 3);
  for (int node = 0; node < result.nrow(); ++node) {
    result(node, 0) = sites[node].loglik;
    result(node, 1) = sites[node].joint.sibling;
    result(node, 2) = sites[node].joint.own;
  }
  return result;
}

// The position, the pendant length and the exact log-likelihood of a graft on
// an engine's tree. Its `nodes` are the new tip and its sibling.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_exact_site(SEXP engine,
                                   const Rcpp::NumericVector& parameters,
                                   bool reml, const Rcpp::List& graft) {
  evocurve::Engine& open = bind::engine(engine);
  const std::vector<int> nodes =
      bind::distinct_nodes(bind::indices(graft["nodes"]), open.tree().size());
  const std::vector<int>& parent = open.tree().parent;
  bind::require(nodes.size() == 2 && parent[nodes[0]] == parent[nodes[1]],
                "its new taxon is not on its tree");
  evocurve::Graft exact(
      open.route(), open.tree(), bind::parameters(parameters),
      reml ? evocurve::Criterion::kReml : evocurve::Criterion::kMl, nodes[0],
      nodes[1]);
  if (Rcpp::as<bool>(graft["slide"])) {
    exact.slide(graft["dated"], graft["height"]);
  }
  const evocurve::Site& site = exact.site();
  return {site.joint.sibling, site.joint.own, site.loglik};
}

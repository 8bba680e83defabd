#include "bind_check.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace evocurve::bind {
namespace {

template <class Container>
Index count_of(const Container& values) {
  return static_cast<Index>(values.size());
}

bool all_finite(const std::vector<double>& values) {
  return Eigen::Map<const Vector>(values.data(), count_of(values)).allFinite();
}

bool within(const Eigen::Map<const Eigen::VectorXi>& numbers, Index last) {
  return numbers.size() > 0 && numbers.minCoeff() >= 1 &&
         numbers.maxCoeff() <= last;
}

// Whether each of 1 to `last` is among `numbers`, which lie within them.
bool covers(const Eigen::Map<const Eigen::VectorXi>& numbers, Index last) {
  std::vector<char> seen(last + 1);
  Index lacking = last;
  for (Index i = 0; lacking > 0 && i < numbers.size(); ++i) {
    lacking -= 1 - std::exchange(seen[numbers[i]], 1);
  }
  return lacking == 0;
}

bool increases(const Vector& x) {
  return x.allFinite() && std::is_sorted(x.data(), x.data() + x.size());
}

// Individuals are numbered from zero, and each belongs to one taxon.
void check_individuals(const Data& data) {
  const Index size = data.points.y.size();
  constexpr const char* kFault = "its individuals do not match its points";
  require(count_of(data.individual) == size, kFault);
  const Eigen::Map<const Eigen::VectorXi> numbers(data.individual.data(), size);
  const int last = numbers.maxCoeff();
  require(numbers.minCoeff() >= 0 && last < size, kFault);
  std::vector<int> owner(last + 1);
  for (Index i = 0; i < size; ++i) owner[numbers[i]] = data.points.taxon[i];
  const auto owners = numbers.unaryExpr([&](int k) { return owner[k]; });
  require(owners == data.points.taxon &&
              std::count(owner.begin(), owner.end(), 0) == 0,
          kFault);
}

void check_grid(const Data& data) {
  const std::vector<int>& individual = data.individual;
  const Index curves =
      individual.empty()
          ? count_of(data.node)
          : *std::max_element(individual.begin(), individual.end()) + 1;
  const Index size = data.points.y.size();
  require(
      data.markov && size % curves == 0 && size / curves >= data.axis.size() &&
          (data.design.cols() == 0 || data.basis.size() == data.axis.size()),
      "its curves do not fill the grid that it was fitted on");
}

}  // namespace

void require(bool sound, const char* fault) {
  if (sound) return;
  Rcpp::Function("abort_damaged",
                 Rcpp::Environment::namespace_env("evocurve"))(fault);
}

Topology checked(Topology tree) {
  const auto is_node = [&](int node) {
    return node >= kNone && node < tree.size();
  };
  require(tree.size() > 0 && count_of(tree.length) == tree.size() &&
              all_finite(tree.length) &&
              std::all_of(tree.parent.begin(), tree.parent.end(), is_node) &&
              count_of(preorder(tree.parent)) == tree.size(),
          "its branches do not form a rooted tree");
  return tree;
}

Axis checked(Axis axis) {
  require(axis.size() > 0 && axis.amplitude.size() == axis.size() &&
              axis.x.allFinite() && axis.amplitude.allFinite(),
          "it lacks a finite position or amplitude");
  return axis;
}

MeanBasis checked(MeanBasis basis) {
  const Index count = basis.knots.size();
  require(basis.degree >= 1 && basis.degree <= 3 && count > 0 &&
              increases(basis.knots) &&
              (basis.period == 0 ||
               (std::isfinite(basis.period) && count > basis.degree &&
                basis.period > basis.knots[count - 1] - basis.knots[0])),
          "the basis of its mean is not a spline");
  return basis;
}

Query checked(Query query, int nodes, Index terms) {
  if (query.settings.size() == 0) {
    query.nodes = distinct_nodes(std::move(query.nodes), nodes);
  } else {
    const auto [least, most] =
        std::minmax_element(query.nodes.begin(), query.nodes.end());
    require(
        query.settings.rows() == query.size() && *least >= 0 && *most < nodes,
        "its settings do not match its nodes");
  }
  require(query.design.rows() == query.size() && query.design.cols() == terms,
          "its design does not match its covariates");
  return query;
}

Points checked(const Points& points, Index taxa, Index positions) {
  require(within(points.taxon, taxa) && within(points.position, positions),
          "a point belongs to no taxon or position that was fitted");
  return points;
}

std::vector<int> distinct_nodes(std::vector<int> nodes, int count) {
  constexpr const char* kFault = "its nodes are not distinct nodes of its tree";
  require(!nodes.empty(), kFault);
  std::vector<char> seen(count);
  for (const int node : nodes) {
    require(node >= 0 && node < count && std::exchange(seen[node], 1) == 0,
            kFault);
  }
  return nodes;
}

void check_data(const Data& data, const Structure& structure) {
  const Index taxa = count_of(distinct_nodes(data.node, structure.tree.size()));
  checked(data.points, taxa, data.axis.size());
  require(covers(data.points.taxon, taxa), "a taxon has lost its points");
  require(increases(data.axis.x) && increases(data.knots),
          "its positions are out of order");
  require(data.design.rows() == taxa && data.design.cols() < taxa &&
              data.design.allFinite(),
          "its design does not match its taxa");
  require(data.se.size() == 0 || data.se.size() == data.points.y.size(),
          "its standard errors do not match its points");
  if (!data.individual.empty()) check_individuals(data);
}

void check_solver(const Data& data, const Structure& structure,
                  const std::string& route) {
  if (route == "tree" || route == "curve") check_grid(data);
  require(route != "curve" || structure.kernel->markov_form().has_value(),
          "its kernel cannot be filtered along x");
}

// Every point is matched once, and with others of its curve and position.
void check_channels(const Data& data, const Eigen::MatrixXi& matched,
                    const Matrix& root) {
  constexpr const char* kFault = "its channels do not match its points";
  const Points& points = data.points;
  require(matched.size() == points.y.size() && matched.minCoeff() >= 0 &&
              matched.maxCoeff() < matched.size() &&
              root.rows() == matched.cols() && root.cols() == matched.cols() &&
              root.allFinite() && root.diagonal().minCoeff() > 0,
          kFault);
  std::vector<char> seen(matched.size());
  bool sound = true;
  for (Index channel = 0; channel < matched.cols(); ++channel) {
    for (Index row = 0; row < matched.rows(); ++row) {
      const int point = matched(row, channel);
      const int first = matched(row, 0);
      sound = sound && std::exchange(seen[point], 1) == 0 &&
              points.taxon[point] == points.taxon[first] &&
              points.position[point] == points.position[first] &&
              (data.individual.empty() ||
               data.individual[point] == data.individual[first]);
    }
  }
  require(sound, kFault);
}

void check_binary(const Topology& shape, const std::vector<double>& ages) {
  std::vector<int> children(shape.size());
  for (const int parent : shape.parent) {
    if (parent != kNone) ++children[parent];
  }
  for (int node = 0; node < shape.size(); ++node) {
    require(children[node] == (node <= shape.size() / 2 ? 0 : 2),
            "a tree in it is not binary");
  }
  require(ages.empty() || (count_of(ages) == shape.size() && all_finite(ages)),
          "a tree in it lacks the age of a node");
}

void check_roles(const BinaryTree& tree, const std::vector<Role>& roles) {
  constexpr const char* kFault = "its sampled ages do not match its tree";
  require(tree.dated() && count_of(roles) == tree.size() &&
              std::count(roles.begin(), roles.end(), Role::kFree) > 0,
          kFault);
  for (int node = 0; node < tree.size(); ++node) {
    const Role role = roles[node];
    require(role == Role::kFixed ||
                (role == Role::kFree && !tree.is_tip(node)) ||
                (role == Role::kTied && node != tree.root()),
            kFault);
  }
}

void check_guide(const Guide& guide, int tips) {
  require(count_of(guide.base.tips) == tips &&
              guide.slope.size() == guide.spectrum.size() &&
              runs_of(kLanes, static_cast<int>(guide.slope.size())) ==
                  guide.base.panels(),
          "its modes do not match its tree");
}

// The sampler's own rates stay below 25.
void check_tuning(const Tuning& tuning, int size, bool dated) {
  constexpr const char* kFault = "its sampler does not match its parameters";
  const Proposal& proposal = tuning.proposal;
  require(proposal.centre.size() == size && proposal.root.rows() == size &&
              proposal.root.cols() == size && tuning.drift.size() == size,
          kFault);
  for (int move = 0; move < kMoves; ++move) {
    const double rate = tuning.rate[move];
    const bool possible = move < kStretch ? size > 0 : dated;
    require(rate == 0 || (possible && rate > 0 && rate < 1e3), kFault);
  }
  require(tuning.step[kTreeRun] >= 0 && tuning.step[kTreeRun] < 1e9, kFault);
}

}  // namespace evocurve::bind

// A Markov chain on the parameters and, if it is dated, the tree.
//
// The parameters are proposed afresh from a t distribution that resembles their
// posterior, by random walks, and one at a time, which follows ridges that
// bend. The tree takes a run of local moves on the modes of a Guide. The engine
// then accepts or refuses the run by the ratio of the exact likelihood to the
// modes', so the chain is exact on every route.
#ifndef EVOCURVE_INFER_MCMC_H
#define EVOCURVE_INFER_MCMC_H

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "infer/cached_tree.h"
#include "infer/mcmc_ages.h"
#include "infer/mcmc_guide.h"
#include "infer/mcmc_space.h"

namespace evocurve {

enum Move : int {
  kFresh,
  kWalk,
  kRescale,
  kCheapWalk,
  kStretch,
  kTreeRun,
  kMoves
};

struct Tuning {
  Proposal proposal;
  // For each move, how often an iteration makes it, and its step. The step of a
  // run is its number of local moves.
  std::array<double, kMoves> rate;
  std::array<double, kMoves> step;
  Vector drift;  // of the parameters with the tree's depth
};

// The restricted log-likelihood on one topology, and what gives it for any.
using Likelihood = std::function<double(const Parameters&)>;
using Opener = std::function<Likelihood(const Topology&)>;

struct Dating {
  AgePrior prior;
  Guide guide;
  // For each of the engine's nodes, its place in the binary tree.
  std::vector<int> place;
  Opener open;  // empty if the topology is fixed
};

// The target is L^likelihood * p^prior * q^(1 - prior) times the tree's prior,
// with p the parameters' prior and q their proposal.
struct Heat {
  double likelihood;
  double prior;
};

struct ChainState {
  Vector point;
  std::optional<BinaryTree> tree;
  Likelihood likelihood;
  double loglik;
};

class Chain {
 public:
  // `dating` is null for fixed branches. `likelihood` serves a fixed topology.
  Chain(ParameterSpace space, Tuning tuning, std::unique_ptr<Dating> dating,
        Likelihood likelihood);

  void start(const Vector& point, std::optional<BinaryTree> tree, Heat heat);
  // Depends only on the state and the random numbers, and not on what is
  // cached, so that a chain can be stopped and started again.
  void iterate(Random& random);

  // One run of annealed importance sampling, from the proposal and a `tree`
  // from the prior, through increasing `powers` that end at 1. Its weight has
  // the marginal likelihood for its mean. Returns the logarithm.
  double anneal(std::optional<BinaryTree> tree,
                const std::vector<double>& powers, Random& random);

  const ChainState& state() const { return state_; }
  Vector values() const { return space_.values(state_.point); }
  double depth() const {
    return dating_ ? dating_->prior.depth(*state_.tree) : 0;
  }

  std::array<double, kMoves> tried{};
  std::array<double, kMoves> accepted{};

 private:
  double loglik(const ChainState& state) const;
  double log_prior(const Vector& point) const;
  // `log_ratio` holds all but the likelihood and the parameters' prior.
  void consider(Move move, ChainState next, double log_ratio, Random& random);
  void make(Move move, Random& random);
  double run_tree(ChainState& next, Random& random);

  ParameterSpace space_;
  Tuning tuning_;
  std::unique_ptr<Dating> dating_;
  Modes modes_;
  std::optional<CachedTree> cache_;
  Heat heat_{1, 1};
  ChainState state_;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_MCMC_H

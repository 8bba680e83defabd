#include "infer/mcmc.h"

#include <cmath>
#include <utility>

#include "infer/mcmc_walk.h"
#include "linalg/interrupt.h"

namespace evocurve {

Chain::Chain(ParameterSpace space, Tuning tuning,
             std::unique_ptr<Dating> dating, Likelihood likelihood)
    : space_(std::move(space)),
      tuning_(std::move(tuning)),
      dating_(std::move(dating)),
      state_{Vector(), std::nullopt, std::move(likelihood), 0} {
  if (dating_) modes_ = dating_->guide.base;
}

void Chain::start(const Vector& point, std::optional<BinaryTree> tree,
                  Heat heat) {
  heat_ = heat;
  state_.point = point;
  state_.tree = std::move(tree);
  if (dating_) {
    cache_.emplace(modes_, *state_.tree);
    if (dating_->open) state_.likelihood = dating_->open(state_.tree->shape());
  }
  state_.loglik = log_prior(point) > kNever ? loglik(state_) : kNever;
}

double Chain::loglik(const ChainState& state) const {
  if (heat_.likelihood == 0) return 0;
  Parameters parameters = parameters_of(space_.values(state.point));
  if (dating_) {
    auto lengths = std::make_shared<std::vector<double>>();
    for (const int node : dating_->place) {
      lengths->push_back(state.tree->length(node));
    }
    parameters.lengths = std::move(lengths);
  }
  const double value = state.likelihood(parameters);
  if (!std::isfinite(value)) return kNever;
  return value;
}

double Chain::log_prior(const Vector& point) const {
  const double prior = heat_.prior * space_.log_prior(point);
  if (heat_.prior == 1) return prior;
  return prior + (1 - heat_.prior) * tuning_.proposal.log_density(point);
}

void Chain::consider(Move move, ChainState next, double log_ratio,
                     Random& random) {
  ++tried[move];
  log_ratio += log_prior(next.point) - log_prior(state_.point);
  if (!(log_ratio > kNever)) return;
  next.loglik = loglik(next);
  if (random.accept(log_ratio +
                    heat_.likelihood * (next.loglik - state_.loglik))) {
    ++accepted[move];
    state_ = std::move(next);
  }
}

// Building the tree again puts each node's children in a fixed order.
double Chain::run_tree(ChainState& next, Random& random) {
  dating_->guide.carry(parameters_of(values()), modes_);
  cache_->assign(BinaryTree(next.tree->shape(), next.tree->ages()));
  const double gain =
      TreeWalk(*cache_, dating_->prior, heat_.likelihood, random)
          .run(static_cast<int>(tuning_.step[kTreeRun]), bool(dating_->open));
  const Topology& shape = cache_->tree().shape();
  if (heat_.likelihood > 0 && shape.parent != next.tree->shape().parent) {
    next.likelihood = dating_->open(shape);
  }
  next.tree = cache_->tree();
  return -gain;
}

// The first coordinate is the one that costs the route a new eigenproblem.
void Chain::make(Move move, Random& random) {
  const Proposal& proposal = tuning_.proposal;
  ChainState next = state_;
  double log_ratio = 0;
  if (move == kFresh) {
    next.point = proposal.draw(random);
    log_ratio =
        proposal.log_density(state_.point) - proposal.log_density(next.point);
  } else if (move == kRescale) {
    log_ratio = space_.rescale(next.point, random);
  } else if (move == kStretch) {
    const double shift = tuning_.step[move] * random.normal();
    next.point += shift * tuning_.drift;
    log_ratio = dating_->prior.stretch(*next.tree, shift);
  } else if (move == kTreeRun) {
    log_ratio = run_tree(next, random);
  } else {
    next.point +=
        tuning_.step[move] * proposal.step(random, move == kWalk ? 0 : 1);
  }
  consider(move, std::move(next), log_ratio, random);
}

void Chain::iterate(Random& random) {
  check_interrupt();
  for (int move = 0; move < kMoves; ++move) {
    const auto times = static_cast<int>(tuning_.rate[move] + random.uniform());
    for (int time = 0; time < times; ++time) {
      make(static_cast<Move>(move), random);
    }
  }
}

double Chain::anneal(std::optional<BinaryTree> tree,
                     const std::vector<double>& powers, Random& random) {
  start(tuning_.proposal.draw(random), std::move(tree), {1, 1});
  if (state_.loglik == kNever) return kNever;
  double log_weight = 0;
  double reached = 0;
  for (const double power : powers) {
    if (reached > 0) iterate(random);
    log_weight +=
        (power - reached) * (state_.loglik + space_.log_prior(state_.point) -
                             tuning_.proposal.log_density(state_.point));
    heat_ = {power, power};
    reached = power;
  }
  return log_weight;
}

}  // namespace evocurve
